"""Watching and steering a group of jobs, such as "run:12"."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count
from django.utils import timezone

from studies.jobs import lifecycle
from studies.jobs.models import Job

Status = Job.Status


@dataclass(frozen=True, slots=True)
class Progress:
    total: int  # includes cancelled jobs, which are neither done nor failed
    done: int
    failed: int
    errors: list[str]  # one for each failed job, oldest first
    finished: bool


def progress(group: str) -> Progress:
    """How far a group has come. A group without jobs is finished."""
    jobs = Job.objects.filter(group=group)
    counts = dict(jobs.values_list("status").annotate(Count("pk")))
    failed = counts.get(Status.FAILED, 0)
    errors = jobs.filter(status=Status.FAILED).order_by("pk").values_list("error", flat=True)
    return Progress(
        total=sum(counts.values()),
        done=counts.get(Status.DONE, 0),
        failed=failed,
        errors=list(errors) if failed else [],
        finished=not any(status in counts for status in Job.UNFINISHED),
    )


def cancel(group: str) -> int:
    """Start nothing more in a group. A running job goes on to its end, but adds no others."""
    unfinished = Job.objects.filter(group=group, status__in=Job.UNFINISHED)
    return unfinished.update(status=Status.CANCELLED, ended_at=timezone.now())


@transaction.atomic
def retry(jobs: Iterable[Job]) -> int:
    """Start failed or cancelled jobs afresh. A job that had waited for them runs again after."""
    chosen = Job.objects.filter(
        pk__in=[job.pk for job in jobs], status__in=[Status.FAILED, Status.CANCELLED]
    )
    links = list(chosen.values_list("pk", "then"))
    again = Job.objects.filter(pk__in={pk for link in links for pk in link if pk})
    again.update(
        status=Status.WAITING,
        attempts=0,
        error="",
        worker="",
        ended_at=None,
        created_at=timezone.now(),
    )
    lifecycle.release(again)
    return len(links)
