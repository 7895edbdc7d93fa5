from typing import Any

from studies.experiments.models import Run
from studies.jobs.queue import job


def fail(run_id: int, *rest: Any) -> None:
    Run(pk=run_id).end(Run.Status.FAILED, error=rest[-1])


def _stage(name: str, run_id: int, *args: Any) -> None:
    from studies.experiments import running

    if run := Run.objects.defer("plan").filter(pk=run_id, status=Run.Status.RUNNING).first():
        getattr(running, name)(run, *args)


@job(queue="heavy", on_failure=fail)
def plan(run_id: int) -> None:
    _stage("plan", run_id)


@job(queue="heavy", on_failure=fail)
def divide(run_id: int, count: int) -> None:
    _stage("divide", run_id, count)


@job(queue="heavy", on_failure=fail)
def work_out(run_id: int, index: int) -> None:
    _stage("work_out", run_id, index)


@job(queue="heavy", on_failure=fail)
def report(run_id: int) -> None:
    _stage("report", run_id)
