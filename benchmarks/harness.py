"""Register a comparison, time both sides of it and find speech to run it on."""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from analysis.audio import Audio, decode
from analysis.audio.synthesis import Voice, speak

MANAGE = Path(__file__).resolve().parents[1] / "manage.py"
REAL_SPEECH = Path(__file__).resolve().parents[2] / "shared/data/aligned/librispeech"

Work = Callable[[], object]


@dataclass(frozen=True)
class Comparison:
    """The same job done by us and by a peer, and how many times faster we should be."""

    ours: Work
    theirs: Work
    peer: str
    target: float
    repeats: int = 5
    their_start: Work = lambda: None  # what `theirs` spends before the job, which is not counted


class NoPeer(Exception):
    """The peer is not installed. The message says how to get it."""


COMPARISONS: dict[str, Callable[[], Comparison]] = {}


def comparison(prepare: Callable[[], Comparison]) -> Callable[[], Comparison]:
    """Register a function, in any module of this package, under its own name."""
    COMPARISONS[prepare.__name__] = prepare
    return prepare


def cpu_s(*works: Work, repeats: int) -> list[float]:
    """The least CPU time of each. They take turns, so that all meet the same load."""
    return np.min([[_once_s(work) for work in works] for _ in range(repeats)], axis=0).tolist()


def _once_s(work: Work) -> float:
    start = _spent_s()
    work()
    return _spent_s() - start


def _spent_s() -> float:
    """By this process and the children that it has waited for."""
    return time.process_time() + sum(os.times()[2:4])


@cache
def scratch() -> Path:
    """A folder that lasts until the benchmark ends."""
    folder = tempfile.mkdtemp(prefix="pataka-bench-")
    atexit.register(shutil.rmtree, folder)
    return Path(folder)


def installation(folder: Path) -> dict[str, str]:
    """The environment of an embedded installation of its own."""
    own = {"PATAKA_DATA": str(folder / "data"), "PATAKA_KEY": "only for this benchmark's own data"}
    servers = ("DATABASE_URL", "REDIS_URL", "PATAKA_URL", "PATAKA_S3_URL", "PATAKA_EMAIL_URL")
    return {**os.environ, **own, **dict.fromkeys(servers, "")}


def command(*args: object, program: object = sys.executable) -> None:
    subprocess.run([*map(str, (program, *args))], check=True, capture_output=True)


def peak_mb(work: Work) -> float:
    """The most memory that `work` holds at once in Python objects and arrays."""
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def speech(seconds: int) -> np.ndarray:
    """Samples at 16 kHz. Make a new `Audio` of them in each run, or its results are reused."""
    clips = [decode(path).samples for path in sorted(REAL_SPEECH.glob("*.flac"))[:20]]
    clips = clips or [speak(Voice(), seconds=60, rng=np.random.default_rng(0)).samples]
    return Audio(np.resize(np.concatenate(clips), seconds * 16_000), 16_000).samples
