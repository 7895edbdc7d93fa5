"""F0 and voicing by Boersma's (1993) autocorrelation method, with Praat's default costs."""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numba
import numpy as np
import scipy.fft
from numpy.typing import NDArray

from analysis.audio.waveform import Audio, Samples, at_rate, shared

RATE, HOP = 16_000, 160
BLOCK = 128  # frames at a time, so that their spectra stay in the processor's cache
CANDIDATES = 14
VOICING_THRESHOLD, SILENCE_THRESHOLD = 0.45, 0.03
OCTAVE_COST, OCTAVE_JUMP_COST, VOICING_CHANGE_COST = 0.01, 0.35, 0.14


@dataclass(frozen=True, eq=False)
class Pitch:
    """Frame n is centred on n x 10 ms.

    `f0_hz` is NaN where unvoiced. `strength`, 0 to 1, is the normalised autocorrelation at the
    chosen period or, where unvoiced, at the likeliest one.
    """

    f0_hz: Samples
    strength: Samples

    @property
    def voiced(self) -> NDArray[np.bool_]:
        return np.isfinite(self.f0_hz)


def frame_count(audio: Audio) -> int:
    return int(audio.duration_s * 100)


@shared
def pitch(audio: Audio, floor_hz: float = 60, ceiling_hz: float = 500) -> Pitch:
    """The likeliest path through each frame's autocorrelation peaks."""
    if not 20 <= floor_hz < ceiling_hz <= RATE / 4:
        raise ValueError(f"need a range within 20 to 4000 Hz, got {floor_hz} to {ceiling_hz}")
    count = frame_count(audio)
    # Column 0 is the choice of no voice. A lag of 0 ends a frame's candidates.
    lags, heights = np.zeros((2, count, CANDIDATES + 1), np.float32)
    if count == 0:
        return Pitch(lags[:, 0], heights[:, 0])
    samples = at_rate(audio, RATE).samples
    for block, r, loudness in _autocorrelations(samples, count, int(RATE / floor_hz)):
        _find_peaks(r, RATE / ceiling_hz, lags[block], heights[block])
        quiet = 2 - loudness * (1 + VOICING_THRESHOLD) / SILENCE_THRESHOLD
        heights[block, 0] = VOICING_THRESHOLD + np.maximum(quiet, 0)
    path = _viterbi(lags, heights, RATE / ceiling_hz)
    lag, height = lags[np.arange(count), path], heights[np.arange(count), path]
    return Pitch(
        f0_hz=(RATE / np.where(path > 0, lag, np.nan)).astype(np.float32),
        strength=np.where(path > 0, height, heights[:, 1:].max(axis=1)),
    )


def _autocorrelations(
    samples: Samples, count: int, longest: int
) -> Iterator[tuple[slice, Samples, Samples]]:
    """Blocks of frames, each with its autocorrelations and its peaks against the recording's."""
    window, size, untapered = _window(longest)
    mean = samples.mean()
    peak = max(samples.max() - mean, mean - samples.min(), np.float32(1e-20))
    rows = np.zeros((min(BLOCK, count), size), np.float32)
    for first in range(0, count, BLOCK):
        block = rows[: count - first]
        loudness = _fill(block, samples, first, window, float(mean), float(peak))
        r = _autocorrelation(block)[:, : longest + 2] * untapered
        yield slice(first, first + BLOCK), r, loudness


@functools.cache
def _window(longest: int) -> tuple[Samples, int, Samples]:
    """A window of three periods, the transform's size, and the gains that undo its taper."""
    window = np.hanning(3 * longest // 2 * 2 + 2)[1:-1].astype(np.float32)
    size = scipy.fft.next_fast_len(len(window) + longest + 2, real=True)
    size += size % 2
    taper = _autocorrelation(np.pad(window, (0, size - len(window)))[None])[0, : longest + 2]
    return window, size, taper[0] / taper


def _autocorrelation(rows: Samples) -> Samples:
    spectra = scipy.fft.rfft(rows)
    _square_moduli(spectra.view(np.float32).ravel())
    return np.asarray(scipy.fft.irfft(spectra, overwrite_x=True))


@numba.njit(cache=True, fastmath=True)
def _square_moduli(pairs: Samples) -> None:
    for n in range(len(pairs) // 2):
        pairs[2 * n], pairs[2 * n + 1] = pairs[2 * n] ** 2 + pairs[2 * n + 1] ** 2, 0


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def _fill(
    rows: Samples, samples: Samples, first: int, window: Samples, mean: float, peak: float
) -> Samples:
    """Window the frames from `first` on, scaled to `peak`. Gives the peak at each one's middle."""
    length, period = len(window), len(window) // 3
    loudness, gain = np.empty(len(rows), np.float32), np.float32(1 / peak)
    edge = np.empty(length, np.float32)
    for n in range(len(rows)):
        start, row = (first + n) * HOP - length // 2, rows[n]
        part = samples[max(start, 0) : start + length]
        if len(part) < length:
            for k in range(length):
                edge[k] = samples[start + k] if 0 <= start + k < len(samples) else mean
            part = edge
        level, middle = np.float32(0), part[period // 2 :]
        for k in range(2 * period):
            level += middle[k]
        level /= np.float32(2 * period)
        for k in range(length):
            row[k] = (part[k] - level) * gain * window[k]
        bits, highest = row[period:].view(np.int32), np.int32(0)
        for k in range(period):  # a float's bits order as its size does, and compare in parallel
            highest = max(highest, np.int32(bits[k] & 0x7FFFFFFF))
        loudness.view(np.int32)[n] = highest
    return loudness


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def _find_peaks(rs: Samples, shortest: float, lags: Samples, heights: Samples) -> None:
    """Write each frame's best peaks from column 1 on.

    Peaks above the ceiling compete for the places before they are dropped, which keeps
    fricatives unvoiced.
    """
    places = np.empty(rs.shape[1], np.int64)
    at, height, strength = np.empty(len(places)), np.empty(len(places)), np.empty(len(places))
    for n in range(len(rs)):
        r, found = rs[n], 0
        for k in range(2, len(r) - 1 if r[0] > 1e-12 else 0):
            places[found] = k
            found += (r[k] > 0) & (r[k] > r[k - 1]) & (r[k] >= r[k + 1])
        kept, fallback = 0, 0.0
        for k in places[:found]:
            slope, bend = (r[k + 1] - r[k - 1]) / 2, 2 * r[k] - r[k - 1] - r[k + 1]
            shift = slope / max(bend, 1e-30)
            top = (r[k] + slope * shift / 2) / r[0]
            if top > VOICING_THRESHOLD / 2:
                at[kept], height[kept] = k + shift, min(top, 1 / top)
                kept += 1
            elif k > shortest:
                fallback = max(fallback, top)
        if kept > CANDIDATES:
            for k in range(kept):
                strength[k] = height[k] - OCTAVE_COST * math.log2(at[k])
        heights[n, 1], column = fallback, 1
        for k in range(kept):
            if at[k] > shortest and column <= CANDIDATES:
                better = 0
                for other in range(kept if kept > CANDIDATES else 0):
                    better += strength[other] > strength[k]
                if better < CANDIDATES:
                    lags[n, column], heights[n, column] = at[k], height[k]
                    column += 1


@numba.njit(cache=True, fastmath=True)
def _viterbi(lags: Samples, heights: Samples, shortest: float) -> NDArray[np.int8]:
    """The column chosen in each frame, by Viterbi's algorithm."""
    count, width = lags.shape
    came_from = np.zeros((count, width), np.int8)
    scores, octaves, before = np.zeros((2, width)), np.zeros((2, width)), 1
    for n in range(count):
        now, then, k = n % 2, 1 - n % 2, 0
        while k < width and (k == 0 or lags[n, k] > 0):
            octaves[now, k] = math.log2(lags[n, k] / shortest) if k else 0.0
            best = -1e30
            for j in range(before):
                cost = VOICING_CHANGE_COST if n and (j == 0) != (k == 0) else 0.0
                if j and k:
                    cost = OCTAVE_JUMP_COST * abs(octaves[now, k] - octaves[then, j])
                if scores[then, j] - cost > best:
                    best, came_from[n, k] = scores[then, j] - cost, j
            scores[now, k] = best + heights[n, k] - OCTAVE_COST * octaves[now, k]
            k += 1
        before = k
    path = np.empty(count, np.int8)
    path[-1] = np.argmax(scores[(count - 1) % 2, :before])
    for n in range(count - 1, 0, -1):
        path[n - 1] = came_from[n, path[n]]
    return path
