"""A study the size of Huang's, through the commands: `python -m benchmarks.study [SHARE...]`.

887 participants and 5,900 recordings (16 hours), made by varying the benchmark's speech. Times are
by the clock, on all cores. Memory is the peak of all of a command's processes together.
"""

import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import soundfile
import soxr

from benchmarks.harness import MANAGE, installation, scratch, speech
from pataka.installation import cores

PEOPLE, RECORDINGS, HOURS, RATE = 887, 5900, 16, 16_000
TASKS = ("vowel", "pataka", "rainbow", "sentence", "free", "stroop")


def make_corpus(folder: Path, share: float) -> list[Path]:
    rng, source, rows = np.random.default_rng(0), speech(140), []
    people, count = round(PEOPLE * share), round(RECORDINGS * share)
    phq9 = rng.gamma(2, 3.3, people).clip(0, 27).round()
    speeds = rng.lognormal(-phq9 / 300, 0.07)
    for n, seconds in enumerate(rng.gamma(3, HOURS * 3600 / RECORDINGS / 3, count).clip(1, 60)):
        person, length = n % people, int(seconds * RATE * speeds[n % people])
        start = rng.integers(len(source) - length)
        sound = soxr.resample(source[start : start + length], RATE * speeds[person], RATE, "LQ")
        sound = sound * rng.uniform(0.3, 0.9) + rng.normal(
            0, 10 ** rng.uniform(-4, -2.5), len(sound)
        )
        soundfile.write(folder / f"{n}.wav", sound, RATE)
        rows.append((f"{n}.wav", person, TASKS[n // people % 6], "FM"[person % 2], phq9[person]))
    table = pd.DataFrame(rows, columns=["path", "participant", "task", "sex", "phq9"])
    table.to_csv(folder / "manifest.csv", index=False)
    return [folder / name for name in table["path"]]


def timed(name: str, folder: Path, *args: object) -> float:
    environment = installation(folder)
    start, spent, peak = time.perf_counter(), sum(os.times()[2:4]), 0
    command = [sys.executable, *map(str, (MANAGE, *args, "--study", "large"))]
    with psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = (process, *process.children(recursive=True))
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.2)
    if process.returncode:
        raise SystemExit(f"{name} failed")
    wall_s = time.perf_counter() - start
    busy = (sum(os.times()[2:4]) - spent) / wall_s
    sys.stdout.write(f"  {name:<22}{wall_s:7.1f} s{busy:5.1f} cores{peak / 1e6:7.0f} MB\n")
    return wall_s


def egemaps(files: list[Path]) -> None:
    import opensmile

    smile = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02)
    for file in files:
        smile.process_file(str(file))


def measure(share: float) -> None:
    (folder := scratch() / str(share)).mkdir()
    files = make_corpus(folder, share)
    sys.stdout.write(f"{len(files)} recordings\n")
    experiment = ("experiment", "--system", "landmark-fusion", "--out", folder / "report")
    ours_s = timed("import and extract", folder, "import_corpus", folder / "manifest.csv")
    ours_s += timed("landmark-fusion", folder, *experiment)
    timed("ensemble, one repeat", folder, "experiment", "--repeats", 1, "--out", folder / "report")
    timed("significance", folder, "significance", "--set", "durations", "--out", folder / "tests")
    timed("retrain", folder, "retrain")
    timed("export", folder, "export_study", "--out", folder / "export")
    sample, start = files[:: max(round(20 * share), 1)], time.perf_counter()
    with ProcessPoolExecutor(cores()) as pool:
        list(pool.map(egemaps, [sample[n :: cores()] for n in range(cores())]))
    size, sampled = (sum(file.stat().st_size for file in some) for some in (files, sample))
    theirs_s = (time.perf_counter() - start) * size / sampled
    sys.stdout.write(
        f"  import to report {ours_s:.0f} s; openSMILE's eGeMAPS alone {theirs_s:.0f} s "
        f"(extrapolated from {len(sample)} files)\n"
    )


if __name__ == "__main__":
    for each in sys.argv[1:] or ["0.1", "1"]:
        measure(float(each))
