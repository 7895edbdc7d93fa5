"""Inference for the dilated convolutional networks that detect speech and landmarks.

Each layer is convolved by Winograd's F(4, 3), which gets four outputs from six products of
matrices, where the three taps would need twelve (Lavin and Gray 2016).
"""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path

import numba
import numpy as np

from analysis.audio.waveform import Samples

BLOCK = 800  # steps at a time, which stay in the processor's cache
TAPS_TO_TILE = (
    np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
)

Weights = Mapping[str, Samples]


def forward(rows: Samples, weights: Weights, dilations: Sequence[int]) -> Samples:
    """The logits of each output (row) at each step (column), from inputs laid out alike."""
    logits, reach = np.empty((len(weights["last"]), rows.shape[1]), np.float32), sum(dilations)
    for start in range(0, rows.shape[1], BLOCK):
        first, block = max(start - reach, 0), logits[:, start : start + BLOCK]
        state = rows[:, first : start + BLOCK + reach].T @ weights["first"].T
        state += weights["first_bias"].T
        for layer, bias, gap in zip(weights["layers"], weights["biases"], dilations, strict=True):
            _add_residual(state, _tiles(state, gap) @ layer, bias, gap)
        block[:] = weights["last"] @ state[start - first :][:BLOCK].T + weights["last_bias"]
    return logits


@functools.cache
def load_weights(path: Path) -> Weights:
    """The stored arrays, with each layer's three taps turned into the six matrices of a tile."""
    with np.load(path) as stored:
        weights = dict(stored)
    count, _, width = weights["layers"].shape
    taps = weights["layers"].reshape(count, 3, width, width)
    weights["layers"] = np.einsum("kt,ltoi->lkio", TAPS_TO_TILE, taps)
    weights["biases"] = weights["biases"][..., 0]
    return {name: np.ascontiguousarray(values, np.float32) for name, values in weights.items()}


@numba.njit(cache=True)
def _first_step(tile: int, gap: int) -> int:
    """A tile gives four steps, `gap` apart, and also reads the one before and the one after."""
    return tile // gap * 4 * gap + tile % gap


@numba.njit(cache=True, fastmath=True)
def _tiles(state: Samples, gap: int) -> Samples:
    count, width = state.shape
    tiles = np.empty((6, -(-count // (4 * gap)) * gap, width), np.float32)
    outside, two, four = np.zeros(width, np.float32), np.float32(2), np.float32(4)

    def step(at: int) -> Samples:
        return state[at] if 0 <= at < count else outside

    for t in range(tiles.shape[1]):
        at = _first_step(t, gap)
        a, b, c = step(at - gap), step(at), step(at + gap)
        d, e, f = step(at + 2 * gap), step(at + 3 * gap), step(at + 4 * gap)
        for n in range(width):
            tiles[0, t, n] = four * (a[n] - c[n]) + e[n] - c[n]
        for n in range(width):
            even, odd = e[n] - four * c[n], d[n] - four * b[n]
            tiles[1, t, n], tiles[2, t, n] = even + odd, even - odd
        for n in range(width):
            even, odd = e[n] - c[n], two * (d[n] - b[n])
            tiles[3, t, n], tiles[4, t, n] = even + odd, even - odd
        for n in range(width):
            tiles[5, t, n] = four * (b[n] - d[n]) + f[n] - d[n]
    return tiles


@numba.njit(cache=True, fastmath=True)
def _add_residual(state: Samples, products: Samples, bias: Samples, gap: int) -> None:
    """Add the rectified convolution, given the products of its tiles."""
    for t in range(products.shape[1]):
        a, b, c = products[0, t], products[1, t], products[2, t]
        d, e, f = products[3, t], products[4, t], products[5, t]
        first = _first_step(t, gap)
        for k in range(4):
            at = first + k * gap
            if at < len(state):
                row, sign, gain = state[at], np.float32(1 - k % 2 * 2), np.float32(1 << k)
                end, has_end = a if k == 0 else f, np.float32(k % 3 == 0)
                for n in range(len(row)):
                    change = b[n] + sign * c[n] + gain * (d[n] + sign * e[n]) + has_end * end[n]
                    row[n] += max(change + bias[n], np.float32(0))
