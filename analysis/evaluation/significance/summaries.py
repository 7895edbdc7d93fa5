"""One value of each feature per participant.

A mean of many recordings is distributed differently from a mean of few, and one task from another.
A rank test would find that alone, so whatever of it goes with the label is evened out first.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from analysis.evaluation.significance.designs import SPEARMAN, WILCOXON, Design
from analysis.evaluation.wording import listed
from analysis.tables.wording import counted

UNEVEN_P = 0.1  # lenient, as evening out costs a little power and failing to costs the truth
KEYS = ["participant", "label"]


@dataclass(frozen=True)
class Summaries:
    values: pd.DataFrame  # by participant and label
    percentiles: bool  # whether several tasks were combined, which loses the features' units
    notes: list[str]


def summarise(features: pd.DataFrame, design: Design, average: str) -> Summaries:
    """Average each person's recordings of a task, then their percentiles within the tasks."""
    rows, notes = _matched(design.rows) if design.test == WILCOXON else _balanced(design)
    keys = [rows[name] for name in ("task", *KEYS)]
    values = features.loc[rows.index].groupby(keys).agg(average)
    if several := rows["task"].nunique() > 1:
        by_task = values.groupby("task")
        values = 100 * (by_task.rank() - 0.5) / by_task.transform("count")
    return Summaries(_rounded(values.groupby(KEYS).mean()), several, notes)


def _rounded(values: pd.DataFrame) -> pd.DataFrame:
    """Drop the last bits, or three 0.1s would average to more than two and break a tie."""
    fractions, exponents = np.frexp(values.to_numpy())
    rounded = np.ldexp(np.round(fractions * 2**40), exponents - 40)
    return pd.DataFrame(rounded, values.index, values.columns)


def _matched(rows: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The same number of recordings of each task on both sides of a person's pair."""
    turn = rows.groupby(["task", *KEYS]).cumcount()
    kept = rows.groupby(["task", "participant", turn])["label"].transform("size") == 2
    note = (
        "So that both sides of each pair have the same tasks and as many recordings, "
        f"{(~kept).sum()} of {len(rows)} recordings were set aside."
    )
    return rows[kept], [] if kept.all() else [note]


def _balanced(design: Design) -> tuple[pd.DataFrame, list[str]]:
    rows, notes = design.rows, []
    counts = rows.groupby([*KEYS, "task"]).size().unstack(fill_value=0)
    tasks = [task for task in counts if not _uneven(counts[task] > 0, design)]
    if len(tasks) < counts.shape[1]:
        tasks = [task for task in tasks if design.enough(_labels(counts[task]))]
        tasks = tasks or [max(counts, key=lambda task: _information(_labels(counts[task])))]
        others = ", ".join(task or "unnamed" for task in counts if task not in tasks)
        notes.append(f"Not every label did the same tasks, so these were not combined: {others}.")
    limits = {task: _most_recordings(counts[task][counts[task] > 0], design) for task in tasks}
    cut = {task: n for task, n in limits.items() if n < counts[task].max()}
    if firsts := [
        counted(n, "recording") + f" of the task “{t}”" * bool(t) for t, n in cut.items()
    ]:
        notes.append(
            "The number of recordings goes with the label, so only each participant's first "
            f"{listed(firsts)} counted."
        )
    return rows[rows.groupby([*KEYS, "task"]).cumcount() < rows["task"].map(limits)], notes


def _most_recordings(counts: pd.Series, design: Design) -> int:
    """The highest limit under which the counts say nothing of the label."""
    limits = range(counts.max(), 0, -1)
    return next(limit for limit in limits if not _uneven(counts.clip(upper=limit), design))


def _uneven(counts: pd.Series, design: Design) -> bool:
    labels, counts = counts.index.get_level_values("label"), counts.astype(int)
    if counts.nunique() < 2 or labels.nunique() < 2:
        return False
    if design.test == SPEARMAN:
        return stats.spearmanr(counts, labels).pvalue < UNEVEN_P
    return stats.kruskal(*(each for _, each in counts.groupby("label"))).pvalue < UNEVEN_P


def _labels(counts: pd.Series) -> pd.Series:
    """The labels of those who recorded a task."""
    return counts[counts > 0].reset_index()["label"]


def _information(labels: pd.Series) -> float:
    """How much these participants can say about the label."""
    return len(labels) * labels.var(ddof=0)
