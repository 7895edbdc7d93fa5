"""Training and scoring of one fold. Folds are independent, so each can be a job of its own."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, Self

import numpy as np
from pydantic import ConfigDict
from sklearn import clone

from analysis.arrays import Floats
from analysis.documents import Document
from analysis.evaluation import baselines, lengths
from analysis.evaluation.added_value import stacked
from analysis.evaluation.cohorts import FIRST_SCORE
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.splits import Fold, with_inner_folds
from analysis.evaluation.system import System

STRONGEST = 30
MOST_SESSION_FITS = 4  # someone with more visits than this has several held out at once
STACKED_WITH = (baselines.BACKGROUND, baselines.DEMOGRAPHICS, FIRST_SCORE)
NAMED_SCORES = ("baselines", "with_speech", "parts", "lengths", "optimism")
Rows = list[list[float]]


class FoldResult(Document):
    """What one fold found. Scores have a row for each of `visits`, with NaN where there is none.

    `with_speech` has the scores of baselines stacked with the system. `inner` has the out-of-fold
    scores of `inner_visits`, on which a later fusion can be tuned.
    """

    noun = "fold's result"
    model_config = ConfigDict(ser_json_inf_nan="constants")

    repeat: int
    number: int
    visits: list[int]
    scores: Rows
    probabilities: Rows
    baselines: dict[str, Rows]
    with_speech: dict[str, Rows] = {}
    parts: dict[str, Rows] = {}
    lengths: dict[str, Rows] = {}
    optimism: dict[str, Rows] = {}
    inner_visits: list[int] = []
    inner: Rows = []
    choices: dict[str, Any] = {}
    drivers: dict[str, float] = {}
    tried: int = 0

    def without(self, visits: Collection[int]) -> Self:
        """A copy that holds nothing of these visits."""

        def kept(rows: list[Any], ids: list[int] = self.visits) -> list[Any]:
            return [row for row, visit in zip(rows, ids, strict=True) if visit not in visits]

        changes: dict[str, Any] = {
            group: {name: kept(rows) for name, rows in getattr(self, group).items()}
            for group in NAMED_SCORES
        }
        changes |= {n: kept(getattr(self, n)) for n in ("visits", "scores", "probabilities")}
        changes |= {n: kept(getattr(self, n), self.inner_visits) for n in ("inner_visits", "inner")}
        return self.model_copy(update=changes)


def sides(data: Dataset, fold: Fold) -> tuple[Dataset, Dataset]:
    """The training set with its inner folds, and the test set without its labels."""
    data = replace(data, seed=data.seed + 1000 * fold.repeat + fold.number)
    test = data.of_people(fold.test)
    return with_inner_folds(data.of_people(fold.train)), test.unlabelled()


def run_fold(
    system: System, data: Dataset, fold: Fold, *, optimism: bool = False, sessions: bool = False
) -> FoldResult:
    """Fit the system and the baselines on the fold's training set, and score its test set.

    `optimism` and `sessions` each add the scores of an invalid practice, to show what it claims.
    """
    train, test = sides(data, fold)
    result = score_fold(clone(system).fit(train), train, test, fold)
    invalid = {"claimed": _chosen_on_test(system, data, fold)} if optimism else {}
    invalid |= {"sessions": _session_left_out(system, data, fold)} if sessions else {}
    return result.model_copy(update={"optimism": as_lists(invalid)})


def score_fold(fitted: System, train: Dataset, test: Dataset, fold: Fold) -> FoldResult:
    """Score the test set by a system that was fitted on `train`, and by the baselines."""
    scores = fitted.decision_function(test)
    strongest = sorted(fitted.drivers_.items(), key=lambda item: -abs(item[1]))[:STRONGEST]
    shortened = {
        str(s): fitted.decision_function(cut) for s, cut in lengths.shortened(test).items()
    }
    alone, with_speech = baseline_scores(train, test, fitted.inner_, scores)
    return FoldResult(
        repeat=fold.repeat,
        number=fold.number,
        visits=test.visits.index.tolist(),
        scores=scores.tolist(),
        probabilities=fitted.decision_.probabilities(scores).tolist(),
        baselines=as_lists(alone),
        with_speech=as_lists(with_speech),
        parts=as_lists(fitted.part_scores(test)),
        lengths=as_lists(shortened),
        inner_visits=train.visits.index.tolist(),
        inner=fitted.inner_.tolist(),
        choices=fitted.choices_,
        drivers=dict(strongest),
        tried=fitted.tried_,
    )


def baseline_scores(
    train: Dataset, test: Dataset, inner: Floats, scores: Floats
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """Score the test set by each baseline alone, and stacked with a system's scores.

    `inner` has the system's out-of-sample scores of the training set.
    """
    fitted = baselines.fitted(train)
    alone = {name: baseline.decision_function(test) for name, baseline in fitted.items()}
    with_speech = {
        name: stacked(train, [fitted[name].inner_, inner], [alone[name], scores])
        for name in STACKED_WITH
        if name in fitted
    }
    return baselines.constant(train, len(scores)) | alone, with_speech


def as_lists(named: dict[str, Floats]) -> dict[str, Rows]:
    return {name: scores.tolist() for name, scores in named.items()}


def _chosen_on_test(system: System, data: Dataset, fold: Fold) -> Floats:
    """The scores that a paper would report had it made every choice by looking at the test set.

    The test set plays the part of the only inner fold. The fitted system is thrown away.
    """
    both = data.of_people((*fold.train, *fold.test))
    both = both.having(inner=np.where(both.rows_of(fold.test), 0, -1))
    return clone(system).fit(both).inner_[both.visit_folds == 0]


def _session_left_out(system: System, data: Dataset, fold: Fold) -> Floats:
    """The scores of each held-out visit when that person's other visits are trained on."""
    both, test = data.of_people((*fold.train, *fold.test)), data.of_people(fold.test)
    turns = test.visits.groupby("participant").cumcount() % MOST_SESSION_FITS
    scores = np.empty((len(turns), data.columns))
    for turn in turns.unique():
        held = both.table["visit_id"].isin(turns.index[turns == turn]).to_numpy()
        fitted = clone(system).fit(with_inner_folds(both[~held]))
        scores[turns == turn] = fitted.decision_function(both[held].unlabelled())
    return scores
