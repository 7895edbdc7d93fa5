"""The installation's keys: the one that encrypts, then retired ones that may still decrypt.

They come from PATAKA_KEY and PATAKA_OLD_KEYS, or else from a file made at first start. That file
lies outside the data folder, so that a copy of the folder is of no use alone. Imports no Django.
"""

import os
import secrets
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_config_path

from analysis.errors import Refused

SHORTEST_KEY = 32


def is_own() -> bool:
    """Whether Pataka made the key, rather than the person who runs it."""
    return not os.environ.get("PATAKA_KEY")


def key_file() -> Path:
    return _key_file(os.environ.get("XDG_CONFIG_HOME"), os.environ.get("HOME"))


@cache
def _key_file(*environment: str | None) -> Path:
    return user_config_path("pataka").resolve() / "key"


def keyring() -> list[bytes]:
    """Read anew each time, so that a running server follows a rotation."""
    if is_own():
        return key_file().read_bytes().split()
    old = os.environ.get("PATAKA_OLD_KEYS", "").splitlines()
    return [key.strip().encode() for key in (os.environ["PATAKA_KEY"], *old) if key.strip()]


def master_key(data: Path) -> str:
    """The key that encrypts, made if there is none."""
    if is_own() and key_file().is_relative_to(data):
        raise Refused(f"PATAKA_DATA must not contain the key, {key_file()}. Choose another folder.")
    if is_own() and not key_file().exists():
        with suppress(FileExistsError):  # of two first starts at once, one key must win
            _add_key([], os.link)
    key = [*keyring(), b""][0].decode()
    if len(key) < SHORTEST_KEY:
        source = f"The key in {key_file()}" if is_own() else "PATAKA_KEY"
        raise Refused(f"{source} is too short: use at least {SHORTEST_KEY} random characters.")
    return key


def renew() -> None:
    """Put a new key first in the file. The old ones stay, as other data folders may need them."""
    _add_key(keyring(), os.replace)


def _add_key(older: list[bytes], place: Callable[[Path, Path], None]) -> None:
    key_file().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=key_file().parent) as folder:
        draft = Path(folder, "key")
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            file.write(b"\n".join([secrets.token_urlsafe(48).encode(), *older, b""]))
            file.flush()
            os.fsync(file.fileno())
        place(draft, key_file())
