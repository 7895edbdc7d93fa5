"""Forests and boosted trees for trying many small subsets, where a library's overhead dominates.

They take what the learners of `exhaustive` take. One grower serves both: for two classes, Gini's
gain is XGBoost's with the counts as curvature and no penalty.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.special import expit

from analysis.arrays import Floats, Mask

TREES = 100
BOOSTED_DEPTH, LEARNING_RATE = 6, 0.3  # XGBoost's defaults


def forest(train: Floats, positive: Mask, weights: Floats, test: Floats) -> Floats:
    """A random forest's probabilities. Rows are drawn in proportion to their weights."""
    rng, (width, count) = np.random.default_rng(0), train.shape
    order, fitted, scores = np.argsort(train), np.zeros(count), np.zeros(test.shape[1])
    for times in rng.multinomial(count, weights / weights.sum(), TREES).astype(float):
        drawn, luck = order[times[order] > 0].reshape(width, -1), int(rng.integers(1, 2**31 - 1))
        shape = 0.0, count, int(width**0.5), luck
        _grow(train, drawn, times * positive, times, *shape, test, fitted, scores)
    return scores / TREES


def boosted(train: Floats, positive: Mask, weights: Floats, test: Floats) -> Floats:
    """The probabilities of XGBoost's exact method (Chen and Guestrin 2016), from even odds."""
    order, fitted, scores = np.argsort(train), np.zeros(len(weights)), np.zeros(test.shape[1])
    shape = 1.0, BOOSTED_DEPTH, len(train), 0
    for _ in range(TREES):
        chance = expit(LEARNING_RATE * fitted)
        pull, mass = weights * (positive - chance), weights * chance * (1 - chance)
        _grow(train, order.copy(), pull, mass, *shape, test, fitted, scores)
    return expit(LEARNING_RATE * scores)


@njit(cache=True)
def _grow(
    train: Floats,
    order: NDArray,
    pull: Floats,
    mass: Floats,
    penalty: float,
    deepest: int,
    tries: int,
    luck: int,
    test: Floats,
    fitted: Floats,
    scores: Floats,
) -> None:
    """Add one tree's leaf values to `fitted` and `scores`.

    A node is a stretch of `order`, which lists the rows by each feature, and one of the test rows.
    It looks at `tries` features that vary, and at random ones if those are not all.
    """
    count, features, asked = order.shape[1], np.arange(len(train)), np.arange(test.shape[1])
    spare = np.empty(max(count, len(asked)), np.int64)
    nodes = [(0, count, 0, len(asked), 0)]
    while nodes:
        start, stop, first, last, depth = nodes.pop()
        pulls = masses = 0.0
        for place in range(start, stop):
            pulls += pull[order[0, place]]
            masses += mass[order[0, place]]
        best, chosen, cut, tried = pulls**2 / (masses + penalty) + 1e-6, -1, 0.0, 0
        pure = penalty == 0 and (pulls == 0 or pulls == masses)
        for turn in range(0 if pure or depth == deepest else len(train)):
            if tries < len(train):
                luck = luck * 48271 % (2**31 - 1)  # Lehmer's generator
                other = turn + luck % (len(train) - turn)
                features[turn], features[other] = features[other], features[turn]
            feature, left_pull, left_mass = features[turn], 0.0, 0.0
            for place in range(start, stop - 1):
                row = order[feature, place]
                left_pull += pull[row]
                left_mass += mass[row]
                here, above = train[feature, row], train[feature, order[feature, place + 1]]
                if here < above and left_mass >= 1 and masses - left_mass >= 1:
                    gain = left_pull**2 / (left_mass + penalty)
                    gain += (pulls - left_pull) ** 2 / (masses - left_mass + penalty)
                    if gain > best + 1e-9:
                        best, chosen, cut = gain, feature, (here + above) / 2
                        cut = cut if cut < above else here  # the mean of neighbours may round up
            tried += (
                train[feature, order[feature, start]] < train[feature, order[feature, stop - 1]]
            )
            if tried == tries:
                break
        if chosen < 0:
            for place in range(start, stop):
                fitted[order[0, place]] += pulls / (masses + penalty)
            for place in range(first, last):
                scores[asked[place]] += pulls / (masses + penalty)
            continue
        middle = start
        for feature in range(len(train)):
            middle = _part(order[feature], start, stop, train[chosen], cut, spare)
        between = _part(asked, first, last, test[chosen], cut, spare)
        nodes.append((start, middle, first, between, depth + 1))
        nodes.append((middle, stop, between, last, depth + 1))


@njit(cache=True, inline="always")
def _part(rows: NDArray, start: int, stop: int, values: Floats, cut: float, spare: NDArray) -> int:
    """Move the rows up to `cut` to the front, keeping their order. Gives where the others start."""
    low, high = start, 0
    for place in range(start, stop):
        row = rows[place]
        rows[low] = spare[high] = row
        low += values[row] <= cut
        high += values[row] > cut
    for place in range(high):
        rows[low + place] = spare[place]
    return low
