"""The input of the landmark detectors: band powers and periodicity every 2 ms."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import numba
import numpy as np

from analysis.audio import Audio, Samples, at_rate, shared
from analysis.audio import periodicity as periodic
from analysis.landmarks.detectors import RATE

HOP, WINDOW = 32, 96  # 2 ms and 6 ms
FRAME_MS = 1000 * HOP // RATE
BLOCK_FRAMES, MARGIN_FRAMES = 8000, 70
PRODUCT_FRAMES = 512  # few enough to stay in the processor's cache

Bands = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Tracks:
    """Frame `n` is centred on `n * FRAME_MS`. `power` has a row for each band.

    Each column is the mean of `pool` frames.
    """

    power: Samples
    periodicity: Samples
    pool: int


def blocks(count: int) -> Iterator[tuple[slice, slice, slice]]:
    """Cover `count` frames: each block, the block with its margins, and the first in the second."""
    for start in range(0, count, BLOCK_FRAMES):
        stop = min(start + BLOCK_FRAMES, count)
        first, last = max(start - MARGIN_FRAMES, 0), min(stop + MARGIN_FRAMES, count)
        yield slice(start, stop), slice(first, last), slice(start - first, stop - first)


@shared
def tracks(audio: Audio, bands_hz: Bands, pool: int = 1) -> Tracks:
    """The power in each of `bands_hz`, and the periodicity, as means of `pool` frames."""
    samples = at_rate(audio, RATE).samples
    rows = np.empty((len(bands_hz) + 1, len(samples) // HOP // pool), np.float32)
    for block, wide, inner in blocks(rows.shape[1] * pool):
        part = periodic.without_rumble(samples[wide.start * HOP : wide.stop * HOP])
        columns = slice(block.start // pool, block.stop // pool)
        rows[:-1, columns] = _band_power(part, inner, bands_hz, pool).T
        periodicity = periodic.periodicity(part).repeat(periodic.HOP // HOP)
        rows[-1, columns] = _pooled(periodicity[inner], pool)
    return Tracks(rows[:-1], rows[-1], pool)


def _pooled(values: Samples, pool: int) -> Samples:
    return functools.reduce(np.add, (values[n::pool] for n in range(pool))) / np.float32(pool)


def _band_power(samples: Samples, span: slice, bands_hz: Bands, pool: int) -> Samples:
    """A row for each `pool` frames of `span`."""
    transform, sums = _matrices(bands_hz)
    edge = np.zeros(WINDOW // 2, np.float32)
    padded = np.concatenate([edge, samples, edge])
    power = np.empty(((span.stop - span.start) // pool, WINDOW // 2), np.float32)
    for row in range(0, len(power), PRODUCT_FRAMES // pool):
        part = power[row : row + PRODUCT_FRAMES // pool]
        folded = _folded(padded[(span.start + row * pool) * HOP :], len(part) * pool)
        _mean_power(folded @ transform, part)
    return power @ sums


@numba.njit(cache=True, fastmath=True)
def _folded(samples: Samples, count: int) -> Samples:
    """Each frame's even and odd parts about its middle, which halve the transform's work."""
    half = WINDOW // 2
    parts = np.empty((2, count, half), np.float32)
    for t in range(count):
        frame = samples[t * HOP :]
        for n in range(parts.shape[2]):
            after, before = frame[half + n], frame[np.uintp(half - n)]
            parts[0, t, n], parts[1, t, n] = after + before, after - before
    return parts


@numba.njit(cache=True, fastmath=True)
def _mean_power(spectra: Samples, power: Samples) -> None:
    """Write each row of `power` from its share of the frames' real and imaginary parts."""
    pool = spectra.shape[1] // len(power)
    power[:], share = 0, np.float32(1 / pool)
    for t in range(spectra.shape[1]):
        real, imaginary, row = spectra[0, t], spectra[1, t], power[t // pool]
        for k in range(len(row)):
            row[k] += share * (real[k] * real[k] + imaginary[k] * imaginary[k])


@functools.cache
def _matrices(bands_hz: Bands) -> tuple[Samples, Samples]:
    """A Hann-windowed Fourier transform of `_folded` frames, and the sums that make bands."""
    bins = np.arange(WINDOW // 2)
    angles = 2 * np.pi * np.outer(bins, bins) / WINDOW
    window = np.hanning(WINDOW + 1)[WINDOW // 2 : -1, None] / WINDOW
    window[0] /= 2  # folding counts the middle sample twice
    transform, hz = np.stack([np.cos(angles), np.sin(angles)]) * window, bins * RATE / WINDOW
    sums = np.stack([(low <= hz) & (hz < high) for low, high in bands_hz], axis=1)
    return transform.astype(np.float32), sums.astype(np.float32)
