"""Rates every small subset of the features, by a learner's AUC on held-out visits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numba import njit
from numpy.typing import NDArray

from analysis.arrays import Floats, Mask
from analysis.models.decision import tied

Subset = tuple[int, ...]
Learner = Callable[[Floats, Mask, Floats, Floats], Floats]


@dataclass(frozen=True)
class InnerFold:
    """One inner fold of one two-class problem. Values are features x recordings."""

    train: Floats
    positive: Mask
    weights: Floats
    test: Floats
    visit_of: NDArray[np.intp]  # each test recording's place in the next two
    visit_positive: Mask
    visit_weights: Floats


def subsets(features: int, most: int) -> list[Subset]:
    """Every subset of up to `most` features, smaller ones first so that they win ties.

    >>> len(subsets(14, 4))
    1470
    """
    return [each for size in range(most) for each in combinations(range(features), size + 1)]


def mean_aucs(learner: Learner, folds: Sequence[InnerFold], candidates: Sequence[Subset]) -> Floats:
    """Each subset's mean AUC over the folds. A visit's score is its recordings' mean."""
    total = np.zeros(len(candidates))
    for n, subset in enumerate(map(np.array, candidates)):
        for fold in folds:
            train, test = fold.train.take(subset, axis=0), fold.test.take(subset, axis=0)
            scores = learner(train, fold.positive, fold.weights, test)
            means = tied(np.bincount(fold.visit_of, scores) / np.bincount(fold.visit_of))
            total[n] += _auc(means, means.argsort(), fold.visit_positive, fold.visit_weights)
    return np.round(total / max(len(folds), 1), 9)


@njit(cache=True)
def _auc(means: Floats, rising: NDArray, positive: Mask, weights: Floats) -> float:
    area = positives = negatives = tied_positives = below = 0.0
    previous = -np.inf
    for place in range(len(rising)):
        visit = int(rising[place])
        if means[visit] > previous:
            previous, below, tied_positives = means[visit], negatives, 0.0
        if positive[visit]:
            area += weights[visit] * (below + negatives) / 2
            positives += weights[visit]
            tied_positives += weights[visit]
        else:
            area += weights[visit] * tied_positives / 2
            negatives += weights[visit]
    return area / (positives * negatives)
