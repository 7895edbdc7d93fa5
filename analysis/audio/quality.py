"""Measures of how well a take was recorded: levels, noise, clipping and bandwidth."""

import math
from functools import cache

import numpy as np

from analysis.audio.activity import HOP_S, Vad, detect_speech, variances
from analysis.audio.mel import power_spectra
from analysis.audio.waveform import Audio, Samples, decibels, frames, shared

MEASURES = (
    "duration_s",
    "level_dbfs",
    "peak_dbfs",
    "noise_dbfs",
    "snr_db",
    "clipped_fraction",
    "speech_s",
    "dropout_s",
    "bandwidth_hz",
)
FRAME_S = 0.02
BLOCK_FRAMES = 500
FEWEST_NOISE_FRAMES = 10
DIGITAL_SILENCE = 1e-12  # lossy decoders turn zeros into not quite zeros
NOISE_PERCENTILE = 5
SPEECH_OVER_NOISE_DB = 10
SPEECH_RANGE_DB = 35
DROPOUT_S = 0.01
BANDWIDTH_RANGE_DB = 70
SPECTRUM_FRAMES = 64


@shared
def measure(audio: Audio, vad: Vad = "network") -> dict[str, float]:
    """The `MEASURES` of a take, NaN where undefined. A full-scale square wave is 0 dBFS.

    A take that never pauses, such as a trimmed vowel, shows no noise to measure against: its
    `noise_dbfs` and `snr_db` are NaN.
    """
    found = dict.fromkeys(MEASURES, math.nan) | {"duration_s": audio.duration_s}
    rows, power = _frames(audio)
    if not len(rows):
        return found
    if not power.any():
        return found | {"speech_s": 0.0}
    lowest, highest = float(audio.samples.min()), float(audio.samples.max())
    clipped = sum(_clipped(block.ravel(), lowest, highest) for block in _blocks(rows))
    return found | {
        "level_dbfs": float(decibels(power.mean())),
        "peak_dbfs": 20 * math.log10(max(highest, -lowest)),
        "clipped_fraction": clipped / rows.size,
        "dropout_s": _dropout_s(audio),
        "bandwidth_hz": bandwidth_hz(audio),
        **(_by_network(audio, power) if vad == "network" else _by_level(power[power > 0])),
    }


@shared
def bandwidth_hz(audio: Audio) -> float:
    """The highest frequency within 70 dB of the peak of the mean spectrum; NaN in silence."""
    rows, power = _frames(audio)
    if not power.any():
        return math.nan
    windowed = rows[_loud_sample(power)] * _window(rows.shape[1])
    spectrum_db = decibels(power_spectra(windowed).mean(axis=0))
    present = np.flatnonzero(spectrum_db > spectrum_db[2:].max() - BANDWIDTH_RANGE_DB)
    return float(present[-1] * audio.rate / rows.shape[1])


@cache
def _window(length: int) -> Samples:
    return np.blackman(length).astype(np.float32)


@shared
def _frames(audio: Audio) -> tuple[Samples, np.ndarray]:
    """The 20 ms frames, and the power of each."""
    length = round(FRAME_S * audio.rate)
    rows = frames(audio.samples, length=length, hop=length)
    return rows, variances(audio.samples, length)


def _blocks(rows: Samples) -> list[Samples]:
    return [rows[first : first + BLOCK_FRAMES] for first in range(0, len(rows), BLOCK_FRAMES)]


def _by_network(audio: Audio, power: np.ndarray) -> dict[str, float]:
    """Noise is the median of the frames outside the phrases, leaving out digital silence.

    With under 0.2 s of those, the quietest frames within the speech stand in for them.
    """
    speech = detect_speech(audio)
    centres_s = (np.arange(len(power)) + 0.5) * round(FRAME_S * audio.rate) / audio.rate
    inside = np.searchsorted(speech.segments_s.ravel(), centres_s) % 2 == 1
    others = power[~inside & (power > DIGITAL_SILENCE)]
    found = {"speech_s": round(float(speech.mask.sum() * HOP_S), 2)}
    if len(others) < FEWEST_NOISE_FRAMES:
        return _by_level(power[power > 0]) | found
    noise = np.median(others)
    found["noise_dbfs"] = float(decibels(noise))
    if inside.any() and power[inside].mean() > noise:
        found["snr_db"] = float(decibels(power[inside].mean() / noise - 1))
    return found


def _by_level(power: np.ndarray) -> dict[str, float]:
    """Noise is the 5th percentile. Speech is 10 dB above it, and within 35 dB of the loudest."""
    noise = np.percentile(power, NOISE_PERCENTILE)
    loud = power @ power / power.sum()  # weighted by power, so that pauses do not lower it
    least = max(noise * 10 ** (SPEECH_OVER_NOISE_DB / 10), loud / 10 ** (SPEECH_RANGE_DB / 10))
    speech = power[power > least]
    if speech.sum() < power.sum() / 2:  # what passed for noise is the sound itself
        return {}
    return {
        "noise_dbfs": float(decibels(noise)),
        "snr_db": float(decibels(speech.mean() / noise - 1)),
        "speech_s": len(speech) * FRAME_S,
    }


def _clipped(samples: Samples, lowest: float, highest: float) -> int:
    """Count samples at full scale, or held at the take's extreme if it was turned down later."""
    held = (samples == lowest) | (samples == highest)
    held[1:] &= held[:-1] & (samples[1:] != 0)
    held[0] = False
    at_full_scale = np.abs(samples) >= 0.999 if max(highest, -lowest) < 2 else False
    return int(np.count_nonzero(held | at_full_scale))


def _dropout_s(audio: Audio) -> float:
    """The total of runs of zeros, 10 ms or longer, that have sound on both sides."""
    step = round(DROPOUT_S * audio.rate / 10)
    rows = frames(audio.samples, length=step, hop=step)
    sounding = np.flatnonzero(np.einsum("ij,ij->i", rows, rows))
    gaps = np.diff(sounding) - 1
    return float(gaps[gaps >= 9].sum() * step / audio.rate)


def _loud_sample(power: np.ndarray) -> np.ndarray:
    """The indices of a few frames, spread evenly over those within 35 dB of the loudest."""
    loud = np.flatnonzero(power > power.max() / 10 ** (SPEECH_RANGE_DB / 10))
    return loud[:: math.ceil(len(loud) / SPECTRUM_FRAMES)]
