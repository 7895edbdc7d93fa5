"""The class-weighted linear SVM that the landmark systems and the baselines share."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Floats
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.rating import Rater
from analysis.evaluation.system import System, selection_score
from analysis.models import linear
from analysis.models.scaling import GroupScaler

COSTS = tuple(10.0**power for power in range(-5, 2))
FITTED = ("transformer_", "scaler_", "coefficients_", "decision_")  # what scoring reads
Normalise = Literal["sex+task", "sex", "task", "none"]
GROUPS = {
    "sex+task": "within each sex and task",
    "sex": "within each sex",
    "task": "within each task",
    "none": "over all recordings together, with no normalisation by sex or task",
}
# The columns that make a group, from narrow to wide.
LEVELS: dict[str, Sequence[tuple[str, ...]]] = {
    "sex+task": [("sex", "task"), ("task",)],
    "sex": [("sex",)],
    "task": [("task",)],
    "none": [],
}


class TunedLinear(System):
    """z-scores a matrix of recordings and sweeps C. A visit's score is its recordings' mean.

    A subclass says in `choose` how the matrix is made. For a severity, this is ridge regression.
    """

    classifier_text = "a class-weighted linear SVM"

    def __init__(self, normalise: Normalise = "sex+task") -> None:
        self.normalise = normalise

    def source(self, data: Dataset) -> Any:
        """What the transformer reads."""
        return data.inputs[self.needs[0]]

    def choose(self, source: Any, rate: Rater) -> Any:
        """A fitted transformer. `rate` says how well a matrix does in the inner folds."""
        raise NotImplementedError

    def costs(self, width: int) -> Sequence[float]:
        """The values of C to choose from, rising, for a matrix with this many columns."""
        return COSTS

    def classifiers(
        self, z: Floats, targets: Floats, weights: Floats, costs: Sequence[float]
    ) -> Floats:
        return linear.sweep(z, targets, weights, costs)

    def model_text(self, severity: bool) -> str:
        model = "ridge regression" if severity else self.classifier_text
        return (
            f"They were z-scored {GROUPS[self.normalise]}, and went to {model}, with C chosen from "
            f"{COSTS[0]:g} to {COSTS[-1]:g} by {self.criterion_text(severity)} in the inner folds."
        )

    def learn(self, data: Dataset) -> Floats:
        source, groups = self.source(data), self._groups(data)
        rater = Rater(data, groups, self.criterion)
        self.transformer_ = self.choose(source, rater)
        x = self.transformer_.transform(source)
        self.scaler_ = GroupScaler().fit(x, groups)
        z = self.scaler_.transform(x, groups)
        del x, source  # each can take a gigabyte
        costs = self.costs(z.shape[1])
        inner = self._out_of_fold(data, z, costs)
        best = int(np.argmax([selection_score(data, scores, self.criterion) for scores in inner]))
        self.coefficients_ = self._fit(data, z, slice(None), costs[: best + 1])[-1]
        self.tried_ += rater.tried + len(costs)
        self.choices_["C"] = costs[best]
        if names := self.transformer_.get_feature_names_out():
            towards_last = self.coefficients_[:-1, -1]
            shares = towards_last / (np.linalg.norm(towards_last) or 1)
            self.drivers_ = dict(zip(names, shares.tolist(), strict=True))
        return inner[best]

    def raw_scores(self, data: Dataset) -> Floats:
        x = self.transformer_.transform(self.source(data))
        z = self.scaler_.transform(x, self._groups(data))
        return data.per_visit(linear.apply(z, self.coefficients_))

    def _groups(self, data: Dataset) -> list[NDArray]:
        return [data.group_keys(*columns) for columns in LEVELS[self.normalise]]

    def _fit(self, data: Dataset, z: Floats, rows: Any, costs: Sequence[float]) -> Floats:
        targets, weights = data.targets[rows], data.balanced_weights(rows)
        if data.classes:
            return self.classifiers(z[rows], targets, weights, costs)
        mean = np.average(targets, weights=weights)  # or the penalty would pull predictions to 0
        coefficients = linear.sweep(z[rows], targets - mean, weights, costs, hinge=False)
        coefficients[:, -1] += mean
        return coefficients

    def _out_of_fold(self, data: Dataset, z: Floats, costs: Sequence[float]) -> list[Floats]:
        scores = np.full((len(costs), *data.targets.shape), np.nan)
        for train, test in data.inner_splits():
            coefficients = self._fit(data, z, train, costs)
            scores[:, test] = linear.apply(z[test], coefficients)
        return [data.per_visit(each) for each in scores]
