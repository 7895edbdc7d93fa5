"""Reads a table, however a spreadsheet or a person saved it."""

import codecs
import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from pathlib import Path

from analysis.errors import Refused
from analysis.spreadsheet import NUMBER, unescaped
from analysis.tables.wording import some
from analysis.tables.workbooks import sheets_as_text

LARGEST_TABLE_BYTES = 100 * 2**20
MOST_COLUMNS = 20_000
HEADER_WITHIN_LINES = 50
DELIMITERS = ",;\t|"
DEFAULT_ENCODING = "cp1252"
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", ".", "--undefined--"}
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,. '])\d{3}(?:\1\d{3})*((?!\1)[,.]\d+)?")
THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True, slots=True)
class Line:
    number: int
    cells: dict[str, str]  # by column name; empty cells are left out
    has_extra_cells: bool = False
    delimiter: str = ";"

    def text(self, column: str) -> str:
        """A cell of an optional column, with the usual spellings of "missing" as empty."""
        cell = self.cells.get(column, "")
        return "" if cell.lower() in MISSING else cell.replace("\N{NO-BREAK SPACE}", " ")

    def decimal(self, column: str, low: float = -math.inf, high: float = math.inf) -> float | None:
        """A cell as a number within limits, or None if it is missing."""
        if not (cell := self.text(column)):
            return None
        if self.delimiter != ";" and THOUSANDS_OR_DECIMAL.fullmatch(cell):
            raise Refused(f"{column} is {cell!r}, where the comma may mark decimals or thousands")
        if not NUMBER.fullmatch(plain := plain_number(cell)):
            raise Refused(f"{column} is {cell!r}, which is not a plain number")
        if not (math.isfinite(value := float(plain)) and low <= value <= high):
            raise Refused(f"{column} is {cell}, outside {low:g} to {high:g}")
        return value


@dataclass(frozen=True)
class Table:
    """A table's text with its header found. Iterating gives the lines that are not empty."""

    name: str
    text: str
    header_at: int = 0
    delimiter: str = ","
    notes: list[str] = field(default_factory=list)  # what the user should be told

    @property
    def titles(self) -> list[str]:
        """The header's cells as they were written."""
        return next(self._records())[1]

    @property
    def columns(self) -> dict[str, str]:
        """Each column's name, with its title as written."""
        return {name: title for title in self.titles if (name := column_name(title))}

    def __iter__(self) -> Iterator[Line]:
        return self.lines()

    def lines(self, renamed: Mapping[str, str] | None = None) -> Iterator[Line]:
        """`renamed` gives columns other names, or an empty one to leave them out."""
        header = [column_name(title) for title in self.titles]
        return self.lines_named([(renamed or {}).get(name, name) for name in header])

    def lines_named(self, names: Sequence[str]) -> Iterator[Line]:
        """With these names for the columns, in order. Those without a name are not looked at."""
        if twice := [name for name, count in Counter(names).items() if name and count > 1]:
            raise Refused(f"{self.name} has more than one column called {twice[0]!r}.")
        records = self._records()
        header = [column_name(title) for title in next(records)[1]]
        for number, cells in records:
            if any(cells) and not _repeats(header, cells):
                pairs = zip(names, cells, strict=False)
                filled = {name: cell for name, cell in pairs if name and cell}
                yield Line(number, filled, any(cells[len(header) :]), self.delimiter)

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        reader = csv.reader(
            islice(_lines_of(self.text), self.header_at, None),
            delimiter=self.delimiter,
            skipinitialspace=True,
            strict=True,
        )
        number = self.header_at + 1
        try:
            for cells in reader:
                yield number, [unescaped(cell.strip()) for cell in cells]
                number = self.header_at + reader.line_num + 1
        except csv.Error as error:
            where = f"{self.name}, line {number}"
            raise Refused(f"{where}: check its quotation marks ({error}).") from error


def plain_number(cell: str) -> str:
    """With a decimal point, and without marks that can only group thousands.

    >>> [plain_number(cell) for cell in ("8,5", "1,250.5", "1.250,5", "1 250", "1,2,3")]
    ['8.5', '1250.5', '1250.5', '1250', '1.2.3']
    """
    text = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
    if grouped := GROUPED.fullmatch(text):
        mark, decimals = grouped.groups()
        if decimals or mark not in ",." or text.count(mark) > 1:
            text = text.replace(mark, "")
    return text.replace(",", ".")


def read_table(path: Path, *, required: Sequence[str] = (), encoding: str = "") -> Table:
    """The table under the first line that names the required columns.

    Without any, it is under the first of the fullest early lines. `encoding` is that of a file
    that is not in Unicode.
    """
    texts, notes = texts_of(path, encoding)
    found = [(at, text) for text in texts if (at := _find_header(text, required))]
    if not found:
        needs = f"the columns {' and '.join(required)}" if required else "at least two columns"
        raise Refused(f"{path} needs to be a table with {needs}.")
    if required and len(found) > 1:
        raise Refused(f"{path} has {len(found)} sheets with these columns. Keep one of them.")
    (_, header_at, delimiter), text = max(found, key=lambda each: each[0][0])
    table = Table(str(path), text, header_at, delimiter, notes)
    if len(table.titles) > MOST_COLUMNS:
        raise Refused(f"{path} has more than {MOST_COLUMNS:,} columns.")
    return table


def find_table(path: Path, usual: Sequence[str] = (), *, encoding: str = "") -> Table:
    """The table with the usual columns or, failing that, the likeliest one."""
    try:
        return read_table(path, required=usual, encoding=encoding)
    except Refused:
        return read_table(path, encoding=encoding)


def column_name(title: str) -> str:
    """
    >>> column_name(" Start  S"), column_name("PHQ-9")
    ('start_s', 'phq9')
    """
    name = unicodedata.normalize("NFKC", title).replace("\ufeff", "").strip().lower()
    return re.sub(r"^(phq|gad)[_-]([789])$", r"\1\2", re.sub(r"\s+", "_", name))


def texts_of(path: Path, encoding: str = "") -> tuple[list[str], list[str]]:
    """The text of a file or of each sheet of a workbook, and a note on any older encoding."""
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_TABLE_BYTES + 1)
    except OSError as error:
        raise Refused(f"{path} cannot be read: {error.strerror}.") from error
    if len(data) > LARGEST_TABLE_BYTES:
        raise Refused(f"{path} is larger than {LARGEST_TABLE_BYTES // 2**20} MiB.")
    if not data.strip():
        return [], []
    if data.startswith(b"PK\x03\x04"):
        return list(sheets_as_text(path, LARGEST_TABLE_BYTES)), []
    from bs4.dammit import UnicodeDammit

    older = _codec(encoding or DEFAULT_ENCODING)
    title = encoding or "Windows-1252"
    remedy = "name its encoding (--encoding, such as cp1251, gbk or mac_roman) or save it in UTF-8"
    decoded = UnicodeDammit(data, user_encodings=["utf-8", older])  # a byte order mark comes first
    text, used = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    if decoded.contains_replacement_characters or not (used.startswith("utf") or used == older):
        raise Refused(f"{path} is not text in UTF-8 or {title}. If it is a table, {remedy}.")
    if used.startswith("utf"):
        return [text], []
    cells = (
        f"line {number} {cell.strip()[:60]!r}"
        for number, line in enumerate(_lines_of(text), 1)
        for cell in re.split(f"[{DELIMITERS}]", line)
        if not cell.isascii()
    )
    note = f"{path.name} is not in UTF-8, so it was read as {title}: {some(cells)}."
    return [text], [f"{note} If that is garbled, {remedy}."]


def _codec(encoding: str) -> str:
    try:
        b"a".decode(encoding, "ignore")  # which refuses codecs that give no text
        return codecs.lookup(encoding).name
    except LookupError, ValueError:
        raise Refused(f"{encoding!r} is not an encoding, such as cp1251 or gbk.") from None


def _lines_of(text: str) -> Iterator[str]:
    return io.StringIO(text, newline="")


def _find_header(text: str, required: Sequence[str]) -> tuple[int, int, str] | None:
    """The header's number of titles, its line and its delimiter."""
    fullest = None
    for index, line in enumerate(islice(_lines_of(text), HEADER_WITHIN_LINES)):
        splits = sorted(
            ((_split(line, each), each) for each in DELIMITERS), key=lambda s: -len(s[0])
        )
        for names, delimiter in splits:
            if required and set(required) <= set(names):
                return len(names), index, delimiter
            if (
                not required
                and len(names) > (fullest[0] if fullest else 0)
                and len(set(names) - {""}) > 1
            ):
                fullest = len(names), index, delimiter
    return fullest


def _split(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []
    names = [column_name(unescaped(cell)) for cell in cells[: MOST_COLUMNS + 1]]
    while names and not names[-1]:
        names.pop()
    return names


def _repeats(header: list[str], cells: list[str]) -> bool:
    """Tables that were joined end to end have the header again."""
    return all(column_name(a) == b for a, b in zip_longest(cells, header, fillvalue=""))
