"""Run the comparisons, a line each, and exit non-zero if one misses its target."""

import argparse
import pkgutil
import sys
from importlib import import_module

from threadpoolctl import threadpool_limits

import benchmarks
from benchmarks.harness import COMPARISONS, REAL_SPEECH, NoPeer, cpu_s, peak_mb

ROW = "{:<18}{:>9}{:>9}{:>8}{:>8}{:>9}  {:<8}{}\n"


def run(name: str) -> bool:
    try:
        job = COMPARISONS[name]()
    except NoPeer as advice:
        sys.stdout.write(f"{name:<18}not run: {advice}\n")
        return True
    with threadpool_limits(1):
        ours_s, theirs_s, start_s = cpu_s(
            job.ours, job.theirs, job.their_start, repeats=job.repeats
        )
        memory_mb = peak_mb(job.ours)
    theirs_s -= start_s
    ratio = theirs_s / ours_s
    met = ratio >= job.target
    cells = f"{ours_s * 1000:.1f}", f"{theirs_s * 1000:.1f}", f"{ratio:.1f}x", f"{job.target:g}x"
    verdict = "met" if met else "MISSED"
    sys.stdout.write(ROW.format(name, *cells, f"{memory_mb:.1f}", verdict, job.peer))
    return met


def main() -> int:
    for module in pkgutil.iter_modules(benchmarks.__path__):
        if not module.name.startswith("_"):
            import_module(f"benchmarks.{module.name}")
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(COMPARISONS))
    names = parser.parse_args().names or list(COMPARISONS)
    if unknown := [name for name in names if name not in COMPARISONS]:
        parser.error(f"no comparison {', '.join(unknown)}; choose from {', '.join(COMPARISONS)}")
    source = "real" if REAL_SPEECH.is_dir() else "synthesised"
    sys.stdout.write(f"CPU time on one thread, with {source} speech\n")
    sys.stdout.write(ROW.format("", "ours ms", "peer ms", "ratio", "target", "peak MB", "", "peer"))
    return sum(not run(name) for name in names)


if __name__ == "__main__":
    sys.exit(main())
