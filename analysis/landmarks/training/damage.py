"""Data augmentation: noise, rooms, microphones and codecs. None of it moves a sound in time."""

import io
from collections.abc import Sequence
from functools import partial
from typing import Any

import av
import numpy as np
from numpy.random import Generator
from scipy import fft, ndimage, signal

from analysis.audio import Audio, Samples, at_rate, decode
from analysis.landmarks import RATE

CODECS = (("libopus", "ogg", (6, 24)), ("libmp3lame", "mp3", (8, 32)))  # with kbit/s


def damaged(speech: Samples, others: Sequence[Samples], rng: Generator) -> Samples:
    """A random chain of distortions. `others` are the voices that may be heard behind it."""
    sound = coloured(speech, rng)
    if rng.random() < 0.4:
        sound = in_room(sound, rng)
    power = np.mean(sound**2)
    for chance, noise, snr_db in (
        (0.55, hiss, (3, 35)),
        (0.3, partial(babble, others), (8, 28)),
        (0.08, hum, (10, 35)),
        (0.1, knocks, (10, 30)),
    ):
        if rng.random() < chance:
            added = noise(len(sound), rng)
            sound = sound + added * np.sqrt(
                power / np.mean(added**2) / 10 ** (rng.uniform(*snr_db) / 10)
            )
    for chance, distort in (
        (0.25, narrowed),
        (0.08, denoised),
        (0.12, levelled),
        (0.1, clipped),
        (0.1, coded),
    ):
        if rng.random() < chance:
            sound = distort(sound / abs(sound).max(), rng)
    return sound.astype(np.float32)


def coloured(sound: np.ndarray, rng: Generator, spread_db: float = 4) -> np.ndarray:
    """Another microphone: a random tilt with smooth bumps."""
    size = fft.next_fast_len(len(sound), real=True)
    gains_db = rng.normal(0, spread_db, 8) + rng.normal(0, 2 * spread_db) * np.linspace(-1, 1, 8)
    curve_db = np.interp(np.linspace(0, 1, size // 2 + 1) ** 0.5, np.linspace(0, 1, 8), gains_db)
    return fft.irfft(fft.rfft(sound, size) * 10 ** (curve_db / 20), size)[: len(sound)]


def in_room(sound: np.ndarray, rng: Generator) -> np.ndarray:
    length = int(rng.uniform(0.15, 0.8) * RATE)
    tail = coloured(rng.normal(size=length), rng, 2) * 1000 ** -np.linspace(0, 1, length)
    echoes = rng.integers(30, 600, 6)
    tail[echoes] += rng.normal(0, rng.uniform(0, 8), 6)
    tail[: rng.integers(20, 200)] = 0
    tail *= 10 ** (-rng.uniform(-1, 14) / 20) / np.linalg.norm(tail)
    return sound + signal.fftconvolve(sound, tail)[: len(sound)]


def hiss(length: int, rng: Generator) -> np.ndarray:
    """From white to rumbling, and sometimes swelling as traffic does."""
    size = fft.next_fast_len(length, real=True)
    slope = (np.linspace(0, RATE / 2, size // 2 + 1) + rng.uniform(20, 300)) ** -rng.uniform(0, 1.1)
    noise = coloured(fft.irfft(fft.rfft(rng.normal(size=size)) * slope, size)[:length], rng, 2)
    return noise * _wander(length, rng, float(rng.choice([0, 0, 2, 5])))


def babble(others: Sequence[Samples], length: int, rng: Generator) -> np.ndarray:
    voices = (others[n] for n in rng.integers(len(others), size=rng.integers(2, 12)))
    crowd = sum(np.resize(np.roll(v, rng.integers(len(v))), length) / v.std() for v in voices)
    crowd = coloured(np.asarray(crowd), rng, 2)
    return in_room(crowd, rng) if rng.random() < 0.4 else crowd


def hum(length: int, rng: Generator) -> np.ndarray:
    period = np.arange(RATE // rng.choice([50, 60, 100, 120]))
    turns = 2 * np.pi * np.outer(np.arange(1, 9), period) / len(period) + rng.uniform(0, 7, (8, 1))
    return np.resize((rng.random(8) ** 2 / np.arange(1, 9)) @ np.sin(turns), length)


def knocks(length: int, rng: Generator) -> np.ndarray:
    taps = np.zeros(length)
    taps[rng.integers(length, size=1 + length // RATE // 2)] = 1
    ring = rng.normal(size=1600) * np.exp(-np.arange(1600) / rng.uniform(20, 300))
    return coloured(signal.fftconvolve(taps, ring)[:length], rng, 6)


def narrowed(sound: np.ndarray, rng: Generator) -> np.ndarray:
    """A telephone line, or a recording made at a low rate."""
    if rng.random() < 0.3:
        low = at_rate(Audio(sound, RATE), int(rng.choice([8000, 8000, 11025])))
        return np.resize(at_rate(low, RATE).samples, len(sound))
    band_hz = rng.uniform(100, 400), rng.uniform(3000, 4200)
    return signal.sosfilt(
        signal.butter(rng.integers(2, 7), band_hz, "band", fs=RATE, output="sos"), sound
    )


def denoised(sound: np.ndarray, rng: Generator) -> np.ndarray:
    """A phone's noise suppression, which also eats weak consonants."""
    spectra = signal.stft(sound, nperseg=256)[2]
    floor = np.percentile(abs(spectra), 20, axis=1, keepdims=True) * rng.uniform(1.5, 4)
    gains = np.maximum(1 - floor / (abs(spectra) + 1e-12), rng.uniform(0.02, 0.3))
    return signal.istft(spectra * gains)[1][: len(sound)]


def levelled(sound: np.ndarray, rng: Generator) -> np.ndarray:
    """Automatic gain control."""
    keep = np.exp(-1 / (RATE * 10 ** rng.uniform(-1.7, -0.2)))
    power = ndimage.maximum_filter1d(signal.lfilter([1 - keep], [1, -keep], sound**2), 160)
    return sound * (power + np.mean(sound**2) * 10 ** -rng.uniform(1, 3)) ** -rng.uniform(0.2, 0.5)


def clipped(sound: np.ndarray, rng: Generator) -> np.ndarray:
    return np.clip(sound * rng.uniform(2, 12), -1, 1)


def coded(sound: np.ndarray, rng: Generator) -> np.ndarray:
    codec, container, kbits = CODECS[rng.integers(len(CODECS))]
    frame = av.AudioFrame.from_ndarray(0.5 * sound[None].astype(np.float32), "flt", "mono")
    frame.sample_rate, frame.pts, file = RATE, 0, io.BytesIO()
    with av.open(file, "w", format=container) as output:
        stream: Any = output.add_stream(
            codec, rate=RATE, layout="mono", bit_rate=int(rng.uniform(*kbits)) * 1000
        )
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return np.resize(at_rate(decode(file), RATE).samples, len(sound))


def _wander(length: int, rng: Generator, spread_db: float) -> np.ndarray:
    turns_db = rng.normal(0, spread_db, 2 + 2 * length // RATE)
    return 10 ** (
        np.interp(np.linspace(0, len(turns_db) - 1, length), range(len(turns_db)), turns_db) / 20
    )
