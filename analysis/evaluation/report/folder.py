"""An experiment's folder: `report.html`, `predictions.csv` and `result.json`."""

import io
import json
from pathlib import Path

import pandas as pd

from analysis.evaluation.findings import Result
from analysis.evaluation.report import experiment, page
from analysis.spreadsheet import write_csv

FILES = {
    "report.html": "text/html",
    "predictions.csv": "text/csv",
    "result.json": "application/json",
}


def content(name: str, result: Result, predictions: pd.DataFrame) -> bytes:
    text = io.StringIO()
    if name == "report.html":
        text.write(page.document(experiment.title(result), experiment.sections(result)))
    elif name == "result.json":
        json.dump(result, text, indent=1, allow_nan=False)
    else:
        write_csv(text, predictions.columns, predictions.itertuples(index=False))
    return text.getvalue().encode()


def write(folder: Path, result: Result, predictions: pd.DataFrame) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in FILES:
        (folder / name).write_bytes(content(name, result, predictions))
