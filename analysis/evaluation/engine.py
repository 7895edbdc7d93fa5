"""A whole evaluation in one call, for notebooks. The platform runs the same steps as jobs."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from analysis.evaluation import results, splits
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.findings import Result
from analysis.evaluation.folds import Outcome, run_fold
from analysis.evaluation.report import folder
from analysis.evaluation.system import System


@dataclass(frozen=True)
class Evaluation:
    result: Result
    predictions: pd.DataFrame
    outcomes: list[Outcome]

    def save(self, path: Path | str) -> None:
        """Write `report.html`, `predictions.csv` and `result.json` into a folder."""
        folder.write(Path(path), self.result, self.predictions)


def evaluate(
    system: System,
    data: Dataset,
    folds: list[splits.Fold] | None = None,
    about: results.About | None = None,
) -> Evaluation:
    """Train and test in each fold, by default those of 5 x 5 cross-validation."""
    folds = folds or splits.cross_validation(data)
    splits.check(data, folds)
    outcomes = [run_fold(system, data, fold) for fold in folds]
    result = results.summarise(data, outcomes, about or results.About(type(system).__name__))
    return Evaluation(result, results.predictions(data, outcomes), outcomes)
