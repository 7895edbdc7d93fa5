"""Line spectral frequencies: a linear predictor written as ordered, interlaced angles."""

from functools import cache

import numpy as np
from numba import njit
from numpy.typing import NDArray

from analysis.audio import Samples

ORDER = 8
NOISE_SHARE = 1e-5  # white noise that keeps the predictor of a pure tone stable


def line_frequencies(power: Samples) -> Samples:
    """Eight rising angles, 0 to pi over the band that each row of `power` spans; NaN in silence."""
    return np.arccos(_cosines_of_lines(power @ _to_autocorrelation(power.shape[1])))


@cache
def _to_autocorrelation(bins: int) -> Samples:
    basis = np.cos(np.outer(np.linspace(0, np.pi, bins), np.arange(ORDER + 1)))
    basis[[0, -1]] /= 2
    basis[:, 0] *= 1 + NOISE_SHARE
    return basis.astype(np.float32)


@njit(cache=True, error_model="numpy")
def _cosines_of_lines(autocorrelations: Samples) -> Samples:
    lines = np.empty((len(autocorrelations), ORDER), np.float32)
    a, half = np.empty(ORDER + 2), np.empty(5)
    for t in range(len(lines)):
        _levinson(autocorrelations[t], a)
        for side, sign in enumerate((1.0, -1.0)):
            # The sum and the difference of A(z) and its mirror, less their roots at -1 and 1.
            half[0] = 1
            for i in range(1, 5):
                half[i] = a[i] + sign * (a[ORDER + 1 - i] - half[i - 1])
            # On the unit circle each is a quartic in y = 2 cos(angle).
            b, c, d, e = half[1], half[2] - 4, half[3] - 3 * half[1], half[4] - 2 * half[2] + 2
            for k, y in enumerate(_real_roots(b, c, d, e)):
                lines[t, 2 * k + side] = y / 2
    return lines


@njit(cache=True, error_model="numpy")
def _levinson(r: Samples, a: NDArray) -> None:
    a[:], a[0], error = 0, 1, np.float64(r[0])
    for m in range(1, ORDER + 1):
        reflection = 0.0
        for i in range(m):
            reflection -= a[i] * r[m - i]
        reflection /= error
        for i in range(m // 2 + 1):
            a[i], a[m - i] = a[i] + reflection * a[m - i], a[m - i] + reflection * a[i]
        error *= 1 - reflection**2


@njit(cache=True, error_model="numpy")
def _real_roots(b: float, c: float, d: float, e: float) -> tuple[float, float, float, float]:
    """Of y^4 + by^3 + cy^2 + dy + e, falling, by Euler's method. All four must be real."""
    p, q = c - 3 * b * b / 8, d - b * c / 2 + b**3 / 8
    r = e - b * d / 4 + b * b * c / 16 - 3 * b**4 / 256
    radius = np.sqrt(p * p + 12 * r)
    turn = np.arccos(min(max((p**3 - 36 * p * r + 13.5 * q * q) / radius**3, -1.0), 1.0)) / 3
    u = np.sqrt((radius * np.cos(turn) - p) / 6)
    v = np.sqrt((radius * np.cos(turn - 2 * np.pi / 3) - p) / 6)
    w, centre = -q / (8 * u * v), -b / 4
    return centre + u + v + w, centre + u - v - w, centre - u + v - w, centre - u - v + w
