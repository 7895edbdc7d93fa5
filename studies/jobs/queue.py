"""Background work, as the other apps use it. Their jobs live in their `jobs.py`."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import transaction

from studies.jobs import broker, lifecycle, registry
from studies.jobs.groups import Progress, cancel, progress, retry
from studies.jobs.lifecycle import CRASHED
from studies.jobs.models import Job
from studies.jobs.registry import Function, every, job, warm_up
from studies.jobs.runner import GroupRunner, run_group, standing_by

__all__ = [
    "CRASHED",
    "GroupRunner",
    "Progress",
    "cancel",
    "enqueue",
    "enqueue_many",
    "every",
    "job",
    "progress",
    "retry",
    "run_group",
    "standing_by",
    "warm_up",
]


def enqueue(function: Function, *args: Any, group: str = "", send: bool = True) -> Job:
    """Have `function(*args)` run after the current transaction has committed.

    Inside a job, the group defaults to that job's. `send=False` is for a caller that goes on to
    `run_group` the group; should it die first, the sweep gives the jobs to the workers.
    """
    return enqueue_many(function, [args], group=group, send=send)[0]


@transaction.atomic
def enqueue_many(
    function: Function,
    arguments: Iterable[Sequence[Any]],
    *,
    group: str,
    then: tuple[Function, Sequence[Any]] | None = None,
    queue: str | None = None,
    send: bool = True,
) -> list[Job]:
    """One job for each tuple of arguments, on `queue` if given and else on the function's own.

    `then=(function, args)` is one more job, which waits until these have ended, done or failed.
    """
    status = Job.Status.QUEUED
    if parent := lifecycle.running.get():
        group, send = group or parent.job.group, send and parent.send
        if Job.objects.filter(pk=parent.job.pk, status=Job.Status.CANCELLED).exists():
            status = Job.Status.CANCELLED
    jobs = [_new_job(function, args, queue, group=group, status=status) for args in arguments]
    first = jobs
    if then:
        waits = jobs and status == Job.Status.QUEUED
        last = _new_job(*then, None, group=group, status=Job.Status.WAITING if waits else status)
        last.save()
        first = jobs or [last]
        for each in jobs:
            each.then = last
    Job.objects.bulk_create(jobs, batch_size=1000)
    if send:
        broker.publish(first)
    return jobs


def _new_job(function: Function, args: Sequence[Any], queue: str | None, **fields: str) -> Job:
    if not isinstance(args, list | tuple):
        raise TypeError(f"A job's arguments are a tuple or a list, got {args!r}")
    name = registry.name_of(function)
    own_queue = registry.look_up(name).queue
    queue = registry.known_queue(queue or own_queue)
    return Job(function=name, args=list(args), queue=queue, **fields)
