"""Runs a benchmark's parts at each size of study, and prints a row for each step."""

import argparse
import sys
from collections.abc import Callable, Mapping

from benchmarks.harness import scratch
from benchmarks.installation import Cost
from benchmarks.interfaces.lab import Lab, Timings

SIZES = [150, 1200]
SLACK, SLACK_S = 1.5, 1  # for noise, in judging growth


def sizes_asked(description: str | None) -> list[int]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("sizes", nargs="*", type=int, default=SIZES, metavar="RECORDINGS")
    return sorted(set(parser.parse_args().sizes))


def report(parts: Mapping[str, Callable[[Lab], Timings]], sizes: list[int]) -> int:
    """Gives an exit status: 1 if the CPU time of any step grows faster than the study."""
    labs, missed = [Lab.of(size, scratch() / str(size)) for size in sizes], False
    sys.stdout.write(" " * 46 + "".join(f"{size:>17} recordings" for size in sizes) + "\n")
    sys.stdout.write(" " * 46 + "     clock s    CPU s     MB" * len(sizes) + "\n")
    for title, part in parts.items():
        sys.stdout.write(f"{title}\n")
        for steps in zip(*map(part, labs), strict=True):
            costs = [cost for _, cost in steps]
            cells = "".join(f"{c.wall_s:12.2f}{c.cpu_s:9.2f}{c.peak_mb:7.0f}" for c in costs)
            missed |= (too_steep := _outgrows(sizes, costs))
            sys.stdout.write(f"  {steps[0][0]:<44}{cells}{'  GROWS FASTER' * too_steep}\n")
            sys.stdout.flush()
    return int(missed)


def _outgrows(sizes: list[int], costs: list[Cost]) -> bool:
    return costs[-1].cpu_s > SLACK * costs[0].cpu_s * sizes[-1] / sizes[0] + SLACK_S
