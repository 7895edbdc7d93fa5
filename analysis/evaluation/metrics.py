"""Metrics for many weightings of the same visits at once, as a bootstrap needs.

A metric is NaN for a weighting that leaves it undefined.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from analysis.arrays import Floats, Mask


@dataclass(frozen=True)
class Weightings:
    """In each weighting, a row weighs its `share` times the count of its `unit`.

    In a bootstrap the units are participants. A table of weightings x rows would take gigabytes.
    """

    counts: Floats  # units x weightings
    unit: NDArray[np.int64]
    share: Floats

    @classmethod
    def single(cls, weights: Floats) -> Self:
        return cls(np.ones((1, 1)), np.zeros(len(weights), np.int64), weights)

    def __getitem__(self, rows: NDArray) -> Weightings:
        return Weightings(self.counts, self.unit[rows], self.share[rows])

    def sum(self, values: NDArray) -> Floats:
        """Each weighting's sum over the rows. `values` may have a column for each of several."""
        columns = np.atleast_2d(values.T) * self.share
        by_unit = np.array([np.bincount(self.unit, each, len(self.counts)) for each in columns])
        used: Any = np.flatnonzero(by_unit.any(axis=0))
        if 4 * len(used) > len(self.counts):  # copying these would take longer than using all
            used = slice(None)
        return (by_unit[:, used] @ self.counts[used]).T.reshape(-1, *values.shape[1:])

    def mean(self, values: NDArray) -> Floats:
        sums = self.sum(np.column_stack([values, np.ones(len(values))]))
        return ratio(sums[:, :-1], sums[:, -1:]).reshape(-1, *values.shape[1:])


def ratio(top: Floats, bottom: Floats) -> Floats:
    with np.errstate(invalid="ignore", divide="ignore"):
        return top / bottom


def mean_of_known(values: list[Floats] | Floats) -> Floats:
    """The mean over the first axis, leaving out NaN."""
    return ratio(np.nansum(values, axis=0), (~np.isnan(values)).sum(axis=0))


def weighted_mean(values: list[Floats], weights: list[Floats]) -> Floats:
    """The weighted mean over the first axis, leaving out NaN."""
    known = np.where(np.isnan(values), 0, weights)
    return ratio(np.nansum(known * values, axis=0), known.sum(axis=0))


def roc(positive: Mask, scores: Floats, weights: Floats) -> Floats:
    """Rows of false and true positive rates from 0 to 1, with one step for each tied score."""
    order = np.argsort(-scores, kind="stable")
    last = np.append(np.flatnonzero(np.diff(scores[order])), len(order) - 1)
    passed = np.cumsum(np.stack([weights * ~positive, weights * positive])[:, order], axis=1)
    return np.insert(ratio(passed[:, last], passed[:, -1:]), 0, 0, axis=1)


def auc(positive: Mask, scores: Floats, weights: Weightings) -> Floats:
    """The area under the ROC curve.

    >>> auc(np.array([False, True, False, True]), np.arange(4.0), Weightings.single(np.ones(4)))
    array([0.75])
    """
    return _auc(*_ranked(positive, scores, weights))


def eer(positive: Mask, scores: Floats, weights: Weightings) -> Floats:
    """The equal error rate: where the ROC curve crosses false alarms = misses."""
    return _eer(*_ranked(positive, scores, weights))


def _ranked(positive: Mask, scores: Floats, weights: Weightings) -> tuple[NDArray, ...]:
    """The rows by falling score: their class, whether each ends a run of ties, and its weights."""
    order = np.argsort(-scores)
    scores, ends = scores[order], np.ones(len(order), bool)
    ends[:-1] = scores[1:] != scores[:-1]
    return positive[order], ends, weights.counts, weights.unit[order], weights.share[order]


@njit(cache=True, error_model="numpy")
def _auc(positive: Mask, ends: Mask, counts: Floats, unit: NDArray, share: Floats) -> Floats:
    size = counts.shape[1]
    false, true, area = np.zeros(size), np.zeros(size), np.zeros(size)
    across, up = np.zeros(size), np.zeros(size)  # the curve's step for the present run of ties
    for row in range(len(ends)):
        _add(up if positive[row] else across, counts[unit[row]], share[row])
        for k in range(size if ends[row] else 0):
            area[k] += across[k] * (true[k] + up[k] / 2)
            false[k], true[k], across[k], up[k] = false[k] + across[k], true[k] + up[k], 0, 0
    return area / (false * true)


@njit(cache=True, error_model="numpy")
def _eer(positive: Mask, ends: Mask, counts: Floats, unit: NDArray, share: Floats) -> Floats:
    size = counts.shape[1]
    negatives, positives, found = np.zeros(size), np.zeros(size), np.full(size, np.nan)
    for row in range(len(ends)):
        _add(positives if positive[row] else negatives, counts[unit[row]], share[row])
    false, true = np.zeros(size), np.zeros(size)
    last_false, last_gap = np.zeros(size), -negatives * positives
    searching = np.flatnonzero(last_gap < 0)
    for row in range(len(ends)):
        _add(true if positive[row] else false, counts[unit[row]], share[row])
        left = 0
        for k in searching[: len(searching) if ends[row] else 0]:
            gap = false[k] * positives[k] - (positives[k] - true[k]) * negatives[k]
            if gap >= 0:
                part = last_gap[k] / (last_gap[k] - gap)
                found[k] = (last_false[k] + part * (false[k] - last_false[k])) / negatives[k]
            else:
                last_false[k], last_gap[k], searching[left] = false[k], gap, k
                left += 1
        if ends[row]:
            searching = searching[:left]
        if not len(searching):
            break
    return found


@njit(cache=True)
def _add(totals: Floats, counts: Floats, share: float) -> None:
    for k in range(len(totals)):
        totals[k] += share * counts[k]


def confusion(labels: NDArray, predicted: NDArray, weights: Weightings, classes: int) -> Floats:
    """Weightings x true class x predicted class."""
    cells = (labels * classes + predicted).astype(int)
    return weights.sum(np.eye(classes**2)[cells]).reshape(-1, classes, classes)


def of_confusion(matrix: Floats) -> dict[str, Floats]:
    """What follows from the decisions alone. With two classes, class 1 is the positive one."""
    right = matrix.diagonal(axis1=1, axis2=2)
    actual, called = matrix.sum(axis=2), matrix.sum(axis=1)
    recall, f1 = ratio(right, actual), ratio(2 * right, actual + called)
    metrics = {
        "balanced_accuracy": recall.mean(axis=1),
        "accuracy": ratio(right.sum(axis=1), actual.sum(axis=1)),
    }
    if matrix.shape[1] > 2:
        return metrics | {"f1_mean": f1.mean(axis=1)}
    return metrics | {
        "sensitivity": recall[:, 1],
        "specificity": recall[:, 0],
        "precision": ratio(right[:, 1], called[:, 1]),
        "f1_positive": f1[:, 1],
        "f1_negative": f1[:, 0],
    }


def of_severity(actual: Floats, predicted: Floats, weights: Weightings) -> dict[str, Floats]:
    """Mean absolute and root mean square error, Lin's concordance, Pearson's r and R².

    R² is 1 less the squared error's share of the variance, so a poor prediction's is below 0.
    """
    error = actual - predicted
    terms = [abs(error), error**2, actual, predicted, actual**2, predicted**2, actual * predicted]
    absolute, square, a, p, aa, pp, ap = weights.mean(np.column_stack(terms)).T

    def variance(mean: Floats, mean_square: Floats) -> Floats:
        spread = mean_square - mean**2
        return np.where(spread > 1e-12 * mean_square, spread, np.nan)

    covariance = ap - a * p
    return {
        "mae": absolute,
        "rmse": np.sqrt(square),
        "concordance": ratio(2 * covariance, square + 2 * covariance),
        "r": covariance / np.sqrt(variance(a, aa) * variance(p, pp)),
        "r2": 1 - square / variance(a, aa),
    }
