"""Claims a job, renews its lease, ends it, or reclaims it from a dead worker.

Every change is a conditional update (compare and swap), so of two processes that try
the same step one succeeds, and a worker that was given up for dead cannot overwrite its successor.
"""

import logging
import os
import socket
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import timedelta

from django.db import Error, InterfaceError, OperationalError, connection, transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from analysis.errors import Refused
from studies.jobs import batching, broker, registry
from studies.jobs.health import storage_works
from studies.jobs.heartbeat import from_now
from studies.jobs.models import Job

MAX_ATTEMPTS = 3
LEASE_S = 60.0
LONGEST_OUTAGE = timedelta(days=3)  # after which its failures count like any other
CRASHED = "The process that ran this crashed or was killed."

log = logging.getLogger(__name__)
Status = Job.Status


@dataclass(frozen=True, slots=True)
class Running:
    job: Job
    send: bool  # whether workers are told of the jobs that it adds


running: ContextVar[Running | None] = ContextVar("running", default=None)


def worker_name(pid: int | None = None) -> str:
    return f"{socket.gethostname()}:{pid or os.getpid()}"


def run(pk: int, *, send: bool = True) -> bool:
    """Run a job here, with any that can go `together` with it.

    False if it is not queued, as when another process has claimed it.
    """
    if not (jobs := _claim(pk)):
        return False
    token = running.set(Running(jobs[0], send))
    try:
        with _leases_renewed(jobs):
            start = time.monotonic()
            if len(jobs) == 1 or not _attempt_together(jobs):
                for job in jobs:
                    _attempt(job, tolerate_outages=send)
            batching.note_time(jobs, time.monotonic() - start)
        if waiting := {job.then_id for job in jobs if job.then_id}:
            release(Job.objects.filter(pk__in=waiting), send=send)
    finally:
        running.reset(token)
    return True


def run_next(jobs: QuerySet[Job]) -> bool:
    """Run the oldest of these jobs that can be claimed, telling no worker of those that it adds."""
    queued = jobs.filter(status=Status.QUEUED).order_by("pk").values_list("pk", flat=True)
    while (pk := queued.first()) is not None:
        if run(pk, send=False):
            return True
    return False


def release(jobs: QuerySet[Job], *, send: bool = True) -> None:
    """Queue those of these jobs that have nothing left to wait for."""
    awaited = Job.objects.filter(then=OuterRef("pk"), status__in=Job.UNFINISHED)
    ready = jobs.filter(~Exists(awaited), status=Status.WAITING)
    for job in ready:
        if ready.filter(pk=job.pk).update(status=Status.QUEUED, offered_at=timezone.now()) and send:
            broker.publish([job])


def recover(jobs: QuerySet[Job], *, send: bool = True) -> None:
    """Reclaim those of these jobs whose lease has run out, and release what no longer waits."""
    reclaim(jobs.filter(leased_until__lt=Now()), send=send)
    release(jobs, send=send)


def reclaim(jobs: QuerySet[Job], *, send: bool = True) -> None:
    """Queue again, or fail at the cap, the running jobs of a worker that has died."""
    for job in jobs.filter(status=Status.RUNNING):
        if _retry_or_fail(job, CRASHED) and send:
            broker.publish([job])


def requeue_own() -> None:
    """Return this process's job to the queue at a planned stop, which is no failed attempt."""
    Job.objects.filter(status=Status.RUNNING, worker=worker_name()).update(
        status=Status.QUEUED, attempts=F("attempts") - 1
    )


def _claim(pk: int) -> list[Job]:
    queued = Job.objects.filter(status=Status.QUEUED)
    if not queued.filter(pk=pk).exists():  # the usual case for a batch's other messages
        return []
    with transaction.atomic():
        if not (first := queued.filter(pk=pk).select_for_update().first()):
            return []
        jobs, worker = [first, *batching.companions(first)], worker_name()
        queued.filter(pk__in=[job.pk for job in jobs]).update(
            status=Status.RUNNING,
            attempts=F("attempts") + 1,
            worker=worker,
            leased_until=from_now(LEASE_S),
        )
    for job in jobs:
        job.attempts, job.worker = job.attempts + 1, worker
    return jobs


def _attempt_together(jobs: Sequence[Job]) -> bool:
    together, (_, *rest) = registry.look_up(jobs[0].function).together, jobs[0].args
    assert together
    try:
        together([job.args[0] for job in jobs], *rest)
        _held(*jobs).update(status=Status.DONE, error="", ended_at=timezone.now())
    except Exception:  # the job that is to blame will fail again, and be logged
        return False
    return True


def _attempt(job: Job, *, tolerate_outages: bool) -> None:
    """Run a claimed job. In a worker, but not in a command, an outage uses up no attempt."""
    try:
        registry.look_up(job.function).function(*job.args)
        _held(job).update(status=Status.DONE, error="", ended_at=timezone.now())
    except Refused as reason:
        _fail(job, str(reason))
    except Exception as error:  # a bug in one job must not end the worker
        log.exception("Job %s failed, attempt %d of %d", job, job.attempts, MAX_ATTEMPTS)
        if not connection.in_atomic_block:
            _reconnect()
        if tolerate_outages and _is_outage(job, error):
            uncounted = {"attempts": job.attempts - 1, "offered_at": timezone.now()}
            _held(job).update(status=Status.QUEUED, **uncounted)
        else:
            _retry_or_fail(job, f"{type(error).__name__}: {error}")  # the sweep resends it


def _reconnect() -> None:
    """Wait for a database that is restarting, for as long as the job's lease could last."""
    connection.close_if_unusable_or_obsolete()
    deadline = time.monotonic() + LEASE_S
    while connection.connection is None and time.monotonic() < deadline:
        try:
            connection.ensure_connection()
        except OperationalError:
            time.sleep(0.5)


def _is_outage(job: Job, error: Exception) -> bool:
    if timezone.now() - job.created_at > LONGEST_OUTAGE:
        return False
    return isinstance(error, OperationalError | InterfaceError) or not storage_works()


def _held(*jobs: Job) -> QuerySet[Job]:
    """The jobs of one claim, unless they have been taken from it."""
    claim = {"status": Status.RUNNING, "attempts": jobs[0].attempts, "worker": jobs[0].worker}
    return Job.objects.filter(pk__in=[job.pk for job in jobs], **claim)


def _retry_or_fail(job: Job, message: str) -> bool:
    """True if the job was queued again."""
    if job.attempts >= MAX_ATTEMPTS:
        _fail(job, message)
        return False
    requeued = _held(job).update(
        status=Status.QUEUED, error=_storable(message), offered_at=timezone.now()
    )
    return bool(requeued)


@transaction.atomic  # whoever sees the failure also sees what `on_failure` did
def _fail(job: Job, message: str) -> None:
    message = _storable(message)
    failed = _held(job).update(status=Status.FAILED, error=message, ended_at=timezone.now())
    registered = registry.JOBS.get(job.function)
    if failed and registered and registered.on_failure:
        try:
            with transaction.atomic():
                registered.on_failure(*job.args, message)
        except Exception:  # or the job would never leave the running state
            log.exception("The failure handler of job %s failed", job)


def _storable(message: str) -> str:
    """A message may quote a bad file or its name, and a database takes only clean text."""
    return message.replace("\0", "").encode(errors="replace").decode()


@contextmanager
def _leases_renewed(jobs: Sequence[Job]) -> Iterator[None]:
    ended = threading.Event()

    def renew() -> None:
        while not ended.wait(LEASE_S / 4):
            try:
                _held(*jobs).update(leased_until=from_now(LEASE_S))
            except Error as error:
                log.warning("Could not renew the lease of job %s: %s", jobs[0], error)
            finally:
                connection.close()

    if not connection.in_atomic_block:  # no other connection could see an uncommitted claim
        threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
