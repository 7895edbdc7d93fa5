"""Rating of candidate feature matrices in the inner folds, of which a search tries hundreds.

Candidates are compared at one C, with a penalty that grows with their width. That keeps the
problem well conditioned, so single precision is enough. The chosen one is refitted in double.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import get_blas_funcs, qr

from analysis.arrays import Floats
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.system import Criterion, selection_score
from analysis.models import linear
from analysis.models.linear import Samples
from analysis.models.scaling import Grouping

COST_TIMES_WIDTH = 0.1


class Rater:
    """Gives the `selection_score` of a linear model on a matrix of recordings, and counts them."""

    def __init__(self, data: Dataset, groups: Sequence[NDArray], criterion: Criterion) -> None:
        self.data, self.groups, self.criterion = data, groups, criterion
        self.tried = 0

    @cached_property
    def _grouping(self) -> Grouping:
        return Grouping(self.groups, len(self.data))

    @cached_property
    def _tests(self) -> list[NDArray]:
        return [np.flatnonzero(test) for _, test in self.data.inner_splits()]

    @cached_property
    def _weights(self) -> Floats:
        """Score columns x splits x recordings, with 0 for those that a split holds out."""
        weights = np.zeros((self.data.columns, len(self._tests), len(self.data)))
        for split, (train, _) in enumerate(self.data.inner_splits()):
            weights[:, split, train] = self.data.balanced_weights(train).T
        return weights

    def __call__(self, x: Floats) -> float:
        z = self._grouping.z_scores(x, np.float32)
        if linear.is_wide(z):
            z = qr(z.T, mode="r", check_finite=False)[0][: len(z)].T.copy()
        samples = self._samples([z])
        return self._score(samples, self._grams(samples), x.shape[1])

    def subsets(self, blocks: Iterable[Floats]) -> Callable[[Iterable[int]], float]:
        """A function that rates some of these blocks of columns side by side, given their places.

        The products of all the columns are computed once, here.
        """
        z = [self._grouping.z_scores(block, np.float32) for block in blocks]
        whole = self._samples(z)
        grams, last_two = self._grams(whole), slice(whole[0].width, whole[0].width + 2)

        def rate(places: Iterable[int]) -> float:
            chosen = sorted(places)
            samples = self._samples([z[place] for place in chosen])
            spans = [*(whole[0].spans[place] for place in chosen), last_two]
            return self._score(samples, _lower_part(grams, spans), samples[0].width)

        return rate

    def _samples(self, blocks: Sequence[NDArray]) -> list[Samples]:
        return [Samples(blocks, y) for y in self.data.targets.T]

    def _grams(self, samples: list[Samples]) -> NDArray:
        """Score columns x splits x a Gram matrix, transposed.

        A split weights all the recordings of one fold and one class by one factor, so each
        recording is multiplied out once, and not once for every split that trains on it.
        """
        size = samples[0].width + 2
        grams = np.zeros((*self._weights.shape[:2], size, size), np.float32)
        axpy = get_blas_funcs("axpy", dtype=grams.dtype)
        for each, weights, of_splits in zip(samples, self._weights, grams, strict=True):
            cells = 2 * self.data.inner + (each.y > 0) * bool(self.data.classes)
            total = weights.sum(axis=0)
            for cell in np.unique(cells[total > 0]):
                rows = np.flatnonzero(cells == cell)
                shared = each.gram(rows, total).T.ravel()
                for gram, weight in zip(of_splits, weights[:, rows[0]], strict=True):
                    axpy(shared, gram.ravel(), a=weight / total[rows[0]])
        return grams

    def _score(self, samples: list[Samples], grams: NDArray, width: int) -> float:
        self.tried += 1
        hinge, costs = bool(self.data.classes), [COST_TIMES_WIDTH / max(width, 1)]
        scores = np.full(self.data.targets.shape, np.nan)
        for column, each in enumerate(samples):
            for split, test in enumerate(self._tests):
                weights, gram, mean = self._weights[column, split], grams[column, split].T, 0.0
                if not hinge:  # a severity is centred, or the penalty would pull predictions to 0
                    mean = np.average(each.y, weights=weights)
                    gram[-1] -= mean * gram[-2]
                ((_, found),) = linear.path(each, weights, gram, costs, hinge=hinge)
                scores[test, column] = found[test] + mean
        return selection_score(self.data, self.data.per_visit(scores), self.criterion)


def _lower_part(grams: NDArray, spans: list[slice]) -> NDArray:
    """The Gram matrices of these spans of columns alone, which must be in order."""
    size = sum(span.stop - span.start for span in spans)
    part, start = np.zeros((*grams.shape[:-2], size, size), grams.dtype), 0
    for place, span in enumerate(spans):
        stop = start + span.stop - span.start
        later = [grams[..., span, other] for other in spans[place:]]
        np.concatenate(later, axis=-1, out=part[..., start:stop, start:])
        start = stop
    return part
