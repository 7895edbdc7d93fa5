"""How nearly a signal repeats itself at the period of a voice."""

import math

import numba
import numpy as np

from analysis.audio.waveform import Samples

RATE = 16_000
HOP = 64  # 4 ms
DECIMATION = 4  # the first harmonics, under 1 kHz, are enough to tell
STEP = HOP // DECIMATION
WINDOW_STEPS = 6  # 24 ms
SHORTEST_LAG, LAGS = 6, 64  # peaks from 59 to 570 Hz, which takes in low men and children
LEAD = WINDOW_STEPS * STEP // 2 + 12  # centres the compared windows, for a typical period
RUMBLE_HZ = 70

TAPS = 32
_taps = np.sinc(np.arange(-TAPS // 2, TAPS // 2) * 2 * 900 / RATE) * np.hanning(TAPS + 1)[:-1]
LOW_PASS = (_taps / _taps.sum()).astype(np.float32)


@numba.njit(cache=True, fastmath={"contract"})  # in this order, a sample waits for one product
def without_rumble(samples: Samples) -> Samples:
    """16 kHz samples through a second-order Butterworth high-pass at 70 Hz."""
    k = math.tan(math.pi * RUMBLE_HZ / RATE)
    gain = 1 / (1 + math.sqrt(2) * k + k * k)
    a1, a2 = 2 * (k * k - 1) * gain, (1 - math.sqrt(2) * k + k * k) * gain
    out = np.empty(len(samples), np.float32)
    x1 = x2 = np.float64(samples[0])
    y1 = y2 = 0.0
    for n in range(len(samples)):
        x = np.float64(samples[n])
        y = gain * (x - 2 * x1 + x2) + 1e-20 - a2 * y2 - a1 * y1  # 1e-20 keeps denormals away
        x2, x1, y2, y1 = x1, x, y1, y
        out[n] = y if abs(y) > 1e-12 else 0.0
    return out


@numba.njit(cache=True, fastmath=True)
def _decimated(samples: Samples, length: int) -> Samples:
    """The band under 1 kHz at 4 kHz, after `LEAD` zeros and padded with zeros to `length`."""
    low, half = np.zeros(length, np.float32), TAPS // 2
    first = half // DECIMATION
    kept = low[LEAD + first : LEAD + max((len(samples) - half) // DECIMATION, first)]
    phase = np.empty(len(kept) + TAPS // DECIMATION - 1, np.float32)
    for offset in range(DECIMATION if len(kept) else 0):  # a polyphase filter
        source, taps = samples[offset:], LOW_PASS[offset::DECIMATION].copy()
        for n in range(len(phase)):
            phase[n] = source[n * DECIMATION]
        for n in range(len(kept)):
            total = np.float32(0)
            for k in range(TAPS // DECIMATION):
                total += taps[k] * phase[n + k]
            kept[n] += total
    return low


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def _inverse_norms(low: Samples) -> Samples:
    """1 / the norm of the window that starts at each sample."""
    steps = np.empty(len(low) - STEP, np.float32)
    for n in range(len(steps)):
        energy = np.float32(0)
        for k in range(STEP):
            energy += low[n + k] * low[n + k]
        steps[n] = energy
    scale = np.empty(len(low) - WINDOW_STEPS * STEP, np.float32)
    for n in range(len(scale)):
        energy = np.float32(1e-24)
        for k in range(WINDOW_STEPS):
            energy += steps[n + k * STEP]
        scale[n] = np.float32(1) / np.sqrt(energy)
    return scale


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def periodicity(samples: Samples) -> Samples:
    """The highest peak of the normalised autocorrelation, 0 to 1, every 4 ms of 16 kHz samples."""
    count = (len(samples) + HOP - 1) // HOP
    low = _decimated(samples, (count + 2 * WINDOW_STEPS) * STEP + SHORTEST_LAG + LAGS)
    scale, out = _inverse_norms(low), np.empty(count, np.float32)
    products, r = np.zeros((WINDOW_STEPS, LAGS), np.float32), np.empty(LAGS, np.float32)
    for step in range(count + WINDOW_STEPS - 1):
        row = products[step % WINDOW_STEPS]  # overlapping windows share their steps' products
        now, later = low[step * STEP :], low[step * STEP + SHORTEST_LAG :]
        for lag in range(len(row)):
            total = np.float32(0)
            for n in range(STEP):
                total += now[n] * later[n + lag]
            row[lag] = total
        frame = step - WINDOW_STEPS + 1
        if frame >= 0:
            later = scale[frame * STEP + SHORTEST_LAG :]
            for lag in range(LAGS):
                total = np.float32(0)
                for k in range(WINDOW_STEPS):
                    total += products[k, lag]
                r[lag] = total * later[lag]
            best = np.float32(0)
            for lag in range(1, LAGS - 1):  # peaks only: rumble correlates well at short lags
                is_peak = (r[lag] >= r[lag - 1]) & (r[lag] >= r[lag + 1])
                best = max(best, r[lag] * np.float32(is_peak))
            out[frame] = min(best * scale[frame * STEP], 1)
    return out
