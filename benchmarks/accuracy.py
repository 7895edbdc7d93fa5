"""The default system beside eGeMAPS with a linear SVM, on the same 5 x 5 folds of each corpus."""

import sys

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from analysis.notebook import experiment
from benchmarks.harness import REAL_SPEECH

CORPORA = ("speechocean_fluency", "emodb_sad", "voiced")
TARGET_RATIO, MOST_BEHIND = 0.6, 0.02


def auc(corpus: str, system: str) -> float:
    folder = REAL_SPEECH.parents[1] / "corpora" / corpus
    evaluation = experiment(pd.read_csv(folder / "manifest.csv"), system, folder=folder)
    value = evaluation.result["metrics"]["auc"]["value"]
    sys.stdout.write(f"{corpus:<22}{system:<10}{value:.3f}\n")
    return value


def main() -> int:
    if not REAL_SPEECH.is_dir():
        sys.stdout.write("Accuracy not measured: it needs the corpora in ../shared.\n")
        return 0
    ours, theirs = np.transpose([(auc(c, "ensemble"), auc(c, "egemaps")) for c in CORPORA])
    ratio = np.exp(np.log((1 - ours) / (1 - theirs)).mean())
    sys.stdout.write(f"Error ratio, as a geometric mean: {ratio:.2f} (target {TARGET_RATIO})\n")
    return bool(ratio > TARGET_RATIO or (theirs - ours).max() > MOST_BEHIND)


if __name__ == "__main__":
    with threadpool_limits(1):
        sys.exit(main())
