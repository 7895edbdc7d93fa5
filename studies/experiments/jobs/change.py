from typing import TYPE_CHECKING

from studies.experiments import feature_analyses
from studies.experiments.models import Change
from studies.jobs.queue import job

if TYPE_CHECKING:
    import pandas as pd

    from analysis.evaluation.cohorts import Cohort


def start(work: Change, *, send: bool = True) -> Change:
    """Save a new analysis and queue its work, or refuse it before any is done."""
    from analysis.evaluation.labels import default_scale
    from studies.experiments.tables import recordings_table

    feature_analyses.check(work, work.by)
    table = recordings_table(work.study)
    work.label = work.label or default_scale(table)
    needs = feature_analyses.needs_of(work)
    feature_analyses.queue(work, _cohort(work, table), needs, report, send=send)
    return work


def fail(work_id: int, error: str) -> None:
    Change(pk=work_id).end(Change.Status.FAILED, error=error)


@job(queue="heavy", on_failure=fail)
def report(work_id: int) -> None:
    from analysis.evaluation.change.features import change
    from analysis.evaluation.change.schema import ChangeResult
    from studies.experiments.tables import measured_table

    if (work := Change.running(work_id).first()) is None:
        return
    needs = feature_analyses.needs_of(work)
    cohort = _cohort(work, measured_table(work.study, needs))
    arguments = ["--outcome", work.label, *["--by", work.by] * bool(work.by)]
    options = {"outcome": work.label, "by": work.by}
    result = feature_analyses.analysed_with(change, work, cohort, needs, arguments, **options)
    work.end(work.Status.DONE, result=result, summary=ChangeResult.load(result).summary)


def _cohort(work: Change, table: pd.DataFrame) -> Cohort:
    from analysis.evaluation.change.visits import cohort_to_follow

    return cohort_to_follow(
        table, outcome=work.label, by=work.by, adjust=work.adjust, where=work.where
    )
