"""Putting a backup in place of an installation's content, on either database."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from django.apps import apps
from django.contrib.contenttypes.models import ContentType
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from tqdm import tqdm

from analysis.errors import Refused
from analysis.tables.wording import some
from pataka.ledger import entries
from pataka.ledger import files as ledger_files
from pataka.locks import exclusive
from pataka.storage import DRAFT, encrypted_storage
from studies.access import audit
from studies.access.models import AuditEntry
from studies.custody import (
    erasure,
    key_check,
    ledger_replay,
    ledger_writer,
    past_erasures,
    restore_marker,
    rotation,
    tables,
    verification,
)
from studies.custody.archive import Backup
from studies.recordings.models import Recording

# What a restore is summed up by: each table, and the column that tells its rows apart.
COMPARED = {
    "Studies": ("access.study", "slug"),
    "Accounts": ("auth.user", "username"),
    "Participants": ("participants.participant", "token"),
    "Recordings": ("recordings.recording", "audio"),
}


@dataclass(frozen=True, slots=True)
class Comparison:
    in_backup: Counter[str]
    here: Counter[str]

    @property
    def lost(self) -> list[str]:
        return sorted((self.here - self.in_backup).elements())


def compare(backup: Backup) -> dict[str, Comparison]:
    """What the backup holds beside what is here, for each of `COMPARED` and for "Files"."""
    if not set(backup.contents.migrations) <= set(MigrationExecutor(connection).loader.graph.nodes):
        raise Refused("This backup was made by a newer Pataka. Upgrade this one.")
    compared, interrupted = {}, restore_marker.exists()
    for title, (label, column) in COMPARED.items():
        here = () if interrupted else apps.get_model(label).objects.values_list(column, flat=True)
        held = Counter(row[column] for row in backup.rows(label))
        compared[title] = Comparison(held, Counter(here))
    erased = _erased_folders(backup)
    stored = (name for name in encrypted_storage.walk() if not name.startswith(erased))
    compared["Files"] = Comparison(*(Counter(filter(_is_data, n)) for n in (backup.files, stored)))
    return compared


def check_nothing_is_lost(compared: dict[str, Comparison]) -> None:
    studies, accounts = (compared[title].here.total() for title in ("Studies", "Accounts"))
    if studies or accounts:
        raise Refused(
            f"This installation is in use (studies: {studies}, accounts: {accounts}). Restore "
            "into an empty one, or give --overwrite to replace them all."
        )
    if extra := compared["Files"].lost:
        raise Refused(
            f"The file store holds files that this backup lacks: {some(extra)}. "
            "Make a new backup from the database that lists them, or give --overwrite to delete "
            "them."
        )


def restore(backup: Backup) -> Counter[str]:
    """Replace everything here but the ledger and the audit trail. Safe to repeat if interrupted.

    Gives the counts of later decisions that the ledger brought back.
    """
    if not (interrupted := restore_marker.exists()):
        ledger_writer.catch_up()
        past_erasures.enter(backup)
    erased = _erased_folders(backup)
    for name in tqdm(sorted(backup.files), unit="file", disable=None):
        if not name.startswith(erased):
            encrypted_storage.put(name, backup.file(name))
    if problems := rotation.reencrypt_files(ledger_files.names())[1]:
        raise Refused(f"The ledger is damaged, so nothing was replaced. {' '.join(problems)}")
    if not interrupted:
        restore_marker.create()
    _load_tables(backup, start_over=interrupted)
    restore_marker.merge_trail()
    _retire_audited_keys()
    ledger_writer.flush()
    counts = ledger_replay.replay(backup.contents.made)
    ledger_writer.catch_up()
    for name in set(encrypted_storage.walk()) - backup.files:
        if not _is_ledger(name):
            encrypted_storage.delete(name)
    key_check.retire_old_keys()
    with transaction.atomic():
        made = f"made {backup.contents.made:%F %T} UTC"
        audit.record(None, past_erasures.RESTORED, detail=made)
        restore_marker.drop()
    return counts


def repair_files(backup: Backup) -> list[str]:
    """Put back the files that are missing or damaged here, complete the ledger, change no row."""
    if restore_marker.exists():
        raise Refused("A restore was interrupted. Finish it first, without --repair.")
    hashes, holders, repaired = {}, defaultdict(list), []
    for pk, name, sha256 in Recording.objects.values_list("pk", "audio", "sha256"):
        hashes[name] = sha256
        holders[name].append(pk)
    wanted = verification.named_files() | set(filter(_is_ledger, backup.files))
    for name in tqdm(sorted(backup.files & wanted), unit="file", disable=None):
        if verification.fault_of(name, hashes.get(name)):
            with exclusive(erasure.LOCK):
                if name not in hashes or Recording.objects.filter(pk__in=holders[name]).exists():
                    repaired.append(encrypted_storage.put(name, backup.file(name)))
    ledger_writer.catch_up()
    past_erasures.enter(backup)
    audit.record(None, "restored files from a backup", detail=f"{len(repaired)} files")
    return repaired


def _is_ledger(name: str) -> bool:
    return name.partition("/")[0] in ledger_files.FOLDERS


def _is_data(name: str) -> bool:
    return not (_is_ledger(name) or tables.is_disposable(name) or name.endswith(DRAFT))


def _erased_folders(backup: Backup) -> tuple[str, ...]:
    """The folders of the people in a backup who have since asked to be erased."""
    asked = entries.ErasureRequest.subjects()
    people = backup.rows("participants.participant")
    gone = [row["id"] for row in people if ledger_files.hashed(row["token"]) in asked]
    return tuple(f"{folder}/{pk}/" for folder in erasure.PERSONAL_FOLDERS for pk in gone)


def _load_tables(backup: Backup, *, start_over: bool) -> None:
    """An older backup is loaded under its own schema, and then migrated."""
    migrations = backup.contents.migrations
    if start_over := start_over or set(migrations) != set(tables.applied_migrations()):
        tables.recreate(migrations, keep=restore_marker.TABLE)
    models = tables.tables_at(migrations)
    with transaction.atomic(), audit.unguarded():
        tables.empty(models.values())
        for label, model in models.items():
            tables.load(model, backup.rows(label))
        tables.continue_keys(models.values())
    ContentType.objects.clear_cache()
    if start_over:
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def _retire_audited_keys() -> None:
    """No new row may take a number that the audit trail has used, or it would inherit a past."""
    highest = dict[str, int]()
    for label, key in AuditEntry.objects.order_by().values_list("model", "key").distinct():
        if key.isdecimal():
            highest[label] = max(highest.get(label, 0), int(key))
    for model in apps.get_models():
        if last := highest.get(model._meta.label_lower):
            tables.skip_keys(model, through=last)
