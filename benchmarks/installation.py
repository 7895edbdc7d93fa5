"""Make a corpus of any size, and time commands and servers in an installation of their own."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
import pandas as pd
import psutil
import soundfile
import soxr

from benchmarks.harness import MANAGE, Work, speech
from benchmarks.phones import ask, free_port

RATE = 16_000
LONGEST_S = 300
TASKS = ("vowel", "pataka", "rainbow", "sentence", "free", "stroop")


def make_corpus(
    folder: Path,
    *,
    people: int,
    recordings: int,
    seconds: float,
    shortest_s: float = 1,
    visits: int = 1,
    seed: int = 0,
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
    for n, length_s in enumerate(rng.gamma(3, seconds / 3, recordings).clip(shortest_s, 60)):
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
    """Run `pataka ARGS`, or another Python `program`. Its failure ends the benchmark."""
    command = [sys.executable, *map(str, (program, *args))]
    with TemporaryFile("w+") as errors:
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": errors}
        with psutil.Popen(command, env=environment, **streams) as process:
            cost = cost_of(process.communicate, process)
        if process.returncode:
            errors.seek(0)
            failed = f"Status {process.returncode} from {' '.join(command[1:])[:300]}"
            raise SystemExit(f"{errors.read()[-3000:]}{failed}")
    return cost


def cost_of(work: Work, process: psutil.Process) -> Cost:
    """What a child process and its own children spend while `work` runs.

    Memory is the largest sum of their resident memory, sampled five times a second.
    """

    def total(measure: Callable[[psutil.Process], float]) -> float:
        with suppress(psutil.Error):  # one has just ended
            return sum(map(measure, (process, *process.children(recursive=True))))
        return 0

    def spent_s() -> float:
        return sum(os.times()[2:4]) + total(lambda each: sum(each.cpu_times()[:4]))

    def watch() -> None:
        while not ended.wait(0.2):
            samples.append(total(lambda each: each.memory_info().rss))

    samples, ended = [total(lambda each: each.memory_info().rss)], threading.Event()
    spent_before_s, start = spent_s(), time.perf_counter()
    threading.Thread(target=watch, daemon=True).start()
    try:
        work()
    finally:
        ended.set()
    return Cost(time.perf_counter() - start, spent_s() - spent_before_s, max(samples) / 1e6)


@contextmanager
def served(environment: Mapping[str, str]) -> Iterator[tuple[psutil.Process, int]]:
    """Run `pataka serve` on loopback. Gives its process and its port, once it is healthy."""
    command = [sys.executable, MANAGE, "serve", "--port", str(port := free_port())]
    with psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: ask(port, "GET", "/health")[0] == 200)
            yield server, port
        finally:
            server.terminate()


def wait_until(condition: Callable[[], object], every_s: float = 0.02) -> None:
    deadline = time.monotonic() + LONGEST_S
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up after {LONGEST_S} s")
        time.sleep(every_s)
