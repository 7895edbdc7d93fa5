"""A run's jobs. The science is imported inside them, as every command loads this file."""

from typing import Any

from django.utils import timezone

from studies.experiments.models import Run
from studies.jobs.queue import cancel, job


def stop(run_id: int, status: str, error: str = "") -> None:
    running = Run.objects.filter(pk=run_id, status=Run.Status.RUNNING)
    if running.update(status=status, error=error, ended_at=timezone.now()):
        cancel(Run(pk=run_id).group)


def fail(run_id: int, *rest: Any) -> None:
    stop(run_id, Run.Status.FAILED, error=rest[-1])


def _stage(name: str, run_id: int, *args: Any) -> None:
    from studies.experiments import running

    if run := Run.objects.defer("plan").filter(pk=run_id, status=Run.Status.RUNNING).first():
        getattr(running, name)(run, *args)


@job(queue="heavy", on_failure=fail)
def plan(run_id: int) -> None:
    _stage("plan", run_id)


@job(queue="heavy", on_failure=fail)
def train_fold(run_id: int, index: int) -> None:
    _stage("train_fold", run_id, index)


@job(queue="heavy", on_failure=fail)
def report(run_id: int) -> None:
    _stage("report", run_id)
