"""Sample size planning that starts from a study's present size."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from analysis.errors import Refused
from analysis.evaluation.criteria import Criteria
from analysis.evaluation.power_question import Plan, Question
from studies.access.models import Study

if TYPE_CHECKING:
    import pandas as pd


def plan_for(
    question: Question, study: Study | None, *, label: str = "", where: Sequence[str] = ()
) -> Plan:
    """A study's cohort gives the size and the prevalence, unless the question has its own."""
    from analysis.evaluation.power import plan

    if study:
        size = _study_size(study, Criteria(label, tuple(where)))
        question = Question.of(**size | question.model_dump(exclude_unset=True))
    return plan(question)


def _study_size(study: Study, criteria: Criteria) -> dict[str, float]:
    """Without conditions, the visits give the size faster. A refusal has to count recordings."""
    from studies.experiments.selection import known_table
    from studies.experiments.tables import recorded_visits, recordings_table

    if not criteria.where:
        with suppress(Refused):
            return _size(recorded_visits(study), criteria)
    return _size((known_table if criteria.limits_quality else recordings_table)(study), criteria)


def _size(table: pd.DataFrame, criteria: Criteria) -> dict[str, float]:
    from analysis.evaluation.cohorts import select
    from analysis.evaluation.labels import available_rule
    from analysis.evaluation.power import present_size

    rule = criteria.label or available_rule(table)
    return present_size(select(table, label=rule, where=criteria.where).data)
