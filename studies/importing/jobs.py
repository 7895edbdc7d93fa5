"""Previews and carries out the imports that were uploaded to the site."""

from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from django.db import transaction
from django.utils import timezone

from analysis.errors import Refused
from studies.access import audit
from studies.importing.models import Import
from studies.importing.unpacking import remove_leftovers, unpacked
from studies.jobs.queue import every, job
from studies.recordings.extraction import ensure_inputs
from studies.recordings.models import Recording

if TYPE_CHECKING:
    from studies.importing.report import Report

ABANDONED_AFTER = timedelta(days=1)
KEPT_FOR = timedelta(days=7)


def fail(import_id: int, error: str) -> None:
    if (work := Import.objects.filter(pk=import_id).first()) and work.end(
        Import.Status.FAILED, error=error
    ):
        work.drop_uploads()


@job(queue="heavy", on_failure=fail)
def run_import(import_id: int) -> None:
    """Make the preview or, once confirmed, import. A second attempt adds what the first did not."""
    from studies.importing.previews import preview_or_store

    if (work := Import.running(import_id).first()) is None:
        return
    remove_leftovers()
    folder = None
    try:
        with unpacked(list(work.uploads.all())) as folder:
            report, is_stored = preview_or_store(work, folder)
    except Refused as reason:
        fail(import_id, _without(folder, str(reason)))
        return
    for messages in (report.notes, report.conflicts, report.left_out):
        messages[:] = [_without(folder, message) for message in messages]
    if is_stored:
        _finish(work, report)
    else:
        waiting = {"confirmed": False, "summary": "Waiting for you to confirm"}
        work.end(Import.Status.DONE, result=report.dump(), choices=work.choices, **waiting)


def _without(folder: Path | None, message: str) -> str:
    return (
        message.replace(f"{folder}/", "").replace(str(folder), "The upload") if folder else message
    )


def _finish(work: Import, report: Report) -> None:
    recordings = Recording.objects.filter(visit__participant__study=work.study)
    with transaction.atomic():
        if work.end(Import.Status.DONE, result=report.dump(), summary=report.outcome()):
            done = report.outcome().lower()
            audit.record(work.created_by, "imported", study=work.study, about=work, detail=done)
            ensure_inputs(recordings, group=f"{work.group}:analysis")
    work.drop_uploads()


@every(seconds=600)
def discard_abandoned() -> None:
    """Delete uploads that nobody confirmed, and in the end the reports, which name participants."""
    remove_leftovers()
    now, ended = timezone.now(), Import.objects.exclude(status=Import.Status.RUNNING)
    previews = ended.filter(status=Import.Status.DONE, confirmed=False)
    previews.filter(ended_at__lt=now - ABANDONED_AFTER).update(
        status=Import.Status.CANCELLED, result=None, summary=""
    )
    for work in ended.exclude(pk__in=previews).filter(uploads__isnull=False).distinct():
        work.drop_uploads()
    ended.filter(ended_at__lt=now - KEPT_FOR, uploads=None).delete()
