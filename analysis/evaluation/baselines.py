"""Baselines: predictions made without the speech, on the same folds as the system."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.evaluation.cohorts import CARRIED_LABEL, FIRST_SCORE
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.labels import is_endpoint
from analysis.evaluation.rating import Rater
from analysis.evaluation.system import System
from analysis.evaluation.tuned_linear import TunedLinear
from analysis.features.inputs import Need, resolve
from analysis.models.columns import Columns
from analysis.models.decision import memberships

BACKGROUND = "background"  # the baseline, and the feature set that it reads
DEMOGRAPHICS = "demographics"
CUES = {
    DEMOGRAPHICS: ("sex", "age"),
    "recording_conditions": ("device", "site", "duration_s", "level_dbfs", "noise_dbfs"),
    FIRST_SCORE: (FIRST_SCORE,),
}


class FromCues(TunedLinear):
    """A linear model on columns of the dataset's table."""

    needs = ()
    normalise = "none"

    def __init__(self, cues: tuple[str, ...]) -> None:
        self.cues = cues

    def source(self, data: Dataset) -> pd.DataFrame:
        return data.table[list(self.cues)]

    def choose(self, source: pd.DataFrame, rate: Rater) -> Columns:
        return Columns().fit(source)


class FromInput(TunedLinear):
    """A linear model on one table of features, z-scored within each task."""

    needs = ()
    normalise = "task"

    def __init__(self, name: str) -> None:
        self.name = name

    def source(self, data: Dataset) -> pd.DataFrame:
        return with_missing_share(data.inputs[self.name])

    def choose(self, source: pd.DataFrame, rate: Rater) -> Columns:
        return Columns().fit(source)


def with_missing_share(features: pd.DataFrame) -> pd.DataFrame:
    """Add the share of missing values: a trimmed or gated recording has no background at all."""
    return features.assign(missing_share=features.isna().mean(axis=1))


def reads_speech(needs: Iterable[Need]) -> bool:
    """Whether Pataka computes any of these inputs from the speech, and not from the background."""
    return any(need.computable and need.name != BACKGROUND for need in map(resolve, needs))


def fitted(train: Dataset) -> dict[str, System]:
    """Fit each baseline that the dataset has the columns or the input for."""
    systems: dict[str, System] = {
        name: FromCues(cues)
        for name, all_cues in CUES.items()
        if (cues := tuple(c for c in all_cues if c in train.table and c not in train.outcomes))
    }
    if BACKGROUND in train.inputs:
        systems[BACKGROUND] = FromInput(BACKGROUND)
    return {name: system.fit(train) for name, system in systems.items()}


def constant(train: Dataset, visits: int) -> dict[str, Floats]:
    """The same prediction for each of so many visits."""
    rows: dict[str, Any]
    if not train.classes:
        rows = {"training_mean": np.average(train.labels, weights=train.visit_weights)}
    elif len(train.classes) == 2:
        rows = {"everyone_positive": 1.0, "everyone_negative": -1.0}
    else:
        sizes = train.visit_weights @ memberships(train.labels, len(train.classes))
        rows = {"commonest_class": np.eye(len(sizes))[sizes.argmax()]}
    return {name: np.tile(row, (visits, 1)) for name, row in rows.items()}


def from_earlier_visits(data: Dataset, visits: pd.Index, rule: str) -> dict[str, Floats]:
    """Predict visits by the person's last label, and by their first score carried forward.

    An endpoint that is copied to all of a person's visits was not known at the earlier ones.
    """
    in_turn = data.visits.dropna(subset="order").sort_values("order", kind="stable")
    own = in_turn.groupby("participant")["label"]
    known = {} if is_endpoint(rule) and own.nunique().max() == 1 else {"earlier_visit": own.shift()}
    if CARRIED_LABEL in data.visits:
        known["carried_forward"] = data.visits[CARRIED_LABEL].astype(float)
    labels = {name: each.reindex(visits).to_numpy() for name, each in known.items()}
    return {n: _as_scores(data, each) for n, each in labels.items() if not np.isnan(each).all()}


def _as_scores(data: Dataset, labels: Floats) -> Floats:
    scores = 2.0 * memberships(labels, len(data.classes)) - 1 if data.classes else labels[:, None]
    return np.where(np.isnan(labels)[:, None], np.nan, scores)
