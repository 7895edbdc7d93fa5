"""Maximum mutual information training of one mixture per class, by extended Baum-Welch."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from analysis.arrays import Floats
from analysis.models.mixtures import VARIANCE_FLOOR, Frames, Mixture, parts

SCALE = 6.0  # on a segment's mean log-likelihood; summed ones would leave no doubt to learn from
SMOOTHING = 2.0  # the constant E
PRIOR_FRAMES = 100.0  # I-smoothing


def mmi_step(
    models: Sequence[Mixture], segments: Sequence[Frames], labels: NDArray, weights: Floats
) -> tuple[list[Mixture], float]:
    """One update: new models, and the old ones' weighted mean log posterior of the right class.

    Means and variances move; the components' weights stay.
    """
    shape = (len(models), len(models[0].weights), 2 * models[0].means.shape[1] + 1)
    own, claimed, objective = np.zeros(shape), np.zeros(shape), 0.0
    per_frame = weights / [len(segment) for segment in segments]
    per_frame *= sum(map(len, segments)) / weights.sum()
    for segment, label, weight, share in zip(segments, labels, weights, per_frame, strict=True):
        each = [model.statistics(segment) for model in models]
        statistics = share * np.stack([totals for totals, _ in each])
        posteriors = log_softmax([SCALE * likelihood / len(segment) for _, likelihood in each])
        own[label] += statistics[label]
        claimed += np.exp(posteriors)[:, None, None] * statistics
        objective += weight * posteriors[label]
    return [*map(_updated, models, own, claimed, strict=True)], objective / weights.sum()


def _updated(model: Mixture, own: Floats, claimed: Floats) -> Mixture:
    own = own * (1 + PRIOR_FRAMES / (own[:, -1:] + PRIOR_FRAMES / 100))
    count, sums, squares = parts(own - claimed)
    mean, variance = model.means, model.variances
    # A new variance is positive once the damping exceeds the larger root of a quadratic.
    b = squares + count * (variance + mean**2) - 2 * sums * mean
    c = squares * count - sums**2
    root = (-b + np.sqrt((b**2 - 4 * variance * c).clip(0))) / (2 * variance)
    least = np.maximum(root.max(axis=1, keepdims=True), -count)
    damping = np.maximum(SMOOTHING * claimed[:, -1:], 2 * least) + 1
    means = (sums + damping * mean) / (count + damping)
    variances = (squares + damping * (variance + mean**2)) / (count + damping) - means**2
    return Mixture(model.weights, means, variances.clip(VARIANCE_FLOOR))
