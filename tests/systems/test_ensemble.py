from dataclasses import replace

import numpy as np
import pytest

from analysis.evaluation.folds import run_fold
from analysis.evaluation.splits import cross_validation
from analysis.models.fusion import Combiner
from analysis.systems import SYSTEMS


def test_weights_by_merit():
    parts = np.array([1.0, 0.75, 0.4]).reshape(3, 1, 1)
    weights = Combiner("merit").fit(parts, lambda part: part[0, 0]).weights_
    assert weights == pytest.approx(np.array([1.25, 0.75, 0.25]) / 2.25)


def test_it_adapts_to_the_tasks_and_to_a_severity(spoken):
    system = SYSTEMS["ensemble"].build()
    data = spoken(system.needs)
    fold = cross_validation(data, folds=3)[0]
    assert list(run_fold(system, data, fold).parts) == ["every task", "task read", "task talk"]
    one = data[(data.table["task"] == "read").to_numpy()]
    scored = replace(one, classes=()).having(label=5 + 10 * one.table["label"])
    outcome = run_fold(system, scored, fold)
    assert "vqual" in outcome.parts
    assert np.ravel(outcome.scores) == pytest.approx(
        scored.visits.loc[outcome.visits, "label"], abs=4
    )
