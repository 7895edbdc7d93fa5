"""Make a corpus of any size, and time commands on it in an installation of their own."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import soundfile
import soxr

from benchmarks.harness import MANAGE, speech

RATE = 16_000
TASKS = ("vowel", "pataka", "rainbow", "sentence", "free", "stroop")


def make_corpus(
    folder: Path, *, people: int, recordings: int, seconds: float, visits: int = 1, seed: int = 0
) -> list[Path]:
    """Write WAV files and their `manifest.csv`, by varying the benchmark's speech.

    `seconds` is the mean length. The recordings are dealt to each visit of each person in turn.
    Visits are four weeks apart, and a higher PHQ-9 slows the speech.
    """
    rng, source, rows = np.random.default_rng(seed), speech(140), []
    phq9 = np.tile(rng.gamma(2, 3.3, people), visits)
    phq9[people:] += rng.normal(0, 3, len(phq9) - people)
    phq9 = phq9.clip(0, 27).round()
    speeds = rng.lognormal(-phq9 / 300, 0.07)
    folder.mkdir(parents=True, exist_ok=True)
    for n, length_s in enumerate(rng.gamma(3, seconds / 3, recordings).clip(1, 60)):
        turn, sitting = divmod(n, people * visits)
        visit, person = divmod(sitting, people)
        length = int(length_s * RATE * speeds[sitting])
        start = rng.integers(len(source) - length)
        sound = soxr.resample(source[start : start + length], RATE * speeds[sitting], RATE, "LQ")
        sound *= rng.uniform(0.3, 0.9)
        noise = rng.normal(0, 10 ** rng.uniform(-4, -2.5), len(sound))
        soundfile.write(folder / f"{n}.wav", sound + noise, RATE)
        date = np.datetime64("2024-01-01") + person % 300 + 28 * visit
        task, sex = TASKS[turn % len(TASKS)], "FM"[person % 2]
        rows.append((f"{n}.wav", person, visit + 1, date, task, sex, phq9[sitting]))
    columns = ["path", "participant", "visit", "date", "task", "sex", "phq9"]
    table = pd.DataFrame(rows, columns=columns)
    table.drop(columns=[] if visits > 1 else ["visit", "date"]).to_csv(
        folder / "manifest.csv", index=False
    )
    return [folder / name for name in table["path"]]


@dataclass(frozen=True)
class Cost:
    """What a command took: time by the clock, and the CPU time and memory of all its processes."""

    wall_s: float
    cpu_s: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.wall_s:7.1f} s{self.cpu_s / self.wall_s:5.1f} cores{self.peak_mb:7.0f} MB"


def timed(environment: Mapping[str, str], *args: object, program: object = MANAGE) -> Cost:
    """Run `pataka ARGS`, or another Python `program`. Its failure ends the benchmark.

    Memory is the largest sum of the processes' resident memory, sampled five times a second.
    """
    command = [sys.executable, *map(str, (program, *args))]
    start, spent_before_s, peak = time.perf_counter(), sum(os.times()[2:4]), 0
    ended = threading.Event()

    def watch() -> None:
        nonlocal peak
        while not ended.wait(0.2):
            with suppress(psutil.Error):
                family = (process, *process.children(recursive=True))
                peak = max(peak, sum(each.memory_info().rss for each in family))

    with psutil.Popen(
        command, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    ) as process:
        threading.Thread(target=watch, daemon=True).start()
        process.communicate()
    ended.set()
    wall_s = time.perf_counter() - start
    if process.returncode:
        raise SystemExit(f"Failed with status {process.returncode}: {' '.join(command[1:])[:200]}")
    return Cost(wall_s, sum(os.times()[2:4]) - spent_before_s, peak / 1e6)
