"""The confusion matrix, the ROC curve and predictive values of held-out scores."""

import numpy as np

from analysis.arrays import Floats
from analysis.evaluation import metrics
from analysis.evaluation.bootstrap import HeldOut
from analysis.evaluation.schema import UNDEFINED, Estimate, Metrics, PredictiveValues, RocCurve
from analysis.models.decision import decide, memberships

PREVALENCES = (0.05, 0.10, 0.20)


def confusion(held: HeldOut, scores: Floats) -> list[list[float]]:
    """Visits by true and predicted class, as a mean over the repeats."""
    each = metrics.Weightings.single(np.full(len(scores), 1 / len(set(held.repeat))))
    matrix = metrics.confusion(held.labels, decide(scores, held.classes), each, held.classes)
    return matrix[0].round(1).tolist()


def roc(held: HeldOut, scores: Floats) -> list[RocCurve]:
    """A curve for each column of scores, over all folds, thinned for drawing."""
    curves: list[RocCurve] = []
    for member, column in zip(memberships(held.labels, held.classes).T, scores.T, strict=True):
        rates = metrics.roc(member, column, held.weights.share)
        points = np.linspace(0, rates.shape[1] - 1, min(rates.shape[1], 300)).astype(int)
        false, true = np.nan_to_num(rates[:, points]).round(4).tolist()
        curves.append({"false": false, "true": true})
    return curves


def predictive_values(found: Metrics) -> list[PredictiveValues]:
    """The positive and negative predictive values where class 1 is rarer than in this study.

    Each end of an interval takes that end of both sensitivity and specificity.

    >>> each = {"value": 0.8, "low": 0.7, "high": 0.9}
    >>> both = {"sensitivity": each, "specificity": each}
    >>> round(predictive_values(both)[1]["positive"]["value"], 2)
    0.31
    """
    if "sensitivity" not in found:
        return []
    hit, clear = (
        np.array([*found[name].values()], float) for name in ("sensitivity", "specificity")
    )

    def share(right: Floats, wrong: Floats) -> Estimate:
        shares = metrics.ratio(right, right + wrong)
        if not np.isfinite(shares).all():
            return UNDEFINED.copy()
        value, low, high = shares.tolist()
        return {"value": value, "low": low, "high": high}

    return [
        {
            "prevalence": p,
            "positive": share(p * hit, (1 - p) * (1 - clear)),
            "negative": share((1 - p) * clear, p * (1 - hit)),
        }
        for p in PREVALENCES
    ]
