"""Timing, amplitude modulation and spectral bands (Hashim et al. 2022, section 3.1)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Floats
from analysis.audio import Audio, Samples
from analysis.audio.activity import HOP, RATE, Vad, detect_speech, runs
from analysis.audio.mel import power_spectra
from analysis.audio.pitch import pitch
from analysis.audio.waveform import at_rate, shared
from analysis.features import register
from analysis.features.definitions import RATIO, Definition
from analysis.features.framewise import SpeechExtractor

States = NDArray[np.intp]

VOICED, UNVOICED, SILENT = range(3)
HOPS_PER_FRAME = 4  # 40 ms
FRAME = HOPS_PER_FRAME * HOP
SEGMENT_FRAMES, FEWEST_FRAMES = 500, 5  # 20 s and 0.2 s
VOICED_BINS, SILENT_BINS = 5, 10
BANDS, BAND_HZ = 4, 500
STATES = dict(enumerate(("voiced", "unvoiced", "silent"), 1))
ENVELOPE = {
    "am_avg": "Mean",
    "am_cov": "Coefficient of variation",
    "am_var": "Variance",
    "am_range": "Range",
    "am_max": "Maximum",
}
MEANINGS = {
    **{
        f"t{now}{then}": f"Chance that 40 ms are {STATES[then]} if the last were {STATES[now]}"
        for now in STATES
        for then in STATES
    },
    **{
        f"{prefix}{n}": f"Share of {state} runs that last {40 * n} ms{' or more' * (n == bins)}"
        for prefix, state, bins in (("v", "voiced", VOICED_BINS), ("sil", "silent", SILENT_BINS))
        for n in range(1, bins + 1)
    },
    **{
        name: f"{statistic} of the amplitude envelope, with the largest sample at 1"
        for name, statistic in ENVELOPE.items()
    },
    **{
        f"psd{n}": f"Share of voiced power under 2 kHz at {BAND_HZ * (n - 1)}-{BAND_HZ * n} Hz"
        for n in range(1, BANDS)
    },
}
COLUMNS = tuple(MEANINGS)
ROBUST = (  # the paper's Table 3
    *("t11", "t31", "t33", "t13", "v1", "v2", "sil1"),
    *("am_avg", "am_cov", "am_var", "am_range", "am_max", "psd1", "psd2"),
)


@register("timing", version=2)
@register("timing", version=1, vad="level")
@dataclass(frozen=True)
class Timing(SpeechExtractor):
    """The mean over a recording's 20 s segments, from its first speech to its last."""

    def __call__(self, audio: Audio) -> dict[str, float]:
        rows = segments(audio, self.vad)
        means = _shares(np.nansum(rows, axis=0), np.isfinite(rows).sum(axis=0))
        return dict(zip(COLUMNS, means.tolist(), strict=True))

    def definitions(self) -> dict[str, Definition]:
        return {name: Definition(RATIO, text) for name, text in MEANINGS.items()}

    def gaps(self, audio: Audio) -> str:
        if reason := _unusable(audio, _labelled(audio, self.vad)[0]):
            return reason
        values = self(audio)
        lacking = {"t33": "pauses", "t22": "unvoiced speech", "t11": "lasting voicing"}
        absent = [what for column, what in lacking.items() if np.isnan(values[column])]
        return f"it has no {' and no '.join(absent)}" if absent else ""


def _labelled(audio: Audio, vad: Vad) -> tuple[States, Samples]:
    """The state of each 40 ms frame, and the frames' samples.

    The state is the commonest among its 10 ms frames, and a tie goes to the louder kind.
    """
    speech = detect_speech(audio, vad)
    f0_hz, samples = pitch(speech.audio).f0_hz, at_rate(speech.audio, RATE).samples
    count, first = min(len(speech.mask), len(f0_hz), len(samples) // HOP), 0
    mask, hops = speech.mask[:count], samples[: count * HOP].reshape(-1, HOP)
    if vad == "network" and count:  # so that neither the pauses' noise nor the margins matter
        hops = hops - hops.mean()
        hops[~mask] = 0
        first = int(hops.argmax()) // HOP % HOPS_PER_FRAME
    whole = slice(first, count - (count - first) % HOPS_PER_FRAME)
    fine = np.where(mask, np.where(np.isnan(f0_hz[:count]), UNVOICED, VOICED), SILENT)[whole]
    votes = (fine.reshape(-1, HOPS_PER_FRAME, 1) == np.arange(3)).sum(axis=1)
    return votes.argmax(axis=1), hops[whole].reshape(-1, FRAME)


@shared
def segments(audio: Audio, vad: Vad = "network") -> Floats:
    """A row of `COLUMNS` for each segment. A last part of under 10 s joins the one before it."""
    labels, sound = _labelled(audio, vad)
    if _unusable(audio, labels):
        return np.empty((0, len(COLUMNS)))
    first, last = np.flatnonzero(labels != SILENT)[[0, -1]]
    labels, sound = labels[first : last + 1], sound[first : last + 1]
    sound = sound - sound.mean()
    peak = float(max(sound.max(), -sound.min()))
    cuts = range(SEGMENT_FRAMES, len(labels) - SEGMENT_FRAMES // 2 + 1, SEGMENT_FRAMES)
    parts = zip(np.split(labels, cuts), np.split(sound, cuts), strict=True)
    return np.array([_measure(own, rows, peak) for own, rows in parts])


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


def _unusable(audio: Audio, labels: States) -> str:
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
    power = power_spectra(voiced)[:, : BANDS * BAND_HZ * FRAME // RATE + 1].sum(axis=0, dtype=float)
    areas = (power[:-1] + power[1:]).reshape(BANDS, -1).sum(axis=1)  # by the trapezoid rule
    return _shares(areas[:-1], areas.sum())


def _shares(parts: NDArray | float, whole: NDArray | float) -> Floats:
    return parts / np.where(whole > 0, whole, np.nan)
