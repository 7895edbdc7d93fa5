"""How often a cross-validated AUC's 95% interval covers 0.5 on noise with speaker effects."""

import sys

import numpy as np
from threadpoolctl import threadpool_limits

from analysis.evaluation.bootstrap import CROSS_VALIDATION_WIDENING
from analysis.evaluation.engine import evaluate
from analysis.evaluation.splits import cross_validation
from tests.cohorts import OnNumbers, cohort

STUDIES = 200


def main() -> None:
    intervals = []
    for seed in range(STUDIES):
        data = cohort(people=(40, 80, 160)[seed % 3], width=(10, 100)[seed % 2], seed=seed)
        auc = evaluate(OnNumbers(), data, cross_validation(data, repeats=2)).result["metrics"][
            "auc"
        ]
        intervals.append((auc["value"], auc["low"], auc["high"]))
    value, low, high = np.transpose(intervals)
    sys.stdout.write(f"mean AUC over {STUDIES} studies: {value.mean():.3f}\n")
    for name, factor in (("plain", CROSS_VALIDATION_WIDENING), ("widened", 1)):
        chance = value + factor * (0.5 - value)
        sys.stdout.write(f"{name}: {np.mean((low <= chance) & (chance <= high)):.1%} cover 0.5\n")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
