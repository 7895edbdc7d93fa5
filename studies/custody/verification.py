"""Reads every stored file and encrypted value, and compares the store with the database."""

import hashlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from django.apps import apps
from django.conf import settings
from tqdm import tqdm

from analysis.errors import Refused
from pataka.encryption import DecryptionError
from pataka.fields import encrypted_columns
from pataka.ledger import files as ledger_files
from pataka.storage import encrypted_storage
from studies.custody import tables
from studies.jobs.health import PROBE
from studies.recordings.models import ArrayRow, Recording

READERS = 4
UNREADABLE = (FileNotFoundError, PermissionError, DecryptionError)


@dataclass(frozen=True, slots=True)
class Report:
    files_read: int
    faults: list[str]
    strays: list[str]  # files that the database does not list


def verify() -> Report:
    """Safe while the study runs: a file that comes or goes meanwhile is no fault and no stray."""
    hashes = dict(Recording.objects.values_list("audio", "sha256"))
    named, stored = named_files(), set(encrypted_storage.walk())
    due = sorted(named | set(ledger_files.names()))
    with ThreadPoolExecutor(READERS) as readers:
        outcomes = readers.map(lambda name: fault_of(name, hashes.get(name)), due)
        found = list(tqdm(outcomes, total=len(due), unit="file", disable=None))
    still_named, owners = named_files(), _owners() if any(found) else {}
    faults = [
        f"{name}{owners.get(name, '')}: {fault}"
        for name, fault in zip(due, found, strict=True)
        if fault and (name in still_named or name not in named) and not _is_lost_cache(name)
    ]
    strays = filter(encrypted_storage.exists, sorted(stored - set(due) - still_named - {PROBE}))
    return Report(len(due), [*faults, *_unreadable_rows()], list(strays))


def check_store() -> None:
    """Refuse a file store that holds none of the database's audio, as after a typing mistake."""
    expected = Recording.objects.filter(visit__participant__erasing=False)  # files go before rows
    if expected.exists() and not any(encrypted_storage.walk("audio")):
        raise Refused(
            "The database lists recordings, and the file store holds none. "
            f"Check PATAKA_DATA ({settings.PATAKA_DATA}) and PATAKA_S3_URL."
        )


def fault_of(name: str, sha256: str | None = None) -> str:
    """Read a whole file, which checks its encryption, and give its fault, if any."""
    try:
        with encrypted_storage.open(name) as file:
            found = hashlib.file_digest(file, "sha256").hexdigest()
    except UNREADABLE as error:
        return described(error)
    return "" if sha256 in (None, found) else "It is not the audio that was stored."


def described(error: Exception) -> str:
    """One of the `UNREADABLE` errors, as a file's fault."""
    missing = isinstance(error, FileNotFoundError)
    return "The file is missing." if missing else str(getattr(error, "strerror", error))


def named_files() -> set[str]:
    rows = (model._base_manager.all() for model in apps.get_models())
    return set(ArrayRow.objects.values_list("file", flat=True)).union(*map(tables.files, rows))


def _is_lost_cache(name: str) -> bool:
    return tables.is_disposable(name) and not encrypted_storage.exists(name)


def _owners() -> dict[str, str]:
    """Whose recording each audio file is, as text to follow its name."""
    shown = ("visit__participant__study__slug", "visit__participant__code", "pk")
    rows = Recording.objects.order_by("-pk").values_list("audio", *shown)
    return {name: " (study {}, participant {}, recording {})".format(*row) for name, *row in rows}


def _unreadable_rows() -> Iterator[str]:
    for model, names in encrypted_columns().items():
        rows = model._base_manager.all()
        for pk in list(rows.values_list("pk", flat=True)):
            try:
                rows.filter(pk=pk).values_list(*names).first()
            except DecryptionError as reason:
                yield f"{model._meta.verbose_name} {pk}: {reason}"
