"""From a system's raw scores to comparable scores, decisions and probabilities.

Scores are visits x columns: one column for two classes or for a severity, else one per class.
"""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.base import BaseEstimator

from analysis.arrays import Floats
from analysis.models.state import storable

MOST_NEWTON_STEPS = 12


def memberships(labels: NDArray, classes: int) -> NDArray[np.bool_]:
    """For each column of scores, whether each visit is in that column's class."""
    return labels[:, None] == (np.array([1]) if classes == 2 else np.arange(classes))


def decide(scores: Floats, classes: int) -> NDArray:
    """The predicted class or, with no classes, the predicted severity."""
    if classes > 2:
        return scores.argmax(axis=1)
    return (scores[:, 0] > 0).astype(int) if classes else scores[:, 0]


def tied(scores: Floats) -> Floats:
    """Round, so that scores which differ only by rounding error tie when they are ranked.

    Otherwise the means of six and of seven equal scores would be told apart.
    """
    return scores.round(12)


def expected_class(chances: Floats) -> Floats:
    """One score for several ordered classes, from each one's probability."""
    return chances @ np.arange(chances.shape[1]) / chances.sum(axis=1)


@storable("decision", "classes", "centre_", "scale_", "logistic_")
class Decision(BaseEstimator):
    """Puts 0 midway between the classes and scales to unit spread. Severities stay as they are.

    Fit it on out-of-fold scores: those of the training rows themselves are too confident.
    """

    def __init__(self, classes: int = 2) -> None:
        self.classes = classes

    def fit(self, scores: Floats, labels: NDArray, weights: Floats) -> Self:
        columns = scores.shape[1]
        self.centre_, self.scale_ = np.zeros(columns), np.ones(columns)
        self.logistic_ = np.zeros((2, columns))
        known = np.isfinite(scores).all(axis=1)
        scores, labels, weights = scores[known], labels[known], weights[known]
        for column, member in enumerate(memberships(labels, self.classes).T):
            if member.all() or not member.any():
                continue
            values = scores[:, column]
            means = [np.average(values[side], weights=weights[side]) for side in (member, ~member)]
            self.centre_[column] = np.mean(means)
            self.scale_[column] = values.std() if values.std() > 1e-12 else 1.0
            z = (values - self.centre_[column]) / self.scale_[column]
            self.logistic_[:, column] = _platt(z, member, weights)
        return self

    def transform(self, scores: Floats) -> Floats:
        return tied((scores - self.centre_) / self.scale_)

    def probabilities(self, standardised: Floats) -> Floats:
        """The chance of each column's class, at the training set's prevalence."""
        return expit(standardised * self.logistic_[0] + self.logistic_[1])


def _platt(z: Floats, member: NDArray[np.bool_], weights: Floats) -> Floats:
    """Slope and intercept of a logistic fit. The slope is lightly penalised and never negative."""
    x, fit = np.column_stack([z, np.ones(len(z))]), np.zeros(2)
    penalty = np.diag([0.25, 1e-9])
    for _ in range(MOST_NEWTON_STEPS):
        p = expit(x @ fit)
        curvature = (x.T * weights * p * (1 - p)) @ x + penalty
        step = np.linalg.solve(curvature, (weights * (member - p)) @ x - penalty @ fit)
        fit += step
        if abs(step).max() < 1e-9:
            break
    prevalence = np.average(member, weights=weights)
    return fit if fit[0] > 0 else np.array([0.0, np.log(prevalence / (1 - prevalence))])
