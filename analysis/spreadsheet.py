"""Tables that are safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

# Text that already has apostrophes there gets one more, so that the escape can be undone.
FORMULA = re.compile(r"'*[=+\-@\t\r]")


def cell(value: Any) -> Any:
    """Text cannot run as a formula, numbers stay numbers, and NaN is an empty cell.

    >>> [cell(value) for value in ("=1+1", -1.5, float("nan"))]
    ["'=1+1", -1.5, '']
    """
    if isinstance(value, str):
        return "'" + value if FORMULA.match(value) else value
    return "" if value is None or value != value else value


def unescaped(text: str) -> str:
    """Undoes what `cell` does to text."""
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


def write_csv(
    file: TextIO, columns: Iterable[str], rows: Iterable[Sequence[Any]], delimiter: str = ","
) -> None:
    """Write rows as they come. Open the file with `newline=""`."""
    writer = csv.writer(file, delimiter=delimiter)
    writer.writerow(map(cell, columns))
    writer.writerows(map(cell, row) for row in rows)
