"""Bigram and onset-offset durations, as in Tables 4 and 5 of Huang et al. (2019)."""

from collections.abc import Iterable

import pandas as pd
from scipy import stats

from analysis.features.patterns import BASE, Interval, Sequences, pattern_name
from analysis.landmarks import Landmarks

INTERVALS: tuple[Interval, ...] = ("bigram", "pair")


def intervals(recordings: Iterable[Landmarks]) -> pd.DataFrame:
    """A row for every occurrence: its `recording`, `feature` and `ms`."""
    sequences, parts, names = Sequences.of(recordings), [], list[str]()
    for interval in INTERVALS:
        owners, ids, seconds = sequences.intervals(interval)
        parts.append(pd.DataFrame({"recording": owners, "feature": ids + len(names)}))
        # Landmarks lie on a grid, so equal durations must tie wherever they start.
        parts[-1]["ms"] = (1000 * seconds).round(3)
        names += [f"{interval}_{pattern_name(each, 2)}_ms" for each in range(BASE**2)]
    found = pd.concat(parts, ignore_index=True)
    features = pd.Categorical.from_codes(found["feature"], names).remove_unused_categories()
    return found.assign(feature=features.reorder_categories(sorted(features.categories)))


def medians(found: pd.DataFrame, recordings: int) -> pd.DataFrame:
    """Recordings x features. Unlike a mean, a median hardly drifts with how much was said."""
    table = found.groupby(["recording", "feature"], observed=True)["ms"].median().unstack()
    return table.set_axis(table.columns.astype(str), axis=1).reindex(range(recordings))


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
    labelled = found.join(labels, on="recording", how="inner")
    for feature, rows in labelled.groupby("feature", observed=True):
        groups = [each.to_numpy() for _, each in rows.groupby("label")["ms"]]
        if len(groups) > 1 and rows["ms"].nunique() > 1:
            p[feature] = (stats.mannwhitneyu if len(groups) == 2 else stats.kruskal)(*groups).pvalue
    return pd.Series(p, dtype=float)
