"""The outcomes of a run's folds, gathered into its result and its predictions."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from analysis.evaluation import findings, metrics
from analysis.evaluation.bootstrap import HeldOut, estimates
from analysis.evaluation.confounds import confounders
from analysis.evaluation.dataset import Dataset, Floats
from analysis.evaluation.findings import Result
from analysis.evaluation.folds import Outcome
from analysis.models.decision import decide, memberships

FORMAT = 1
LIBRARIES = ("pataka", "numpy", "scipy", "scikit-learn", "numba")
DRIVERS_SHOWN = 15


@dataclass(frozen=True)
class About:
    """What the numbers alone do not say. It is copied into the result."""

    system: str
    method: str = ""
    split: str = "stratified cross-validation"
    study: str = ""
    synthetic: bool = False
    command: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    exclusions: list[dict[str, str]] = field(default_factory=list)


def summarise(data: Dataset, outcomes: Sequence[Outcome], about: About) -> Result:
    """The content of `result.json`, from which the report is drawn."""
    held = HeldOut(data, outcomes)
    scores = np.concatenate([outcome.scores for outcome in outcomes])
    result: Result = {"format": FORMAT, **asdict(about), "classes": list(data.classes)}
    result["metrics"] = estimates(held.measure(scores))
    for group in ("baselines", "parts"):
        result[group] = {
            name: estimates(held.measure(each, only=~np.isnan(each[:, 0])))
            for name, each in _named(outcomes, group).items()
        }
    result |= {
        "counts": _counts(data, held, outcomes),
        "confusion": _confusion(held, scores),
        "roc": _roc(held, scores),
        "drivers": _drivers(outcomes),
        "choices": _choices(outcomes),
        "confounders": confounders(data),
        "seed": data.seed,
        "versions": {name: version(name) for name in LIBRARIES},
    }
    return result | {"headline": findings.headline(result), "findings": findings.findings(result)}


def predictions(data: Dataset, outcomes: Sequence[Outcome]) -> pd.DataFrame:
    """A row for each held-out visit in each repeat."""
    tables = []
    for outcome in outcomes:
        visits, scores = data.visits.loc[outcome.visits], np.array(outcome.scores)
        table = visits[["participant", "visit"]].assign(
            repeat=outcome.repeat,
            fold=outcome.number,
            label=visits["label"].astype(int if data.classes else float),
            score=scores[:, -1],
            predicted=decide(scores, len(data.classes)),
        )
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def _named(outcomes: Sequence[Outcome], group: str) -> dict[str, Floats]:
    """Each baseline's or part's scores, with NaN for the visits that it did not score."""
    each = [(getattr(o, group), np.full_like(o.scores, np.nan)) for o in outcomes]
    names = dict.fromkeys(name for scores, _ in each for name in scores)
    named = {n: np.concatenate([scores.get(n, blank) for scores, blank in each]) for n in names}
    return {name: scores for name, scores in named.items() if not np.isnan(scores).all()}


def _counts(data: Dataset, held: HeldOut, outcomes: Sequence[Outcome]) -> dict[str, Any]:
    people = held.table["participant"]
    return {
        "participants": data.table["participant"].nunique(),
        "visits": len(data.visits),
        "recordings": len(data),
        "held_out_participants": people.nunique(),
        "by_class": {n: people[held.labels == k].nunique() for k, n in enumerate(data.classes)},
        "repeats": len(set(held.repeat)),
        "folds": len(outcomes),
        "configurations_per_fold": round(np.mean([outcome.tried for outcome in outcomes])),
    }


def _confusion(held: HeldOut, scores: Floats) -> list[list[float]]:
    """Visits by true and predicted class, as a mean over the repeats."""
    each = np.full((1, len(scores)), 1 / len(set(held.repeat)))
    matrix = metrics.confusion(held.labels, decide(scores, held.classes), each, held.classes)
    return matrix[0].round(1).tolist()


def _roc(held: HeldOut, scores: Floats) -> list[dict[str, list[float]]]:
    """A curve for each column of scores, over all folds, thinned for drawing."""
    curves = []
    for member, column in zip(memberships(held.labels, held.classes).T, scores.T, strict=True):
        rates = np.concatenate(metrics.roc(member, column, held.weights[:1, held.visit]))
        points = np.linspace(0, rates.shape[1] - 1, min(rates.shape[1], 300)).astype(int)
        false, true = np.nan_to_num(rates[:, points]).round(4).tolist()
        curves.append({"false": false, "true": true})
    return curves


def _drivers(outcomes: Sequence[Outcome]) -> list[dict[str, Any]]:
    """The features of most weight, and the share of folds that had each among their strongest."""
    weights = defaultdict(list)
    for outcome in outcomes:
        for feature, weight in outcome.drivers.items():
            weights[feature].append(weight)
    rows: list[dict[str, Any]] = [
        {"feature": name, "weight": sum(each) / len(outcomes), "folds": len(each) / len(outcomes)}
        for name, each in sorted(weights.items())
    ]
    return sorted(rows, key=lambda row: -abs(row["weight"]))[:DRIVERS_SHOWN]


def _choices(outcomes: Sequence[Outcome]) -> list[dict[str, Any]]:
    """How many folds made each choice. The members of a chosen list count one by one."""
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for outcome in outcomes:
        for what, chosen in outcome.choices.items():
            members = chosen if isinstance(chosen, list) else [chosen]
            tallies[what].update(m if isinstance(m, str) else json.dumps(m) for m in members)
    return [
        {"choice": what, "folds": tally.most_common()} for what, tally in sorted(tallies.items())
    ]
