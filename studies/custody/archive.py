"""A backup as a file: a plain first line that says how it is locked, then an encrypted tar archive.

The archive holds `backup.json`, `tables/APP.MODEL.jsonl` and `files/NAME`.
"""

import hashlib
import json
import os
import tarfile
import tempfile
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from pydantic import BaseModel, ValidationError

from analysis.documents import Document
from analysis.errors import Refused
from pataka import encryption, keys

SHORTEST_PASSPHRASE = 12
CONTENTS = "backup.json"
Add = Callable[[str, IO[bytes]], None]


class Header(BaseModel):
    """The first line. Every format must keep it, so that a newer backup is recognised."""

    pataka_backup: int  # the format
    passphrase_salt: str | None


def _split_exchange(old: dict[str, Any]) -> dict[str, Any]:
    """Format 1 has one app, `exchange`, for what the first migration of `importing` now makes."""
    renamed = {"exchange": "importing"}
    migrations = [(renamed.get(app, app), name) for app, name in old["migrations"]]
    return old | {"migrations": migrations, "archived_as": {"importing": "exchange"}}


class Contents(Document):
    noun = "backup"
    upgrades = (_split_exchange,)

    migrations: list[tuple[str, str]]
    version: str  # of the Pataka that made it
    made: datetime
    archived_as: dict[str, str] = {}  # the label in the archive of an app that has been renamed


class Backup:
    """An opened backup, every byte of which has been verified."""

    def __init__(self, tar: tarfile.TarFile, header: Header) -> None:
        self.tar, self.members = tar, {member.name: member for member in tar}
        stored = json.load(self._member(CONTENTS))
        self.contents = Contents.load({"format": header.pataka_backup} | stored)
        self.files = {n.removeprefix("files/") for n in self.members if n.startswith("files/")}

    def file(self, name: str) -> IO[bytes]:
        return self._member(f"files/{name}")

    def rows(self, label: str) -> Iterator[dict[str, Any]]:
        app, _, model = label.partition(".")
        name = f"tables/{self.contents.archived_as.get(app, app)}.{model}.jsonl"
        return map(json.loads, self._member(name))

    def _member(self, name: str) -> IO[bytes]:
        file = self.tar.extractfile(self.members[name])
        assert file
        return file


def check_destination(path: Path) -> None:
    if path.exists():
        raise Refused(f"{path} exists. Choose a new name, so that no good backup is lost.")
    if not path.parent.is_dir():
        raise Refused(f"There is no folder {path.parent}.")


@contextmanager
def writing(path: Path, passphrase: str | None) -> Iterator[Add]:
    """Yields a function that adds a seekable file. The backup appears only once it is whole."""
    if passphrase is not None and len(passphrase) < SHORTEST_PASSPHRASE:
        raise Refused(f"A passphrase needs at least {SHORTEST_PASSPHRASE} characters.")
    check_destination(path)
    salt = os.urandom(16).hex() if passphrase else None
    key = _derive_key(passphrase, salt) if passphrase and salt else keys.keyring()[0]
    header = Header(pataka_backup=Contents.current_format(), passphrase_salt=salt)
    descriptor, draft = tempfile.mkstemp(".part", dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(json.dumps(header.model_dump()).encode() + b"\n")
            encryptor: Any = encryption.Encryptor(file, key)
            with tarfile.open(fileobj=encryptor, mode="w|") as tar:

                def add(name: str, member: IO[bytes]) -> None:
                    entry = tarfile.TarInfo(name)
                    entry.size = member.seek(0, os.SEEK_END)
                    member.seek(0)
                    tar.addfile(entry, member)

                yield add
            encryptor.finish()
            file.flush()
            os.fsync(descriptor)
        path.touch(exist_ok=False)  # claims the name, with no need of hard links
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


@contextmanager
def reading(path: Path, ask_passphrase: Callable[[], str]) -> Iterator[Backup]:
    with path.open("rb") as file:
        try:
            header = Header.model_validate_json(file.readline(200))
        except ValidationError:
            raise Refused(f"{path} is not a Pataka backup.") from None
        if header.pataka_backup > Contents.current_format():
            raise Refused(f"{path} was made by a newer Pataka. Upgrade this one.")
        salt = header.passphrase_salt
        try:
            plain = encryption.decrypted(
                file, [_derive_key(ask_passphrase(), salt)] if salt else keys.keyring()
            )
        except encryption.WrongKey:
            cause = "That is not its passphrase" if salt else "It needs the PATAKA_KEY that made it"
            raise Refused(f"{path} cannot be opened. {cause}.") from None
        encryption.read_through(plain)
        with tarfile.open(fileobj=plain, mode="r:") as tar:
            yield Backup(tar, header)


def _derive_key(passphrase: str, salt: str) -> bytes:
    typed = unicodedata.normalize("NFKC", passphrase).encode()
    return hashlib.scrypt(typed, salt=salt.encode(), n=2**17, r=8, p=1, maxmem=2**28)
