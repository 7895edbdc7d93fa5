"""Accuracy against recording length (Afshan et al. 2018): held-out recordings are cut short.

A dataset offers this through inputs named like "marks@10", whose rows are those of the first 10 s.
"""

from collections.abc import Sequence
from dataclasses import replace

from analysis.evaluation.dataset import Dataset

LIMITS_S = (10, 20, 30, 40)
FEWEST_SHORTENED = 0.1


def cuts(data: Dataset, needs: Sequence[str]) -> list[str]:
    """These inputs at each limit that would shorten at least a tenth of the recordings."""
    limits = [s for s in LIMITS_S if (data.table["duration_s"] > s).mean() >= FEWEST_SHORTENED]
    return [f"{need}@{seconds}" for seconds in limits for need in needs]


def shortened(data: Dataset) -> dict[int, Dataset]:
    cuts = {
        s: {
            name.partition("@")[0]: rows
            for name, rows in data.inputs.items()
            if name.endswith(f"@{s}")
        }
        for s in LIMITS_S
    }
    return {s: replace(data, inputs=inputs) for s, inputs in cuts.items() if inputs}
