"""Several systems' standardised scores into one (Huang et al. 2019, section 7)."""

from collections.abc import Callable
from typing import Literal, Self

import numpy as np
from sklearn.base import BaseEstimator

from analysis.arrays import Floats
from analysis.models.decision import decide, memberships
from analysis.models.state import storable

Rule = Literal["equal", "tuned", "vote"]
Weighting = Rule | Literal["merit", "inverse-error"] | tuple[float, ...]  # or fixed weights
Priors = float | tuple[float, ...]
TENTHS = 10
LEAST_ERROR = 0.02  # added to each part's, as a few inner folds cannot show that it is perfect
LEAST_MERIT = 0.05  # inner folds are small, so even a part at chance keeps some weight


@storable("score-fusion", "rule", "classes", "weights_")
class ScoreFusion(BaseEstimator):
    """Combines scores given as parts x visits x columns. A part's NaN is left out of the mean."""

    def __init__(self, rule: Weighting = "equal", classes: int = 2, priors: Priors = 1.0) -> None:
        self.rule = rule
        self.priors = priors
        self.classes = classes

    def fit(self, parts: Floats, rate: Callable[[Floats], float]) -> Self:
        """Set the weights. Tuning moves a tenth of the weight between two parts while that helps.

        By merit, each part's weight follows its own score, which cannot overfit as tuning can.
        By inverse error, it is its prior over its squared error, so a worse part has little.
        """
        unit = np.eye(len(parts)) / TENTHS
        moves = [to - source for to in unit for source in unit if (to != source).any()]
        self.weights_, self.tried_ = np.full(len(parts), 1 / len(parts)), 0
        if isinstance(self.rule, tuple):
            self.weights_ = np.array(self.rule) / sum(self.rule)
        if self.rule == "merit":
            rated = np.array([rate(part) for part in parts])
            # About the share of variance explained: from an AUC, or from a relative RMSE.
            explained = (2 * rated - 1).clip(0) ** 2 if self.classes else (1 - rated**2).clip(0)
            self.weights_ = explained + LEAST_MERIT
            self.weights_ /= self.weights_.sum()
        if self.rule == "inverse-error":
            rated = np.array([rate(part) for part in parts])
            errors = 1 - rated if self.classes else rated**2
            self.weights_ = np.array(self.priors) / (errors + LEAST_ERROR) ** 2
            self.weights_ /= self.weights_.sum()
        while self.rule == "tuned":
            nearby = [w for move in (0, *moves) if (w := self.weights_ + move).min() > -1e-9]
            scores = [rate(_weighted(parts, weights)) for weights in nearby]
            self.tried_ += len(nearby) - 1
            if np.argmax(scores) == 0:
                break
            self.weights_ = nearby[np.argmax(scores)].clip(0)
        return self

    def transform(self, parts: Floats) -> Floats:
        mean = _weighted(parts, self.weights_)
        if self.rule != "vote" or not self.classes:
            return mean
        chosen = np.stack([memberships(decide(p, self.classes), self.classes) for p in parts])
        votes = np.where(np.isnan(parts), 0, np.where(chosen, 1, -1)).sum(axis=0)
        return votes + np.tanh(mean) / 2  # too small to overturn a majority; it settles ties


def _weighted(parts: Floats, weights: Floats) -> Floats:
    used = (weights[:, None, None] + 1e-9) * ~np.isnan(parts)  # a lone part counts, even at 0
    with np.errstate(invalid="ignore"):
        return (used * np.nan_to_num(parts)).sum(axis=0) / used.sum(axis=0)
