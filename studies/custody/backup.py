"""Writing a backup while the study runs."""

import io
import json
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone
from tqdm import tqdm

from analysis.errors import Refused
from pataka import encryption, keys
from pataka.ledger import files as ledger_files
from pataka.storage import encrypted_storage
from studies.access import audit
from studies.access.models import Study
from studies.custody import archive, tables
from studies.custody.verification import UNREADABLE, check_store, described


def check_installation() -> None:
    """Refuse what looks like the wrong database or the wrong store, as after a typing mistake."""
    if not (Study.objects.exists() or User.objects.exists()):
        raise Refused(
            f"The installation in {settings.PATAKA_DATA} has no study and no account. "
            "Check PATAKA_DATA and DATABASE_URL."
        )
    check_store()


def back_up(path: Path, passphrase: str | None) -> tuple[int, list[str]]:
    """Gives the number of files kept, not counting the ledger, and a message for each fault."""
    with archive.writing(path, passphrase) as add:
        audit.record(None, "made a backup")  # first, so that the backup's own trail has it
        made = timezone.now()
        with tables.snapshot():
            migrations = tables.applied_migrations()
            contents = archive.Contents(migrations=migrations, version=version("pataka"), made=made)
            add(archive.CONTENTS, io.BytesIO(json.dumps(contents.dump()).encode()))
            kept, faults = tables.kept_rows(migrations), dict[str, str]()
            for label, rows in kept.items():
                faults |= _add_table(add, label, rows)
            names = _files_of(kept)
        lost = _add_files(add, tqdm(sorted(names), unit="file", disable=None))
        still_named = _files_of(kept) if lost else set()  # the others were erased meanwhile
        faults |= {name: fault for name, fault in lost.items() if name in still_named}
        faults |= _add_files(add, ledger_files.names())  # last, so that it has those erasures
    return len(names) - len(lost), [f"{name}: {fault}" for name, fault in faults.items()]


def _files_of(kept: dict[str, models.QuerySet]) -> set[str]:
    return {name for rows in kept.values() for name in tables.files(rows)}


def _add_table(add: archive.Add, label: str, rows: models.QuerySet) -> dict[str, str]:
    """Gives the fault of each row that could not be added whole."""
    damaged: list[int] = []
    with tempfile.TemporaryFile() as spool:  # encrypted, as it holds contact details
        encryption.encrypt(tables.dump(rows, damaged), spool, keys.keyring()[0])
        spool.seek(0)
        add(f"tables/{label}.jsonl", encryption.decrypted(spool, keys.keyring()))
    noun = rows.model._meta.verbose_name
    return {f"{noun} {pk}": "An encrypted value is damaged, and was left empty." for pk in damaged}


def _add_files(add: archive.Add, names: Iterable[str]) -> dict[str, str]:
    """Gives the fault of each file that could not be added."""
    faults = {}
    for name in names:
        with ExitStack() as opened:
            try:
                file = opened.enter_context(encrypted_storage.open(name))
                encryption.read_through(file)  # or a damaged one would spoil the archive
            except UNREADABLE as error:
                faults[name] = described(error)
            else:
                add(f"files/{name}", file)
    return faults
