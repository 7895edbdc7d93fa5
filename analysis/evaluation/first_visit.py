"""Prediction of change: each person's first visit is the baseline of their later ones."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from analysis.errors import Refused
from analysis.evaluation import cohorts, labels
from analysis.evaluation.cohorts import FIRST_SCORE, Cohort
from analysis.evaluation.criteria import is_on_quality
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.system import System
from analysis.features.inputs import Features, Imported, resolve

PAIRED_BY = ["participant", "task"]
IS_FIRST = "it is from a first visit, which serves as the baseline"
HAS_NO_FIRST = "the first visit has no usable recording of its task"


def select(
    table: pd.DataFrame,
    *,
    label: str = "",
    where: Sequence[str] = (),
    settled: Sequence[str] = (),
    excluded: Mapping[str, pd.Series] = {},
    seed: int = 0,
) -> Cohort:
    """Select return visits as `cohorts.select` does, with the first visits to compare them with.

    A rule that names a score becomes the change in that score.
    """
    table = Dataset.of(table, {}).table
    rule = label or labels.default_scale(table)
    if not labels.is_over_time(rule) and not labels.labelled(table, rule).classes:
        rule = f"change:{rule}"
    is_first = table["order"] == table.groupby("participant")["order"].transform("min")
    if not (table["order"].notna() & ~is_first).any():
        raise Refused("Nobody has a recording after their first visit, so there is no change.")
    table = cohorts.with_first_scores(table, rule)
    on_quality = [each for each in (*settled, *where) if is_on_quality(each)]
    firsts = cohorts.select(
        table.assign(label=_is_baseline(table, rule, is_first)),
        label=labels.IMPORTED,
        settled=on_quality,
    ).data
    paired = _keys(table).isin(_keys(firsts.table))
    reasons = {IS_FIRST: is_first, **excluded, HAS_NO_FIRST: pd.Series(~paired)}
    cohort = cohorts.select(
        table, label=rule, where=where, settled=settled, excluded=reasons, seed=seed
    )
    return replace(
        cohort,
        exclusions=[row for row in cohort.exclusions if row["reason"] != IS_FIRST],
        first_visits=firsts[_keys(firsts.table).isin(_keys(cohort.data.table))],
    )


def check(system: System) -> None:
    """Refuse a system that reads anything but tables, as only those can be subtracted."""
    for need in map(resolve, system.needs):
        if not isinstance(need, Features | Imported):
            raise Refused(
                "Change from the first visit needs a system that reads tables of features, such "
                f"as ensemble or linear. This one reads {need}."
            )


def differences(data: Dataset, first_visits: Dataset) -> Dataset:
    """Subtract from each input the person's mean for the same task at their first visit."""
    inputs = {}
    for name, values in data.inputs.items():
        before = first_visits.inputs[name].set_axis(_keys(first_visits.table))
        means = before.groupby(level=PAIRED_BY).mean()
        inputs[name] = values - means.reindex(_keys(data.table), columns=values.columns).to_numpy()
    return replace(data, inputs=inputs)


def _is_baseline(table: pd.DataFrame, rule: str, is_first: pd.Series) -> pd.Series:
    """0 for the earliest recorded visit and NaN otherwise, or if an earlier one gave the score."""
    if FIRST_SCORE in table:
        own = labels.scores(table, labels.column_name(labels.labelled(table, rule).columns[0]))
        is_first = is_first & ((own == table[FIRST_SCORE]) | table[FIRST_SCORE].isna())
    return pd.Series(0.0, table.index).where(is_first)


def _keys(table: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(table[PAIRED_BY])
