"""How right the pauses and rates are, and how far each set moves when only the recording changes.

`python -m benchmarks.robustness` prints the tables of docs/accuracy.md.
It needs the TIMIT sample and the tools in ../shared. Nothing was trained on that sample.
"""

import runpy
import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import signal

from analysis.audio import Audio, decode
from analysis.audio.activity import detect_speech
from analysis.features import extractor
from benchmarks.harness import REAL_SPEECH, scratch

SHARED, RATE = REAL_SPEECH.parents[2], 16_000
SETS = ("landmarks", "timing", "prosody", "coordination", "vqual", "acoustic", "mfcc")
MEASURES = ("pause_share", "speech_rate", "articulation_rate")

Change = Callable[[np.ndarray, Generator], np.ndarray]


class Take(NamedTuple):
    """Sentences joined by pauses, between two seconds of room tone, and what its phones show."""

    samples: np.ndarray
    truth: dict[str, float]


@cache
def tool(name: str) -> dict[str, Any]:
    return runpy.run_path(str(SHARED / f"tools/{name}.py"))


@cache
def takes() -> list[Take]:
    """The 24 takes that join_takes.py makes."""
    speakers: dict[str, list[Path]] = defaultdict(list)
    for path in sorted(SHARED.glob("data/aligned/timit_dev/*.flac")):
        speakers[path.name.split("_")[0]].append(path)
    rng, labels, made = np.random.default_rng(0), scratch() / "phones.tsv", []
    for paths in speakers.values():
        for gap_s in tool("join_takes")["LONGEST_GAPS_S"]:
            shuffled = [paths[n] for n in rng.permutation(len(paths))]
            samples, phones = tool("join_takes")["join"](shuffled, gap_s, rng)
            labels.write_text("".join(f"{a}\t{b}\t{phone}\n" for a, b, phone in phones))
            made.append(
                Take(samples / abs(samples).max() / 2, tool("score_timing")["truth"](labels))
            )
    return made


@cache
def _crowd() -> list[np.ndarray]:
    paths = sorted(SHARED.glob("data/corpora/emodb_sad/*/*.flac"))[::3]
    return [decode(path).samples for path in paths]


def babble(speech: np.ndarray, rng: Generator) -> np.ndarray:
    """Eight German talkers, 15 dB below the speech."""
    voices = (_crowd()[n] for n in rng.choice(len(_crowd()), 8, replace=False))
    noise = sum(np.resize(np.roll(v, rng.integers(len(v))), len(speech)) / v.std() for v in voices)
    return speech + noise * speech.std() / np.std(noise) * 10 ** (-15 / 20)


def hall(speech: np.ndarray, rng: Generator) -> np.ndarray:
    """RT60 0.75 s, with the reflections as strong as the direct sound."""
    tail = rng.standard_normal(12_000) * np.logspace(0, -3, 12_000) * (np.arange(12_000) >= 40)
    return speech + signal.fftconvolve(speech, tail / np.linalg.norm(tail))[: len(speech)]


def microphone(speech: np.ndarray, rng: Generator) -> np.ndarray:
    """A phone's: little under 150 Hz, and a 6 dB peak at 2.2 kHz."""
    thin = signal.lfilter(*signal.butter(2, 150, "high", fs=RATE), speech)
    return thin + signal.lfilter(*signal.iirpeak(2200, 2, fs=RATE), thin)


def suppression(speech: np.ndarray, rng: Generator) -> np.ndarray:
    """Noise at 20 dB SNR, then spectral subtraction of up to 20 dB."""
    noisy = speech + (damages()["noise"](speech, rng) - speech) * 10**-0.5
    spectra = signal.stft(noisy, nperseg=320)[2]
    floor = np.mean(abs(spectra[:, :100]) ** 2, axis=1, keepdims=True)
    gains = np.sqrt(np.maximum(1 - 3 * floor / abs(spectra) ** 2, 0.01))
    return signal.istft(spectra * gains)[1][: len(speech)]


@cache
def damages() -> dict[str, Change]:
    own = {"babble": babble, "hall": hall, "microphone": microphone, "suppression": suppression}
    return {"clean": lambda speech, rng: speech, **tool("degrade")["DAMAGE"], **own}


@cache
def surroundings() -> dict[str, Change]:
    """Changes that leave the speech itself as it was. None adds a whole number of frames."""

    def edges(speech: np.ndarray, rng: Generator) -> tuple[int, int]:
        first, last = rng.integers(RATE * 3 // 2, 2 * RATE, 2)
        return first, len(speech) - last

    def zeros(speech: np.ndarray, rng: Generator) -> np.ndarray:
        return np.pad(speech[slice(*edges(speech, rng))], rng.integers(RATE, 4 * RATE, 2))

    def more(speech: np.ndarray, rng: Generator) -> np.ndarray:
        before, after = (np.resize(speech[:RATE], n) for n in rng.integers(RATE, 8 * RATE, 2))
        return np.r_[before, speech, after]

    def trimmed(speech: np.ndarray, rng: Generator) -> np.ndarray:
        start_s, end_s = detect_speech(Audio(speech, RATE)).segments_s.ravel()[[0, -1]]
        return speech[int((start_s - 0.031) * RATE) : int((end_s + 0.031) * RATE)]

    return {
        "knocks": damages()["taps"],
        "zeros": zeros,
        "less silence": lambda speech, rng: speech[slice(*edges(speech, rng))],
        "more silence": more,
        "trimmed": trimmed,
    }


def recorded(change: Change) -> list[Audio]:
    """Every take after `change`, at 16 bits."""
    rng = np.random.default_rng(0)
    changed = (change(take.samples, rng) for take in takes())
    return [Audio(np.rint(x / max(1, abs(x).max()) * 2**15) / 2**15, RATE) for x in changed]


def timing_errors(change: Change) -> list[float]:
    """The mean absolute error of the pause share in points, and of the two rates in percent."""
    rows = map(extractor("prosody"), recorded(change))
    found = np.array([[row[f"prosody_{name}"] for name in MEASURES] for row in rows])
    true = np.array([[take.truth[name] for name in MEASURES] for take in takes()])
    scale = np.column_stack([np.ones(len(true)), true[:, 1:]])
    return (100 * abs(found - true) / scale).mean(axis=0).tolist()


@cache
def _values(change: Change) -> dict[str, np.ndarray]:
    audio, exempt = recorded(change), "prosody_time_to_speech_s"
    rows = {name: map(extractor(name), audio) for name in SETS}
    return {
        name: np.array([[v for column, v in row.items() if column != exempt] for row in rows[name]])
        for name in SETS
    }


def movement(change: Change) -> dict[str, float]:
    """For each set, what three features in four move by at most, in spreads between takes.

    A feature's move is its mean absolute change, and its spread its standard deviation.
    """
    found = {}
    for name, clean in _values(damages()["clean"]).items():
        with warnings.catch_warnings(action="ignore"):  # some bigrams never occur
            moves = np.nanmean(abs(_values(change)[name] - clean), axis=0)
            spreads = np.nanstd(clean, axis=0)
        varied = spreads > 0
        found[name] = float(np.nanpercentile(moves[varied] / spreads[varied], 75))
    return found


def _table(columns: Sequence[str], rows: dict[str, Iterable[float]], digits: int) -> str:
    lines = [["", *columns], ["---"] * (len(columns) + 1)]
    lines += [[name.capitalize(), *(f"{v:.{digits}f}" for v in row)] for name, row in rows.items()]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + "\n"


if __name__ == "__main__":
    sys.stdout.write(_table(MEASURES, {k: timing_errors(v) for k, v in damages().items()}, 1))
    shown = ("noise", "babble", "echo", "microphone", "telephone", "suppression", "gate")
    changes = surroundings() | {name: damages()[name] for name in shown}
    sys.stdout.write(_table(SETS, {k: movement(v).values() for k, v in changes.items()}, 2))
