"""Cheap measures of how well a take was recorded. They describe it and refuse nothing."""

import math

import numpy as np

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
NOISE_PERCENTILE = 5
SPEECH_OVER_NOISE_DB = 10
SPEECH_RANGE_DB = 35
DROPOUT_S = 0.01
BANDWIDTH_RANGE_DB = 70
SPECTRUM_FRAMES = 64


@shared
def measure(audio: Audio) -> dict[str, float]:
    """The `MEASURES` of a take, NaN where undefined. A full-scale square wave is 0 dBFS.

    Noise is the 5th percentile of 20 ms frames, leaving out digital silence. Speech is the frames
    10 dB above that and within 35 dB of the loud ones. A take that never pauses, such as a trimmed
    vowel, shows no noise to measure against: its `noise_dbfs`, `snr_db` and `speech_s` are NaN.
    """
    found = dict.fromkeys(MEASURES, math.nan) | {"duration_s": audio.duration_s}
    length = round(FRAME_S * audio.rate)
    rows = frames(audio.samples, length=length, hop=length)
    if not len(rows):
        return found
    blocks = np.split(rows, range(BLOCK_FRAMES, len(rows), BLOCK_FRAMES))
    power = np.concatenate([block.var(axis=1) for block in blocks]).astype(np.float64)
    if not power.any():
        return found | {"speech_s": 0.0}
    lowest, highest = float(audio.samples.min()), float(audio.samples.max())
    clipped = sum(_clipped(block.ravel(), lowest, highest) for block in blocks)
    return found | {
        "level_dbfs": float(decibels(power.mean())),
        "peak_dbfs": 20 * math.log10(max(highest, -lowest)),
        "clipped_fraction": clipped / rows.size,
        "dropout_s": _dropout_s(audio),
        "bandwidth_hz": _bandwidth_hz(rows[_loud_sample(power)], audio.rate),
        **_speech_and_noise(power[power > 0]),
    }


def _speech_and_noise(power: np.ndarray) -> dict[str, float]:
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


def _bandwidth_hz(rows: Samples, rate: int) -> float:
    """The highest frequency within 70 dB of the peak of the mean spectrum."""
    windowed = rows * np.blackman(rows.shape[1]).astype(np.float32)
    spectrum_db = decibels((np.abs(np.fft.rfft(windowed)) ** 2).mean(axis=0))
    present = np.flatnonzero(spectrum_db > spectrum_db[2:].max() - BANDWIDTH_RANGE_DB)
    return float(present[-1] * rate / rows.shape[1])
