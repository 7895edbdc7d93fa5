"""Intervals from a bootstrap over participants."""

from collections.abc import Callable, Collection, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.arrays import Floats, Mask
from analysis.evaluation import metrics
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.schema import UNDEFINED, Estimate, GroupSize, Lead, Metrics
from analysis.models.decision import decide, memberships

RESAMPLES = 2000
# In cross-validation a participant also shapes the models that score the others, which resampling
# fixed scores cannot see. On noise that doubles the variance, and a plain 95% interval covers 0.5
# only 85% of the time. `python -m benchmarks.coverage` measures it.
CROSS_VALIDATION_WIDENING = 1.5
RANGES = {  # of the metrics that do not run from 0 to 1
    **dict.fromkeys(("mae", "rmse"), (0, np.inf)),
    **dict.fromkeys(("concordance", "r"), (-1, 1)),
    **dict.fromkeys(("r2", "net_benefit"), (-np.inf, 1)),
    **dict.fromkeys(("calibration_slope", "calibration_intercept"), (-np.inf, np.inf)),
}
Draws = dict[str, Floats]  # each metric's observed value, then its value in each resample


def resampled_counts(people: int, seed: int, resamples: int) -> Floats:
    """How often each participant is drawn: a column of ones, then a column for each resample."""
    drawn = np.random.default_rng(seed).multinomial(people, np.full(people, 1 / people), resamples)
    counts = np.ones((people, resamples + 1))
    counts[:, 1:] = drawn.T
    return counts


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
        self.lead: Lead = "auc" if data.classes else "mae"
        sizes = [len(visits) for _, visits in folds]
        visit, ids = pd.factorize(np.array([v for _, visits in folds for v in visits]))
        self.table = data.visits.loc[ids[visit], ["participant", "label", "sex", "age"]]
        self.labels = self.table["label"].to_numpy()
        self.repeat = np.repeat([repeat for repeat, _ in folds], sizes)
        self.fold = np.repeat(np.arange(len(folds)), sizes)
        person, people = pd.factorize(data.visits.loc[ids, "participant"], sort=True)
        counts = resampled_counts(len(people), data.seed, resamples)
        self.weights = metrics.Weightings(counts, person, 1 / np.bincount(person)[person])[visit]
        self._measured: dict[bytes, Draws] = {}

    def count(self, rows: Mask) -> GroupSize:
        """Count the participants behind some rows, in all and in each class."""
        people, labels = self.weights.unit[rows], self.labels[rows]
        by_class = [len(np.unique(people[labels == k])) for k in range(self.classes)]
        return {"participants": len(np.unique(people)), "by_class": by_class}

    def merit(self, draws: Draws) -> Floats:
        """The lead metric, signed so that more is better."""
        return draws["auc"] if self.classes else -draws["mae"]

    def estimates(self, scores: Floats) -> Metrics:
        """Each metric with its interval, which is never narrower than the sample allows."""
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
                if value is not None:
                    found[name]["low"] = min(low, _highest_low(value, chance, size))
            if (eer := found["eer"])["value"] is not None:
                eer["high"] = max(eer["high"], 1 - _highest_low(1 - eer["value"], 0.5, min(sizes)))
        return found

    def measure(self, scores: Floats) -> Draws:
        """Metrics of a row of scores per held-out visit. Rows of NaN are left out."""
        key = scores.tobytes()  # a report measures the same scores for several comparisons
        if key not in self._measured:
            rows = np.flatnonzero(~np.isnan(scores[:, 0]))
            self._measured[key] = self.widened(self._resample(scores, rows))
        return self._measured[key]

    def widened(self, draws: Draws) -> Draws:
        """Spread the resampled values further from the observed one, if there are several folds."""
        widening = CROSS_VALIDATION_WIDENING if self.fold.any() else 1
        return {
            name: (each[0] + widening * (each - each[0])).clip(*RANGES.get(name, (0, 1)))
            for name, each in draws.items()
        }

    def stratified_auc(self, scores: Floats, strata: NDArray) -> Estimate:
        """The AUC over only those pairs of visits that share a stratum and a repeat."""
        members, aucs, pairs = memberships(self.labels, self.classes), [], []
        paired = np.zeros(len(scores), bool)
        for repeat in _split(np.flatnonzero(~np.isnan(scores[:, 0])), self.repeat):
            for rows in _split(repeat, strata):
                paired[rows] = np.ptp(self.labels[rows]) > 0
                weights = self.weights[rows]
                for member, column in zip(members[rows].T, scores[rows].T, strict=True):
                    aucs.append(metrics.auc(member, column, weights))
                    pairs.append(weights.sum(np.column_stack([member, ~member])).prod(axis=1))
        found = estimate(self.widened({"auc": metrics.weighted_mean(aucs, pairs)})["auc"])
        if found["value"] is not None:
            size = min(self.count(paired)["by_class"])
            found["low"] = min(found["low"], _highest_low(found["value"], 0.5, size))
        return found

    def _resample(self, scores: Floats, rows: NDArray) -> Draws:
        predicted, repeats = decide(scores, self.classes), _split(rows, self.repeat)
        by_repeat = [self._of_decisions(each, predicted[each]) for each in repeats]
        draws = {name: metrics.mean_of_known([d[name] for d in by_repeat]) for name in by_repeat[0]}
        if not self.classes:
            return draws
        # Scores of different folds come from different models, so AUC is averaged over folds,
        # unless a fold lacks a class, as when one speaker is left out.
        folds = _split(rows, self.fold)
        whole = all(len(np.unique(self.labels[fold])) == self.classes for fold in folds)
        auc = self._of_ranks(metrics.auc, scores, folds if whole else repeats)
        return {"auc": auc, **draws, "eer": self._of_ranks(metrics.eer, scores, repeats)}

    def _of_ranks(
        self, metric: Callable[..., Floats], scores: Floats, groups: list[NDArray]
    ) -> Floats:
        """A metric's mean over classes and groups of rows, weighting each by its participants."""
        members, values, sizes = memberships(self.labels, self.classes), [], []
        for rows in groups:
            weights = self.weights[rows]
            for member, column in zip(members[rows].T, scores[rows].T, strict=True):
                values.append(metric(member, column, weights))
                sizes.append(weights.sum(np.ones(len(rows))))
        return metrics.weighted_mean(values, sizes)

    def _of_decisions(self, rows: NDArray, predicted: NDArray) -> Draws:
        labels, weights = self.labels[rows], self.weights[rows]
        if not self.classes:
            return metrics.of_severity(labels, predicted, weights)
        return metrics.of_confusion(metrics.confusion(labels, predicted, weights, self.classes))


def estimate(draws: Floats) -> Estimate:
    """The observed value with its 95% percentile interval."""
    resampled = draws[1:][np.isfinite(draws[1:])]
    if not (np.isfinite(draws[0]) and len(resampled)):
        return UNDEFINED.copy()
    low, high = np.percentile(resampled, [2.5, 97.5])
    return {"value": float(draws[0]), "low": float(low), "high": float(high)}


def estimates(draws: Draws) -> Metrics:
    return {name: estimate(each) for name, each in draws.items()}


def _highest_low(value: float, chance: float, size: int) -> float:
    """The highest that an interval's lower end may be, with `size` people in the smallest class.

    A bootstrap only redraws the people that it has. Up to 1 - 0.025^(1/size) of people could be
    of a kind that was missed, and score at chance.
    """
    return chance + 0.025 ** (1 / max(size, 1)) * (value - chance)


def _split(rows: NDArray, by: NDArray) -> list[NDArray]:
    return [rows[by[rows] == key] for key in np.unique(by[rows])]
