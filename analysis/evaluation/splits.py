"""Who trains and who is held out. The unit is always the participant."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.errors import Refused
from analysis.evaluation.dataset import Dataset

OUTER_FOLDS, INNER_FOLDS, REPEATS = 5, 3, 5


@dataclass(frozen=True)
class Fold:
    repeat: int
    number: int
    train: tuple[str, ...]
    test: tuple[str, ...]

    def __post_init__(self) -> None:
        if both := sorted(set(self.train) & set(self.test)):
            raise Refused(f"Participants are on both sides of the split: {', '.join(both[:10])}.")


def deal(data: Dataset, hands: int, seed: int | list[int]) -> "pd.Series[int]":
    """A hand for each participant, dealt in turn down a list sorted by label, then by sex.

    So every hand gets its share of each label and, where the counts allow, of each sex.
    """
    people = data.visits.groupby("participant").agg(label=("label", "mean"), sex=("sex", "first"))
    people["luck"] = np.random.default_rng(seed).random(len(people))
    if data.classes:
        mixed = people["label"] % 1 > 0
        people["label"] = people["label"].where(~mixed, people["label"] // 1 + 0.5)
    else:
        people["label"] = people["label"].rank(pct=True).mul(4).apply(np.ceil)
    order = people.sort_values(["label", "sex", "luck"]).index
    return pd.Series(np.arange(len(order)) % hands, order).sort_index()


def cross_validation(
    data: Dataset, *, folds: int = OUTER_FOLDS, repeats: int = REPEATS
) -> list[Fold]:
    """Repeated stratified folds."""
    _require(data, folds, f"{folds}-fold cross-validation")
    dealt = [deal(data, folds, [data.seed, repeat]) for repeat in range(repeats)]
    return [
        _holding_out(hands == number, repeat, number)
        for repeat, hands in enumerate(dealt)
        for number in range(folds)
    ]


def given(data: Dataset) -> list[Fold]:
    """The corpus's own `split` column. People with neither side take no part."""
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
    people = data.table["participant"]
    for fold in folds:
        _require(data[people.isin(fold.train).to_numpy()], INNER_FOLDS, "Each training set")
    held_out = {person for fold in folds for person in fold.test}
    _require(data[people.isin(held_out).to_numpy()], 1, "The test set")


def with_inner_folds(data: Dataset) -> Dataset:
    return data.having(inner=data.table["participant"].map(deal(data, INNER_FOLDS, data.seed)))


def trainable(data: Dataset) -> bool:
    """Whether every inner fold leaves all the classes to train on."""
    labels, wanted = data.labels[data.visit_of], max(len(data.classes), 2)
    enough = [len(set(labels[train])) >= wanted for train, _ in data.inner_splits()]
    return bool(enough) and all(enough) and min(_counts(data).values()) >= INNER_FOLDS


def _holding_out(held: "pd.Series[bool]", repeat: int, number: int) -> Fold:
    return Fold(repeat, number, tuple(held.index[~held]), tuple(held.index[held]))


def _counts(data: Dataset) -> dict[str, int]:
    people = data.visits["participant"]
    counts = {name: people[data.labels == k].nunique() for k, name in enumerate(data.classes)}
    return counts or {"a score": people.nunique()}


def _require(data: Dataset, fewest: int, purpose: str) -> None:
    counts = _counts(data)
    if min(counts.values()) < fewest:
        found = " and ".join(f"{count} with {name}" for name, count in counts.items())
        raise Refused(
            f"{purpose} needs at least {fewest} participants in each group, but there are {found}. "
            "Add participants, widen the cohort or change the label rule."
        )
