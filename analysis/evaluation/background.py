"""A test of whether the background, heard where nobody speaks, predicts the label.

If it does, the groups were recorded in different rooms or on different equipment, and any feature
of the speech may carry that difference.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.errors import Refused
from analysis.evaluation import splits
from analysis.evaluation.added_value import added_value, stacked
from analysis.evaluation.baselines import BACKGROUND, FromInput, with_missing_share
from analysis.evaluation.bootstrap import HeldOut
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.folds import sides
from analysis.evaluation.schema import AddedValue, Background, Estimate
from analysis.evaluation.shuffling import observed_and_shuffled
from analysis.evaluation.wording import added_text, interval_text
from analysis.models.scaling import GroupScaler

SHUFFLES = 1999
FALSE_ALARM_RATE = 0.05
SPEECH = "speech"


def p_value(data: Dataset) -> float:
    """A permutation test, by participant, of how much of the label a ridge regression explains.

    The regression is linear in the labels, so one decomposition serves every shuffle.
    """
    x = with_missing_share(data.inputs[BACKGROUND]).to_numpy(float, copy=True)
    tasks, weights = [data.group_keys("task")], data.visit_weights
    z = data.per_visit(GroupScaler().fit(x, tasks).transform(x, tasks))
    z = (z - np.average(z, axis=0, weights=weights)) * np.sqrt(weights)[:, None]
    directions, sizes, _ = np.linalg.svd(z, full_matrices=False)
    shrinkage = sizes**2 / (sizes**2 + z.shape[1])

    def share(labels: Floats) -> Floats:
        y = (labels - (labels @ weights / weights.sum())[:, None]) * np.sqrt(weights)
        return (y @ directions) ** 2 @ shrinkage / np.maximum((y**2).sum(axis=1), 1e-12)

    explained = np.concatenate([*map(share, observed_and_shuffled(data, SHUFFLES))])
    return float(np.mean(explained >= explained[0] - 1e-12))


def tested(data: Dataset, alone: Estimate | None, added: AddedValue | None) -> Background:
    """The test's result, with the figures of a cross-validation that has been run."""
    p = p_value(data)
    beats_chance = bool(data.classes and alone and (alone["low"] or 0) > 0.5)
    return {
        "p": p,
        "confounded": p <= FALSE_ALARM_RATE or beats_chance,
        "lead": "auc" if data.classes else "mae",
        "alone": alone,
        "added_value": added,
    }


def check(data: Dataset, features: pd.DataFrame | None = None) -> Background | None:
    """Test a dataset outside an experiment, if it has the input `background`.

    Where the background predicts the label, cross-validate it alone and with `features`.
    """
    if BACKGROUND not in data.inputs:
        return None
    found = tested(data, None, None)
    if found["confounded"]:
        inputs = {BACKGROUND: data.inputs[BACKGROUND]}
        inputs |= {} if features is None else {SPEECH: features}
        found["alone"], found["added_value"] = _cross_validated(replace(data, inputs=inputs))
    return found


def findings(checked: Background | None) -> list[tuple[str, str]]:
    """The code and message that a report leads with, if the background predicts the label."""
    if not (checked and checked["confounded"]):
        return []
    alone, added, lead = checked["alone"], checked["added_value"], checked["lead"]
    figure = f"{lead.upper()} {interval_text(alone)}, " if alone and not added else ""
    message = (
        f"The background sound predicts the label ({figure}p = "
        f"{checked['p']:.2g}). Rooms or microphones go with the label, and the speech features "
        "may show no more than that."
    )
    return [
        ("confounded", f"{message} {added_text(added, BACKGROUND, lead)}" if added else message)
    ]


def _cross_validated(data: Dataset) -> tuple[Estimate | None, AddedValue | None]:
    try:
        folds = splits.cross_validation(data, repeats=1)
        splits.check(data, folds)
    except Refused:  # too few participants for folds, though enough for the test
        return None, None
    visits, alone, both = [], [], []
    for train, test in (sides(data, fold) for fold in folds):
        systems = [FromInput(name).fit(train) for name in data.inputs]
        scores = [system.decision_function(test) for system in systems]
        visits.append((0, test.visits.index))
        alone.append(scores[0])
        both.append(stacked(train, [system.inner_ for system in systems], scores))
    held, scores_alone = HeldOut(data, visits), np.concatenate(alone)
    added = added_value(held, scores_alone, np.concatenate(both)) if SPEECH in data.inputs else None
    return held.estimates(scores_alone)[held.lead], added
