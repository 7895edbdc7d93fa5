"""Gathering of a run's folds into its result and its predictions."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.evaluation import (
    background,
    baselines,
    calibration,
    comparisons,
    diagnostics,
    findings,
    population,
)
from analysis.evaluation.added_value import added_value
from analysis.evaluation.baselines import BACKGROUND, DEMOGRAPHICS
from analysis.evaluation.bootstrap import RESAMPLES, HeldOut
from analysis.evaluation.confounds import confounders
from analysis.evaluation.criteria import Criteria
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.folds import NAMED_SCORES, FoldResult
from analysis.evaluation.schema import (
    Choice,
    Counts,
    Driver,
    Estimate,
    Exclusion,
    FlowStep,
    Permutation,
    Result,
    Validation,
)
from analysis.evaluation.subgroups import subgroups
from analysis.features.definitions import define
from analysis.models.decision import decide, expected_class

LIBRARIES = ("pataka", "numpy", "scipy", "scikit-learn", "numba")
DRIVERS_SHOWN = 15
AGE_STRATA = 5  # which remove about 90% of a continuous confounder's bias (Cochran 1968)


@dataclass(frozen=True)
class RunInfo:
    """What was run, and on whom. It is copied into the result."""

    system: str = "the system"
    method: str = ""
    split: str = "stratified cross-validation"
    study: str = ""
    synthetic: bool = False
    command: str = ""
    test_set_uses: int = 0  # how many runs have used this frozen partition, this one included
    criteria: Criteria = field(default_factory=Criteria)
    settings: dict[str, Any] = field(default_factory=dict)  # beyond the criteria
    exclusions: list[Exclusion] = field(default_factory=list)
    flow: list[FlowStep] = field(default_factory=list)
    validation: Validation | None = None


def held_out(data: Dataset, folds: Sequence[FoldResult], resamples: int = RESAMPLES) -> HeldOut:
    return HeldOut(data, [(fold.repeat, fold.visits) for fold in folds], resamples)


def summarise(
    data: Dataset, folds: Sequence[FoldResult], info: RunInfo, shuffled: Sequence[float | None] = ()
) -> dict[str, Any]:
    """Compute the content of `result.json`, in the schema `Result`."""
    held, scores = held_out(data, folds), np.concatenate([fold.scores for fold in folds])
    named = {group: _named(folds, group) for group in NAMED_SCORES}
    named["baselines"] |= baselines.from_earlier_visits(data, held.table.index, info.criteria.label)
    with_speech = named.pop("with_speech")
    measured = {g: {n: held.estimates(s) for n, s in each.items()} for g, each in named.items()}
    outputs = np.concatenate([fold.probabilities for fold in folds]) if data.classes else scores
    predicted = outputs[:, -1]
    metrics = held.estimates(scores) | calibration.summary(held, predicted)
    strata = _demographic_strata(data, held)
    if strata.nunique() < 2:
        with_speech.pop(DEMOGRAPHICS, None)
    added = {n: added_value(held, named["baselines"][n], both) for n, both in with_speech.items()}
    coarse = held_out(data, folds, RESAMPLES // 4)
    groups, gaps = subgroups(data, coarse, scores)
    known: dict[str, Any] = vars(info) | {"settings": _settings(info)} | measured
    result = Result(
        **known,
        classes=list(data.classes),
        target=data.target,
        lead=held.lead,
        counts=_counts(data, held, folds),
        population=population.describe(data),
        metrics=metrics,
        comparisons=comparisons.paired(held, scores, named["parts"] | named["baselines"]),
        added_value={name: each for name, each in added.items() if each},
        stratified_auc=_stratified_auc(coarse, scores, strata),
        permutation=_permutation(held, scores, [m for m in shuffled if m is not None]),
        confusion=diagnostics.confusion(held, scores) if data.classes else None,
        roc=diagnostics.roc(held, scores) if data.classes else None,
        calibration=calibration.curve(held, predicted),
        decision_curve=calibration.decision_curve(held, predicted),
        predictive_values=diagnostics.predictive_values(metrics),
        subgroups=groups,
        subgroup_gaps=gaps,
        drivers=_drivers(folds),
        choices=_choices(folds),
        confounders=confounders(data),
        seed=data.seed,
        versions={name: version(name) for name in LIBRARIES},
    )
    if BACKGROUND in data.inputs:
        alone = result.baselines.get(BACKGROUND, {}).get(held.lead)
        result.background = background.tested(data, alone, added.get(BACKGROUND))
    return findings.concluded(result).dump()


def predictions(data: Dataset, folds: Sequence[FoldResult]) -> pd.DataFrame:
    """A row for each held-out visit in each repeat.

    With several classes, `score` is the expected class, and each has a score of its own.
    """
    tables = []
    for fold in (each for each in folds if each.visits):  # an erasure can empty one
        visits, scores = data.visits.loc[fold.visits], np.array(fold.scores)
        table = visits[["participant", "visit"]].assign(
            repeat=fold.repeat,
            fold=fold.number,
            label=visits["label"].astype(int if data.classes else float),
            score=scores[:, 0],
            predicted=decide(scores, len(data.classes)),
        )
        if data.columns > 1:
            table["score"] = expected_class(np.array(fold.probabilities))
            table[[f"score_{k}" for k in range(data.columns)]] = scores
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def _settings(info: RunInfo) -> dict[str, Any]:
    return {"label": info.criteria.label, "where": list(info.criteria.where)} | info.settings


def _demographic_strata(data: Dataset, held: HeldOut) -> pd.Series:
    """Number each held-out row by its sex and its fifth of the ages."""
    known = held.table.assign(age=np.ceil(held.table["age"].rank(pct=True) * AGE_STRATA))
    by = [column for column in ("sex", "age") if column not in data.outcomes]
    return known.groupby(by, dropna=False).ngroup() if by else pd.Series(0, known.index)


def _stratified_auc(held: HeldOut, scores: Floats, strata: pd.Series) -> Estimate | None:
    if not held.classes or strata.nunique() < 2:
        return None
    return held.stratified_auc(scores, strata.to_numpy())


def _named(folds: Sequence[FoldResult], group: str) -> dict[str, Floats]:
    """Each baseline's or part's scores, with NaN for the visits that it did not score."""
    each = [(getattr(f, group), np.full_like(f.scores, np.nan)) for f in folds]
    names = dict.fromkeys(name for scores, _ in each for name in scores)
    named = {n: np.concatenate([scores.get(n, blank) for scores, blank in each]) for n in names}
    return {name: scores for name, scores in named.items() if not np.isnan(scores).all()}


def _counts(data: Dataset, held: HeldOut, folds: Sequence[FoldResult]) -> Counts:
    return {
        "participants": data.table["participant"].nunique(),
        "visits": len(data.visits),
        "recordings": len(data),
        "held_out": held.count(np.ones(len(held.labels), bool)),
        "repeats": len(set(held.repeat)),
        "folds": len(folds),
        "configurations_per_fold": round(np.mean([fold.tried for fold in folds])),
    }


def _permutation(held: HeldOut, scores: Floats, shuffled: list[float]) -> Permutation | None:
    """Shuffled runs take the first repeat's folds, so they are compared with that repeat."""
    if not shuffled:
        return None
    first = held.merit(held.measure(np.where(held.repeat[:, None] == 0, scores, np.nan)))[0]
    as_good = int(np.sum(np.array(shuffled) >= first - 1e-12))
    return {"shuffles": len(shuffled), "as_good": as_good, "p": (as_good + 1) / (len(shuffled) + 1)}


def _drivers(folds: Sequence[FoldResult]) -> list[Driver]:
    """The features of most weight, and the share of folds that had each among their strongest."""
    weights = defaultdict(list)
    for fold in folds:
        for feature, weight in fold.drivers.items():
            weights[feature].append(weight)
    rows: list[Driver] = [
        {"feature": name, "weight": sum(each) / len(folds), "folds": len(each) / len(folds)}
        for name, each in sorted(weights.items())
    ]
    strongest = sorted(rows, key=lambda row: -abs(row["weight"]))[:DRIVERS_SHOWN]
    for row in strongest:
        if defined := define(row["feature"].rpartition(": ")[2]):  # after any task's name
            row["unit"], row["definition"] = defined.unit, defined.text
    return strongest


def _choices(folds: Sequence[FoldResult]) -> list[Choice]:
    """How many folds made each choice. The members of a chosen list count one by one."""
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for fold in folds:
        for what, chosen in fold.choices.items():
            members = chosen if isinstance(chosen, list) else [chosen]
            tallies[what].update(m if isinstance(m, str) else json.dumps(m) for m in members)
    return [
        {"choice": what, "folds": tally.most_common()} for what, tally in sorted(tallies.items())
    ]
