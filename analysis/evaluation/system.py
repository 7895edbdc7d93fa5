"""What every system is to the engine."""

import math
from statistics import fmean
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator

from analysis.arrays import Floats
from analysis.evaluation import metrics
from analysis.evaluation.dataset import Dataset
from analysis.features.inputs import Input
from analysis.models.decision import Decision, decide, memberships, tied

Criterion = Literal["auc", "f1"]


class System(BaseEstimator):
    """Learns from a dataset's recordings, choosing by its inner folds, and scores visits.

    A system defines `needs`, `learn` and `raw_scores`. While it learns it notes, for the report,
    its `choices_`, how many configurations it `tried_`, and its features' weights in `drivers_`.
    """

    criterion: Criterion = "auc"  # what its choices maximise, where the label is a class

    @property
    def needs(self) -> tuple[Input, ...]:
        """The inputs that it reads."""
        raise NotImplementedError

    def learn(self, data: Dataset) -> Floats:
        """Fit on all of `data`, and give each visit's inner out-of-fold score."""
        raise NotImplementedError

    def raw_scores(self, data: Dataset) -> Floats:
        raise NotImplementedError

    def check(self, data: Dataset) -> None:
        """Refuse a dataset that it cannot learn from, before any work. It has no inputs yet."""

    def seconds_per_fold(self, data: Dataset) -> float:
        """For a search that may be slow, about how long one fit takes. It has no inputs yet."""
        return 0.0

    def part_scores(self, data: Dataset) -> dict[str, Floats]:
        """For a fusion, what each of its parts says."""
        return {}

    def features_text(self) -> str:
        """What it reads, as a noun phrase for the methods paragraph."""
        return ""

    def model_text(self, severity: bool) -> str:
        """What it does with those features, in sentences."""
        return ""

    def describe(self, severity: bool) -> str:
        """Its settings as sentences of a methods paragraph, for a severity or else for classes."""
        features = self.features_text()
        return f"The features were {features}. {self.model_text(severity)}" if features else ""

    def criterion_text(self, severity: bool) -> str:
        return "RMSE" if severity else self.criterion.upper()

    def merge_notes(self, name: str, part: System, *, weight: float, prefix: str = "") -> None:
        """Add a fitted part's notes to this system's."""
        self.tried_ += part.tried_
        self.choices_ |= {f"{name}: {what}": choice for what, choice in part.choices_.items()}
        self.drivers_ |= {prefix + f: float(weight * w) for f, w in part.drivers_.items() if weight}

    def fit(self, data: Dataset) -> Self:
        self.choices_: dict[str, Any] = {}
        self.drivers_: dict[str, float] = {}
        self.tried_ = 0
        inner = self.learn(data)
        self.decision_ = Decision(len(data.classes)).fit(inner, data.labels, data.visit_weights)
        self.inner_ = self.decision_.transform(inner)
        return self

    def decision_function(self, data: Dataset) -> Floats:
        """A row of scores for each visit. With two classes, above 0 means class 1."""
        return self.decision_.transform(self.raw_scores(data))


def selection_score(data: Dataset, scores: Floats, criterion: Criterion = "auc") -> float:
    """How good inner out-of-fold scores are; higher is better.

    It is the mean AUC over the folds, or class 1's F1 (with bands, the mean F1), or for a severity
    minus the relative RMSE.
    """
    known = ~np.isnan(scores).any(axis=1) & (data.visit_folds >= 0)
    if not known.any():
        return 0.0
    labels, scores, weights = data.labels[known], tied(scores[known]), data.visit_weights[known]
    if not data.classes:
        rmse = np.sqrt(np.average((labels - scores[:, 0]) ** 2, weights=weights))
        return round(float(-rmse / (labels.std() or 1)), 9)
    members = memberships(labels, len(data.classes))
    if criterion == "f1":
        said = memberships(decide(scores, len(data.classes)), len(data.classes))
        hits, marked = weights @ (members & said), weights @ members + weights @ said
        return round(float(np.mean(2 * hits / np.maximum(marked, 1e-12))), 9)
    folds = data.visit_folds[known]
    by_fold = metrics.Weightings(np.eye(folds.max() + 1), folds, weights)
    aucs = [metrics.auc(*column, by_fold) for column in zip(members.T, scores.T, strict=True)]
    defined = [auc for auc in np.concatenate(aucs).tolist() if not math.isnan(auc)]
    # Rounded, so that equal AUCs tie whatever the order of summation.
    return round(fmean(defined), 9) if defined else 0.5
