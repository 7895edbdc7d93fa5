import shlex
from typing import TYPE_CHECKING

from django.db import transaction

from analysis.evaluation.significance.sets import check_set, need_of
from studies.experiments.models import Significance
from studies.jobs.queue import enqueue_many, job
from studies.recordings.jobs import analyse

if TYPE_CHECKING:
    import pandas as pd

    from analysis.evaluation.cohorts import Cohort


def start(work: Significance, *, send: bool = True) -> Significance:
    """Save a new test and queue its work, or refuse it before any is done."""
    from studies.experiments.tables import recordings_table, unextracted

    check_set(work.feature_set, pooled=work.pooled)
    cohort = _cohort(work, recordings_table(work.study))
    missing = unextracted(work.study, cohort.data, [need_of(work.feature_set)])
    work.label = cohort.rule
    with transaction.atomic():
        work.save()
        then = (report, [work.pk])
        enqueue_many(analyse, missing, group=work.group, then=then, queue="heavy", send=send)
    return work


def fail(work_id: int, error: str) -> None:
    Significance(pk=work_id).end(Significance.Status.FAILED, error=error)


@job(queue="heavy", on_failure=fail)
def report(work_id: int) -> None:
    from analysis.evaluation.significance.features import significance
    from studies.experiments.tables import measured_table, with_inputs

    work = Significance.running(work_id).first()
    if work is None:
        return
    needs = [need_of(work.feature_set)]
    cohort = _cohort(work, measured_table(work.study, needs))
    result = significance(
        with_inputs(cohort.data, needs),
        work.feature_set,
        rule=cohort.rule,
        paired=bool(work.visits),
        pooled=work.pooled,
        exclusions=cohort.exclusions,
        study=work.study.name,
        synthetic=work.study.synthetic,
        command=_command(work),
    )
    summary = "{survived} of {tested} survived correction".format(**result["families"][0])
    work.end(Significance.Status.DONE, result=result, summary=summary)


def _cohort(work: Significance, table: "pd.DataFrame") -> "Cohort":
    from analysis.evaluation.significance.designs import cohort_to_test

    return cohort_to_test(table, label=work.label, where=work.where, visits=work.visits)


def _command(work: Significance) -> str:
    words = ["pataka", "significance", "--study", work.study.slug, "--set", work.feature_set]
    words += ["--visits", *work.visits] if work.visits else ["--label", work.label]
    words += [word for condition in work.where for word in ("--where", condition)]
    return shlex.join([*words, *["--pooled"] * work.pooled, "--out", "report"])
