"""Which test suits a cohort, and who is in it under which label."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.errors import Refused
from analysis.evaluation import labels as outcomes
from analysis.evaluation.adjustment import covariates_of
from analysis.evaluation.cohorts import Cohort, select
from analysis.evaluation.dataset import SCORE, Dataset

MANN_WHITNEY, KRUSKAL_WALLIS = "Mann-Whitney", "Kruskal-Wallis"
WILCOXON, SPEARMAN = "Wilcoxon", "Spearman"
FEWEST_IN_GROUP = 5
FEWEST_PAIRS = 6  # with five, even a change in everyone has p > 0.05
FEWEST_SCORES = 10


@dataclass(frozen=True)
class Design:
    """`rows` are the recordings used, by their place in the dataset, with the label to test.

    Under Wilcoxon each participant has labels 0 and 1. Otherwise they have one label. The
    regression uses `all_rows`, which are everyone's recordings under their own visit's label.
    """

    test: str
    rows: pd.DataFrame
    all_rows: pd.DataFrame
    classes: tuple[str, ...]  # none for a score
    question: str  # to follow "tested for"
    per: str  # to follow the size of an effect
    note: str = ""  # who is in the rank test

    def where(self, column: str, value: str) -> Design:
        rows, all_rows = (each[each[column] == value] for each in (self.rows, self.all_rows))
        return replace(self, rows=rows, all_rows=all_rows)

    def enough(self, labels: pd.Series) -> bool:
        """Whether participants with these labels, one for each, are enough for the test."""
        if self.test == WILCOXON:
            return len(labels) >= FEWEST_PAIRS
        if self.test == SPEARMAN:
            return len(labels) >= FEWEST_SCORES and labels.nunique() > 1
        return (labels.value_counts() >= FEWEST_IN_GROUP).sum() > 1

    @property
    def possible(self) -> bool:
        return self.enough(self.rows.groupby("participant")["label"].first())


def cohort_to_test(
    table: pd.DataFrame,
    *,
    label: str = "",
    where: Sequence[str] = (),
    visits: Sequence[str] = (),
    adjust: Sequence[str] = (),
    seed: int = 0,
) -> Cohort:
    """`select` a cohort, or refuse one that cannot be tested. Two `visits` replace the label."""
    if not visits:
        cohort = select(table, label=label, where=where, seed=seed)
    else:
        names = sorted(table["visit"].unique())
        if len(visits) != 2 or len(set(visits) & set(names)) != 2:
            raise Refused(f"Name two different visits, such as two of: {', '.join(names[:20])}.")
        places = np.flatnonzero(table["visit"].isin(visits))
        table = table.iloc[places]
        table = table.assign(label=table["visit"] == visits[1])
        cohort = select(table, label="label", where=where, seed=seed)
        data = cohort.data.having(row=places[cohort.data.table["row"]])
        data = replace(data, classes=tuple(f"visit {name}" for name in visits))
        cohort = replace(cohort, data=data, rule="")
    main_design(cohort.data, paired=bool(visits))
    covariates_of(cohort.data.table, adjust, outcomes=label_columns(cohort.data, cohort.rule))
    return cohort


def main_design(data: Dataset, *, paired: bool = False) -> Design:
    """The test of the label: within people if it varies in at least half, and else between them."""
    rows = _rows(data, "label")
    if not data.classes:
        options = [_by_score(rows, data.target)]
    else:
        within, between = _within(rows, data.classes), _between(rows, data.classes)
        mostly = 2 * within.rows["participant"].nunique() >= rows["participant"].nunique()
        options = [within] if paired else [within, between] if mostly else [between, within]
    for design in options:
        if design.possible:
            return design
    raise Refused(_shortage(data, paired))


def score_design(data: Dataset, rule: str) -> Design | None:
    """Spearman against the label's own scale, or the score that came with an imported class."""
    for column in score_columns(data, rule):
        design = _by_score(_rows(data, column).dropna(), outcomes.title(column))
        if design.possible:
            return design
    return None


def score_columns(data: Dataset, rule: str) -> list[str]:
    """The columns of numbers behind the label: those that its rule names, then the usual scales."""
    named = label_columns(data, rule)
    usual = [SCORE + name for name in ("score", *outcomes.TITLES)]
    numbers = data.table.select_dtypes("number").drop(columns="label")
    columns = [column for column in dict.fromkeys(named + usual) if column in numbers]
    return [column for column in columns if not numbers[column].dropna().isin([0, 1]).all()]


def label_columns(data: Dataset, rule: str) -> list[str]:
    """The columns that the label was taken from."""
    names = re.findall(outcomes.NAME, re.sub("[≤≥]", "=", rule))
    named = filter(None, (outcomes.find_column(data.table, name) for name in names))
    return [*named, *(column for column in data.outcomes if column in outcomes.OWN_COLUMNS)]


def _rows(data: Dataset, label: str) -> pd.DataFrame:
    table = data.table.reset_index(drop=True).sort_values("order", kind="stable")
    return table[["participant", "visit_id", "task", "sex"]].assign(label=table[label])


def _by_score(rows: pd.DataFrame, target: str) -> Design:
    scores = rows.drop_duplicates("visit_id").groupby("participant")["label"]
    repeated = (scores.nunique() > 1).sum()
    note = f"The {repeated} participants whose score varies count once, with their mean score."
    means = rows.assign(label=rows["participant"].map(scores.mean()))
    question, per = f"a correlation with the {target}", f"per point of {target}"
    return Design(SPEARMAN, means, rows, (), question, per, note if repeated else "")


def _between(rows: pd.DataFrame, classes: tuple[str, ...]) -> Design:
    kept = rows["label"] == rows.groupby("participant")["label"].transform("first")
    varying = rows.loc[~kept, "participant"].nunique()
    note = (
        f"The label varies in {varying} of {rows['participant'].nunique()} participants. Each "
        "counts once, under their first visit's label and with only the visits that share it."
    )
    test = MANN_WHITNEY if len(classes) == 2 else KRUSKAL_WALLIS
    sides = f"{classes[1]} and {classes[0]}" if len(classes) == 2 else f"{len(classes)} bands"
    question = f"a difference between {sides}"
    return Design(test, rows[kept], rows, classes, question, _per(classes), note * bool(varying))


def _within(rows: pd.DataFrame, classes: tuple[str, ...]) -> Design:
    labels = rows.groupby("participant")["label"]
    lowest, highest = (rows["label"] == labels.transform(end) for end in ("min", "max"))
    pairs = rows.assign(label=highest.astype(float))[lowest != highest]
    per = _per(classes)
    if len(classes) > 2:
        classes = ("their lowest band", "their highest band")
    note = (
        f"{pairs['participant'].nunique()} of {labels.ngroups} participants have both "
        f"{classes[0]} and {classes[1]}. Only they are in the test, each compared with themselves."
    )
    question = f"a change within people from {classes[0]} to {classes[1]}"
    return Design(WILCOXON, pairs, rows, classes, question, per, note)


def _per(classes: tuple[str, ...]) -> str:
    return f"with {classes[1]}" if len(classes) == 2 else "per band"


def _shortage(data: Dataset, paired: bool) -> str:
    people, labels = data.visits["participant"], data.visits["label"]
    if data.classes:
        counts = (f"{people[labels == k].nunique()} with {c}" for k, c in enumerate(data.classes))
        both = (labels.groupby(people).nunique() > 1).sum()
        found = f"{', '.join(counts)}, and {both} with more than one of these"
        needed = "" if paired else f"{FEWEST_IN_GROUP} participants in each of two groups, or "
        needed += f"{FEWEST_PAIRS} participants who are in both"
    else:
        found = f"{people.nunique()}, with {labels.nunique()} different scores"
        needed = f"{FEWEST_SCORES} participants whose scores differ"
    return (
        f"Too few participants to test: there are {found}. A test needs {needed}. "
        "Widen the cohort, change the label rule or add participants."
    )
