from typing import TYPE_CHECKING

from analysis.errors import Refused
from analysis.evaluation.significance.sets import DURATIONS
from studies.experiments import feature_analyses
from studies.experiments.models import Significance
from studies.jobs.queue import job

if TYPE_CHECKING:
    import pandas as pd

    from analysis.evaluation.cohorts import Cohort


def start(work: Significance, *, send: bool = True) -> Significance:
    """Save a new test and queue its work, or refuse it before any is done."""
    from studies.experiments.tables import recordings_table

    feature_analyses.check(work)
    if work.pooled and work.feature_set != DURATIONS:
        raise Refused(f"The pooled test is for the set “{DURATIONS}”, not “{work.feature_set}”.")
    if work.visits and work.label:
        raise Refused("Give two visits or a label, not both.")
    cohort = _cohort(work, recordings_table(work.study))
    work.label = cohort.rule
    feature_analyses.queue(work, cohort, feature_analyses.needs_of(work), report, send=send)
    return work


def fail(work_id: int, error: str) -> None:
    Significance(pk=work_id).end(Significance.Status.FAILED, error=error)


@job(queue="heavy", on_failure=fail)
def report(work_id: int) -> None:
    from analysis.evaluation.significance.features import significance
    from analysis.evaluation.significance.schema import SignificanceResult
    from studies.experiments.tables import measured_table

    if (work := Significance.running(work_id).first()) is None:
        return
    needs = feature_analyses.needs_of(work)
    cohort = _cohort(work, measured_table(work.study, needs))
    arguments = ["--visits", *work.visits] if work.visits else ["--label", work.label]
    arguments += ["--pooled"] * work.pooled
    options = {"rule": cohort.rule, "paired": bool(work.visits), "pooled": work.pooled}
    result = feature_analyses.analysed_with(significance, work, cohort, needs, arguments, **options)
    work.end(work.Status.DONE, result=result, summary=SignificanceResult.load(result).summary)


def _cohort(work: Significance, table: pd.DataFrame) -> Cohort:
    from analysis.evaluation.significance.designs import cohort_to_test

    return cohort_to_test(
        table, label=work.label, where=work.where, visits=work.visits, adjust=work.adjust
    )
