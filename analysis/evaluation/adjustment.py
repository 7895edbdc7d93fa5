"""Effects on each feature, adjusted for covariates. Significance and change both use it.

A model has a row per visit, which holds the mean over the visit's tasks. Each task's share of that
mean is a covariate, so a skipped task moves nothing.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import stats

from analysis.arrays import Floats
from analysis.errors import Refused
from analysis.evaluation import labels, mixed
from analysis.evaluation.criteria import QUALITY

NONE = "none"
DEFAULTS = ("sex", "age")
VISIT_ORDER, TASK = "visit order", "the task"
FALSE_DISCOVERY_RATE = 0.05
FEWEST_PEOPLE = 6
MOST_LEVELS, MOST_VISIT_LEVELS = 100, 16
COLUMNS = ["estimate", "low", "high", "p", "q", "n"]

Covariates = dict[str, pd.DataFrame]  # by the name that a report uses; columns by `visit_id`


@dataclass(frozen=True)
class Model:
    """`terms` are tested. With `split`, the first becomes `within` and `between` people."""

    rows: pd.DataFrame  # recordings, with `visit_id`, `participant` and `task`
    terms: pd.DataFrame  # by `visit_id`
    covariates: Covariates
    split: bool = False

    def fit(self, features: pd.DataFrame, average: str = "mean") -> pd.DataFrame:
        """`COLUMNS` by term and feature. `features` has the index of `rows`.

        q is corrected over the features of each term, and n counts people. A feature that is
        constant or too often missing has NaN.
        """
        cells = task_means(features, self.rows, average)
        visit_of, visits = pd.factorize(cells.index.get_level_values("visit_id"))
        task_of = pd.factorize(cells.index.get_level_values("task"))[0]
        people, terms = pd.factorize(self._people[visits])[0], self.terms.loc[visits].to_numpy()
        covariates, values = _matrix(self.covariates, visits), cells.groupby("visit_id").mean()
        values = values.loc[visits].to_numpy()
        names = ["within", "between", *self.terms.columns[1:]] if self.split else list(self.terms)
        found = np.full((len(names), features.shape[1], len(COLUMNS)), np.nan)
        known = cells.notna().to_numpy()
        patterns = defaultdict(list)  # features that are missing in the same places share a design
        for column, present in enumerate(known.T):
            patterns[np.packbits(present).tobytes()].append(column)
        for columns in map(np.array, patterns.values()):
            present = known[:, columns[0]]
            tasks = np.zeros((len(visits), task_of.max() + 1))
            tasks[visit_of[present], task_of[present]] = 1
            kept = tasks.any(axis=1)
            found[:, columns, -1] = count = len(np.unique(people[kept]))
            if count < max(FEWEST_PEOPLE, (people.max() + 1) / 2):
                continue
            y, own = values[np.ix_(kept, columns)], terms[kept]
            varies = np.ptp(y, axis=0) > 1e-10 * abs(y).max(axis=0)
            if self.split:
                mean = person_means(own[:, :1], people[kept])
                own = np.column_stack([(own[:, :1] - mean).round(10), mean, own[:, 1:]])
            shares = tasks[kept] / tasks[kept].sum(axis=1, keepdims=True)
            fit = mixed.fit(y[:, varies], own, np.hstack([covariates[kept], shares]), people[kept])
            estimate, margin = fit.estimate, fit.margin
            parts = [estimate, estimate - margin, estimate + margin, fit.p]
            found[:, columns[varies], :4] = np.transpose(parts)
        index = pd.MultiIndex.from_product([names, features.columns], names=["term", "feature"])
        table = pd.DataFrame(found.reshape(-1, len(COLUMNS)), index, COLUMNS)
        return table.assign(q=table.groupby("term")["p"].transform(false_discovery))

    def inseparable_from(self, *, within: bool = False) -> list[str]:
        """The covariates that leave too little of the first term for its effect to be seen.

        With `within`, only the differences between a person's own visits count.
        """
        people = self._people
        tasks = self.rows.groupby(["visit_id", "task"]).size().unstack(fill_value=0).clip(upper=1)
        covariates = self.covariates | {TASK: tasks.div(tasks.sum(axis=1), axis=0)}
        term = self.terms.loc[people.index].to_numpy()[:, :1]
        two_valued = len(np.unique(term)) == 2

        def centred(columns: Floats) -> Floats:
            means = person_means(columns, pd.factorize(people)[0]) if within else columns.mean(0)
            return (columns - means).round(10)

        def hidden_by(names: Collection[str]) -> bool:
            columns = _matrix({name: covariates[name] for name in names}, people.index)
            left = (mixed.residuals(centred(term), centred(columns)) ** 2).sum()
            share = float(left / (centred(term) ** 2).sum())
            if not two_valued:
                return share < 0.01
            # What is left is about the number of people who break the pattern.
            exceptions = left / np.ptp(term) ** 2 * (1 if within else people.nunique() / len(term))
            return (share < 0.25 and exceptions < 2) or _apart(columns, term[:, 0] == term.max())

        if not centred(term).any() or not hidden_by(covariates):
            return []
        alone = [name for name in covariates if hidden_by([name])]
        needed = [name for name in covariates if not hidden_by(covariates.keys() - {name})]
        return alone or needed or list(self.covariates)

    @property
    def adjusted_for(self) -> list[str]:
        """The covariates that vary among these recordings."""
        visits = self._people.index
        return [name for name, c in self.covariates.items() if c.loc[visits].nunique().max() > 1]

    @cached_property
    def _people(self) -> pd.Series:
        return self.rows.groupby("visit_id")["participant"].first()


def covariates_of(
    table: pd.DataFrame, adjust: Sequence[str] = (), *, outcomes: Collection[str] = ()
) -> Covariates:
    """Sex and age, unless `adjust` has "none", and the other columns that it names.

    The label's own columns, `outcomes`, cannot be among them.
    """
    columns = [] if turned_off(adjust) else [name for name in DEFAULTS if name not in outcomes]
    for name in adjust:
        if name.lower() in (NONE, "task", "visit"):
            continue  # the models hold these already
        column = name if name in QUALITY else labels.find_column(table, name)
        if column is None or column == labels.IMPORTED:
            raise Refused(f"There is no column “{name}” to adjust for. {column_choices(table)}")
        if column in outcomes:
            raise Refused(f"{name} is what is being tested, so it cannot be adjusted for.")
        if column in table:  # quality measures come with extraction
            if labels.known_values(table[column]).isna().all():
                raise Refused(f"No recording in the cohort has a value of {name} to adjust for.")
            columns.append(column)
    return {labels.title(column): _encoded(by_visit(table, column)) for column in columns}


def turned_off(adjust: Sequence[str]) -> bool:
    return NONE in map(str.lower, adjust)


def column_choices(table: pd.DataFrame) -> str:
    names = [labels.column_name(c) for c in table if labels.column_name(c) != c]
    return f"Choose from {', '.join(['sex', 'age', 'site', 'device', *names])}."


def by_visit(table: pd.DataFrame, column: str) -> pd.Series:
    """Each visit's value. One that a person gave only once holds for their other visits too."""
    values = labels.known_values(table[column])
    if column in labels.OWN_COLUMNS and column != "age":  # sites 1, 2 and 3 are no quantity
        values = table[column].astype(object).where(values.notna())
    own = values.groupby(table["participant"])
    values = values.fillna(own.transform("first").where(own.transform("nunique") == 1))
    numeric = pd.api.types.is_numeric_dtype(values)
    return values.groupby(table["visit_id"]).agg("mean" if numeric else "first").rename(column)


def visit_order(timeline: pd.DataFrame) -> Covariates:
    """The visit as a factor, with the earlier visits and the weeks, if anyone came back."""
    if not timeline["rank"].any():
        return {}
    position = timeline["position"]
    if position.nunique() > MOST_VISIT_LEVELS:  # practice changes most in the first visits
        steps = np.log1p(position) / np.log1p(position.max())
        position = (steps * (MOST_VISIT_LEVELS - 1)).round()
    factor = pd.get_dummies(position, drop_first=True, dtype=float)
    return {VISIT_ORDER: pd.concat([factor, timeline.fillna(0)], axis=1, ignore_index=True)}


def task_means(features: pd.DataFrame, rows: pd.DataFrame, average: str = "mean") -> pd.DataFrame:
    """Each feature by `visit_id` and `task`, averaged over repeated takes."""
    return features.loc[rows.index].groupby([rows["visit_id"], rows["task"]]).agg(average)


def visit_means(features: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Each visit's mean over its tasks, with the differences between tasks taken out."""
    cells = task_means(features, rows)
    by_task = cells.groupby("task")
    return (cells - by_task.transform("mean")).groupby("visit_id").mean() + by_task.mean().mean()


def person_means(columns: Floats, people: np.ndarray) -> Floats:
    """For each row, the mean of the rows with the same number in `people`."""
    sums = np.zeros((people.max() + 1, columns.shape[1]))
    np.add.at(sums, people, columns)
    return sums[people] / np.bincount(people)[people, None]


def false_discovery(p: pd.Series) -> pd.Series:
    """Benjamini-Hochberg q over the p-values that are there."""
    known = p.dropna()
    return pd.Series(stats.false_discovery_control(known), known.index, float).reindex(p.index)


def _encoded(values: pd.Series) -> pd.DataFrame:
    """Missing is a category of its own, or the mean with a flag, so that nobody is dropped."""
    if pd.api.types.is_numeric_dtype(values):
        filled = values.fillna(values.mean()).fillna(0)
        return pd.DataFrame({"value": filled, "missing": values.isna()}, dtype=float)
    if values.nunique() > MOST_LEVELS:
        raise Refused(
            f"{labels.title(str(values.name))} has {values.nunique()} different values, and at "
            f"most {MOST_LEVELS} can be adjusted for. Group them in another column."
        )
    return pd.get_dummies(values.fillna(""), dtype=float)


def _matrix(covariates: Covariates, visits: pd.Index) -> Floats:
    parts = [columns.loc[visits].to_numpy(float) for columns in covariates.values()]
    return np.hstack([np.empty((len(visits), 0)), *parts])


def _apart(columns: Floats, upper: np.ndarray) -> bool:
    """Whether the two classes have no range in common in some column."""
    one, other = columns[upper], columns[~upper]
    return bool(((one.min(0) > other.max(0)) | (one.max(0) < other.min(0))).any())
