"""Erasing a participant, and everything that was made from them."""

from datetime import timedelta

from django.contrib.admin.models import LogEntry
from django.contrib.contenttypes.models import ContentType
from django.db import connection, transaction
from django.db.models import CharField, QuerySet
from django.db.models.functions import Cast
from django.utils import timezone

from pataka import ledger
from pataka.fields import without_encrypted
from pataka.locks import exclusive
from pataka.storage import encrypted_storage
from studies.access import audit
from studies.access.models import AuditEntry
from studies.custody import ledger_writer
from studies.experiments.erasure import erase_results
from studies.exporting.jobs import discard_stale
from studies.importing.erasure import forget as erase_from_imports
from studies.participants import enrolment
from studies.participants.models import Case, Participant
from studies.recordings.models import Chunk, Recording

LOCK = "erasure"  # key rotation takes it too, so that it cannot write an erased file back
PERSONAL_FOLDERS = ("audio", "frames")  # each has a folder for every participant, by their number
ERASED = "erased"


@transaction.atomic
def request(person: Participant) -> None:
    """Withdraw someone and note that they are to be erased. The scheduler does the rest."""
    Participant.objects.filter(pk=person.pk).update(erasing=True)
    enrolment.withdraw(person)
    ledger.record(person)


def requested() -> QuerySet[Participant]:
    """Without their encrypted columns, since a damaged one must not keep anyone from erasure."""
    return without_encrypted(Participant.objects.filter(erasing=True).select_related("study"))


def open_cases(person: Participant) -> QuerySet[Case]:
    return _cases(person).filter(closed_at=None)


def erase(person: Participant, *, despite_cases: bool = False) -> None:
    """Remove their voice at once, and the rest unless a safety case of theirs is still open.

    Their row goes last, so whatever a crash leaves undone is done the next time.
    """
    from pataka.ledger.entries import Erasure

    with exclusive(LOCK):
        if not requested().filter(pk=person.pk).exists():
            return
        ledger_writer.flush()  # the request must be safe before anything goes
        waiting = not despite_cases and open_cases(person).exists()
        _erase_voice(person, again=not waiting)
        if waiting:
            return
        with transaction.atomic():
            audit.record(None, ERASED, study=person.study, about=person)
            ledger_writer.add(Erasure.of(person))
            own = Participant.objects.filter(pk=person.pk)
            for rows in (_cases(person), person.visits.all(), own):
                _erase_admin_history(rows)
            _cases(person).delete()
            without_encrypted(own).delete()
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")  # the log holds old pages


def sweep(*, within: timedelta | None = None) -> None:
    """Delete files of erased people that an upload or a job was still writing at the time."""
    erasures = AuditEntry.objects.filter(action=ERASED, model=Participant._meta.label_lower)
    if within:
        erasures = erasures.filter(at__gte=timezone.now() - within)
    numbers = set(map(int, erasures.values_list("key", flat=True)))
    present = Participant.objects.filter(pk__in=numbers).values_list("pk", flat=True)
    for pk in numbers - set(present):
        delete_files(pk)


def _erase_voice(person: Participant, *, again: bool) -> None:
    """While a case keeps them waiting, the study's imports and results are searched only once."""
    recordings = Recording.objects.filter(visit__participant=person)
    delete_files(person.pk)
    discard_stale(person.study)
    Chunk.objects.filter(visit__participant=person).delete()
    if again or recordings.exists():
        erase_from_imports(person)
        with transaction.atomic():
            erase_results(person)
            _erase_admin_history(recordings)
            recordings.delete()


def delete_files(pk: int) -> None:
    for folder in PERSONAL_FOLDERS:
        encrypted_storage.delete_folder(f"{folder}/{pk}")


def _cases(person: Participant) -> QuerySet[Case]:
    return Case.objects.filter(response__visit__participant=person)


def _erase_admin_history(rows: QuerySet) -> None:
    """Django's log of edits names a row by its text, which holds a code or a file's name."""
    LogEntry.objects.filter(
        content_type=ContentType.objects.get_for_model(rows.model),
        object_id__in=rows.values_list(Cast("pk", CharField())),
    ).delete()
