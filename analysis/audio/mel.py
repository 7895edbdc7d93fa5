"""Power spectra of frames, and the mel bands and cepstra made from them."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numba import njit

from analysis.audio.waveform import Samples

BLOCK = 256  # frames at a time, which stay in the processor's cache
FULL_SCALE, PRE_EMPHASIS, LOWEST_HZ, LIFTER = 32_768, 0.97, 20, 22
FLOOR = np.finfo(np.float32).eps


def in_blocks(
    describe: Callable[[Samples], Samples],
    samples: Samples,
    *,
    length: int,
    hop: int,
    width: int,
    pad: int = 0,
) -> Samples:
    """A row of `width` values for each whole frame. `describe` gets a block of samples.

    `pad` samples are mirrored past each end, without a copy of the whole recording.
    """
    rows = np.empty((max(0, (len(samples) + 2 * pad - length) // hop + 1), width), np.float32)
    for first in range(0, len(rows), BLOCK):
        start = first * hop - pad
        stop = min(start + (BLOCK - 1) * hop + length, len(samples) + pad)
        block = samples[max(start, 0) : stop]
        if start < 0 or stop > len(samples):
            before, after = (
                samples[1 : 1 + max(-start, 0)],
                samples[2 * len(samples) - stop - 1 : -1],
            )
            block = np.concatenate([before[::-1], block, after[::-1]])
        rows[first : first + BLOCK] = describe(block)
    return rows


def spectra(samples: Samples, *, window: Samples, hop: int) -> tuple[Samples, Samples]:
    """Each frame's pre-emphasised power spectrum and its plain energy, on the 16-bit scale."""
    rows, energy = _windowed(samples, window, hop, _fft_size(len(window)))
    return power_spectra(rows), energy


def power_spectra(rows: Samples) -> Samples:
    from scipy.fft import rfft

    return _power(rfft(rows).view(np.float32))


def log_bands(power: Samples, *, rate: int, bands: int, highest_hz: float) -> Samples:
    """The natural log of the power in triangles that are evenly spaced in mel from 20 Hz."""
    return log(power @ _triangles(power.shape[1], rate, bands, highest_hz))


def log(power: Samples) -> Samples:
    return np.log(np.maximum(power, FLOOR))


def band_edges_hz(bands: int, highest_hz: float) -> np.ndarray:
    """Band i rises from edge i, peaks at edge i + 1 and ends at edge i + 2."""
    return np.geomspace(700 + LOWEST_HZ, 700 + highest_hz, bands + 2) - 700


@cache
def cosines(bands: int, count: int) -> Samples:
    """The matrix from log bands to cepstra: an orthonormal DCT-II, liftered."""
    order = np.arange(count)
    basis = np.cos(np.pi / bands * np.outer(np.arange(bands) + 0.5, order))
    lifter = 1 + LIFTER / 2 * np.sin(np.pi * order / LIFTER)
    return (basis / np.linalg.norm(basis, axis=0) * lifter).astype(np.float32)


def _fft_size(length: int) -> int:
    return 1 << (length - 1).bit_length()


@cache
def _triangles(bins: int, rate: int, bands: int, highest_hz: float) -> Samples:
    mel = np.log(700 + np.linspace(0, rate / 2, bins))
    edges = np.log(700 + band_edges_hz(bands, highest_hz))
    heights = 1 - np.abs(mel[:, None] - edges[1:-1]) / (edges[1] - edges[0])
    return np.maximum(heights, 0).astype(np.float32)


@njit(cache=True, fastmath=True)
def _windowed(samples: Samples, window: Samples, hop: int, size: int) -> tuple[Samples, Samples]:
    length, emphasis = len(window), np.float32(PRE_EMPHASIS)
    count, scaled = (len(samples) - length) // hop + 1, window * np.float32(FULL_SCALE)
    rows, energy = np.zeros((count, size), np.float32), np.empty(count, np.float32)
    for t in range(count):
        frame, row = samples[t * hop : t * hop + length], rows[t]
        mean = squares = np.float32(0)
        for i in range(length):
            mean += frame[i]
        mean /= np.float32(length)
        for i in range(length):
            squares += (frame[i] - mean) ** 2
        energy[t], offset = squares * FULL_SCALE**2, mean - emphasis * mean
        row[0] = (frame[0] - emphasis * frame[0] - offset) * scaled[0]
        for i in range(length - 1):
            row[i + 1] = (frame[i + 1] - emphasis * frame[i] - offset) * scaled[i + 1]
    return rows, energy


@njit(cache=True, fastmath=True)
def _power(pairs: Samples) -> Samples:
    flat, power = pairs.ravel(), np.empty(pairs.size // 2, np.float32)
    for i in range(len(power)):
        power[i] = flat[2 * i] ** 2 + flat[2 * i + 1] ** 2
    return power.reshape(len(pairs), -1)
