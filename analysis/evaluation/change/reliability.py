"""How well a feature repeats when nothing has changed."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats

from analysis.evaluation.adjustment import FEWEST_PEOPLE, visit_means

RETEST, TAKES, ALL_TASKS = "test_retest", "repeated_takes", "all"
COLUMNS = ["feature", "kind", "task", "icc", "low", "high", "sdc", "n"]


def icc(values: pd.DataFrame, people: pd.Series) -> pd.DataFrame:
    """ICC(1,1) of each column with its 95% interval, and the smallest detectable change.

    It is the one-way analysis of variance, so drift between occasions counts as error. People may
    have unequal numbers of rows. The change is 1.96 times the error of a difference of two rows.

    >>> table = pd.DataFrame({"x": [1, 2, 4, 4, 6, 7, 9, 8, 3, 3, 5, 6]})
    >>> icc(table, pd.Series(list("aabbccddeeff"))).round(2).loc["x"].to_dict()
    {'icc': 0.95, 'low': 0.73, 'high': 0.99, 'sdc': 1.6, 'n': 6.0}
    """
    values = values.where(values.groupby(people).transform("count") > 1)
    sizes, means = values.groupby(people).count(), values.groupby(people).mean()
    n, rows = (sizes > 0).sum(), sizes.sum()
    between = (sizes * (means - values.mean()) ** 2).sum() / (n - 1)
    within = ((values - values.groupby(people).transform("mean")) ** 2).sum() / (rows - n)
    size = (rows - (sizes**2).sum() / rows) / (n - 1)
    f = between / within
    bounds = (f / stats.f.ppf(q, n - 1, rows - n) for q in (0.975, 0.025))
    value, low, high = (1 - size / (each + size - 1) for each in (f, *bounds))
    sdc = stats.norm.ppf(0.975) * np.sqrt(2 * within)
    table = pd.DataFrame({"icc": value, "low": low, "high": high, "sdc": sdc})
    varies = values.max() - values.min() > 1e-10 * values.abs().max()
    return table.where((n >= FEWEST_PEOPLE) & varies, axis=0).assign(n=n)


def stable_visits(visits: pd.DataFrame, tolerance: float) -> pd.Index:
    """Each person's longest run of visits whose `score` stays within `tolerance`."""
    visits, kept = visits.dropna(subset="score"), list[int]()
    scores = visits["score"].to_numpy()
    for rows in visits.groupby("participant").indices.values():
        values, best, start = scores[rows].tolist(), rows[:1], 0
        for end in range(1, len(values) + 1):
            while max(values[start:end]) - min(values[start:end]) > tolerance:
                start += 1
            best = max(best, rows[start:end], key=len)
        kept += best.tolist() if len(best) > 1 else []
    return visits.index[kept]


def reliability(
    features: pd.DataFrame, rows: pd.DataFrame, visits: pd.DataFrame, tolerance: float
) -> pd.DataFrame:
    """`COLUMNS`, between stable visits and between takes. `visits` are in order of time."""
    tables = [
        icc(values, people).assign(kind=kind, task=task).reset_index(names="feature")
        for kind, task, values, people in _repeats(features, rows, visits, tolerance)
        if people.nunique() >= FEWEST_PEOPLE
    ]
    return pd.concat(tables)[COLUMNS] if tables else pd.DataFrame(columns=COLUMNS)


def _repeats(
    features: pd.DataFrame, rows: pd.DataFrame, visits: pd.DataFrame, tolerance: float
) -> Iterator[tuple[str, str, pd.DataFrame, pd.Series]]:
    tasks = dict(iter(rows.groupby("task")))
    several = tasks if len(tasks) > 1 else {}
    for task, own in [(ALL_TASKS, rows), *several.items()]:
        stable = stable_visits(visits[visits.index.isin(own["visit_id"])], tolerance)
        yield RETEST, task, visit_means(features, own).loc[stable], visits["participant"][stable]
    for task, own in (several or {ALL_TASKS: rows}).items():
        # One visit of each person, as their visits are not independent.
        repeated = visits[visits.index.isin(own["visit_id"][own["visit_id"].duplicated()])]
        own = own[own["visit_id"].isin(repeated.drop_duplicates("participant").index)]
        yield TAKES, task, features.loc[own.index], own["participant"]
