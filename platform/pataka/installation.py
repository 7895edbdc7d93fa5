"""What sets one installation apart: its folder, addresses and cores. Imports no Django."""

import atexit
import gc
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from platformdirs import user_cache_path, user_data_path

from analysis.errors import Refused

DATABASE_FILE = "pataka.sqlite3"


def data_path() -> Path:
    # A subfolder, because macOS keeps data and configuration (so the key) in the same place.
    chosen = os.environ.get("PATAKA_DATA") or user_data_path("pataka") / "data"
    return Path(chosen).expanduser().resolve()


def require_existing() -> None:
    """Refuse, before anything is made, if the embedded database would be a new one."""
    if not (os.environ.get("DATABASE_URL", "").strip() or (data_path() / DATABASE_FILE).exists()):
        raise Refused(
            f"There is no installation in {data_path()}. Check PATAKA_DATA and DATABASE_URL."
        )


def data_folder() -> Path:
    """PATAKA_DATA, made for its owner alone if it is new."""
    folder = data_path()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise Refused(
            f"Cannot write to the data folder {folder} ({error.strerror}). "
            "Set PATAKA_DATA to a folder that you can write to."
        ) from error
    return folder


def private_file(path: Path) -> Path:
    """Make a new file for its owner alone, as the folder may be an old one that others can read."""
    if not path.exists():
        path.touch(mode=0o600)
    return path


def address(variable: str, *schemes: str) -> SplitResult | None:
    """The URL in an environment variable, or None. A refusal never repeats it: it may be secret."""
    text = os.environ.get(variable, "").strip()
    if not text:
        return None
    with suppress(ValueError):
        url = urlsplit(text)
        if text.startswith(tuple(f"{scheme}://" for scheme in schemes)) and url.port != 0:
            return url
    raise Refused(
        f"{variable} must look like {schemes[0]}://host:port, "
        "with any special characters in a password percent-encoded."
    )


def public_url() -> str:
    """PATAKA_URL without a closing slash, or "" where the site is for this machine only."""
    url = address("PATAKA_URL", "https", "http")
    if url is None:
        return ""
    if not url.hostname or url.path.strip("/") or url.query or url.username:
        raise Refused("PATAKA_URL must name a host and no path, as in https://voice.example.org.")
    return f"{url.scheme}://{url.netloc.lower()}"


def cache_compiled_code() -> None:
    """Keep numba's machine code in the user's cache, since site-packages may be read-only."""
    os.environ.setdefault("NUMBA_CACHE_DIR", str(user_cache_path("pataka") / "numba"))


def tune_memory() -> None:
    """Spare a command the memory management that would take a tenth of its time."""
    gc.set_threshold(10_000)  # collecting among the libraries' objects, as they load
    atexit.register(gc.freeze)  # and again at exit
    # After it frees a block this large, glibc keeps smaller ones for reuse (see mallopt(3)), where
    # it would return each array's pages to the system and then fault them in again.
    bytes(30 * 2**20)


def cores() -> int:
    """The cores that this process may use."""
    return os.process_cpu_count() or 1
