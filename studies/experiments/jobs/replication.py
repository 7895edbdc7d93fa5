"""A replication as jobs: extract for all its runs at once, start them, and report at their end."""

from typing import TYPE_CHECKING

from django.db import transaction

from analysis.errors import Refused
from studies.experiments.jobs import runs, significance
from studies.experiments.models import Replication, Significance
from studies.jobs.queue import enqueue, every, job, progress
from studies.recordings.extraction import ensure_inputs

if TYPE_CHECKING:
    from studies.experiments.replication_design import Design


@transaction.atomic
def start(work: Replication, designed: Design, *, send: bool = True) -> Replication:
    """Save a replication and queue its work, or refuse if none of its rows can be run."""
    if not designed.runs:
        raise Refused(f"This study supports no row. {' '.join(list(designed.unsupported)[:3])}")
    work.save()
    then = (start_runs, [work.pk, send])
    ensure_inputs(designed.recordings, designed.needs, group=work.group, then=then, send=send)
    return work


def fail(work_id: int, *rest: object) -> None:
    Replication(pk=work_id).end(Replication.Status.FAILED, error=rest[-1])


@job(queue="heavy", on_failure=fail)
def start_runs(work_id: int, send: bool) -> None:
    from studies.experiments.documents import ReplicationPlan
    from studies.experiments.replication_design import design

    for work in Replication.running(work_id).filter(plan=None):
        designed = design(work)
        with transaction.atomic():
            if not Replication.running(work_id).filter(plan=None).select_for_update():
                return
            for run in designed.runs:
                run.save()
                enqueue(runs.plan, run.pk)
            work.runs.set(designed.runs)
            rows = {k: own if isinstance(own, str) else own.pk for k, own in designed.rows.items()}
            untested = _start_test(work, send=send)
            work.plan = ReplicationPlan(rows=rows, untested=untested, notes=designed.notes).dump()
            work.save(update_fields=["plan", "test"])


def _start_test(work: Replication, *, send: bool) -> str:
    """Test the durations, on the training part if there is one. Gives any reason not to."""
    from studies.experiments.replication_design import conditions, paper_named

    if not (paper := paper_named(work.paper)).durations:
        return ""
    where = conditions(work, paper, "free") + ["split=train"] * (work.split == "given")
    test = Significance(study=work.study, created_by_id=work.created_by_id, label=work.label)
    test.feature_set, test.pooled, test.where = "durations", True, where
    try:
        work.test = significance.start(test, send=send)
    except Refused as reason:
        return str(reason)
    return ""


@every(seconds=5)
def sweep_replications() -> None:
    running = Replication.objects.filter(status=Replication.Status.RUNNING)
    for work in running.exclude(test__status=Replication.Status.RUNNING).exclude(plan=None):
        if progress(work.group).finished:
            enqueue(report, work.pk, group=work.group)


@job(queue="heavy", on_failure=fail)
def report(work_id: int) -> None:
    from studies.experiments import replication

    for work in Replication.running(work_id):
        replication.report(work)
