"""Where a system errs: by class, by threshold, by confidence and by kind of participant."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.evaluation import metrics
from analysis.evaluation.bootstrap import Draws, HeldOut, estimate, estimates
from analysis.evaluation.dataset import Dataset, Floats
from analysis.models.decision import decide, memberships

PREVALENCES = (0.05, 0.10, 0.20)
AGES = {"under 30": 0, "30 to 49": 30, "50 and over": 50}
MOST_LEVELS, CALIBRATION_BINS = 12, 5
FEWEST_TO_MEASURE = 5  # in each class. With fewer, a bootstrap can claim certainty.


def confusion(held: HeldOut, scores: Floats) -> list[list[float]]:
    """Visits by true and predicted class, as a mean over the repeats."""
    each = np.full((1, len(scores)), 1 / len(set(held.repeat)))
    matrix = metrics.confusion(held.labels, decide(scores, held.classes), each, held.classes)
    return matrix[0].round(1).tolist()


def roc(held: HeldOut, scores: Floats) -> list[dict[str, list[float]]]:
    """A curve for each column of scores, over all folds, thinned for drawing."""
    curves = []
    for member, column in zip(memberships(held.labels, held.classes).T, scores.T, strict=True):
        rates = np.concatenate(metrics.roc(member, column, held.weights[:1, held.visit]))
        points = np.linspace(0, rates.shape[1] - 1, min(rates.shape[1], 300)).astype(int)
        false, true = np.nan_to_num(rates[:, points]).round(4).tolist()
        curves.append({"false": false, "true": true})
    return curves


def calibration(held: HeldOut, predicted: Floats) -> list[dict[str, Any]]:
    """The mean prediction and the mean truth in each fifth of the predictions.

    Predictions are the last class's probability, or the severity.
    """
    actual = (held.labels == held.classes - 1) if held.classes else held.labels
    fifth = pd.Series(predicted).rank(method="min", pct=True).mul(CALIBRATION_BINS).apply(np.ceil)
    points = []
    for rows in fifth.groupby(fifth).indices.values():
        weights = held.weights[:, held.visit[rows]]
        said, seen = (metrics.ratio(weights @ x[rows], weights.sum(1)) for x in (predicted, actual))
        points.append({"predicted": float(said[0]), "observed": estimate(seen)})
    return points


def predictive_values(draws: Draws) -> list[dict[str, Any]]:
    """What a result would mean where class 1 is rarer than in this study.

    >>> both = dict.fromkeys(["sensitivity", "specificity"], np.array([0.8, 0.8]))
    >>> round(predictive_values(both)[1]["positive"]["value"], 2)
    0.31
    """
    hit, clear = draws["sensitivity"], draws["specificity"]
    return [
        {
            "prevalence": p,
            "positive": estimate(metrics.ratio(p * hit, p * hit + (1 - p) * (1 - clear))),
            "negative": estimate(metrics.ratio((1 - p) * clear, (1 - p) * clear + p * (1 - hit))),
        }
        for p in PREVALENCES
    ]


def subgroups(data: Dataset, held: HeldOut, scores: Floats) -> list[dict[str, Any]]:
    """Metrics for the visits with each sex, age, device, site and task, where these vary."""
    ages = pd.cut(data.table["age"], [*AGES.values(), np.inf], right=False, labels=list(AGES))
    table, rows = data.table.assign(age=ages.astype(object).fillna("")), []
    for by in ("sex", "age", "device", "site", "task"):
        visits_of = table[table[by] != ""].groupby(by)["visit_id"].unique()
        largest = visits_of[visits_of.map(len).nlargest(MOST_LEVELS).index].sort_index()
        for level, visits in largest.items():
            own = held.table.index.isin(visits)
            if own.any() and not own.all():
                count = held.count(own)
                draws = held.measure(np.where(own[:, None], scores, np.nan))
                if min(count["by_class"] or [count["participants"]]) < FEWEST_TO_MEASURE:
                    draws = {name: each * np.nan for name, each in draws.items()}
                rows.append({"by": by, "level": level, **count, "metrics": estimates(draws)})
    return rows
