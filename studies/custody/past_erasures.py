"""Completes the ledger's erasures from a backup, which still has the erased people's codes.

The ledger lacks them if the file store was lost, and 0.1.0 entered no codes.
"""

from pataka.ledger import entries, files
from studies.access.models import AuditEntry, Study
from studies.custody import ledger_writer
from studies.custody.archive import Backup
from studies.custody.erasure import ERASED
from studies.participants.models import Participant

RESTORED = "restored a backup"
RESTORES = (RESTORED, "restored")  # as 0.1.0 put it


def enter(backup: Backup) -> None:
    """Call it while the database is still the live one."""
    studies = {
        row["id"]: Study.objects.filter(created_at=row["created_at"]).first()
        for row in backup.rows("access.study")
    }
    asked, done = entries.ErasureRequest.subjects(), _erased_since(backup)
    due: list[entries.Entry] = []
    for row in backup.rows("participants.participant"):
        if study := studies[row["study_id"]]:
            person = Participant(study=study, code=row["code"], token=row["token"])
            if str(row["id"]) in done:
                due += [entries.ErasureRequest.of(person), entries.Erasure.of(person)]
            elif files.hashed(person.token) in asked:
                due.append(entries.ErasureRequest.of(person))
    ledger_writer.write_missing(due)


def _erased_since(backup: Backup) -> set[str]:
    """The numbers of the people whom the audit trail shows erased since the backup.

    A number is sure to mean the same person only if the backup was made from this database, and
    nothing has been restored into it since.
    """
    last = max(backup.rows("access.auditentry"), key=lambda row: row["id"], default=None)
    if not (last and AuditEntry.objects.filter(pk=last["id"], at=last["at"]).exists()):
        return set()
    later = AuditEntry.objects.filter(pk__gt=last["id"])
    if later.filter(action__in=RESTORES).exists():
        return set()
    erasures = later.filter(action=ERASED, model=Participant._meta.label_lower)
    return set(erasures.values_list("key", flat=True))
