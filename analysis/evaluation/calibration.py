"""How well predictions match what was observed, and what acting on them would be worth.

A prediction is the last class's probability or, with no classes, the severity.
"""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from analysis.arrays import Floats
from analysis.evaluation import metrics
from analysis.evaluation.bootstrap import Draws, HeldOut, estimate, estimates
from analysis.evaluation.schema import CalibrationPoint, Metrics, NetBenefit, Scatter

BINS = 5
THRESHOLDS = np.arange(1, 19) / 20
MOST_NEWTON_STEPS = 30
MOST_POINTS = 2000


def curve(held: HeldOut, predicted: Floats) -> list[CalibrationPoint]:
    """The mean prediction and the mean observation in each fifth of the predictions."""
    actual = _observed(held)
    fifth = pd.Series(predicted).rank(method="min", pct=True).mul(BINS).apply(np.ceil)
    points: list[CalibrationPoint] = []
    for rows in fifth.groupby(fifth).indices.values():
        said, seen = held.weights[rows].mean(np.column_stack([predicted, actual])[rows]).T
        points.append({"predicted": float(said[0]), "observed": estimate(seen)})
    return points


def summary(held: HeldOut, predicted: Floats) -> Metrics:
    """The calibration slope and intercept and, for two classes, the Brier score.

    The intercept is calibration in the large: it is fitted with the slope held at 1.
    """
    if held.classes > 2:
        return {}
    observed = _observed(held)
    draws = (_logistic if held.classes else _linear)(held, observed, predicted)
    return estimates(held.widened(draws))


def decision_curve(held: HeldOut, chances: Floats) -> list[NetBenefit]:
    """The net benefit of acting where the chance reaches a threshold (Vickers and Elkin 2006)."""
    if held.classes != 2:
        return []
    benefit = np.where(held.labels[:, None] == 1, 1, -THRESHOLDS / (1 - THRESHOLDS))
    system = held.weights.mean(benefit * (chances[:, None] >= THRESHOLDS))
    everyone = np.average(benefit, axis=0, weights=held.weights.share)
    return [
        {
            "threshold": float(threshold),
            "system": estimates(held.widened({"net_benefit": draws}))["net_benefit"],
            "everyone": float(of_all),
        }
        for threshold, draws, of_all in zip(THRESHOLDS, system.T, everyone, strict=True)
    ]


def scatter(predictions: pd.DataFrame) -> Scatter:
    """Each visit's severity and its mean prediction, sorted so that no point names its owner."""
    visits = predictions.groupby(["participant", "visit"])[["label", "score"]].mean()
    points = visits.dropna().sort_values(["label", "score"]).round(3)
    points = points[:: len(points) // MOST_POINTS + 1]
    return {"observed": points["label"].tolist(), "predicted": points["score"].tolist()}


def _observed(held: HeldOut) -> Floats:
    return (held.labels == held.classes - 1).astype(float) if held.classes else held.labels


def _linear(held: HeldOut, observed: Floats, predicted: Floats) -> Draws:
    x = predicted - predicted.mean()
    terms = np.column_stack([x, observed, x * observed, x**2])
    mean_x, mean_y, mean_xy, mean_xx = held.weights.mean(terms).T
    slope = metrics.ratio(mean_xy - mean_x * mean_y, mean_xx - mean_x**2)
    return {
        "calibration_slope": slope if np.ptp(x) > 1e-9 else slope * np.nan,
        "calibration_intercept": held.weights.mean(observed - predicted),
    }


def _logistic(held: HeldOut, observed: Floats, chances: Floats) -> Draws:
    odds, ones = logit(chances.clip(1e-9, 1 - 1e-9)), np.ones(len(chances))
    return {
        "brier": held.weights.mean((chances - observed) ** 2),
        "calibration_slope": _last_coefficient(held, observed, np.column_stack([ones, odds]), 0),
        "calibration_intercept": _last_coefficient(held, observed, ones[:, None], odds),
    }


def _last_coefficient(held: HeldOut, y: Floats, x: Floats, offset: Floats | float) -> Floats:
    """Fit a logistic regression. It is NaN where no fit exists, as when the classes are separate.

    Each resample's fit is one Newton step from the observed one, which has the same distribution
    in large samples and always exists.
    """
    weights, fit = held.weights.share, np.zeros(x.shape[1])
    for _ in range(MOST_NEWTON_STEPS):
        p = expit(x @ fit + offset)
        hessian = (x.T * weights * p * (1 - p)) @ x / weights.sum()
        if np.linalg.matrix_rank(hessian, tol=1e-9) < len(fit):
            break
        step = np.linalg.solve(hessian, (weights * (y - p)) @ x / weights.sum())
        if abs(step).max() < 1e-9:
            gradients = held.weights.mean(x * (y - p)[:, None])
            return fit[-1] + np.linalg.solve(hessian, gradients.T)[-1]
        fit += step / max(1, abs(step).max() / 2)  # a full step overshoots from far away
    return np.full(held.weights.counts.shape[1], np.nan)
