"""Bigram and onset-offset durations, as in Tables 4 and 5 of Huang et al. (2019)."""

from collections.abc import Iterable

import pandas as pd
from scipy import stats

from analysis.features.patterns import Interval, Sequences, pattern_name
from analysis.landmarks import Landmarks

INTERVALS: tuple[Interval, ...] = ("bigram", "pair")


def intervals(recordings: Iterable[Landmarks]) -> pd.DataFrame:
    """A row for every occurrence: its `recording`, `feature` and `ms`."""
    sequences, parts = Sequences.of(recordings), []
    for interval in INTERVALS:
        owners, ids, seconds = sequences.intervals(interval)
        names = {each: f"{interval}_{pattern_name(each, 2)}_ms" for each in pd.unique(ids)}
        part = {"recording": owners, "feature": pd.Series(ids).map(names)}
        # Landmarks lie on a grid, so equal durations must tie wherever they start.
        parts.append(pd.DataFrame(part).assign(ms=(1000 * seconds).round(3)))
    return pd.concat(parts, ignore_index=True)


def medians(found: pd.DataFrame, recordings: int) -> pd.DataFrame:
    """Recordings x features. Unlike a mean, a median hardly drifts with how much was said."""
    table = found.groupby(["recording", "feature"])["ms"].median().unstack()
    return table.reindex(range(recordings))


def landmarks_of(feature: str) -> tuple[str, str, str]:
    """The kind of interval, and the landmarks at its start and end."""
    interval, pattern, _ = feature.split("_", 2)
    return interval, pattern[:2], pattern[-2:]


def definition(feature: str) -> str:
    interval, start, end = landmarks_of(feature)
    between = "when that is the next landmark" if interval == "bigram" else "whatever lies between"
    return f"The median time from the landmark {start} to {end}, {between}."


def pooled_p(found: pd.DataFrame, labels: pd.Series) -> pd.Series:
    """The paper's test, which takes every occurrence for an independent observation."""
    p = {}
    for feature, rows in found.join(labels, on="recording", how="inner").groupby("feature"):
        groups = [each.to_numpy() for _, each in rows.groupby("label")["ms"]]
        if len(groups) > 1 and rows["ms"].nunique() > 1:
            p[feature] = (stats.mannwhitneyu if len(groups) == 2 else stats.kruskal)(*groups).pvalue
    return pd.Series(p, dtype=float)
