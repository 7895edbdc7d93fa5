"""Splits into training and test sets. The unit is always the participant."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from analysis.errors import Refused
from analysis.evaluation.dataset import SEXES, Dataset
from analysis.evaluation.schema import Balance
from analysis.tables.wording import counted

OUTER_FOLDS, INNER_FOLDS, REPEATS = 5, 3, 5
MOST_FOLDS = 500
SCHEMES = ("cv", "holdout", "speaker", "site", "device", "given")


@dataclass(frozen=True)
class Fold:
    repeat: int
    number: int
    train: tuple[str, ...]
    test: tuple[str, ...]

    def __post_init__(self) -> None:
        if both := sorted(set(self.train) & set(self.test)):
            raise Refused(f"Participants are on both sides of the split: {', '.join(both[:10])}.")

    def among(self, people: Container[str]) -> Fold:
        """The same fold, with only these participants."""
        train, test = (tuple(p for p in side if p in people) for side in (self.train, self.test))
        return Fold(self.repeat, self.number, train, test)


def stratified_order(data: Dataset, seed: int | list[int]) -> pd.Index:
    """Sort the participants by label, then by sex, then at random.

    Taking every nth of them gets a fair share of each label and, where counts allow, of each sex.
    """
    person, people = data.table["participant"].factorize(sort=True)
    of_visit, firsts = person[data.first_rows], np.unique(person, return_index=True)[1]
    label = np.bincount(of_visit, data.labels) / np.bincount(of_visit)
    if data.classes:
        label = np.where(label % 1 > 0, label // 1 + 0.5, label)
    else:
        label = np.ceil(pd.Series(label).rank(pct=True).to_numpy() * 4)
    sex = data.table["sex"].factorize(sort=True)[0][firsts]
    return people[np.lexsort((np.random.default_rng(seed).random(len(people)), sex, label))]


def assign_folds(data: Dataset, folds: int, seed: int | list[int]) -> pd.Series[int]:
    """Each participant's fold number, stratified."""
    order = stratified_order(data, seed)
    return pd.Series(np.arange(len(order)) % folds, order).sort_index()


def by_scheme(
    data: Dataset,
    scheme: str,
    *,
    folds: int = OUTER_FOLDS,
    repeats: int = REPEATS,
    percent: int = 25,
) -> tuple[list[Fold], str]:
    """The folds of one of `SCHEMES`, and its description for a methods paragraph."""
    if scheme not in SCHEMES:
        raise Refused(f"There is no split “{scheme}”. Choose from {', '.join(SCHEMES)}.")
    if scheme == "cv":
        times = "once" if repeats == 1 else f"repeated {repeats} times"
        made = cross_validation(data, folds=folds, repeats=repeats)
        return made, f"stratified {folds}-fold cross-validation, {times}"
    if scheme == "holdout":
        return holdout(data, percent / 100), f"a stratified hold-out of {percent}% of participants"
    if scheme == "given":
        return given(data), "the corpus's own training and test split"
    column = "participant" if scheme == "speaker" else scheme
    return leave_one_out(data, column), f"leaving out one {scheme} at a time"


def cross_validation(
    data: Dataset, *, folds: int = OUTER_FOLDS, repeats: int = REPEATS
) -> list[Fold]:
    """Repeated stratified folds."""
    require(data, folds, f"{folds}-fold cross-validation")
    assigned = [assign_folds(data, folds, [data.seed, repeat]) for repeat in range(repeats)]
    return [
        _holding_out(numbers == number, repeat, number)
        for repeat, numbers in enumerate(assigned)
        for number in range(folds)
    ]


def holdout(data: Dataset, share: float) -> list[Fold]:
    order = stratified_order(data, [data.seed, 0])
    held = np.diff(np.round(np.arange(len(order) + 1) * share)) > 0
    return [_holding_out(pd.Series(held, order).sort_index(), 0, 0)]


def leave_one_out(data: Dataset, column: str) -> list[Fold]:
    """A fold for each participant, site or device.

    Someone with several is tested with the one they used most, and trains for none of them.
    """
    count = len(set(data.table[column].unique()) - {""})
    if not 2 <= count <= MOST_FOLDS:
        raise Refused(
            f"Leaving out one {column} at a time needs 2 to {MOST_FOLDS} of them, but there are "
            f"{count}. Use cross-validation."
        )
    pairs = data.table.groupby(["participant", data.table[column].rename("used")])
    used = pairs.size().unstack(fill_value=0).drop(columns="", errors="ignore")
    most = used[used.any(axis=1)].idxmax(axis=1)
    return [
        Fold(0, number, tuple(used.index[used[name] == 0]), tuple(most.index[most == name]))
        for number, name in enumerate(sorted(set(most)))
    ]


def given(data: Dataset) -> list[Fold]:
    """Split by the corpus's own `split` column. People with neither side take no part."""
    train, test = (
        tuple(sorted(set(data.table["participant"][data.table["split"] == side])))
        for side in ("train", "test")
    )
    if not (train and test):
        raise Refused(
            f"The given split has {len(train)} training and {len(test)} test participants. "
            "Import a `split` column with train and test, or use cross-validation."
        )
    return [Fold(0, 0, train, test)]


def check(data: Dataset, folds: list[Fold]) -> None:
    """Refuse folds that could not be trained or scored, before any work is done."""
    data = Dataset(data.table[["participant", "visit_id", "label"]], classes=data.classes)
    for fold in folds:
        require(data.of_people(fold.train), INNER_FOLDS, "Each training set")
    require(data.of_people({person for fold in folds for person in fold.test}), 1, "The test set")


def shared(*each: Sequence[Fold]) -> list[Fold]:
    """Merge the folds that several runs have in common, or refuse runs that split people otherwise.

    A run may have more repeats than another, or other participants.
    """
    places = set.intersection(*({(fold.repeat, fold.number) for fold in folds} for folds in each))
    merged: dict[tuple[int, int], tuple[set[str], set[str]]] = {}
    for fold in chain(*each):
        train, test = merged.setdefault((fold.repeat, fold.number), (set(), set()))
        train.update(fold.train)
        test.update(fold.test)
    tested = Counter((repeat, p) for (repeat, _), (_, test) in merged.items() for p in test)
    crossed = any(train & test for train, test in merged.values())
    if crossed or not places or max(tested.values(), default=0) > 1:
        raise Refused("These runs have different folds. Run them on one partition.")
    return [
        Fold(*place, tuple(sorted(train)), tuple(sorted(test)))
        for place, (train, test) in sorted(merged.items())
        if place in places
    ]


def balance(data: Dataset, folds: list[Fold]) -> Balance:
    """Participants by sex and label on each side of the first repeat (as in Huang's Table 2).

    Someone whose label changes between visits counts under each.
    """
    sides = {f"Held out in fold {f.number + 1}": f.test for f in folds if f.repeat == 0}
    if len(folds) == 1:
        sides = {"Training": folds[0].train, "Test": folds[0].test}
    visits, rows = data.visits, []
    sexes = {"Everyone": visits["sex"].notna()} | {
        SEXES[sex]: visits["sex"] == sex for sex in sorted(set(visits["sex"])) if sex in SEXES
    }
    for side, people in sides.items():
        for sex, chosen in sexes.items():
            own = visits[chosen & visits["participant"].isin(people)]
            counts = [
                own["participant"][own["label"] == k].nunique() for k in range(len(data.classes))
            ]
            mean = [] if data.classes else [float(own["label"].mean())]
            rows.append([side, sex, own["participant"].nunique(), *counts, *mean])
    columns = ["Side", "Sex", "Participants", *(data.classes or [f"Mean {data.target}"])]
    return {"columns": columns, "rows": rows}


def with_inner_folds(data: Dataset) -> Dataset:
    numbers = assign_folds(data, INNER_FOLDS, data.seed)
    return data.having(inner=data.table["participant"].map(numbers))


def trainable(data: Dataset) -> bool:
    """Whether every inner fold leaves all the classes to train on."""
    labels, wanted = data.labels[data.visit_of], max(len(data.classes), 2)
    enough = [len(set(labels[train])) >= wanted for train, _ in data.inner_splits()]
    return bool(enough) and all(enough) and min(_counts(data).values()) >= INNER_FOLDS


def _holding_out(held: pd.Series[bool], repeat: int, number: int) -> Fold:
    return Fold(repeat, number, tuple(held.index[~held]), tuple(held.index[held]))


def _counts(data: Dataset) -> dict[str, int]:
    people = data.visits["participant"]
    counts = {name: people[data.labels == k].nunique() for k, name in enumerate(data.classes)}
    return counts or {"a score": people.nunique()}


def require(data: Dataset, fewest: int, purpose: str) -> None:
    """Refuse a dataset with fewer participants than this in any class."""
    counts = _counts(data)
    if min(counts.values()) < fewest:
        found = " and ".join(f"{count} with {name}" for name, count in counts.items())
        raise Refused(
            f"{purpose} needs at least {counted(fewest, 'participant')} in each group, but there "
            f"are {found}. Add participants, widen the cohort or change the label rule."
        )
