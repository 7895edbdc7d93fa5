"""Finished runs on the same folds, side by side."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.errors import Refused
from analysis.evaluation import comparisons, results
from analysis.evaluation.report import experiment, plots
from analysis.evaluation.report.page import Figure, Sections
from studies.experiments import planning
from studies.experiments.models import Run
from studies.experiments.running import outcomes


def sections(runs: Sequence[Run]) -> Sections:
    """The first run against each of the others."""
    if len(runs) < 2 or len({run.basis for run in runs}) > 1:
        raise Refused("Tick at least two runs with the same folds.")
    first, *others = runs
    held = results.held_out(planning.from_json(first.plan).data, outcomes(first))
    rows = pd.MultiIndex.from_arrays([held.repeat, held.table.index])
    own, *theirs = (_scores(run).reindex(rows).to_numpy() for run in runs)
    gains = comparisons.paired(held, own, dict(zip(map(str, others), theirs, strict=True)))
    forest = plots.forest({gain["against"]: gain["gain"] for gain in gains}, f"Gain of {first}", 0)
    return {
        "Metrics": [
            experiment.metric_table("With 95% intervals", {str(r): r.metrics for r in runs})
        ],
        f"{first} against the others": [
            Figure("Gains", forest),
            experiment.gains_table("Differences", gains, held.lead),
        ],
    }


def _scores(run: Run) -> pd.DataFrame:
    folds = outcomes(run)
    rows = pd.MultiIndex.from_tuples(
        (fold.repeat, visit) for fold in folds for visit in fold.visits
    )
    return pd.DataFrame(np.concatenate([fold.scores for fold in folds]), rows)
