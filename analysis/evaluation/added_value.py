"""What speech adds to a baseline: the two stacked, against the baseline alone."""

import numpy as np
from scipy.optimize import nnls

from analysis.arrays import Floats
from analysis.evaluation import comparisons
from analysis.evaluation.bootstrap import HeldOut
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.schema import AddedValue


def stacked(train: Dataset, inner: list[Floats], held_out: list[Floats]) -> Floats:
    """Combine systems' held-out scores by non-negative least squares on their inner scores.

    Where none of them helps in the inner folds, the first one's scores stand.
    """
    weights = np.zeros((len(train.labels), train.columns))
    np.add.at(weights, train.visit_of, train.balanced_weights())
    fitted, tested, combined = np.stack(inner, 2), np.stack(held_out, 2), held_out[0].copy()
    for k, target in enumerate(train.targets[train.first_rows].T):
        known = np.isfinite(fitted[:, k]).all(axis=1)
        if not known.any():
            continue
        x, y, weight = fitted[known, k], target[known], weights[known, k]
        x_mean, y_mean = np.average(x, axis=0, weights=weight), np.average(y, weights=weight)
        root = np.sqrt(weight)
        slopes = nnls((x - x_mean) * root[:, None], (y - y_mean) * root)[0]
        if slopes.any():
            combined[:, k] = y_mean + (tested[:, k] - x_mean) @ slopes
    return combined


def added_value(held: HeldOut, alone: Floats, with_speech: Floats) -> AddedValue | None:
    """Compare the two in pairs, if their lead metric is defined."""
    for comparison in comparisons.paired(held, with_speech, {"baseline": alone}):
        return {
            "alone": held.estimates(alone)[held.lead],
            "with_speech": held.estimates(with_speech)[held.lead],
            "gain": comparison["gain"],
            "p": comparison["p"],
        }
    return None
