"""The 17 statistics that summarise a run of values (Huang et al. 2019, section 5.3.2)."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

QUANTILES = {"min": 0.0, "median": 0.5, "max": 1.0} | {
    f"q{percent}": percent / 100 for percent in (10, 20, 30, 40, 60, 70, 80, 90)
}
FUNCTIONALS = ("mean", *QUANTILES, "std", "q40-60", "q20-80", "skewness", "kurtosis")
LONGEST_INSERTION = 64
_SHARES = np.array(list(QUANTILES.values()))


def by_group(values: NDArray, groups: NDArray, count: int) -> NDArray[np.float64]:
    """A row of `FUNCTIONALS` for each of `count` groups.

    Spreads need two values, skewness three and (excess) kurtosis four; with fewer they are NaN.

    >>> by_group(np.array([1.0, 5.0, 3.0]), np.array([0, 1, 0]), 2)[:, 0]
    array([2., 5.])
    """
    values, groups = values.astype(np.float64, copy=False), groups.astype(np.int64, copy=False)
    return _by_group(values, groups, count).T


def by_column(frames: NDArray) -> NDArray[np.float64]:
    """A row of `FUNCTIONALS` for each column, over its values that are not NaN."""
    ordered = np.ascontiguousarray(frames.T, dtype=np.float64).copy()
    ordered.sort(axis=1)
    return _by_row(ordered)


@njit(cache=True, error_model="numpy")
def means_and_deviations(frames: NDArray) -> NDArray[np.float64]:
    """Two rows: each column's mean and standard deviation. NaN if it has under two values."""
    counts, means, squares = np.zeros((3, frames.shape[1]))
    for row in frames:
        for column, value in enumerate(row):
            counts[column] += np.isfinite(value)
            means[column] += value if np.isfinite(value) else 0.0
    means /= np.where(counts > 1, counts, np.nan)
    for row in frames:
        for column, value in enumerate(row):
            squares[column] += (value - means[column]) ** 2 if np.isfinite(value) else 0.0
    return np.stack((means, np.sqrt(squares / np.where(counts > 1, counts, np.nan))))


@njit(cache=True)
def _by_row(ordered: NDArray) -> NDArray:
    table = np.full((len(ordered), len(FUNCTIONALS)), np.nan)
    for row in range(len(ordered)):
        _describe(ordered[row, : np.searchsorted(ordered[row], np.inf)], table[row])
    return table


@njit(cache=True)
def _by_group(values: NDArray, groups: NDArray, count: int) -> NDArray:
    ends = np.zeros(count + 1, np.int64)
    for group in groups:
        ends[group + 1] += 1
    ends = np.cumsum(ends)
    free, gathered = ends[:-1].copy(), np.empty_like(values)
    for at, group in enumerate(groups):
        gathered[free[group]] = values[at]
        free[group] += 1
    table, row = np.empty((len(FUNCTIONALS), count)), np.empty(len(FUNCTIONALS))
    for group in range(count):
        members = gathered[ends[group] : ends[group + 1]]
        _sort(members)
        row[:] = np.nan
        _describe(members, row)
        for column, value in enumerate(row):
            table[column, group] = value
    return table


@njit(cache=True)
def _sort(values: NDArray) -> None:
    """Most groups hold a few values, which insertion sorts several times faster."""
    if len(values) > LONGEST_INSERTION:
        values.sort()
        return
    for last in range(1, len(values)):
        value, place = values[last], last
        while place and values[place - 1] > value:
            values[place] = values[place - 1]
            place -= 1
        values[place] = value


@njit(cache=True)
def _describe(ordered: NDArray, row: NDArray) -> None:
    n = len(ordered)
    if n == 0:
        return
    row[0] = mean = ordered.mean()
    for column, share in enumerate(_SHARES):
        below = int(share * (n - 1))
        step = ordered[min(below + 1, n - 1)] - ordered[below]
        row[1 + column] = ordered[below] + (share * (n - 1) - below) * step
    if n == 1:
        return
    m2 = m3 = m4 = 0.0
    for value in ordered:
        gap = value - mean
        m2, m3, m4 = m2 + gap * gap, m3 + gap * gap * gap, m4 + gap * gap * gap * gap
    row[12], row[13], row[14] = np.sqrt(m2 / n), row[8] - row[7], row[10] - row[5]
    if row[12] > 1e-9 * max(abs(mean), 1.0):  # below that, the spread is rounding error
        row[15] = m3 / n / row[12] ** 3 if n > 2 else np.nan
        row[16] = m4 / n / row[12] ** 4 - 3 if n > 3 else np.nan
