"""A workbook's sheets as the CSV text that a spreadsheet would save."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from analysis.errors import Refused

MOST_CELLS = 20_000_000


def sheets_as_text(path: Path, largest_bytes: int) -> Iterator[str]:
    """Line numbers are the sheet's row numbers, unless a cell holds a line break."""
    try:
        _check_size(path, largest_bytes)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        for name in book.sheet_names:
            text = io.StringIO()
            rows = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
            csv.writer(text).writerows(map(_cell, row) for row in rows)
            yield text.getvalue()
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise Refused(f"{path} cannot be read as a workbook: {error}.") from error


def _check_size(path: Path, largest_bytes: int) -> None:
    """Calamine holds a sheet as a full rectangle, however few of its cells are filled."""
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > largest_bytes:
            raise Refused(f"{path} unpacks to more than {largest_bytes // 2**20} MiB.")
        for part in archive.infolist():
            rows = columns = 0
            for cell in re.finditer(rb'\br="([A-Z]{1,3})(\d{1,9})"[^>/]*>', archive.read(part)):
                rows, columns = max(rows, int(cell[2])), max(columns, _column_number(cell[1]))
            if rows * columns > MOST_CELLS:
                raise Refused(f"{path} has a sheet that spans more than {MOST_CELLS:,} cells.")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(letters[::-1]))


def _cell(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
