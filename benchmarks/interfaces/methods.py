"""Time every registered feature set and system through the commands, at each size of study."""

import sys

from analysis.features import EXTRACTORS
from analysis.systems import SYSTEMS
from benchmarks.interfaces.commands import OUT, STUDY, run
from benchmarks.interfaces.lab import Lab, Timings
from benchmarks.interfaces.table import report, sizes_asked

LARGE_DOWNLOADS = ("whisper-base", "whisper-small")


def feature_sets(lab: Lab) -> Timings:
    names = [name for name in EXTRACTORS if name not in LARGE_DOWNLOADS]
    return run([(f"features --set {name}", f"{{}}/other {OUT}/set.csv") for name in names], lab)


def systems(lab: Lab) -> Timings:
    rows = [(f"experiment --system {name}", f"--split holdout {STUDY} {OUT}") for name in SYSTEMS]
    return run([("import_corpus", f"{{}}/main/manifest.csv {STUDY}"), *rows], lab)


PARTS = {
    "Feature sets, on a sixth as many recordings": feature_sets,
    "Systems, on one split. The first to need a set extracts it": systems,
}

if __name__ == "__main__":
    sys.exit(report(PARTS, sizes_asked(__doc__)))
