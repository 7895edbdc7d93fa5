"""Lets a command do its own background work, with no server running."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import connection
from django.db.models import Q
from threadpoolctl import threadpool_limits

from analysis.errors import Refused
from pataka.installation import cores
from studies.jobs import lifecycle, registry
from studies.jobs.groups import Progress, progress
from studies.jobs.models import Job
from studies.jobs.processes import Supervisor

FEW_JOBS = 2  # up to here, starting processes costs more than it saves
MOST_STANDING_BY = 3  # any more are started once there are jobs for them
POLL_S = 0.1
WAIT_PER_POLL = 30  # times as long as a poll takes, since counting a large group's jobs is slow


@contextmanager
def standing_by(module: str) -> Iterator[Supervisor]:
    """Processes for `run_group`, which import a module while the command prepares their jobs."""
    with Supervisor() as spare:
        if not connection.in_atomic_block:
            spare.spawn([("standby", module)] * min(cores() - 1, MOST_STANDING_BY))
        yield spare


def run_group(group: str, *, label: str, spare: Supervisor | None = None) -> Progress:
    """Run a group's jobs, and those that they add, on all cores with a progress bar.

    Returns when all have ended, including any that a live worker took meanwhile.
    """
    with GroupRunner(group) as runner:
        while spare and spare.roles:
            runner.adopt(spare.roles.popitem()[0])
        return runner.finish(label)


class GroupRunner(Supervisor):
    """Runs a group's jobs in child processes, while the command may go on adding to them.

    As it waits for the end, the command takes a core's share of the jobs that cannot crash it.
    """

    def __init__(self, group: str) -> None:
        super().__init__()
        self.group, self.jobs = group, Job.objects.filter(group=group)
        self.deaths, self.next_poll = 0, 0.0

    def adopt(self, child: subprocess.Popen) -> None:
        """Set a process that stands by to work on this group."""
        self.roles[child] = ("batch", self.group)
        with suppress(BrokenPipeError):  # it has died, and will be replaced
            os.write(child.stdin.fileno(), self.group.encode())  # type: ignore[union-attr]

    def keep_busy(self) -> None:
        """Start or replace the processes that the jobs need. It may be called at any rate."""
        if (start := time.monotonic()) >= self.next_poll:
            self._tend()
            self._polled(start)

    def finish(self, label: str) -> Progress:
        from tqdm import tqdm

        if (state := progress(self.group)).finished:
            return state
        with tqdm(desc=label, unit="job", disable=None) as bar:
            while True:
                start, state = time.monotonic(), progress(self.group)
                bar.total = state.total
                bar.update(state.done + state.failed - bar.n)
                if state.finished:
                    return state
                self._tend()
                if len(self.roles) >= cores() or not self._run_here():
                    time.sleep(self._polled(start))

    def _polled(self, start: float) -> float:
        wait_s = min(max(POLL_S, WAIT_PER_POLL * (time.monotonic() - start)), 20 * POLL_S)
        self.next_poll = time.monotonic() + wait_s
        return wait_s

    def _tend(self) -> None:
        lifecycle.recover(self.jobs, send=False)
        if self.deaths and self._crash_looping():
            raise Refused("The worker processes end as soon as they start; see above for why.")
        self.deaths += self.replace_dead(send=False)
        # Other processes could not see into a transaction.
        if len(self.roles) < cores() and not connection.in_atomic_block:
            queued = self.jobs.filter(status=Job.Status.QUEUED)
            count = queued[: max(cores(), FEW_JOBS + 1)].count()
            if (risky := queued.filter(_may_crash()).exists()) or count > FEW_JOBS:
                wanted = min(cores(), count) - (not risky)
                self.spawn([("batch", self.group)] * (wanted - len(self.roles)))

    def _run_here(self) -> bool:
        jobs = self.jobs if connection.in_atomic_block else self.jobs.exclude(_may_crash())
        try:
            with threadpool_limits(1 if self.roles else None):
                return lifecycle.run_next(jobs)
        except KeyboardInterrupt:
            lifecycle.requeue_own()
            raise

    def _crash_looping(self) -> bool:
        """Whether more children have died than the jobs that they took can account for."""
        taken = self.jobs.filter(attempts__gt=0).count()
        return self.deaths > (taken + len(self.roles)) * lifecycle.MAX_ATTEMPTS


def _may_crash() -> Q:
    return Q(function__in=[name for name, job in registry.JOBS.items() if job.may_crash])
