"""External validation: a frozen model, tested on a study that it never saw."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.errors import Refused
from analysis.evaluation import baselines, cohorts, population, splits
from analysis.evaluation.cohorts import Cohort
from analysis.evaluation.criteria import QUALITY, Criteria
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.engine import Experiment
from analysis.evaluation.folds import FoldResult, as_lists, baseline_scores, sides
from analysis.evaluation.results import RunInfo
from analysis.evaluation.schema import Card
from analysis.evaluation.system import System
from analysis.tables.wording import counted

SPLIT = "external validation"
# A model's conditions on these hold in any study. Those on sites, devices or visits do not.
PORTABLE = ("sex", "age", *QUALITY)
TRAINED_ON = "the model trained on its participant's audio"
FEWEST = 2  # participants in each class


def select(
    table: pd.DataFrame,
    stored_card: Mapping[str, Any],
    criteria: Criteria,
    trained_on: Sequence[bool] | None,
    *,
    seed: int = 0,
) -> Cohort:
    """Select the recordings to test on, by the model's own label rule unless one is given.

    `trained_on` marks the recordings that the model trained on. All of their speakers are left out.
    """
    card = Card.load(stored_card)
    own = card.criteria
    heard = table["participant"][np.array(trained_on or [False] * len(table), bool)]
    try:
        cohort = cohorts.select(
            table,
            label=criteria.label or own.label,
            where=criteria.where,
            settled=[each for each in own.where if _applies(each, table, card)],
            excluded={TRAINED_ON: table["participant"].isin(heard)},
            seed=seed,
        )
    except Refused as reason:
        rule = f" The label rule is the model's, “{own.label}”, unless you give another."
        raise Refused(f"{reason}{rule * (not criteria.label)}") from reason
    if len(cohort.data.classes) != len(card.classes):
        raise Refused(
            f"The model predicts {_kind(card.classes)}, but the label “{cohort.rule}” is "
            f"{_kind(cohort.data.classes)}. Give a rule of the same kind as “{own.label}”."
        )
    splits.require(cohort.data, FEWEST, "A validation")
    return cohort


def experiment(
    cohort: Cohort, stored_card: Mapping[str, Any], *, overlap_checked: bool, **info: Any
) -> Experiment:
    """An experiment of one fold, in which everyone is held out. `info` goes to its `RunInfo`."""
    card, data = Card.load(stored_card), cohort.data
    overlap = {row["participant"] for row in cohort.exclusions if row["reason"] == TRAINED_ON}
    study = card.study or "its own study"
    people = counted(card.trained_on["participants"], "participant")
    details = RunInfo(
        system=card.system,
        method=f"The model had been trained on {people} of {study}. {card.method}",
        split=SPLIT,
        criteria=cohort.criteria,
        settings={"options": card.settings.get("options", {})},
        exclusions=cohort.exclusions,
        flow=cohort.flow,
        validation={
            "study": study,
            "label": card.criteria.label,
            "metrics": card.metrics,
            "differences": population.differences(_population(card), population.describe(data)),
            "overlap": len(overlap) if overlap_checked else None,
            "tasks": card.tasks,
        },
        **info,
    )
    everyone = tuple(sorted(set(data.table["participant"])))
    return Experiment(data, [splits.Fold(0, 0, (), everyone)], details)


def frozen_fold(system: System, data: Dataset) -> FoldResult:
    """Score every visit with the system as it is, beside baselines cross-validated on `data`."""
    scores = system.decision_function(data.unlabelled())
    alone, with_speech = _cross_validated_baselines(data, scores)
    return FoldResult(
        repeat=0,
        number=0,
        visits=data.visits.index.tolist(),
        scores=scores.tolist(),
        probabilities=system.decision_.probabilities(scores).tolist(),
        baselines=as_lists(alone),
        with_speech=as_lists(with_speech),
        parts=as_lists(system.part_scores(data.unlabelled())),
    )


def _cross_validated_baselines(data: Dataset, scores: Floats) -> list[dict[str, Floats]]:
    try:
        folds = splits.cross_validation(data, repeats=1)
        splits.check(data, folds)
    except Refused:  # too few participants to fit anything on
        return [baselines.constant(data, len(scores)), {}]
    gathered: list[dict[str, Floats]] = [{}, {}]
    for train, test in (sides(data, fold) for fold in folds):
        trained, tested = (data.visits.index.get_indexer(s.visits.index) for s in (train, test))
        found = baseline_scores(train, test, scores[trained], scores[tested])
        for whole, part in zip(gathered, found, strict=True):
            for name, rows in part.items():
                whole.setdefault(name, np.full_like(scores, np.nan))[tested] = rows
    return gathered


def _applies(condition: str, table: pd.DataFrame, card: Card) -> bool:
    """Whether a model's condition carries over. One on tasks does if the study has any of them."""
    name = cohorts.parse(condition)[0]
    return name in PORTABLE or (name == "task" and table["task"].isin(card.tasks).any())


def _population(card: Card) -> list[Any]:
    """The oldest cards have no Table 1, but their balance table counts each sex."""
    if card.population:
        return card.population
    rows = [row for row in card.balance["rows"] if row[1] != "Everyone"]
    counts = {sex: sum(row[2] for row in rows if row[1] == sex) for _, sex, *_ in rows}
    overall = {"n": sum(counts.values()), "missing": 0, "mean": None, "sd": None, "counts": counts}
    return [{"name": population.OF_PARTICIPANTS["sex"], "overall": overall}] * bool(counts)


def _kind(classes: Sequence[str]) -> str:
    return f"{len(classes)} classes" if classes else "a score"
