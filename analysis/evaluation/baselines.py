"""What can be predicted without listening to the speech, on the same folds as the system."""

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.tuned_linear import Rate, TunedLinear
from analysis.models.columns import Columns
from analysis.models.decision import memberships

CUES = {
    "demographics": ("sex", "age"),
    "recording_conditions": ("device", "site", "duration_s", "level_dbfs", "noise_dbfs"),
}


class FromCues(TunedLinear):
    """A linear SVM on columns of the dataset's table."""

    needs = ()
    normalise = "none"

    def __init__(self, cues: tuple[str, ...]) -> None:
        self.cues = cues

    def source(self, data: Dataset) -> pd.DataFrame:
        return data.table[list(self.cues)]

    def choose(self, source: pd.DataFrame, rate: Rate) -> Columns:
        return Columns().fit(source)


def scores(train: Dataset, test: Dataset) -> dict[str, Floats]:
    fitted = {
        name: FromCues(cues).fit(train).decision_function(test) for name, cues in CUES.items()
    }
    constants = _constants(train)
    return {name: np.tile(row, (len(test.visits), 1)) for name, row in constants.items()} | fitted


def from_earlier_visits(data: Dataset, visits: pd.Index) -> dict[str, Floats]:
    """Where people came back, their own last label as a prediction for each of these visits."""
    in_turn = data.visits.dropna(subset="order").sort_values("order", kind="stable")
    earlier = in_turn.groupby("participant")["label"].shift().reindex(visits).to_numpy()
    if np.isnan(earlier).all():
        return {}
    said = 2.0 * memberships(earlier, len(data.classes)) - 1 if data.classes else earlier[:, None]
    return {"earlier_visit": np.where(np.isnan(earlier)[:, None], np.nan, said)}


def _constants(train: Dataset) -> dict[str, Floats]:
    if not train.classes:
        return {
            "training_mean": np.average(train.labels, weights=train.visit_weights, keepdims=True)
        }
    if len(train.classes) == 2:
        return {"everyone_positive": np.ones(1), "everyone_negative": -np.ones(1)}
    sizes = train.visit_weights @ memberships(train.labels, len(train.classes))
    return {"commonest_class": np.eye(len(sizes))[sizes.argmax()]}
