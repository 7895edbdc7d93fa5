"""Reads a manifest: a table with a row for each recording."""

import io
import math
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from analysis.errors import Refused
from analysis.spreadsheet import NUMBER
from analysis.tables.dates import DAY_FIRST, date_order, parse_date
from analysis.tables.identifiers import identifying
from analysis.tables.paths import LONGEST_PATH, Folder
from analysis.tables.people import ListedPerson, contradictions, grouped, impossible_ages
from analysis.tables.reading import MISSING, Line, Table, column_name, read_table
from analysis.tables.rows import ONLY_VISIT, Row
from analysis.tables.sexes import SEXES
from analysis.tables.spelling import lookalike_ids, spelled_alike
from analysis.tables.visit_order import put_in_order
from analysis.tables.wording import some

if TYPE_CHECKING:
    import pandas as pd

Limits = tuple[float, float]
REQUIRED = ("path", "participant")
SCORES: dict[str, Limits] = {"score": (-math.inf, math.inf), "diagnosis": (0, 1)}
SCORES |= {"phq9": (0, 27), "phq8": (0, 24), "gad7": (0, 21), "bdi2": (0, 63), "hamd": (0, 76)}
OPTIONAL = ("visit", "date", "task", "label", "sex", "age", "device", "site", "split")
COLUMNS = (
    *REQUIRED,
    *OPTIONAL,
    "start_s",
    "end_s",
    *SCORES,
    "visit_order",
    "excluded",
    "file_name",
)
OF_EXPORTS = {"visit", "visit_order", "excluded", "start_s", "end_s", "split", "device", "site"}
LABELS = {"0": 0, "1": 1, "false": 0, "true": 1, "no": 0, "yes": 1}
NOT_EXCLUDED = {"0", "0.0", "false", "no", "n"}  # in a column of flags, and not of reasons
SPLITS = {"train": "train", "test": "test"}
DATE_AS_GIVEN = "date_as_given"  # the covariate for a cell that a visit's date cannot stand for
LONGEST_NAME, OLDEST, MOST_COLUMNS = 200, 130, 1000


@dataclass
class Manifest:
    """The rows of a table or of a known corpus, and what must be said about them."""

    rows: list[Row] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # rows that are left out
    notes: list[str] = field(default_factory=list)  # what was decided for the user
    conflicts: list[str] = field(default_factory=list)  # reasons to use none of it
    layout: str = "manifest"
    columns: dict[str, str] = field(default_factory=dict)  # what each is read as; "" if left out
    is_export: bool = False  # nobody typed it, so its names are taken as they are
    visit_order: Sequence[str] = ()  # see `put_in_order`

    def people(self) -> tuple[list[ListedPerson], list[str]]:
        """Everyone with their visits in order, and all reasons to refuse the manifest."""
        people = grouped(self.rows)
        conflicts = [*self.conflicts, *(said for one in people for said in contradictions(one))]
        conflicts += (doubts := put_in_order(people, self.visit_order))
        if not doubts:
            conflicts += [said for person in people for said in impossible_ages(person)]
        return people, conflicts

    def check(self) -> list[ListedPerson]:
        """Everyone with their visits in order, unless the manifest must be refused."""
        people, conflicts = self.people()
        if conflicts:
            raise Refused("\n".join(conflicts))
        return people


def read_manifest(
    source: Path | pd.DataFrame,
    folder: Path | str | None = None,
    *,
    need_audio: bool = True,
    columns: Mapping[str, str] | None = None,
    scales: Mapping[str, Limits] | None = None,
    encoding: str = "",
    dates: str = "",
    visit_order: Sequence[str] = (),
) -> Manifest:
    """Read a file, a folder's manifest.csv or a data frame.

    Paths start at `folder`, or else beside the file, which they then cannot leave. `columns` says
    what columns are read as: another name, their own to keep one that looks identifying, or none
    to leave one out. `scales` are further columns of scores. `dates` is one of `DATE_ORDERS`.
    """
    chosen = {column_name(theirs): ours for theirs, ours in (columns or {}).items()}
    required = REQUIRED if need_audio else REQUIRED[1:]
    theirs = {ours: name for name, ours in chosen.items()}
    sought = [theirs.get(name, name) for name in required]
    if isinstance(source, Path):
        path = source / "manifest.csv" if source.is_dir() else source
        table = read_table(path, required=sought, encoding=encoding)
        files = Folder(Path(folder or path.parent), confined=folder is None)
    else:
        table, files = _as_table(source, sought), Folder(Path(folder or "."), confined=False)
    manifest = Manifest(notes=list(table.notes), visit_order=visit_order)
    scores = SCORES | dict(scales or {})
    known = {*COLUMNS, *scores}
    lines = _lines(table, chosen, known, manifest)
    try:
        dates = dates or date_order(lines, "date")
    except Refused as doubt:
        if not manifest.is_export:  # the first release kept any text under this name
            manifest.conflicts.append(str(doubt))
            dates = DAY_FIRST
    if {"h", "m"} <= {line.text("sex").lower() for line in lines}:
        manifest.conflicts.append("With H in the column sex, M may mean either. Write F and M.")
    with_visits = {_who(line) for line in lines if "visit" in line.cells}
    keep_dates = manifest.is_export and _dates_are_of_recordings(lines)
    for line in lines:
        try:
            _check_cells(line, required)
            if "visit" not in line.cells and _who(line) in with_visits:
                raise Refused("visit is empty, though the participant's other rows name theirs")
            manifest.rows.append(_row(line, files, scores, dates, keep_dates))
        except Refused as reason:
            path_given = line.cells.get("path", "no path")
            manifest.problems.append(f"line {line.number}: {path_given}: {reason}")
    if unread := [r for r in manifest.rows if DATE_AS_GIVEN in r.covariates and not r.date]:
        cells = some(f"{row.where} {row.covariates[DATE_AS_GIVEN][:60]!r}" for row in unread)
        manifest.notes.append(f"Kept as the covariate {DATE_AS_GIVEN}, and not as dates: {cells}.")
    if manifest.is_export:
        manifest.rows = [_without_prefixes(row, known) for row in manifest.rows]
    else:
        manifest.conflicts += lookalike_ids(manifest.rows)
        manifest.rows = spelled_alike(manifest.rows)
    return manifest


def tidy_name(text: str) -> str:
    """A name with single spaces, in one Unicode composition."""
    if len(text) > LONGEST_NAME:
        raise Refused(f"{text[:20]!r}... is longer than {LONGEST_NAME} characters")
    return unicodedata.normalize("NFC", " ".join(text.split()))


@lru_cache(maxsize=4096)
def tidy_id(text: str) -> str:
    """As `tidy_name`, and 7.0 is 7: pandas writes it so in a column that has gaps."""
    return re.sub(r"^(\d+)[.,]0$", r"\1", tidy_name(text))


def _as_table(frame: pd.DataFrame, required: Sequence[str]) -> Table:
    frame.to_csv(text := io.StringIO(), index=False)
    table = Table("The manifest", text.getvalue())
    if absent := set(required) - set(table.columns):
        raise Refused(f"The manifest needs the column {min(absent)}.")
    return table


def _lines(
    table: Table, chosen: Mapping[str, str], known: Collection[str], manifest: Manifest
) -> list[Line]:
    """The lines under our column names, without the columns that are left out."""
    header = list(table.columns)
    if absent := [name for name in chosen if name not in header]:
        raise Refused(f"{table.name} has no column {absent[0]!r}.")
    if len(header) > MOST_COLUMNS:
        raise Refused(f"{table.name} has more than {MOST_COLUMNS} columns.")
    manifest.columns = {name: chosen.get(name, name) for name in header}
    manifest.is_export = set(header) >= OF_EXPORTS
    lines = list(table.lines(chosen))
    for name in header:
        if not (ours := manifest.columns[name]) or ours in known:
            continue
        cells = {line.cells.get(ours, "") for line in lines}
        dropped = set() if manifest.is_export else _gaps_among_numbers(cells)
        if name not in chosen and (kind := identifying(name, list(cells))):
            manifest.columns[name] = ""
            manifest.notes.append(
                f"The column {name!r} is left out, as it looks like {kind}. "
                f"If it identifies nobody, keep it (--keep {name})."
            )
            dropped = cells
        for line in lines if dropped else ():
            if line.cells.get(ours) in dropped:
                del line.cells[ours]
    return lines


def _gaps_among_numbers(cells: set[str]) -> set[str]:
    """The cells such as NA in a covariate of numbers. Among words, or as "none", they may be meant.

    >>> _gaps_among_numbers({"21,5", "NA"}), _gaps_among_numbers({"EU", "NA"})
    ({'NA'}, set())
    """
    gaps = {cell for cell in cells if cell.lower() in MISSING and cell.lower() != "none"}
    return gaps if all(NUMBER.fullmatch(_covariate(cell)) for cell in cells - gaps) else set()


def _who(line: Line) -> str:
    return tidy_id(line.cells.get("participant", "")[:LONGEST_NAME])


def _dates_are_of_recordings(lines: Sequence[Line]) -> bool:
    """Whether the column has times of day, or more than one day for some visit."""
    dated = {(_who(line), line.text("visit"), line.text("date")) for line in lines}
    return len(dated) > len({each[:2] for each in dated}) or any(":" in at for *_, at in dated)


def _without_prefixes(row: Row, known: Collection[str]) -> Row:
    """An export puts `covariate_` before a covariate that has the name of one of our columns."""
    bare = {name: name.removeprefix("covariate_") for name in row.covariates}
    covariates = {bare[k] if bare[k] in known else k: v for k, v in row.covariates.items()}
    return replace(row, covariates=covariates)


def _check_cells(line: Line, required: Sequence[str]) -> None:
    if line.has_extra_cells:
        raise Refused("the row has more cells than the header")
    if any("\0" in cell for cell in line.cells.values()):
        raise Refused("the row holds a NUL character")
    for column in required:
        if column not in line.cells:
            raise Refused(f"{column} is empty")


def _row(
    line: Line, files: Folder, scales: Mapping[str, Limits], dates: str, keep_date: bool
) -> Row:
    name = line.cells.get("path", "").replace("\\", "/")
    start_s, end_s = line.decimal("start_s", 0) or 0.0, line.decimal("end_s", 0)
    if end_s is not None and end_s <= start_s:
        raise Refused("end_s is not after start_s")
    order, excluded = line.decimal("visit_order", 0, 10**6), tidy_name(line.text("excluded"))
    others = (k for k in line.cells if k not in scales and k not in COLUMNS)
    covariates = {k: _covariate(line.cells[k]) for k in others}
    if line.text("diagnosis") not in ("", "0", "1", "0.0", "1.0"):  # the name of a condition
        covariates["diagnosis"] = line.cells["diagnosis"]
    given = (k for k in scales if k in line.cells and k not in covariates)
    scores = {k: _score(line, k, scales[k]) for k in given}
    sex = SEXES.get(line.text("sex").lower(), "")
    if line.text("sex") and not sex:  # "other", or a code that only its study can read
        covariates["sex_as_given"] = line.text("sex")
    date = _date(line, dates)
    if line.text("date") and (keep_date or not date):
        covariates[DATE_AS_GIVEN] = line.text("date")
    return Row(
        where=f"line {line.number}",
        file=files.find(name) if name else None,
        name=line.cells.get("file_name", name)[:LONGEST_PATH],
        visit_order=None if order is None else int(order),
        date=date,
        excluded="" if excluded.lower() in NOT_EXCLUDED else excluded,
        participant=tidy_id(line.cells["participant"]),
        visit=tidy_id(line.cells.get("visit", ONLY_VISIT)),
        task=tidy_name(line.text("task")),
        label=_choice(line, "label", LABELS),
        scores={column: score for column, score in scores.items() if score is not None},
        sex=sex,
        age=line.decimal("age", 0, OLDEST),
        device=tidy_name(line.text("device")),
        site=tidy_name(line.text("site")),
        split=_choice(line, "split", SPLITS) or "",
        start_s=start_s,
        end_s=end_s,
        covariates=covariates,
    )


def _date(line: Line, order: str) -> datetime | None:
    """A cell that is not a whole date refuses its row only where it has to order the visits."""
    try:
        return parse_date(line.text("date"), order) if order and line.text("date") else None
    except Refused:
        if "visit" in line.cells and not line.text("visit_order"):
            raise
        return None


def _score(line: Line, column: str, limits: Limits) -> float | None:
    """A study's own outcome may be written as yes or no."""
    if column not in SCORES and (word := line.text(column).lower()).isalpha() and word in LABELS:
        return float(LABELS[word])
    return line.decimal(column, *limits)


def _choice[T](line: Line, column: str, choices: Mapping[str, T]) -> T | None:
    if not (cell := line.text(column)):
        return None
    if (key := re.sub(r"[.,]0+$", "", cell.lower())) not in choices:
        raise Refused(f"{column} is {cell!r}, not {' or '.join(list(choices)[:2])}")
    return choices[key]


def _covariate(cell: str) -> str:
    """Covariates stay text, but a decimal comma that cannot mark thousands becomes a point."""
    plain = cell.replace("\N{MINUS SIGN}", "-")
    if re.fullmatch(r"-?(0,\d+|\d+,(\d{1,2}|\d{4,})|\d+(\.\d+)?)", plain):
        return plain.replace(",", ".")
    return unicodedata.normalize("NFC", cell).replace("\N{NO-BREAK SPACE}", " ")
