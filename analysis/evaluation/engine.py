"""An experiment as independent steps. A notebook runs them in turn, and a server as jobs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import clone
from sklearn.base import BaseEstimator

from analysis.evaluation import calibration, results, splits
from analysis.evaluation.bootstrap import HeldOut
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.estimators import as_system
from analysis.evaluation.folds import MOST_SESSION_FITS, FoldResult, run_fold, sides
from analysis.evaluation.report import folder
from analysis.evaluation.shuffling import shuffled_labels
from analysis.evaluation.splits import Fold
from analysis.evaluation.system import System


@dataclass(frozen=True)
class Evaluation:
    result: dict[str, Any]  # as in result.json; `schema.Result` describes it
    predictions: pd.DataFrame

    def save(self, path: Path | str) -> None:
        """Write `report.html`, `predictions.csv` and `result.json` into a folder."""
        folder.write(Path(path), self.result, self.predictions)


@dataclass(frozen=True)
class Experiment:
    """Its steps are the folds, and then one repeat with shuffled labels for each of `shuffles`."""

    data: Dataset
    folds: list[Fold]
    info: results.RunInfo = field(default_factory=results.RunInfo)
    optimism: bool = False
    shuffles: int = 0
    sessions: bool = False

    def __len__(self) -> int:
        return len(self.folds) + self.shuffles

    def fits(self) -> int:
        """About how many times the system is trained."""
        visits = min(self.data.visits["participant"].value_counts().max(), MOST_SESSION_FITS)
        first_repeat = sum(fold.repeat == 0 for fold in self.folds)
        each = 1 + self.optimism + self.sessions * int(visits)
        return len(self.folds) * each + self.shuffles * first_repeat

    def forecast_s(self, system: System) -> float:
        """About how much processor time a slow search will take; 0 for the other systems."""
        return self.fits() * system.seconds_per_fold(self.data.of_people(self.folds[0].train))

    def step(self, system: System, index: int) -> Any:
        """Run one step. Its plain values depend on nothing but the experiment and the index."""
        if index >= len(self.folds):
            return self._shuffled(system, index)
        checks = {"optimism": self.optimism, "sessions": self.sessions}
        return run_fold(system, self.data, self.folds[index], **checks).dump()

    def gather(self, steps: Sequence[Any]) -> Evaluation:
        """Summarise the values of all the steps."""
        folds = [FoldResult.load(step) for step in steps[: len(self.folds)]]
        result = results.summarise(self.data, folds, self.info, steps[len(self.folds) :])
        predictions = results.predictions(self.data, folds)
        if not self.data.classes:  # only here, as a model's card must hold nobody's score
            result["scatter"] = calibration.scatter(predictions)
        return Evaluation(result, predictions)

    def _shuffled(self, system: System, index: int) -> float | None:
        """The lead metric of the whole pipeline on shuffled labels, if they leave it defined."""
        labels = shuffled_labels(self.data, 1, np.random.default_rng([self.data.seed, index]))[0]
        data = self.data.having(label=labels[self.data.visit_of])
        pairs = [sides(data, fold) for fold in self.folds if fold.repeat == 0]
        if not all(splits.trainable(train) for train, _ in pairs):
            return None
        scores = [clone(system).fit(train).decision_function(test) for train, test in pairs]
        held = HeldOut(data, [(0, test.visits.index) for _, test in pairs], resamples=0)
        lead = held.merit(held.measure(np.concatenate(scores)))[0]
        return None if np.isnan(lead) else float(lead)


def evaluate(
    system: System | BaseEstimator, data: Dataset, folds: list[Fold] | None = None, **options: Any
) -> Evaluation:
    """Train and test in each fold, by default those of 5 x 5 cross-validation.

    A scikit-learn estimator reads all the dataset's tables of features, other than `background`.
    """
    system = as_system(system, data)
    experiment = Experiment(data, folds or splits.cross_validation(data), **options)
    splits.check(data, experiment.folds)
    system.check(data)
    return experiment.gather([experiment.step(system, index) for index in range(len(experiment))])
