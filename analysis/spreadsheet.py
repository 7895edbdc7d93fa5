"""Writes tables that are safe to open in a spreadsheet, and that Excel and R both read."""

import csv
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import IO, Any

# Text that already has apostrophes there gets one more, so that the escape can be undone.
FORMULA = re.compile(r"'*[=+\-@\t\r]")
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
MISSING = {"", "na", "n/a", "nan"}  # ways to write that a value was not given
BYTE_ORDER_MARK = "\ufeff"
HELD_IN_MEMORY_BYTES = 16 * 2**20


def cell(value: Any) -> Any:
    """Escape text that would run as a formula. Numbers stay numbers, and NaN is an empty cell.

    >>> [cell(value) for value in ("=1+1", "-1+1", "-1.5", -1.5, float("nan"))]
    ["'=1+1", "'-1+1", '-1.5', -1.5, '']
    """
    if isinstance(value, str):
        return "'" + value if FORMULA.match(value) and not NUMBER.fullmatch(value) else value
    return "" if value is None or value != value else value


def unescaped(text: str) -> str:
    """Undo what `cell` does to text."""
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


def write_csv(
    file: IO[str], columns: Iterable[str], rows: Iterable[Sequence[Any]], delimiter: str = ","
) -> None:
    """Write a table. Open the file in UTF-8 with `newline=""`.

    Excel reads UTF-8 only after a byte order mark, which trips simpler readers. So a CSV file gets
    one only if it holds more than ASCII, and its rows are held back until that is known.
    """
    lines = ([cell(value) for value in row] for row in chain([columns], rows))
    if delimiter == "," and file is not sys.stdout:
        with SpooledTemporaryFile(HELD_IN_MEMORY_BYTES, "w+", encoding="utf-8", newline="") as held:
            writer = csv.writer(held)
            for line in lines:
                writer.writerow(line)
                if not all(value.isascii() for value in line if isinstance(value, str)):
                    file.write(BYTE_ORDER_MARK)
                    break
            held.seek(0)
            shutil.copyfileobj(held, file)
    csv.writer(file, delimiter=delimiter).writerows(lines)
