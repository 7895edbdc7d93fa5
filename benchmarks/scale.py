"""Large studies on PostgreSQL, through the commands: `python -m benchmarks.scale [RECORDINGS...]`.

Each participant has three visits of four takes, of two seconds on average. The server is the one
that DATABASE_URL names, as under `.ci/with-servers`. Each size gets a database of its own there.
Memory and CPU time are those of a command's processes together, without the server's.
"""

import argparse
import json
import math
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit
from uuid import uuid4

import psycopg

from benchmarks.harness import installation, scratch
from benchmarks.installation import Cost, make_corpus, timed

SIZES = (10_000, 100_000)
VISITS, TAKES, TAKE_S = 3, 4, 2
MOST_MB = 4000
STEEPEST_GROWTH = 1.1  # as an exponent of the size; n log n gives 1.1 from 10,000 to 100,000
ANALYSES = {
    "significance": ("--set", "prosody"),
    "change": ("--set", "prosody", "--outcome", "phq9"),
    "experiment": ("--system", "landmark-fusion"),
}
ROW = "  {:<20}{:>9}{:>9}{:>9}{:>10}\n"


@contextmanager
def new_database(server: str) -> Iterator[str]:
    """The URL of an empty database, which is dropped afterwards."""
    name = f"pataka_scale_{uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(server)._replace(path=f"/{name}").geturl()
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


def measure(recordings: int, server: str) -> dict[str, Cost]:
    """Run each step on a new study of this size, and print what it took."""
    folder, people = scratch() / str(recordings), math.ceil(recordings / VISITS / TAKES)
    make_corpus(folder, people=people, recordings=recordings, seconds=TAKE_S, visits=VISITS)
    steps: dict[str, tuple[object, ...]] = {
        "import and extract": ("import_corpus", folder / "manifest.csv"),
        "extract again": ("extract",),
        **{name: (name, *options, "--out", folder / name) for name, options in ANALYSES.items()},
    }
    sys.stdout.write(f"{recordings:,} recordings of {people:,} participants\n")
    sys.stdout.write(ROW.format("", "clock s", "CPU s", "peak MB", "analysed"))
    costs = {}
    with new_database(server) as url:
        environment = installation(folder) | {"DATABASE_URL": url}
        for name, arguments in steps.items():
            cost = costs[name] = timed(environment, *arguments, "--study", "large")
            cells = f"{cost.wall_s:.1f}", f"{cost.cpu_s:.1f}", f"{cost.peak_mb:.0f}"
            analysed = f"{_analysed(folder / name):,}" if name in ANALYSES else ""
            sys.stdout.write(ROW.format(name, *cells, analysed))
            sys.stdout.flush()
    shutil.rmtree(folder)
    return costs


def _analysed(report: Path) -> int:
    return json.loads((report / "result.json").read_text())["counts"]["recordings"]


def verdicts(costs: dict[int, dict[str, Cost]]) -> Iterator[tuple[bool, str]]:
    """Whether each target is met. Growth is judged by the clock, between the two largest sizes."""
    peak_mb = max(cost.peak_mb for steps in costs.values() for cost in steps.values())
    yield peak_mb < MOST_MB, f"peak memory {peak_mb:.0f} MB; target under {MOST_MB}"
    if len(costs) > 1:
        smaller, larger = sorted(costs)[-2:]
        allowed = (larger / smaller) ** STEEPEST_GROWTH
        for name, cost in costs[larger].items():
            ratio = cost.wall_s / costs[smaller][name].wall_s
            text = f"{name}: {ratio:.1f} times as long for {larger / smaller:.1f} times the size"
            yield ratio <= allowed, f"{text}; target at most {allowed:.1f}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument(
        "sizes", type=int, nargs="*", metavar="RECORDINGS", help=f"default: {SIZES}"
    )
    sizes = parser.parse_args().sizes or SIZES
    if not (server := os.environ.get("DATABASE_URL")):
        parser.error("set DATABASE_URL, or run this under .ci/with-servers")
    found = list(verdicts({size: measure(size, server) for size in sorted(set(sizes))}))
    for met, text in found:
        sys.stdout.write(f"{'met' if met else 'MISSED':<8}{text}\n")
    return sum(not met for met, _ in found)


if __name__ == "__main__":
    sys.exit(main())
