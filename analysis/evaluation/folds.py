"""Training and scoring one fold. Folds are independent, so each can be a job of its own."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn import clone

from analysis.evaluation import baselines
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.splits import Fold, with_inner_folds
from analysis.evaluation.system import System

STRONGEST = 30
Rows = list[list[float]]


@dataclass(frozen=True)
class Outcome:
    """What one fold found, as plain values. Scores have a row for each of `visits`."""

    repeat: int
    number: int
    visits: list[int]
    scores: Rows
    probabilities: Rows
    baselines: dict[str, Rows]
    parts: dict[str, Rows]
    choices: dict[str, Any]
    drivers: dict[str, float]
    tried: int

    @classmethod
    def of(cls, fold: Fold, fitted: System, train: Dataset, test: Dataset) -> Self:
        scores = fitted.decision_function(test)
        strongest = sorted(fitted.drivers_.items(), key=lambda item: -abs(item[1]))[:STRONGEST]
        return cls(
            repeat=fold.repeat,
            number=fold.number,
            visits=test.visits.index.tolist(),
            scores=scores.tolist(),
            probabilities=fitted.decision_.probabilities(scores).tolist(),
            baselines={name: s.tolist() for name, s in baselines.scores(train, test).items()},
            parts={name: s.tolist() for name, s in fitted.part_scores(test).items()},
            choices=fitted.choices_,
            drivers=dict(strongest),
            tried=fitted.tried_,
        )


def sides(data: Dataset, fold: Fold) -> tuple[Dataset, Dataset]:
    """The training set with its inner folds, and the test set without its labels."""
    data = replace(data, seed=data.seed + 1000 * fold.repeat + fold.number)
    train, test = (
        data[data.table["participant"].isin(side).to_numpy()] for side in (fold.train, fold.test)
    )
    return with_inner_folds(train), test.having(label=np.nan)


def run_fold(system: System, data: Dataset, fold: Fold) -> Outcome:
    train, test = sides(data, fold)
    return Outcome.of(fold, clone(system).fit(train), train, test)
