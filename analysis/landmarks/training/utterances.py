"""What the speech detector must take for speech: sentences, words, held vowels and pa-ta-ka."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

import av
import numpy as np
from av.filter import Graph
from numpy.random import Generator
from scipy import fft, signal

from analysis.audio import Samples, decibels, frames
from analysis.audio.activity import phrases
from analysis.audio.synthesis import Sound, Voice, babble, render
from analysis.landmarks import RATE
from analysis.landmarks.training.examples import Utterance
from analysis.landmarks.training.targets import OBSTRUENTS, STOPS, VOICELESS, Phone

VOWELS = set("AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW".split())  # noqa: SIM905
FORMANTS_HZ = (  # of a man's /a/, /e/, /i/, /o/ and /u/
    (730, 1090, 2440),
    (530, 1840, 2480),
    (270, 2290, 3010),
    (450, 800, 2500),
    (300, 800, 2240),
)
FRAME = 512


def joined(parts: Sequence[Utterance]) -> Utterance:
    starts_s = np.cumsum([0, *(len(samples) / RATE for samples, _ in parts)])
    phones = [
        Phone(start_s + at_s, end_s + at_s, name)
        for (_, own), at_s in zip(parts, starts_s, strict=False)
        for start_s, end_s, name in own
    ]
    return np.concatenate([samples for samples, _ in parts]), phones


def excerpt(utterance: Utterance, start_s: float, end_s: float, fade_s: float = 0.01) -> Utterance:
    """The part between two times, faded at both ends."""
    samples, phones = utterance
    part = samples[int(start_s * RATE) : int(end_s * RATE)]
    edge = np.arange(len(part), dtype=np.float32)
    gains = np.minimum(edge / (0.004 * RATE), edge[::-1] / (fade_s * RATE)).clip(max=1)
    kept = [p for p in phones if p.start_s < end_s - 1e-6 and p.end_s > start_s + 1e-6]
    return part * gains, [
        Phone(max(p.start_s, start_s) - start_s, min(p.end_s, end_s) - start_s, p.name)
        for p in kept
    ]


def phrase(utterance: Utterance, seconds: float, rng: Generator) -> Utterance:
    """About so many seconds of it, cut where a pause or an obstruent starts or ends."""
    _, phones = utterance
    cuts_s = np.unique([t for p in phones if p.name in OBSTRUENTS for t in p[:2]])
    start_s = cuts_s[abs(cuts_s - rng.uniform(-seconds / 2, cuts_s[-1] - seconds / 2)).argmin()]
    later_s = cuts_s[cuts_s > start_s + 0.2]
    if not len(later_s):
        return utterance
    return excerpt(utterance, start_s, later_s[abs(later_s - start_s - seconds).argmin()], 0.02)


def time_stretched(utterance: Utterance, tempo: float) -> Utterance:
    """The utterance at 0.5 to 2 times its tempo, with the same pitch and formants."""
    samples, phones = utterance
    frame = av.AudioFrame.from_ndarray(np.pad(samples, (0, RATE // 4))[None], "flt", "mono")
    frame.sample_rate, frame.pts, graph, parts = RATE, 0, Graph(), []
    source = graph.add_abuffer(sample_rate=RATE, format="flt", layout="mono")
    graph.link_nodes(source, graph.add("atempo", f"{tempo}"), graph.add("abuffersink")).configure()
    graph.push(frame)
    graph.push(None)
    with suppress(EOFError):
        while True:
            parts.append(graph.pull().to_ndarray()[0])
    sound = np.concatenate(parts)[: int(len(samples) / tempo)]
    # The filter stretches the starts of its 64 ms windows, not their middles.
    edges_s = np.array([phone[:2] for phone in phones]) / tempo + 0.032 * (1 - 1 / tempo)
    edges_s = edges_s.clip(0, len(sound) / RATE)
    return sound, list(map(Phone, *edges_s.T, (phone.name for phone in phones), strict=True))


def repeated_syllables(utterance: Utterance, rng: Generator) -> Utterance:
    """One to three of its stop-vowel syllables, over and over at 2.5 to 9 a second."""
    _, phones = utterance
    pairs = [
        (stop, vowel)
        for stop, vowel in pairwise(phones)
        if stop.name in STOPS and vowel.name in VOWELS and vowel.end_s - vowel.start_s > 0.05
    ]
    if not pairs:
        return utterance
    chosen = [pairs[n] for n in rng.integers(len(pairs), size=rng.choice([1, 3]))]
    period_s, voiced_share, parts = 1 / rng.uniform(2.5, 9), rng.uniform(0.35, 0.7), []
    for number in range(rng.integers(8, 40)):
        stop, vowel = chosen[number % len(chosen)]
        syllable_s = period_s * rng.lognormal(0, 0.07)
        end_s = min(vowel.end_s, vowel.start_s + max(voiced_share * syllable_s, 0.05))
        start_s = max(stop.start_s, end_s - syllable_s)
        samples, own = excerpt(utterance, start_s, end_s, 0.025)
        closure_s = float(np.clip(syllable_s - (end_s - start_s), 0, 0.14))
        closure = np.zeros(int(closure_s * RATE), np.float32)
        parts += [(closure, [Phone(0, closure_s, stop.name if number else "SIL")])]
        parts += [(samples * np.float32(rng.lognormal(0, 0.2)), own)]
    return joined(parts)


def recorded_vowel(samples: Samples, rng: Generator) -> Utterance:
    """Part of a recording of one held vowel, whose ends are found by their level."""
    level_db = decibels(frames(samples, length=160, hop=160).var(axis=1))
    spans = phrases(level_db > np.percentile(level_db, 80) - 15)
    start_s, end_s = spans[np.diff(spans).argmax()] / 100
    end_s = min(end_s, start_s + rng.uniform(1, 6))
    whole = samples, [Phone(start_s, end_s, "AA")]
    return excerpt(whole, start_s, end_s, rng.uniform(0.01, 0.1))


def synthetic_vowel(rng: Generator) -> Utterance:
    """A held vowel from the synthesiser or, now and then, a bare series of harmonics."""
    seconds, f0_hz = rng.uniform(0.3, 5), np.exp(rng.uniform(np.log(70), np.log(380)))
    if f0_hz > 130 and rng.random() < 0.3:
        orders = np.arange(1, rng.choice([2, 4, 6, 16]))
        waves = np.sin(2 * np.pi * f0_hz * np.outer(orders, np.arange(int(seconds * RATE)) / RATE))
        heights = orders ** -rng.uniform(0, 2) * ((orders == 1) | (rng.random(len(orders)) < 0.7))
        samples = (heights @ waves).astype(np.float32)
    else:
        scales = rng.uniform(0.95, 1.2) * rng.lognormal(0, 0.06, 3)
        formants_hz = tuple(FORMANTS_HZ[rng.integers(len(FORMANTS_HZ))] * scales)
        sound = Sound(seconds, voicing=1, formants_hz=formants_hz)
        voice = Voice(f0_hz, pitch_range_st=rng.uniform(0, 1) ** 2, breathiness=rng.random() ** 3)
        samples = render([sound], voice, seconds, rng).samples
    return excerpt((samples, [Phone(0, seconds, "AA")]), 0, seconds, 10 ** rng.uniform(-3, -1))


def fading(utterance: Utterance, rng: Generator) -> Utterance:
    """The utterance growing up to 35 dB quieter, as a held vowel does when the breath runs out."""
    samples, phones = utterance
    fall_db = rng.uniform(0, 35) * np.linspace(0, 1, len(samples)) ** rng.uniform(0.7, 3)
    return (samples * 10 ** (-fall_db / 20)).astype(np.float32), phones


def synthetic_speech(rng: Generator) -> Utterance:
    """The synthesiser's babble, whose voices go higher, lower and slower than the corpora's."""
    voice = Voice(*rng.uniform((70, 1.7, 0.1, 0, 0), (320, 7, 0.8, 8, 0.6)))
    seconds = rng.uniform(2, 6)
    sounds = list(babble(voice, seconds, rng))
    ends_s = np.cumsum([sound.seconds for sound in sounds]).clip(max=seconds)
    names = map(_phone_of, sounds, [*sounds[1:], sounds[-1]], strict=True)
    phones = list(map(Phone, np.r_[0, ends_s[:-1]], ends_s, names, strict=True))
    return render(sounds, voice, seconds, rng).samples, phones


def _phone_of(sound: Sound, following: Sound) -> str:
    if sound.voicing and sound.oral == 1:
        return "AA"
    return "T" if sound.voicing or sound.hiss or sound.burst or following.burst else "SIL"


def revoiced(utterance: Utterance, rng: Generator) -> Utterance:
    """The same articulation with another source: creaky, monotone, breathy, very low or high."""
    samples, phones = utterance
    if len(samples) < 2 * FRAME:
        return utterance
    is_creaky = rng.random() < 0.6
    f0_hz = rng.uniform(25, 75) if is_creaky else np.exp(rng.uniform(4.1, 6.1))
    jitter = rng.uniform(0.03, 0.3) if is_creaky else rng.choice([0, 0.005, 0.02])
    periods = RATE / f0_hz * rng.lognormal(0, jitter, int(2 * len(samples) * f0_hz / RATE) + 2)
    pulses = periods.cumsum().astype(int)
    pulses, source = pulses[pulses < len(samples)], np.zeros(len(samples), np.float32)
    source[pulses] = rng.lognormal(0, jitter, len(pulses)) * np.sqrt(RATE / f0_hz)
    noise = rng.standard_normal(len(samples), np.float32)
    source += noise * 10 ** rng.uniform(-2, -0.3)
    for start_s, end_s, name in phones:
        if name in VOICELESS:
            part = slice(int(start_s * RATE), int(end_s * RATE))
            source[part] = noise[part]
    spectra, excitation = (signal.stft(x, nperseg=FRAME)[2] for x in (samples, source))
    cepstra = fft.irfft(np.log(abs(spectra) + 1e-9), axis=0)
    cepstra[30:] = 0
    cepstra[1:] *= 2  # folded, which makes the filter minimum-phase
    sound = signal.istft(excitation * np.exp(fft.rfft(cepstra, axis=0)))[1][: len(samples)]
    return (sound * samples.std() / sound.std()).astype(np.float32), phones
