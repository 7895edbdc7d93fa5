"""The files of a report's folder, as bytes."""

import io
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from analysis.spreadsheet import write_csv


def as_csv(columns: Iterable[str], rows: Iterable[Sequence[Any]]) -> bytes:
    write_csv(text := io.StringIO(), columns, rows)
    return text.getvalue().encode()


def as_json(result: Mapping[str, Any]) -> bytes:
    return json.dumps(result, indent=1, allow_nan=False).encode()


def write(folder: Path, files: Mapping[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
