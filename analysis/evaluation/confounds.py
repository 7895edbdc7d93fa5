"""Whether something other than the speech goes with the label."""

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.evaluation.corrections import holm
from analysis.evaluation.dataset import COVARIATE, Dataset
from analysis.evaluation.shuffling import shuffled_labels

SHUFFLES = 5000
WEAKEST_SHARE = 0.01
NAMES = {
    "device": "device",
    "site": "site",
    "sex": "sex",
    "age": "age",
    "duration_s": "recording length",
    "level_dbfs": "recording level",
    "noise_dbfs": "background noise",
    "tasks": "which tasks were recorded",
}


def confounders(data: Dataset) -> dict[str, dict[str, float]]:
    """Each cue that explains the label beyond chance, with its share of the variance and its p.

    A permutation test by participant for each cue, with Holm's correction over the cues.
    """
    labels = np.vstack([data.labels, shuffled_labels(data, SHUFFLES, data.seed)])
    tests = {}
    for name, cue in _cues(data).items():
        shares = _explained(cue, labels, data.visit_weights)
        tests[name] = (shares[0] - shares[1:].mean(), np.mean(shares >= shares[0] - 1e-12))
    adjusted = holm([p for _, p in tests.values()])
    return {
        name: {"share": float(share), "p": float(p)}
        for (name, (share, _)), p in zip(tests.items(), adjusted, strict=True)
        if p < 0.05 and share >= WEAKEST_SHARE
    }


def _cues(data: Dataset) -> dict[str, pd.Series]:
    """Each visit's value of every cue that varies."""
    table = data.table.assign(tasks=data.table["task"])
    names = NAMES | {c: c.removeprefix(COVARIATE) for c in table if c.startswith(COVARIATE)}
    by_visit, cues = table.groupby("visit_id", sort=False), {}
    for column, name in names.items():
        if pd.api.types.is_numeric_dtype(table[column]):
            cues[name] = by_visit[column].mean()
        else:
            cues[name] = by_visit[column].agg(lambda values: "|".join(sorted(set(values))))
    return {name: cue for name, cue in cues.items() if cue.nunique() > 1}


def _explained(cue: pd.Series, labels: Floats, weights: Floats) -> Floats:
    """The share of each row of labels' variance that the cue's ranks or categories explain."""
    shares = weights / weights.sum()
    centred = labels - (labels @ shares)[:, None]
    if pd.api.types.is_numeric_dtype(cue):
        ranks = cue.rank(pct=True).fillna(0.5).to_numpy()
        ranks = ranks - ranks @ shares
        between = (centred @ (ranks * shares)) ** 2 / (ranks**2 @ shares)
    else:
        level = pd.factorize(cue)[0]
        order = np.argsort(level, kind="stable")
        starts = np.searchsorted(level[order], np.arange(level.max() + 1))
        sums = np.add.reduceat((centred * shares)[:, order], starts, axis=1)
        between = sums**2 @ (1 / np.bincount(level, shares))
    return between / np.maximum(centred**2 @ shares, 1e-12)
