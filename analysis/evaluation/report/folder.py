"""An experiment's folder: `report.html`, `predictions.csv` and `result.json`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.evaluation.report import experiment, files, page

FILES = {
    "report.html": "text/html",
    "predictions.csv": "text/csv",
    "result.json": "application/json",
}


def content(
    name: str, result: Mapping[str, Any], predictions: pd.DataFrame, notice: str = ""
) -> bytes:
    """One of the files. A `notice` stands at the top of the report."""
    if name == "report.html":
        return page.document(experiment.title(result), experiment.sections(result), notice).encode()
    if name == "result.json":
        return files.as_json(result)
    return files.as_csv(predictions.columns, predictions.itertuples(index=False))


def write(folder: Path, result: Mapping[str, Any], predictions: pd.DataFrame) -> None:
    files.write(folder, {name: content(name, result, predictions) for name in FILES})
