"""z-normalisation within groups, such as each sex in each task (Huang et al. 2019, section 4.2)."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numba import njit
from numpy.typing import DTypeLike, NDArray
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator

from analysis.arrays import Floats
from analysis.models.state import storable

FEWEST_IN_GROUP = 10
FURTHEST_Z = 4.0


class Grouping:
    """The groups of some training rows, worked out once for any number of their matrices.

    `groups` holds a key per row at each level, from narrow to wide.
    """

    def __init__(self, groups: Sequence[NDArray], rows: int) -> None:
        levels = [np.unique(keys, return_inverse=True, return_counts=True) for keys in groups]
        self.keys = [seen[sizes >= FEWEST_IN_GROUP] for seen, _, sizes in levels]
        self._chosen = _narrowest(groups, self.keys, rows)
        combined = np.zeros(rows, np.int64)
        for seen, index, _ in levels:
            combined = combined * len(seen) + index
        # A cell's rows have the same group at every level, so groups are sums of cells.
        _, firsts, self._cell = np.unique(combined, return_index=True, return_inverse=True)
        members = [
            np.flatnonzero(index[firsts] == group)
            for _, index, sizes in levels
            for group in np.flatnonzero(sizes >= FEWEST_IN_GROUP)
        ]
        members.append(np.arange(len(firsts)))
        cells, starts = np.concatenate(members), np.cumsum([0, *map(len, members)])
        self._members = csr_array((np.ones(len(cells)), cells, starts))  # groups x cells

    def statistics(self, x: Floats) -> tuple[Floats, Floats]:
        """Each column's mean and inverse deviation in each group, and last over all rows."""
        moments = _moments(np.ascontiguousarray(x), self._cell, self._members.shape[1])
        sums = self._members @ moments.reshape(len(moments), 3 * x.shape[1])
        count, total, squares = sums.reshape(len(sums), 3, x.shape[1]).swapaxes(0, 1)
        mean = total / np.maximum(count, 1)
        variance = squares / np.maximum(count, 1) - mean**2
        varies = variance > 1e-12 * mean**2
        return mean, varies / np.sqrt(np.where(varies, variance, 1))

    def z_scores(self, x: Floats, dtype: DTypeLike) -> NDArray:
        """What a `GroupScaler` that was fitted on these rows makes of them."""
        x = np.ascontiguousarray(x)
        return _standardise(x, self._chosen, *self.statistics(x), np.empty(x.shape, dtype))


@storable("group-scaler", "keys_", "mean_", "gain_")
class GroupScaler(BaseEstimator):
    """z-scores by the training statistics of a row's group.

    `groups` holds a key per row at each level, from narrow to wide. A group that is small or new
    falls back on a wider one, and last on all rows. A missing value becomes the mean, and z is
    capped so that one rare n-gram cannot outvote the rest.
    """

    def fit(self, x: Floats, groups: Sequence[NDArray] = ()) -> Self:
        grouping = Grouping(groups, len(x))
        self.keys_ = grouping.keys
        self.mean_, self.gain_ = grouping.statistics(x)
        return self

    def transform(self, x: Floats, groups: Sequence[NDArray] = ()) -> Floats:
        x, chosen = np.ascontiguousarray(x), _narrowest(groups, self.keys_, len(x))
        return _standardise(x, chosen, self.mean_, self.gain_, np.empty(x.shape))


def _narrowest(groups: Sequence[NDArray], known: list[NDArray], rows: int) -> NDArray:
    """The place of each row's narrowest known group, among all levels' groups end to end."""
    everyone = sum(map(len, known))
    chosen, offset = np.full(rows, everyone), 0
    for keys, of_level in zip(groups, known, strict=True):
        here = (chosen == everyone) & np.isin(keys, of_level)
        chosen[here] = offset + np.searchsorted(of_level, keys[here])
        offset += len(of_level)
    return chosen


@njit(cache=True)
def _moments(x: Floats, groups: NDArray, count: int) -> Floats:
    moments = np.zeros((count, 3, x.shape[1]))
    for row, group in enumerate(groups):
        n, total, squares = moments[group, 0], moments[group, 1], moments[group, 2]
        for column in range(x.shape[1]):
            known = np.isfinite(x[row, column])
            value = x[row, column] if known else 0.0
            n[column] += known
            total[column] += value
            squares[column] += value * value
    return moments


@njit(cache=True)
def _standardise(x: Floats, groups: NDArray, mean: Floats, gain: Floats, z: NDArray) -> NDArray:
    for row, group in enumerate(groups):
        for column in range(x.shape[1]):
            value = (x[row, column] - mean[group, column]) * gain[group, column]
            z[row, column] = min(max(value, -FURTHEST_Z), FURTHEST_Z) if np.isfinite(value) else 0.0
    return z
