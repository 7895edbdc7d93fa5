"""Intervals and paired comparisons from a bootstrap over participants."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.arrays import Floats, Mask
from analysis.evaluation import metrics
from analysis.evaluation.dataset import Dataset
from analysis.models.decision import decide, memberships

RESAMPLES = 2000
# In cross-validation a participant also shapes the models that score the others, which resampling
# fixed scores cannot see. On noise that doubles the variance, and a plain 95% interval covers 0.5
# only 85% of the time. `python -m benchmarks.coverage` measures it.
CROSS_VALIDATION_WIDENING = 1.5
RANGES = {"mae": (0, np.inf), "rmse": (0, np.inf), "concordance": (-1, 1)}  # the rest: 0 to 1
Estimate = dict[str, float | None]
Draws = dict[str, Floats]  # each metric's observed value, then its value in each resample


def resampled_weights(people: NDArray, seed: int, resamples: int = RESAMPLES) -> Floats:
    """How often each row's participant is drawn: a row of ones, then a row for each resample."""
    index, names = pd.factorize(people, sort=True)
    shares = np.full(len(names), 1 / len(names))
    drawn = np.random.default_rng(seed).multinomial(len(names), shares, resamples)
    return np.vstack([np.ones(len(names)), drawn])[:, index]


class HeldOut:
    """Every held-out visit of every fold, end to end, with one set of resamples for all scores.

    Sharing the resamples is what makes differences between systems paired.
    """

    def __init__(
        self,
        data: Dataset,
        folds: Sequence[tuple[int, Collection[int]]],
        resamples: int = RESAMPLES,
    ) -> None:
        """`folds` holds each fold's repeat and the ids of its held-out visits."""
        self.classes = len(data.classes)
        self.lead = "auc" if data.classes else "mae"
        sizes = [len(visits) for _, visits in folds]
        self.visit, ids = pd.factorize(np.array([v for _, visits in folds for v in visits]))
        self.table = data.visits.loc[ids[self.visit]]
        self.labels = self.table["label"].to_numpy()
        self.repeat = np.repeat([repeat for repeat, _ in folds], sizes)
        self.fold = np.repeat(np.arange(len(folds)), sizes)
        people = data.visits.loc[ids, "participant"]
        share = 1 / people.map(people.value_counts()).to_numpy()
        self.weights = resampled_weights(people.to_numpy(), data.seed, resamples) * share

    def count(self, rows: Mask) -> dict[str, Any]:
        """The participants behind some rows, in all and in each class."""
        people, labels = self.table["participant"][rows], self.labels[rows]
        by_class = [people[labels == k].nunique() for k in range(self.classes)]
        return {"participants": people.nunique(), "by_class": by_class}

    def merit(self, draws: Draws) -> Floats:
        """The lead metric, signed so that more is better."""
        return draws["auc"] if self.classes else -draws["mae"]

    def estimates(self, scores: Floats) -> dict[str, Estimate]:
        """Each metric with its interval, which is never narrower than the sample allows.

        A bootstrap cannot imagine people unlike those that it has. With n in the smallest class,
        up to 1 - 0.025^(1/n) of people could have been missed, and scored at chance.
        """
        found = estimates(self.measure(scores))
        scored = ~np.isnan(scores[:, 0])
        if self.classes and np.ptp(scores[scored], axis=0).any():
            sizes = self.count(scored)["by_class"]
            chances = {
                "auc": (0.5, min(sizes)),
                "balanced_accuracy": (1 / self.classes, min(sizes)),
            }
            if self.classes == 2:
                chances |= {"specificity": (0.5, sizes[0]), "sensitivity": (0.5, sizes[1])}
            for name, (chance, size) in chances.items():
                value, low = found[name]["value"], found[name]["low"]
                if value is not None and low is not None:
                    found[name]["low"] = min(
                        low, chance + 0.025 ** (1 / max(size, 1)) * (value - chance)
                    )
        return found

    def measure(self, scores: Floats) -> Draws:
        """Metrics of a row of scores per held-out visit. Rows of NaN are left out."""
        rows = np.flatnonzero(~np.isnan(scores[:, 0]))
        widening = CROSS_VALIDATION_WIDENING if self.fold.any() else 1
        return {
            name: (each[0] + widening * (each - each[0])).clip(*RANGES.get(name, (0, 1)))
            for name, each in self._resample(scores, rows).items()
        }

    def _resample(self, scores: Floats, rows: NDArray) -> Draws:
        predicted = decide(scores, self.classes)
        by_repeat = [
            self._of_decisions(each, predicted[each]) for each in _split(rows, self.repeat)
        ]
        draws = {name: metrics.mean_of_known([d[name] for d in by_repeat]) for name in by_repeat[0]}
        if not self.classes:
            return draws
        members = memberships(self.labels, self.classes)
        folds = _split(rows, self.fold)
        # Scores of different folds come from different models, so AUC is averaged over folds,
        # unless a fold lacks a class, as when one speaker is left out.
        whole = all(len(set(self.labels[fold])) == self.classes for fold in folds)
        repeats = _split(rows, self.repeat)
        ranked = {"auc": (metrics.auc, folds if whole else repeats), "eer": (metrics.eer, repeats)}
        for name, (metric, groups) in ranked.items():
            draws[name] = metrics.mean_of_known([
                metric(members[group, k], scores[group, k], self.weights[:, self.visit[group]])
                for group in groups
                for k in range(scores.shape[1])
            ])  # fmt: skip
        return {"auc": draws.pop("auc")} | draws

    def _of_decisions(self, rows: NDArray, predicted: NDArray) -> Draws:
        labels, weights = self.labels[rows], self.weights[:, self.visit[rows]]
        if not self.classes:
            return metrics.of_severity(labels, predicted, weights)
        return metrics.of_confusion(metrics.confusion(labels, predicted, weights, self.classes))


def estimate(draws: Floats) -> Estimate:
    """The observed value with its 95% percentile interval; None where undefined."""
    if np.isnan(draws[0]) or np.isnan(draws[1:]).all():
        return {"value": None, "low": None, "high": None}
    low, high = np.nanpercentile(draws[1:], [2.5, 97.5])
    return {"value": float(draws[0]), "low": float(low), "high": float(high)}


def estimates(draws: Draws) -> dict[str, Estimate]:
    return {name: estimate(each) for name, each in draws.items()}


def _split(rows: NDArray, by: NDArray) -> list[NDArray]:
    return [rows[by[rows] == key] for key in np.unique(by[rows])]
