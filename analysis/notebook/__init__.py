"""From a table of audio files to a report, with no server and no database."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.base import BaseEstimator

from analysis.errors import Refused
from analysis.evaluation import cohorts, estimators, first_visit, lengths, splits
from analysis.evaluation.baselines import BACKGROUND
from analysis.evaluation.change.features import change as model_features
from analysis.evaluation.change.visits import cohort_to_follow
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.engine import Evaluation, evaluate
from analysis.evaluation.results import RunInfo
from analysis.evaluation.significance.designs import cohort_to_test
from analysis.evaluation.significance.features import significance as compare_features
from analysis.evaluation.significance.sets import need_of
from analysis.evaluation.system import System
from analysis.notebook.loading import Table, load, with_more_inputs
from analysis.systems import DEFAULT_SYSTEM, SYSTEMS

__all__ = ["change", "experiment", "load", "significance"]

GIVEN = "table"  # the name of the set that a user's own table of features stands for


def experiment(
    manifest: Table,
    system: str | BaseEstimator = DEFAULT_SYSTEM,
    *,
    folder: Path | str | None = None,
    options: dict[str, Any] | None = None,
    features: pd.DataFrame | Sequence[str] = (),
    label: str = "",
    where: Sequence[str] = (),
    split: str = "cv",
    repeats: int | None = None,
    test_percent: int = 25,
    from_first_visit: bool = False,
    seed: int = 0,
    optimism: bool = False,
    leave_session_out: bool = False,
    shuffles: int = 0,
) -> Evaluation:
    """Do what `pataka experiment` does, with the same arguments and the same result.

    `system` may be a scikit-learn estimator. It then reads `features`: the names of feature sets,
    or a table of numbers, with a `path` column or with a row for each of the manifest's.
    """
    table = features if isinstance(features, pd.DataFrame) else None
    sets = (
        [GIVEN] if table is not None else [features] if isinstance(features, str) else [*features]
    )
    options = dict(sorted((options or {}).items()))
    built, name, usual_repeats = _system(system, options, sets)
    if from_first_visit:
        first_visit.check(built)
    cohort = load(
        manifest,
        [*built.needs, BACKGROUND],
        folder=folder,
        features=table,
        select=first_visit.select if from_first_visit else cohorts.select,
        label=label,
        where=where,
        seed=seed,
    )
    data, sizes = cohort.data, {"repeats": repeats or usual_repeats, "percent": test_percent}
    folds, described = splits.by_scheme(data, split, **sizes)
    if not from_first_visit:
        data = with_more_inputs(data, lengths.cuts(data, built.needs))
    info = RunInfo(
        name,
        _method(system, built, options, data),
        described,
        criteria=cohort.criteria,
        settings={"options": options} | ({"from_first_visit": True} if from_first_visit else {}),
        exclusions=cohort.exclusions,
        flow=cohort.flow,
    )
    checks = {"optimism": optimism, "sessions": leave_session_out, "shuffles": shuffles}
    return evaluate(built, data, folds, info=info, **checks)


def significance(
    manifest: Table,
    name: str,
    *,
    folder: Path | str | None = None,
    label: str = "",
    where: Sequence[str] = (),
    visits: Sequence[str] = (),
    adjust: Sequence[str] = (),
    pooled: bool = False,
) -> dict[str, Any]:
    """Do what `pataka significance` does for the set `name`, with the same result."""
    chosen: dict[str, Any] = {"where": where, "adjust": adjust}
    select = partial(cohort_to_test, label=label, visits=visits, **chosen)
    cohort = load(manifest, [need_of(name), BACKGROUND], folder=folder, select=select)
    chosen |= {"rule": cohort.rule, "paired": bool(visits), "pooled": pooled}
    return compare_features(cohort.data, name, exclusions=cohort.exclusions, **chosen)


def change(
    manifest: Table,
    name: str,
    *,
    folder: Path | str | None = None,
    outcome: str = "",
    by: str = "",
    where: Sequence[str] = (),
    adjust: Sequence[str] = (),
) -> dict[str, Any]:
    """Do what `pataka change` does for the set `name`, with the same result."""
    chosen: dict[str, Any] = {"outcome": outcome, "by": by, "where": where, "adjust": adjust}
    select = partial(cohort_to_follow, **chosen)
    cohort = load(manifest, [need_of(name), BACKGROUND], folder=folder, select=select)
    return model_features(cohort.data, name, exclusions=cohort.exclusions, **chosen)


def _system(
    system: str | BaseEstimator, options: dict[str, Any], sets: list[str]
) -> tuple[System, str, int]:
    """The system, its name and its usual number of repeats."""
    if not isinstance(system, str):
        if options:
            raise Refused("Give an estimator its settings itself, and not as options.")
        built = system if isinstance(system, System) else estimators.on_tables(system, tuple(sets))
        return built, type(system).__name__, splits.REPEATS
    recipe = SYSTEMS.named(system)
    if sets:
        options["features"] = ",".join(sets)
    return recipe.system(options), system, recipe.repeats


def _method(system: Any, built: System, options: dict[str, Any], data: Dataset) -> str:
    if isinstance(system, str):
        return SYSTEMS[system].describe(options, severity=not data.classes)
    return built.describe(not data.classes)
