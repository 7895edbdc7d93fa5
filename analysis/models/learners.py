"""Small classifiers without a library's overhead, for trying thousands of feature subsets.

Each takes training values as features x rows, which rows are positive, their weights and the test
values. It gives a score for each test row, as scikit-learn's classifier of that kind would.
"""

import numpy as np
from numba import njit
from scipy.special import expit

from analysis.arrays import Floats, Mask

NEIGHBOURS = 5
TOLERANCE = 1e-3  # LIBSVM's


@njit(cache=True)
def neighbours(
    train: Floats,
    positive: Mask,
    weights: Floats,
    test: Floats,
    k: int = NEIGHBOURS,
    by_distance: bool = False,
) -> Floats:
    """The positive share of the k nearest rows' weight. Rows that tie with the kth vote too."""
    count = test.shape[1]
    nearest, squares = np.full((k, count), np.inf), np.empty(count)
    for row in range(train.shape[1]):
        _squares(train, row, test, squares)
        for rank in range(k):  # an insertion sort without branches, for all test rows at once
            for n in range(count):
                held, new = nearest[rank, n], squares[n]
                nearest[rank, n] = new if new < held else held
                squares[n] = held if new < held else new
    votes = np.zeros((2, count))
    for row in range(train.shape[1]):
        _squares(train, row, test, squares)
        side, weight = int(positive[row]), weights[row]
        if by_distance:
            for n in range(count):
                if squares[n] <= nearest[k - 1, n]:
                    votes[side, n] += weight / (squares[n] ** 0.5 + 1e-12)
        else:
            for n in range(count):
                votes[side, n] += weight * (squares[n] <= nearest[k - 1, n])
    return votes[1] / (votes[0] + votes[1])


@njit(cache=True)
def svm(train: Floats, positive: Mask, weights: Floats, test: Floats) -> Floats:
    """Decision values with an RBF kernel, C = 1 and gamma = 1 / features."""
    width, count = train.shape
    kernel = np.empty((count, count))
    for row in range(count):
        _squares(train, row, train, kernel[row, : row + 1])
        for other in range(row + 1):
            kernel[row, other] = kernel[other, row] = np.exp(-kernel[row, other] / width)
    dual, intercept = _smo(kernel, positive, weights)
    scores, squares = np.full(test.shape[1], intercept), np.empty(test.shape[1])
    for row in range(count):
        if dual[row]:
            _squares(train, row, test, squares)
            for n in range(len(scores)):
                scores[n] += dual[row] * np.exp(-squares[n] / width)
    return scores


def logistic(train: Floats, positive: Mask, weights: Floats, test: Floats) -> Floats:
    """The probabilities of a logistic regression with C = 1, by Newton's method."""
    x, fit = np.vstack([train, np.ones(len(weights))]), np.zeros(len(train) + 1)
    penalty = np.diag([*[1.0] * len(train), 1e-9])
    for _ in range(25):
        chance = expit(fit @ x)
        curvature = (x * (weights * chance * (1 - chance))) @ x.T + penalty
        step = np.linalg.solve(curvature, x @ (weights * (positive - chance)) - penalty @ fit)
        fit += step
        if step @ step < 1e-4:
            break
    return expit(fit[:-1] @ test + fit[-1])


def bayes(train: Floats, positive: Mask, weights: Floats, test: Floats) -> Floats:
    """The probabilities of Gaussian naive Bayes, for z-scored features."""
    sides = np.array([weights * ~positive, weights * positive])
    totals = sides.sum(axis=1, keepdims=True)
    means = sides @ train.T / totals
    variances = np.maximum(sides @ train.T**2 / totals - means**2, 0) + 1e-9
    misfit = (test.T[:, None] - means) ** 2 / variances + np.log(variances)
    logs = np.log(totals.T) - misfit.sum(axis=2) / 2
    return expit(logs[:, 1] - logs[:, 0])


@njit(cache=True, inline="always")
def _squares(train: Floats, row: int, test: Floats, out: Floats) -> None:
    """Squared distances from one training row to the first test rows."""
    for n in range(len(out)):
        out[n] = 0.0
    for feature in range(len(train)):
        value = train[feature, row]
        for n in range(len(out)):
            out[n] += (test[feature, n] - value) ** 2


@njit(cache=True)
def _smo(kernel: Floats, positive: Mask, costs: Floats) -> tuple[Floats, float]:
    """Signed dual coefficients and the intercept, choosing pairs as Fan, Chen and Lin (2005) do."""
    upper = costs * positive
    lower, dual, residual = upper - costs, np.zeros(len(costs)), 2.0 * positive - 1
    while True:
        top, bottom, best, up, down = -np.inf, np.inf, 0.0, 0, 0
        for n in range(len(dual)):
            if residual[n] > top and dual[n] < upper[n]:
                top, up = residual[n], n
        for n in range(len(dual)):
            if dual[n] > lower[n] and residual[n] < top:
                bottom = min(bottom, residual[n])
                curvature = max(2 - 2 * kernel[up, n], 1e-12)
                if (top - residual[n]) ** 2 > best * curvature:
                    best, down = (top - residual[n]) ** 2 / curvature, n
        if not top - bottom > TOLERANCE:
            break
        step = (top - residual[down]) / max(2 - 2 * kernel[up, down], 1e-12)
        rise, fall = upper[up] - dual[up], dual[down] - lower[down]
        step = min(step, rise, fall)
        dual[up] = upper[up] if step == rise else dual[up] + step
        dual[down] = lower[down] if step == fall else dual[down] - step
        for n in range(len(dual)):
            residual[n] -= step * (kernel[up, n] - kernel[down, n])
    for n in range(len(dual)):
        if dual[n] > lower[n]:
            bottom = min(bottom, residual[n])
    return dual, (top + bottom) / 2
