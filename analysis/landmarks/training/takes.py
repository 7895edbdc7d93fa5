"""Training material for the speech detector: whole takes, with all that surrounds the speech."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from scipy import fft, ndimage, signal

from analysis.audio import Audio, Samples, frames, vad
from analysis.landmarks import RATE
from analysis.landmarks.training import damage, utterances
from analysis.landmarks.training.examples import Utterance, looped_vowel, speed_perturbed
from analysis.landmarks.training.targets import Phone

TASKS = {"read": 0.58, "words": 0.05, "held": 0.2, "pataka": 0.04, "synthetic": 0.05, "none": 0.08}
UNEVEN_SHARE = 0.15
NUCLEUS_SPREAD_S = 0.02
NUCLEUS_LATEST_S = 0.08  # after the vowel starts, as a long vowel has no clear middle


def example(corpus: Sequence[Utterance], vowels: Sequence[Samples], rng: Generator) -> np.ndarray:
    """One take, with a column for each step: the inputs, then the targets, then the weights."""
    task, voices = str(rng.choice(list(TASKS), p=list(TASKS.values()))), _crowd(corpus, rng)
    is_uneven = task in ("read", "words") and rng.random() < UNEVEN_SHARE
    if task == "none":
        samples, phones = _unattended(voices, rng)
    else:
        samples, phones = _take(task, corpus, vowels, rng, is_uneven=is_uneven)
    if rng.random() < 0.12:
        samples = damage.in_room(samples, rng).astype(np.float32)  # perhaps twice, as in a hall
    sound = _faintly_damaged(samples, rng) if is_uneven else damage.damaged(samples, voices, rng)
    sound = sound if is_uneven else _interrupted(sound, phones, rng)
    sound *= 10 ** rng.uniform(-2, 0) / abs(sound).max()
    if rng.random() < 0.5 and not is_uneven:
        sound[:] = np.rint(sound * 2**15) / 2**15
    rows = vad.inputs(vad.spectrogram(Audio(sound, RATE)))
    return np.vstack([vad.stacked(part) for part in (rows, *_targets(phones, len(rows)))])


def _crowd(corpus: Sequence[Utterance], rng: Generator) -> list[Samples]:
    """Pairs of talkers, so that babble never has so few that one of them could be the speaker."""
    voices = (corpus[n][0] for n in rng.integers(len(corpus), size=16))
    even = [np.resize(np.roll(v, rng.integers(len(v))), 6 * RATE) / v.std() for v in voices]
    return [one + other for one, other in zip(even[::2], even[1::2], strict=True)]


def _faintly_damaged(samples: Samples, rng: Generator) -> Samples:
    """Damage that leaves a voice audible even when it is 30 dB quieter than before."""
    sound, noise = damage.coloured(samples, rng), damage.hiss(len(samples), rng)
    noise *= sound.std() / noise.std() * 10 ** (-rng.uniform(33, 70) / 20)
    return (sound + noise).astype(np.float32)


def _targets(phones: Sequence[Phone], count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each frame: whether it is inside a phone, and a bump in each vowel. Then the weights."""
    times_s, targets = (np.arange(count) + 0.5) / 100, np.zeros((count, 2), np.float32)
    for start_s, end_s, name in phones:
        targets[slice(*np.searchsorted(times_s, [start_s, end_s])), 0] = name != "SIL"
        if name in utterances.VOWELS:
            at_s = start_s + min((end_s - start_s) / 2, NUCLEUS_LATEST_S)
            bump = np.exp(-0.5 * ((times_s - at_s) / NUCLEUS_SPREAD_S) ** 2)
            targets[:, 1] = np.maximum(targets[:, 1], bump)
    return targets, np.ones_like(targets) * np.array([1, 3], np.float32)


def _take(
    task: str,
    corpus: Sequence[Utterance],
    vowels: Sequence[Samples],
    rng: Generator,
    *,
    is_uneven: bool,
) -> Utterance:
    """Stretches of speech with pauses between them, in the speaker's own room tone.

    In an uneven take, one stretch is at full level and the others are up to 30 dB quieter.
    """
    source = corpus[int(rng.integers(len(corpus)))]
    spoken = _spoken(task, source, vowels, rng)
    if task in ("read", "words") and rng.random() < 0.6:
        tempo = np.exp(rng.uniform(np.log(0.5), np.log(1.45)))
        spoken = [utterances.time_stretched(part, tempo) for part in spoken]
    if task != "synthetic" and rng.random() < (0.2 if task == "held" else 0.08):
        spoken = [utterances.revoiced(part, rng) for part in spoken]
    least_db, most_db = (10, 30) if is_uneven else (0, rng.choice([0, 10]))
    drops_db = rng.uniform(least_db, most_db, len(spoken))
    drops_db[rng.integers(len(spoken))] = 0
    gains = (10 ** (-drops_db / 20)).astype(np.float32)
    longest_s, edge_s = rng.choice([0.3, 1, 2]), rng.choice([0, 0.3, 1, 2.5])
    parts = [_pause(rng.uniform(0, edge_s))]
    for (samples, phones), gain in zip(spoken, gains, strict=True):
        parts += [(samples * gain, phones), _pause(rng.uniform(0.03, longest_s))]
    parts[-1] = _pause(rng.uniform(0, edge_s))
    samples, phones = utterances.joined(parts)
    if task in ("read", "words", "pataka") and rng.random() < 0.85:
        quiet = ndimage.uniform_filter1d((samples == 0).astype(np.float32), 160).clip(0)
        samples = samples + _room_tone(source[0], len(samples), rng) * np.sqrt(quiet) * gains.min()
    return speed_perturbed(_with_events(samples, phones, rng), phones, rng)


def _spoken(
    task: str, source: Utterance, vowels: Sequence[Samples], rng: Generator
) -> list[Utterance]:
    if task == "read":
        return [
            utterances.phrase(source, rng.uniform(1, 5), rng) for _ in range(rng.integers(1, 5))
        ]
    if task == "words":
        return [utterances.phrase(source, 0.4, rng) for _ in range(rng.integers(1, 8))]
    if task == "pataka":
        return [utterances.repeated_syllables(source, rng) for _ in range(rng.integers(1, 3))]
    if task == "synthetic":
        return [utterances.synthetic_speech(rng)]
    if (kind := rng.random()) < 0.2:
        return [looped_vowel(*source, rng)]
    recording = vowels[int(rng.integers(len(vowels)))]
    held = (
        utterances.recorded_vowel(recording, rng) if kind < 0.6 else utterances.synthetic_vowel(rng)
    )
    return [utterances.fading(held, rng) if rng.random() < 0.4 else held]


def _unattended(voices: Sequence[Samples], rng: Generator) -> Utterance:
    """A take in which nobody speaks."""
    length = int(rng.uniform(2, 7) * RATE)
    sound = damage.hiss(length, rng)
    if (kind := rng.random()) < 0.5:
        crowd = (damage.babble(voices, length, rng) for _ in range(2))
        added = _mains(length, rng) if kind < 0.35 else damage.in_room(np.asarray(sum(crowd)), rng)
        sound = sound / sound.std() * 10 ** rng.uniform(-3, 0) + added / added.std()
    phones = [Phone(0, length / RATE, "SIL")]
    return _with_events(sound, phones, rng, gain=10 ** rng.uniform(0, 2.5)), phones


def _mains(length: int, rng: Generator) -> np.ndarray:
    """Hum at 50 or 60 Hz. Alone, a buzz at twice that could not be told from a low, steady /u/."""
    orders = np.arange(1, rng.integers(2, 10))[:, None]
    phases = 2 * np.pi * rng.choice([50, 60]) * orders * np.arange(RATE // 10) / RATE
    waves = np.sin(phases + rng.uniform(0, 7, orders.shape)) / orders ** rng.uniform(0.3, 1.5)
    return np.resize(rng.uniform(0.3, 1, len(orders)) @ waves, length)


def _pause(seconds: float) -> Utterance:
    return np.zeros(int(seconds * RATE), np.float32), [Phone(0, seconds, "SIL")]


def _room_tone(speech: Samples, length: int, rng: Generator) -> np.ndarray:
    """Noise with the spectrum and the level of the recording's quietest frames."""
    rows = frames(speech, length=512, hop=512)
    quiet = rows[np.argsort(rows.std(axis=1))[: 1 + len(rows) // 20]]
    shape = fft.fftshift(fft.irfft(abs(fft.rfft(quiet * np.hanning(512))).mean(axis=0)))
    tone = signal.oaconvolve(rng.standard_normal(length), shape * np.hanning(512), "same")
    return tone * quiet.std() / (tone.std() + 1e-12)


def _with_events(
    samples: np.ndarray, phones: Sequence[Phone], rng: Generator, gain: float = 1
) -> Samples:
    """With taps, breaths, rustles and beeps in the pauses, and perhaps hum throughout."""
    sound = samples.astype(np.float32)
    level = gain * np.sqrt(np.mean(sound**2, where=sound != 0))
    chance = rng.choice([0, 0.3, 0.8])
    for start_s, end_s, name in phones:
        first, last = int(start_s * RATE) + 480, min(int(end_s * RATE), len(sound)) - 480
        for _ in range(rng.binomial(1 + int(end_s - start_s), chance) if name == "SIL" else 0):
            event, span_db = _event(rng)
            if len(event) < last - first:
                at = rng.integers(first, last - len(event))
                scale = level * 10 ** (rng.uniform(*span_db) / 20) / abs(event).max()
                sound[at : at + len(event)] += event * scale
    if rng.random() < 0.06:
        hum = damage.hum(len(sound), rng)
        sound += hum * level / gain / hum.std() * 10 ** (-rng.uniform(8, 30) / 20)
    return sound


def _event(rng: Generator) -> tuple[np.ndarray, tuple[float, float]]:
    """A sound that is not speech, and the range of its peak against the speech's level, in dB."""
    kind = rng.random()
    length = int(np.exp(rng.uniform(np.log(0.04 if kind < 0.5 else 0.15), np.log(0.7))) * RATE)
    times_s, noise = np.arange(length) / RATE, rng.standard_normal(length)
    if kind < 0.5:  # a tap or a knock
        modes_hz = np.exp(rng.uniform(4, rng.choice([5.7, 8]), (rng.integers(1, 4), 1)))
        ring = np.sin(2 * np.pi * modes_hz * times_s).sum(axis=0) * rng.choice([0, 1, 1])
        rough = damage.coloured(noise, rng, 3) * 10 ** rng.uniform(-2, 0.3)
        return (ring + rough) * np.exp(-times_s / times_s[-1] * rng.uniform(4, 20)), (-10, 36)
    swell = np.hanning(length) ** rng.uniform(0.3, 1.5)
    if kind < 0.82:  # a breath
        for centre_hz in rng.uniform((400, 1200, 2200), (1100, 2000, 4000)):
            peak = signal.iirpeak(centre_hz, rng.uniform(2, 10), fs=RATE)
            noise = noise + signal.lfilter(*peak, noise) * rng.uniform(0, 6)
        return damage.coloured(noise, rng, 3) * swell, (-22, 3)
    if kind < 0.95:  # a rustle
        crackle = ndimage.gaussian_filter1d(rng.random(length // 40 + 1) ** 12, rng.uniform(0.5, 6))
        return damage.hiss(length, rng) * crackle.repeat(40)[:length] * swell, (-12, 20)
    return np.sin(2 * np.pi * rng.uniform(500, 3000) * times_s) * swell**0.1, (-15, 12)


def _interrupted(sound: Samples, phones: Sequence[Phone], rng: Generator) -> Samples:
    """With the digital silence of a noise gate, a microphone that starts muted, or padding."""
    if rng.random() < 0.1:
        power = ndimage.uniform_filter1d(sound**2, int(rng.integers(300, 1600)))
        is_open = power > np.percentile(power, 90) / 10 ** rng.uniform(2.2, 4)
        sound = sound * ndimage.uniform_filter1d(is_open.astype(np.float32), 160).round(4)
    if rng.random() < 0.2:
        sound[: int(phones[0].end_s * min(rng.uniform(0.2, 1.3), 1) * RATE * 0.95)] = 0
    if rng.random() < 0.1 and len(phones) > 1:
        sound[int(rng.uniform(phones[-1].start_s, phones[-1].end_s) * RATE) :] = 0
    return sound
