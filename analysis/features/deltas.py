"""Filters along time for frame-level features: derivatives, shifted deltas and RASTA."""

from functools import cache

import numpy as np
from numba import njit
from numpy.typing import NDArray

from analysis.audio import Samples

SLOPE = np.array([-2, -1, 0, 1, 2]) / 10
RASTA_POLE, RASTA_WARM_UP = 0.94, 4


def deltas(rows: NDArray, *, order: int = 1) -> Samples:
    """The first or a higher derivative of each column, per frame, as Kaldi's add-deltas takes it.

    The first and last rows are repeated past the ends. Within 2 x `order` rows of a NaN it is NaN.

    >>> deltas(np.arange(5.0)[:, None] * 10)[:, 0].round(3).tolist()
    [5.0, 8.0, 10.0, 8.0, 5.0]
    """
    return _filtered(np.array(rows, np.float32, order="C"), _kernel(order))


@cache
def _kernel(order: int) -> Samples:
    return np.polynomial.polynomial.polypow(SLOPE, order).astype(np.float32)


def smoothed(rows: NDArray) -> Samples:
    """The mean of each value and its two neighbours. One beside a NaN stays as it is.

    >>> smoothed(np.array([[3.0], [3.0], [9.0], [np.nan]]))[:, 0].tolist()
    [3.0, 5.0, 9.0, nan]
    """
    own = np.array(rows, np.float32, order="C")
    means = _filtered(own, np.full(3, 1 / 3, np.float32))
    np.copyto(own, means, where=~np.isnan(means))
    return own


def shifted_deltas(rows: Samples, *, shift: int = 3, blocks: int = 7) -> Samples:
    """The rows, then half the difference across frame t + i x `shift` for each block i.

    On seven cepstra, this is Kaldi's add-deltas-sdc with 7-1-3-7.
    """
    at = np.clip(np.arange(-1, len(rows) + shift * blocks), 0, len(rows) - 1)
    padded = rows[at] if len(rows) else rows
    steps = (padded[2:] - padded[:-2]) / 2
    return np.hstack([rows, *(steps[block * shift :][: len(rows)] for block in range(blocks))])


@njit(cache=True)
def rasta(rows: Samples) -> Samples:
    """Band-pass each column (Hermansky and Morgan 1994), which removes a fixed channel.

    The first four rows only fill the filter, and are NaN.
    """
    out = np.zeros(rows.shape, np.float32)
    for t in range(RASTA_WARM_UP, len(rows)):
        for c in range(rows.shape[1]):
            slope = 0.2 * (rows[t, c] - rows[t - 4, c]) + 0.1 * (rows[t - 1, c] - rows[t - 3, c])
            out[t, c] = slope + RASTA_POLE * out[t - 1, c]
    out[:RASTA_WARM_UP] = np.nan
    return out


@njit(cache=True)
def _filtered(rows: Samples, kernel: Samples) -> Samples:
    out = np.zeros(rows.shape, np.float32)
    for t in range(len(rows)):
        for tap in range(len(kernel)):
            source = rows[min(max(t + tap - len(kernel) // 2, 0), len(rows) - 1)]
            for c in range(len(source)):
                out[t, c] += kernel[tap] * source[c]
    return out
