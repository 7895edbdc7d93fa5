"""Where a system errs: by class, by threshold, by confidence and by kind of participant."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.evaluation import metrics
from analysis.evaluation.bootstrap import HeldOut, estimate
from analysis.evaluation.dataset import Dataset
from analysis.models.decision import decide, memberships

PREVALENCES = (0.05, 0.10, 0.20)
AGES = {"29 and under": 0, "30 to 49": 30, "50 and over": 50}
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


def predictive_values(found: dict[str, Any]) -> list[dict[str, Any]]:
    """What a result would mean where class 1 is rarer than in this study.

    Each end of an interval takes that end of both sensitivity and specificity.

    >>> each = {"value": 0.8, "low": 0.7, "high": 0.9}
    >>> both = {"sensitivity": each, "specificity": each}
    >>> round(predictive_values(both)[1]["positive"]["value"], 2)
    0.31
    """
    if "sensitivity" not in found:
        return []
    hit, clear = (
        np.array([*found[name].values()], float) for name in ("sensitivity", "specificity")
    )

    def share(right: Floats, wrong: Floats) -> dict[str, float | None]:
        shares = metrics.ratio(right, right + wrong)
        known = shares.tolist() if np.isfinite(shares).all() else [None] * 3
        return dict(zip(found["sensitivity"], known, strict=True))

    return [
        {
            "prevalence": p,
            "positive": share(p * hit, (1 - p) * (1 - clear)),
            "negative": share((1 - p) * clear, p * (1 - hit)),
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
                found = held.estimates(np.where(own[:, None], scores, np.nan))
                if min(count["by_class"] or [count["participants"]]) < FEWEST_TO_MEASURE:
                    found = {name: dict.fromkeys(each) for name, each in found.items()}
                rows.append({"by": by, "level": level, **count, "metrics": found})
    return rows
