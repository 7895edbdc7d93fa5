"""From a manifest to a report, beside openSMILE: `python -m benchmarks.study [HOURS...]`.

At 16 hours the study is the size of Huang's: 887 participants and 5,900 recordings, made by varying
the benchmark's speech. Times are by the clock, on all cores, and start with no installation.
"""

import argparse
import shutil
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.harness import installation, scratch
from benchmarks.installation import make_corpus, timed
from pataka.installation import cores

PEOPLE, RECORDINGS, HOURS = 887, 5900, 16
TARGETS = {3: 3, 16: 4}  # by hours
PEERS_FILES = 300


def egemaps(files: list[Path]) -> None:
    import opensmile

    smile = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02)
    for file in files:
        smile.process_file(str(file))


def opensmile_s(files: list[Path]) -> float:
    """The time for all the files, from a sample of them. Only the work is scaled, not the start."""
    sample = files[:: max(len(files) // PEERS_FILES, 1)]
    times_s = []
    for some in ([], sample):
        start = time.perf_counter()
        with ProcessPoolExecutor(cores(), get_context("fork")) as pool:
            list(pool.map(egemaps, [some[n :: cores()] for n in range(cores())]))
        times_s.append(time.perf_counter() - start)
    size, sampled = (sum(file.stat().st_size for file in some) for some in (files, sample))
    return times_s[0] + (times_s[1] - times_s[0]) * size / sampled


def measure(hours: float, *, whole: bool) -> bool:
    folder, share = scratch() / str(hours), hours / HOURS
    sizes = {"people": round(PEOPLE * share), "recordings": round(RECORDINGS * share)}
    files = make_corpus(folder, **sizes, seconds=HOURS * 3600 / RECORDINGS)
    sys.stdout.write(f"{hours:g} hours in {len(files)} recordings\n")

    def step(name: str, *args: object) -> float:
        cost = timed(installation(folder), *args, "--study", "large")
        sys.stdout.write(f"  {name:<22}{cost}\n")
        return cost.wall_s

    report = ("--out", folder / "report")
    ours_s = step("import and extract", "import_corpus", folder / "manifest.csv")
    ours_s += step("landmark-fusion", "experiment", "--system", "landmark-fusion", *report)
    theirs_s, target = opensmile_s(files), TARGETS.get(int(hours), 0)
    met = theirs_s / ours_s >= target
    verdict = f", target {target}x: {'met' if met else 'MISSED'}" if target else ""
    sys.stdout.write(
        f"  Manifest to report {ours_s:.0f} s; openSMILE's eGeMAPS alone {theirs_s:.0f} s; "
        f"{theirs_s / ours_s:.1f}x{verdict}\n"
    )
    if whole:
        step("ensemble, one repeat", "experiment", "--repeats", 1, *report)
        step("retrain", "retrain")
    shutil.rmtree(folder)
    return met


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.study", description=__doc__)
    parser.add_argument("hours", nargs="*", type=float, default=list(TARGETS), metavar="HOURS")
    parser.add_argument("--no-ensemble", action="store_true", help="stop after the first report")
    args = parser.parse_args()
    return sum(not measure(hours, whole=not args.no_ensemble) for hours in args.hours)


if __name__ == "__main__":
    sys.exit(main())
