"""Voice activity detection: where in a recording somebody speaks, in frames of 10 ms."""

from dataclasses import dataclass
from typing import Literal

import numba
import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Floats, Mask
from analysis.audio import vad as network
from analysis.audio.vad import HOP, RATE
from analysis.audio.waveform import Audio, Samples, at_rate, decibels, frames, shared

Vad = Literal["network", "level"]  # "level" is what version 1 of each feature set uses
Spans = NDArray[np.intp]

HOP_S = HOP / RATE
SHORTEST_PAUSE_FRAMES, SHORTEST_PHRASE_FRAMES = 15, 8
SPEECH_LOGIT = 0.7
PHRASE_LOGIT = 4  # a phrase must reach this somewhere
SYLLABLE_LOGIT = 2  # a nucleus lies in speech at least this sure, which the peaks of babble are not
NUCLEUS_LOGIT, NUCLEI_APART_FRAMES = -2.6, 4
MARGIN_FRAMES = 10
RANGE_DB, ABOVE_NOISE_DB = 35, 6


@dataclass(frozen=True, eq=False)
class Speech:
    """An excerpt of a recording, `start_s` into it, and which of the excerpt's frames are speech.

    Feature sets measure the excerpt, so that what surrounds the speech cannot reach them.
    `sounding` is `mask` without its faintest frames, such as the closures of stops, whose spectra
    are the room's. `nuclei` are the syllables' places, counted in frames.
    """

    audio: Audio
    start_s: float
    mask: Mask
    sounding: Mask
    nuclei: Floats

    @property
    def found(self) -> bool:
        return bool(self.mask.any())

    @property
    def segments_s(self) -> Floats:
        """The start and end of each phrase, in seconds from the start of the whole recording."""
        return self.start_s + phrases(self.mask) * HOP_S

    def select(self, rows: Samples) -> Samples:
        """The `sounding` ones among rows that describe the excerpt's frames."""
        chosen = self.sounding[: len(rows)]
        return rows[: len(chosen)][chosen]


def detect_speech(audio: Audio, vad: Vad = "network") -> Speech:
    """The speech in a recording.

    The network's excerpt runs from 0.1 s before the first speech to 0.1 s after the last, at up to
    16 kHz, and is empty if nobody speaks. By level, it is the whole recording, without nuclei.
    """
    if vad == "level":
        return Speech(audio, 0, _loud(audio), _loud(audio), np.empty(0))
    return _by_network(audio)


def with_full_margin(speech: Speech) -> Speech:
    """The speech with zeros in front, if the recording was trimmed closer than the margin.

    Analyses that work in cells from the excerpt's start then find the speech at the same place.
    """
    short = MARGIN_FRAMES - int(speech.mask.argmax()) if speech.found else 0
    if short <= 0:
        return speech
    added = short + short % network.STACKED
    samples = _after_zeros(added * HOP, at_rate(speech.audio, RATE).samples)
    mask, sounding = _after_zeros(added, speech.mask), _after_zeros(added, speech.sounding)
    start_s = speech.start_s - added * HOP_S
    return Speech(Audio(samples, RATE), start_s, mask, sounding, speech.nuclei + added)


def _after_zeros(count: int, values: np.ndarray) -> np.ndarray:
    return np.concatenate([np.zeros(count, values.dtype), values])


def runs(mask: Mask) -> Spans:
    """A row of `(start, stop)` for each stretch of frames in which `mask` holds.

    >>> runs(np.array([1, 0, 1, 1], bool)).tolist()
    [[0, 1], [2, 4]]
    """
    return phrases(mask, 1)


def phrases(mask: Mask, shortest_gap: int = SHORTEST_PAUSE_FRAMES) -> Spans:
    """The `runs` of `mask`, joined across gaps that are too short to be pauses.

    >>> phrases(np.array([1, 0, 1, 0, 0, 1], bool), 2).tolist()
    [[0, 3], [5, 6]]
    """
    return _spans(np.ascontiguousarray(mask), shortest_gap)


@numba.njit(cache=True)
def _spans(mask: Mask, shortest_gap: int) -> Spans:
    spans, count = np.empty((len(mask) // 2 + 1, 2), np.intp), 0
    for n in range(len(mask)):
        if mask[n]:
            if count == 0 or n - spans[count - 1, 1] >= shortest_gap:
                spans[count, 0], count = n, count + 1
            spans[count - 1, 1] = n + 1
    return spans[:count].copy()


def widened(mask: Mask, reach: int) -> Mask:
    """The mask, with each run extended by `reach` frames at both ends."""
    wide = mask.copy()
    for shift in range(1, reach + 1):
        wide[shift:] |= mask[:-shift]
        wide[:-shift] |= mask[shift:]
    return wide


@shared
def levels_db(audio: Audio) -> Floats:
    """Frame n starts at n x 10 ms, and its level is that of the 30 ms around it."""
    power = np.concatenate([[0], variances(at_rate(audio, RATE).samples, HOP), [0]])
    return decibels((power[:-2] + power[1:-1] + power[2:]) / 3)


@numba.njit(cache=True, fastmath=True)
def variances(samples: Samples, length: int) -> Floats:
    """The power, without any constant offset, of each whole frame of `length` samples."""
    power = np.empty(len(samples) // length)
    for t in range(len(power)):
        frame, mean, squares = samples[t * length :], np.float32(0), np.float32(0)
        for n in range(length):
            mean += frame[n]
        mean /= np.float32(length)
        for n in range(length):
            squares += (frame[n] - mean) ** 2
        power[t] = squares / length
    return power


@shared
def speech_mask(aligned: Audio) -> Mask:
    """The network's speech frames in `vad.aligned` audio, less any brief or doubtful phrase."""
    logits = network.logits(aligned).speech
    mask = logits > SPEECH_LOGIT
    for start, stop in phrases(mask):
        if stop - start < SHORTEST_PHRASE_FRAMES or logits[start:stop].max() < PHRASE_LOGIT:
            mask[start:stop] = False
    return mask


@shared
def _by_network(audio: Audio) -> Speech:
    aligned, source = network.aligned(audio), at_rate(audio, min(audio.rate, RATE))
    mask, spoken = speech_mask(aligned), np.flatnonzero(speech_mask(aligned))
    if not len(spoken):
        return Speech(Audio(source.samples[:0], source.rate), 0, mask[:0], mask[:0], np.empty(0))
    first = max(spoken[0] - MARGIN_FRAMES, 0) // network.STACKED * network.STACKED
    kept = slice(first, min(spoken[-1] + 1 + MARGIN_FRAMES, len(mask)))
    skipped = len(at_rate(audio, RATE).samples) - len(aligned.samples)
    start, stop = (round((skipped + n * HOP) * source.rate / RATE) for n in (first, kept.stop))
    excerpt = Audio(source.samples[start:stop], source.rate)
    logits = network.logits(aligned)
    nuclei = _nuclei(logits.nucleus[kept], (mask & (logits.speech > SYLLABLE_LOGIT))[kept])
    level_db = levels_db(aligned)
    loud_db = np.interp(0.9 * (len(spoken) - 1), np.arange(len(spoken)), np.sort(level_db[mask]))
    sounding = mask & (level_db > loud_db - RANGE_DB)
    return Speech(excerpt, start / source.rate, mask[kept], sounding[kept], nuclei)


def _nuclei(logits: Samples, mask: Mask) -> Floats:
    """The peaks of `logits` inside speech, each placed between frames by a parabola."""
    reach, edge = NUCLEI_APART_FRAMES, np.full(NUCLEI_APART_FRAMES, -99, np.float32)
    nearby = frames(np.concatenate([edge, logits, edge]), length=2 * reach + 1, hop=1)
    at = np.flatnonzero(mask & (logits > NUCLEUS_LOGIT))
    at = at[nearby[at].argmax(axis=1) == reach]
    before, top, after = nearby[at, reach - 1 : reach + 2].T
    return at + 0.5 + (after - before) / (2 * (2 * top - before - after))


@shared
def _loud(audio: Audio) -> Mask:
    """The frames within 35 dB of the loud ones, and above the noise.

    In a take that never pauses, such as a trimmed vowel, that is all of them.
    """
    level_db = levels_db(audio)
    if len(level_db) < 3:
        return np.ones(len(level_db), bool)
    noise_db = np.percentile(level_db, 5)
    loud_db = np.percentile(level_db[level_db >= level_db.max() - RANGE_DB], 90)
    return level_db > max(loud_db - RANGE_DB, min(noise_db + ABOVE_NOISE_DB, loud_db - 15))
