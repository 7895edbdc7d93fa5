"""Timing, amplitude modulation and spectral bands (Hashim et al. 2022, section 3.1)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Floats
from analysis.audio import Audio, Samples
from analysis.audio.activity import HOP, RATE, runs, speaking
from analysis.audio.pitch import pitch
from analysis.audio.waveform import at_rate, shared
from analysis.features import Extractor, register

States = NDArray[np.intp]

VOICED, UNVOICED, SILENT = range(3)
HOPS_PER_FRAME = 4  # 40 ms
FRAME = HOPS_PER_FRAME * HOP
SEGMENT_FRAMES, FEWEST_FRAMES = 500, 5  # 20 s and 0.2 s
VOICED_BINS, SILENT_BINS = 5, 10
BANDS, BAND_HZ = 4, 500
COLUMNS = (
    *(f"t{now}{then}" for now in "123" for then in "123"),
    *(f"v{n + 1}" for n in range(VOICED_BINS)),
    *(f"sil{n + 1}" for n in range(SILENT_BINS)),
    *("am_avg", "am_cov", "am_var", "am_range", "am_max"),
    *(f"psd{n + 1}" for n in range(BANDS - 1)),
)
ROBUST = (  # the paper's Table 3
    *("t11", "t31", "t33", "t13", "v1", "v2", "sil1"),
    *("am_avg", "am_cov", "am_var", "am_range", "am_max", "psd1", "psd2"),
)


@register("timing", version=1)
@dataclass(frozen=True)
class Timing(Extractor):
    """The mean over a recording's 20 s segments, from its first speech to its last."""

    def __call__(self, audio: Audio) -> dict[str, float]:
        rows = segments(audio)
        means = _shares(np.nansum(rows, axis=0), np.isfinite(rows).sum(axis=0))
        return dict(zip(COLUMNS, means.tolist(), strict=True))

    def gaps(self, audio: Audio) -> str:
        if reason := _unusable(audio):
            return reason
        values = self(audio)
        lacking = {"t33": "pauses", "t22": "unvoiced speech", "t11": "lasting voicing"}
        absent = [what for column, what in lacking.items() if np.isnan(values[column])]
        return f"it has no {' and no '.join(absent)}" if absent else ""


@shared
def states(audio: Audio) -> States:
    """Each 40 ms frame's commonest state among its 10 ms frames. A tie goes to the louder kind."""
    speech, f0_hz = speaking(audio), pitch(audio).f0_hz
    count = min(len(speech), len(f0_hz)) // HOPS_PER_FRAME * HOPS_PER_FRAME
    fine = np.where(speech[:count], np.where(np.isnan(f0_hz[:count]), UNVOICED, VOICED), SILENT)
    return (fine.reshape(-1, HOPS_PER_FRAME, 1) == np.arange(3)).sum(axis=1).argmax(axis=1)


@shared
def segments(audio: Audio) -> Floats:
    """A row of `COLUMNS` for each segment. A last piece of under 10 s joins the one before it."""
    if _unusable(audio):
        return np.empty((0, len(COLUMNS)))
    labels = states(audio)
    first, last = np.flatnonzero(labels != SILENT)[[0, -1]]
    labels = labels[first : last + 1]
    sound = at_rate(audio, RATE).samples[first * FRAME : (last + 1) * FRAME]
    sound = sound - sound.mean()
    peak = float(max(sound.max(), -sound.min()))
    cuts = range(SEGMENT_FRAMES, len(labels) - SEGMENT_FRAMES // 2 + 1, SEGMENT_FRAMES)
    pieces = zip(np.split(labels, cuts), np.split(sound.reshape(-1, FRAME), cuts), strict=True)
    return np.array([_measure(own, rows, peak) for own, rows in pieces])


def transitions(labels: States) -> Floats:
    """The chance of each next state (column) after each state (row).

    >>> transitions(np.array([0, 0, 2, 0])).tolist()
    [[0.5, 0.0, 0.5], [nan, nan, nan], [1.0, 0.0, 0.0]]
    """
    counts = np.bincount(3 * labels[:-1] + labels[1:], minlength=9).reshape(3, 3)
    return _shares(counts, counts.sum(axis=1, keepdims=True))


def intervals(inside: NDArray[np.bool_], bins: int) -> Floats:
    """The shares of runs that last 1, 2 ... frames. The last bin takes the longer ones too.

    >>> intervals(np.array([1, 0, 1, 1, 1, 1], bool), 3).tolist()
    [0.5, 0.0, 0.5]
    """
    lengths = np.minimum(np.diff(runs(inside))[:, 0], bins)
    return _shares(np.bincount(lengths - 1, minlength=bins), len(lengths))


def _unusable(audio: Audio) -> str:
    labels = states(audio)
    if (labels != SILENT).sum() < FEWEST_FRAMES:
        return "it has under 0.2 s of speech"
    if audio.rate < 2 * BANDS * BAND_HZ:
        return "its band ends below 2 kHz"
    return "" if (labels == VOICED).any() else "it has no voiced speech"


def _measure(labels: States, rows: Samples, peak: float) -> Floats:
    lengths = intervals(labels == VOICED, VOICED_BINS), intervals(labels == SILENT, SILENT_BINS)
    sound = _modulation(rows, peak), _bands(rows[labels == VOICED])
    return np.concatenate([transitions(labels).ravel(), *lengths, *sound])


def _modulation(rows: Samples, peak: float) -> Floats:
    """Of the square-law envelope at 100 Hz, with the recording's peak at 1."""
    hops = rows.reshape(-1, HOP)
    power = np.einsum("ij,ij->i", hops, hops).astype(float) / HOP
    envelope = np.sqrt(np.convolve(power, np.array([1, 3, 4, 3, 1]) / 12, "valid")) / peak
    mean, variance = envelope.mean(), envelope.var()
    variation = _shares(variance**0.5, mean)
    return np.array([mean, variation, variance, np.ptp(envelope), envelope.max()])


def _bands(voiced: Samples) -> Floats:
    """Each band's share of the mean periodogram up to 2 kHz. The last follows from the others."""
    from scipy.fft import rfft

    spectra = rfft(voiced)[:, : BANDS * BAND_HZ * FRAME // RATE + 1]
    power = (spectra.real**2 + spectra.imag**2).sum(axis=0, dtype=float)
    areas = (power[:-1] + power[1:]).reshape(BANDS, -1).sum(axis=1)  # by the trapezoid rule
    return _shares(areas[:-1], areas.sum())


def _shares(parts: NDArray, whole: NDArray | float) -> Floats:
    return parts / np.where(whole > 0, whole, np.nan)
