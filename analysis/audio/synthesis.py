"""A small source-filter synthesiser, for the demo, training and tests. It says no words."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numba
import numpy as np

from analysis.audio.waveform import Audio

RATE = 16_000
STEP = 16  # samples between updates of the controls
ROOM_TONE = 2e-4
PEAK = 0.5
BANDWIDTHS_HZ = (80.0, 110.0, 160.0, 250.0)
VOWELS_HZ = ((730, 1090, 2440), (530, 1840, 2480), (390, 1990, 2550), (570, 840, 2410))


@dataclass(frozen=True)
class Voice:
    """How a synthetic speaker talks. `syllables_per_s` is the rate between pauses."""

    f0_hz: float = 120
    syllables_per_s: float = 4.5
    pause_s: float = 0.3
    pitch_range_st: float = 3
    breathiness: float = 0.1


class Sound(NamedTuple):
    """The controls, held for `seconds`. `oral` is 1 with the mouth open and near 0 with it shut."""

    seconds: float
    voicing: float = 0
    oral: float = 1
    hiss: float = 0
    burst: float = 0
    formants_hz: tuple[float, float, float] = (500, 1500, 2500)


# Here `seconds` is a share of the syllable.
CONSONANTS = (
    (Sound(0.27), Sound(0.15, burst=0.1)),  # a voiceless stop
    (Sound(0.25, voicing=0.03, oral=0), Sound(0.06, burst=0.1)),  # a voiced stop
    (Sound(0.45, hiss=0.12),),  # a voiceless fricative
    (Sound(0.38, voicing=0.35, oral=0.02, hiss=0.1),),  # a voiced fricative
    (Sound(0.35, voicing=0.8, oral=0.05),),  # a nasal
)


def speak(voice: Voice, *, seconds: float, rng: np.random.Generator) -> Audio:
    """Phrases of consonant-vowel syllables at 16 kHz, with pauses and faint room tone."""
    return render(list(babble(voice, seconds, rng)), voice, seconds, rng)


def sample_speech() -> Audio:
    """Two seconds, the same at every call. Analysing them loads the code that real speech needs."""
    return speak(Voice(), seconds=2.0, rng=np.random.default_rng(0))


def vowel(seconds: float, *, f0_hz: float = 120) -> Audio:
    """A steady /a/ at 16 kHz that fills the whole time; the same at every call."""
    sounds = [Sound(seconds, voicing=1, formants_hz=VOWELS_HZ[0])]
    voice = Voice(f0_hz=f0_hz, breathiness=0.02)
    return _render(sounds, voice, np.zeros(2), seconds, np.random.default_rng(0))


def render(sounds: list[Sound], voice: Voice, seconds: float, rng: np.random.Generator) -> Audio:
    """The sounds one after another, with a random melody in the voice's range."""
    turns = rng.uniform(-0.5, 0.5, math.ceil(seconds * 3) + 2) * voice.pitch_range_st
    return _render(sounds, voice, turns, seconds, rng)


def babble(voice: Voice, seconds: float, rng: np.random.Generator) -> Iterator[Sound]:
    """Random phrases that fill `seconds`, with silence before and after."""
    margin_s = min(0.15, seconds / 10)
    yield Sound(margin_s)
    left_s, syllables_left = seconds - 2 * margin_s, rng.integers(4, 10)
    while (syllable_s := rng.lognormal(0, 0.15) / voice.syllables_per_s) < left_s:
        yield from _syllable(syllable_s, rng)
        left_s, syllables_left = left_s - syllable_s, syllables_left - 1
        if not syllables_left:
            yield (pause := Sound(voice.pause_s * rng.lognormal(0, 0.25)))
            left_s, syllables_left = left_s - pause.seconds, rng.integers(4, 10)
    yield Sound(seconds)


def _syllable(seconds: float, rng: np.random.Generator) -> Iterator[Sound]:
    consonant = CONSONANTS[rng.integers(len(CONSONANTS))]
    formants_hz = VOWELS_HZ[rng.integers(len(VOWELS_HZ))]
    nucleus = Sound(1 - sum(sound.seconds for sound in consonant), voicing=rng.uniform(0.7, 1))
    for sound in (*consonant, nucleus):
        yield sound._replace(seconds=sound.seconds * seconds, formants_hz=formants_hz)


def _render(
    sounds: list[Sound],
    voice: Voice,
    pitch_turns_st: np.ndarray,
    seconds: float,
    rng: np.random.Generator,
) -> Audio:
    count = round(seconds * RATE)
    times_s = np.arange(count // STEP + 1) * STEP / RATE
    starts_s = np.cumsum([0, *(sound.seconds for sound in sounds[:-1])])
    table = np.array([(*sound[1:5], *sound.formants_hz, 3500) for sound in sounds], np.float64)
    controls = table[np.searchsorted(starts_s, times_s, "right") - 1]
    pitch_st = np.interp(times_s, np.linspace(0, seconds, len(pitch_turns_st)), pitch_turns_st)
    f0_hz = voice.f0_hz * 2 ** (pitch_st / 12) * rng.normal(1, 0.006, len(times_s))
    noise, room = rng.standard_normal((2, count), np.float32)
    samples = _vocal_tract(controls, f0_hz, noise, float(voice.breathiness))
    gain = PEAK / (np.abs(samples).max(initial=0) or 1)
    return Audio(samples * gain + ROOM_TONE * room, RATE)


@numba.njit(cache=True)
def _resonator(frequency_hz: float, bandwidth_hz: float) -> tuple[float, float, float]:
    """The gains of a two-pole filter that passes 0 Hz unchanged."""
    radius = math.exp(-math.pi * bandwidth_hz / RATE)
    first, second = 2 * radius * math.cos(2 * math.pi * frequency_hz / RATE), -radius * radius
    return 1 - first - second, first, second


@numba.njit(cache=True, fastmath=True)
def _vocal_tract(
    controls: np.ndarray, f0_hz: np.ndarray, noise: np.ndarray, breathiness: float
) -> np.ndarray:
    """Glottal pulses through four formants or the nose, plus hiss and bursts at the lips."""
    out = np.empty(len(noise), np.float32)
    gains, past = np.empty((6, 3)), np.zeros((6, 2))
    gains[4], gains[5] = _resonator(250, 200), _resonator(5200, 1800)
    now, phase = controls[0].copy(), 0.0

    def ring(k: int, x: float) -> float:
        y = gains[k, 0] * x + gains[k, 1] * past[k, 0] + gains[k, 2] * past[k, 1]
        past[k, 1], past[k, 0] = past[k, 0], y
        return y

    for n in range(len(noise)):
        if n % STEP == 0:
            for k in range(8):  # levels settle in a few ms, formants in tens
                now[k] += (controls[n // STEP, k] - now[k]) * (0.35 if k < 4 else 0.06)
            for k in range(4):
                gains[k] = _resonator(now[4 + k], BANDWIDTHS_HZ[k])
        phase = (phase + f0_hz[n // STEP] / RATE) % 1
        opening = phase / 0.6
        pulse = 2 * opening - 3 * opening * opening if opening < 1 else 0.0  # the flow's slope
        source = now[0] * (pulse + 0.3 * breathiness * noise[n])
        mouth = ring(3, ring(2, ring(1, ring(0, source))))
        hiss = ring(5, noise[n] - noise[n - 1]) / 3
        out[n] = now[1] * mouth + (1 - now[1]) * ring(4, source) + now[2] * hiss + now[3] * noise[n]
    return out
