"""Lets a command do its own background work, with no server running."""

import time

from django.db import connection

from analysis.errors import Refused
from pataka.installation import cores
from studies.jobs import lifecycle, registry
from studies.jobs.groups import Progress, progress
from studies.jobs.models import Job
from studies.jobs.processes import Supervisor

FEW_JOBS = 2  # up to here, starting processes costs more than it saves
POLL_S = 0.1
WAIT_PER_POLL = 30  # times as long as a poll takes, since counting a large group's jobs is slow


def run_group(group: str, *, label: str) -> Progress:
    """Run a group's jobs, and those that they add, on all cores with a progress bar.

    Returns when all have ended, including any that a live worker took meanwhile.
    """
    with GroupRunner(group) as runner:
        return runner.finish(label)


class GroupRunner(Supervisor):
    """Runs a group's jobs in child processes, while the command may go on adding to them."""

    def __init__(self, group: str) -> None:
        super().__init__()
        self.group, self.jobs = group, Job.objects.filter(group=group)
        self.deaths, self.next_poll = 0, 0.0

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
                if self.roles or not self._run_here():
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
            risky = [name for name, job in registry.JOBS.items() if job.may_crash]
            count = queued[: max(cores(), FEW_JOBS + 1)].count()
            if count > FEW_JOBS or self.roles or queued.filter(function__in=risky).exists():
                self.spawn([("batch", self.group)] * (min(cores(), count) - len(self.roles)))

    def _run_here(self) -> bool:
        try:
            return lifecycle.run_next(self.jobs)
        except KeyboardInterrupt:
            lifecycle.requeue_own()
            raise

    def _crash_looping(self) -> bool:
        """Whether more children have died than the jobs that they took can account for."""
        taken = self.jobs.filter(attempts__gt=0).count()
        return self.deaths > (taken + len(self.roles)) * lifecycle.MAX_ATTEMPTS
