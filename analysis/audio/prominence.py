"""Cepstral peak prominence over five periods, as VoiceSauce (Shue et al., 2011) has it.

The transforms must be exactly as long as the window, which changes with every frame. Bluestein's
algorithm turns them into convolutions, so that frames of similar lengths share one batch.
"""

import math
from functools import cache

import numba
import numpy as np
import scipy.fft
from numpy.typing import NDArray

from analysis.audio.harmonics import Indices, Values, windows
from analysis.audio.waveform import Audio, Samples

Spectra = NDArray[np.complex64]

PERIODS = 5
BLOCK = 96
LENGTHS = 96  # window lengths that share a batch
TINY = np.float32(1e-30)


def cpp_db(audio: Audio, centres: Indices, f0_hz: Values) -> Values:
    """The prominence at each centre. NaN where the window leaves the audio."""
    periods = audio.rate / f0_hz
    inside, starts, lengths = windows(audio, centres, PERIODS * periods)
    found = np.full(len(centres), np.nan)
    tops = -(-lengths[inside] // LENGTHS) * LENGTHS
    for top in np.unique(tops).tolist():
        alike = inside[tops == top]
        for first in range(0, len(alike), BLOCK):
            chosen = alike[first : first + BLOCK]
            cepstra = _log_cepstra(audio.samples, starts[chosen], lengths[chosen], top)
            found[chosen] = _prominences(
                cepstra, lengths[chosen], periods[chosen], round(audio.rate / 1000) - 1
            )
    return found


def _log_cepstra(samples: Samples, starts: Indices, lengths: Indices, top: int) -> Samples:
    """The natural logarithm of each squared cepstrum, give or take a constant."""
    tapers, folds, chirps, forward, backward = _tables(top)
    kinds, half = top - lengths, top // 2
    spectra = _convolved(_chirped(samples, starts, tapers, kinds, forward.shape[1]), forward, kinds)
    logs = np.log(np.abs(spectra[:, : half + 1]) + TINY)
    logs -= logs[:, [1]]  # gain would otherwise swell the first coefficient, and rounding with it
    rows = _chirped(
        logs.ravel(), np.arange(len(logs)) * (half + 1), folds, kinds, backward.shape[1]
    )
    _multiply(spectra := _convolved(rows, backward, kinds), chirps, kinds)
    cepstra = spectra.real[:, :half]
    return np.asarray(np.log(cepstra * cepstra + TINY))


@cache
def _tables(top: int) -> tuple[Spectra, ...]:
    """Row k serves windows of `top` - k samples."""
    lengths, n, half = top - np.arange(LENGTHS)[:, None], np.arange(top), top // 2
    chirps = np.exp(-1j * np.pi * n**2 / lengths)
    hamming = (0.54 - 0.46 * np.cos(2 * np.pi * n / np.maximum(lengths - 1, 1))) * (n < lengths)
    mirrored = (2 * n <= lengths) * 1.0 + ((n > 0) & (2 * n < lengths))

    def kernel(inputs: int, outputs: int) -> Spectra:
        size = scipy.fft.next_fast_len(inputs + outputs - 1, real=True)
        lags = np.r_[:outputs, outputs - size : 0]
        return np.asarray(scipy.fft.fft(chirps.conj()[:, np.minimum(abs(lags), top - 1)]))

    tables = hamming * chirps, (mirrored * chirps)[:, : half + 1], chirps[:, :half]
    kernels = kernel(top, half + 1), kernel(half + 1, half)
    return tuple(np.ascontiguousarray(table, np.complex64) for table in tables + kernels)


def _convolved(rows: Spectra, kernels: Spectra, kinds: Indices) -> Spectra:
    spectra = scipy.fft.fft(rows, overwrite_x=True)
    _multiply(spectra, kernels, kinds)
    return np.asarray(scipy.fft.ifft(spectra, overwrite_x=True))


@numba.njit(cache=True, fastmath=True)
def _multiply(rows: Spectra, table: Spectra, kinds: Indices) -> None:
    for n in range(len(rows)):
        row, factors = rows[n], table[kinds[n]]
        for k in range(len(factors)):
            row[k] *= factors[k]


@numba.njit(cache=True, fastmath=True)
def _chirped(
    values: Samples, starts: Indices, weights: Spectra, kinds: Indices, size: int
) -> Spectra:
    rows = np.zeros((len(starts), size), np.complex64)
    for n in range(len(starts)):
        part, weight, row = values[starts[n] :], weights[kinds[n]], rows[n]
        for k in range(min(len(part), len(weight))):
            row[k] = part[k] * weight[k]
    return rows


@numba.njit(cache=True, fastmath={"contract", "reassoc"}, error_model="numpy")
def _prominences(cepstra: Samples, lengths: Indices, periods: Values, skipped: int) -> Values:
    """The height, over the regression line, of the dominant peak nearest the period."""
    found = np.full(len(cepstra), np.nan)
    for n in range(len(cepstra)):
        z, period = cepstra[n, skipped : lengths[n] // 2], periods[n]
        peak = last = -1  # peaks within two periods compete, so no more than two survive
        for k in range(1, len(z) - 1):
            if last >= 0 and k - last < 2 * period and z[k] <= z[last]:
                continue
            if z[k - 1] < z[k] >= z[k + 1]:
                if last >= 0 and k - last >= 2 * period:
                    peak = last
                last = k
        if peak < 0 or abs(last + 1 - period) < abs(peak + 1 - period):
            peak = last
        if peak >= 0:
            middle, total, moment = (len(z) - 1) / 2, 0.0, 0.0
            for k in range(len(z)):
                total += z[k]
                moment += z[k] * (k - middle)
            slope = 12 * moment / (len(z) * (len(z) ** 2 - 1))
            found[n] = (z[peak] - total / len(z) - slope * (peak - middle)) * 10 / math.log(10)
    return found
