"""Importing a table of features that a lab computed with its own tools."""

import re
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

import numpy as np
from django.db import transaction

from analysis.errors import Refused
from analysis.features import EXTRACTORS
from analysis.features.inputs import Imported, Marks, Phrases
from analysis.tables import manifest
from analysis.tables.reading import Line, Table, column_name, read_table
from analysis.tables.wording import counted, some
from studies.access.models import Study
from studies.participants.models import Participant
from studies.protocols.scales import scales_of
from studies.recordings.covariates import covariate_names
from studies.recordings.matching import RecordingFinder
from studies.recordings.models import FeatureRow, ImportedSet, Recording
from studies.recordings.stores import ValueStore, rows_of

NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,39}")
RESERVED = {Marks().name, Phrases().name, "durations"}
KEYS = ("path", "participant", "visit", "task", "start_s", "end_s")
# Row numbers and ids, which follow the label wherever a table is sorted by it.
COUNTERS = re.compile(r"unnamed:_\d+|\.\.\.\d+|index|row|id|(recording|participant|visit)(_id)?")
MEANT_AS_NUMBER = re.compile(r"[-+\d.,'() ]+")
POINT_OR_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")  # in a table of decimal commas
LONGEST_TITLE, LARGEST_VALUE = 200, 1e100  # a square must not overflow
WRITTEN_AT_ONCE = 200


@dataclass(frozen=True)
class FeatureTable:
    columns: list[str]
    values: dict[int, np.ndarray]  # by recording; NaN is undefined
    notes: list[str]


def set_names(study: Study) -> list[str]:
    """Every feature set that the study can use: the built-in ones, then its imported ones."""
    return [*EXTRACTORS, *study.imported_sets.order_by("name").values_list("name", flat=True)]


def import_features(
    study: Study,
    name: str,
    path: Path,
    *,
    replace: bool = False,
    encoding: str = "",
    folder: Path | None = None,
) -> list[str]:
    """Store a table as the set `name`, whole or not at all. Gives a summary, and then any notes.

    Rows join those that the set has. With `replace`, the set starts afresh. `folder` is where the
    table's paths start, if its audio may be read to recognise recordings.
    """
    if not NAME.fullmatch(name):
        raise Refused("A set's name is a letter, then up to 39 letters, digits, hyphens or _.")
    if name.lower() in {*EXTRACTORS, *RESERVED}:
        raise Refused(f"Pataka has its own set called {name}. Choose another name.")
    own = Recording.objects.filter(visit__participant__study=study)
    recordings = own.exclude(visit__participant__status=Participant.Status.WITHDRAWN)
    table = read_table(path, required=["path"], encoding=encoding)
    found = _read(table, RecordingFinder(recordings, folder), _study_columns(study))
    replaced = _store(study, name, found, replace=replace)
    summary = (
        f"Imported {counted(len(found.columns), 'feature')} of "
        f"{counted(len(found.values), 'recording')} as the set {name}."
    )
    notes = [f"That replaced the values of {counted(replaced, 'recording')}."] * bool(replaced)
    having = rows_of(Imported(name)).values("recording")
    if without := list(recordings.exclude(pk__in=having).values_list("name", flat=True)):
        count = counted(len(without), "recording")
        notes.append(f"Analyses of this set leave out {count} with no row: {some(without)}.")
    return [summary, *table.notes, *found.notes, *notes]


def _study_columns(study: Study) -> set[str]:
    """The names of all that a label can be made from, also as an export writes them."""
    covariates = [column_name(name) for name in covariate_names(study)]
    exported = (f"covariate_{name}" for name in covariates)
    return {*manifest.COLUMNS, *scales_of(study), *covariates, *exported}


def _read(table: Table, finder: RecordingFinder, not_features: set[str]) -> FeatureTable:
    titles, notes = [" ".join(title.split()) for title in table.titles], []
    names = [column_name(title) for title in titles]
    is_feature = [bool(n) and n not in not_features and not COUNTERS.fullmatch(n) for n in names]
    others = [t for t, n, f in zip(titles, names, is_feature, strict=True) if n and not f]
    if others := [title for title in others if column_name(title) not in KEYS]:
        notes.append(f"Left out, as they describe the study and not the speech: {some(others)}.")
    columns = [title for title, feature in zip(titles, is_feature, strict=True) if feature]
    if any(len(title) > LONGEST_TITLE or "\0" in title for title in columns):
        raise Refused(f"A column's name is longer than {LONGEST_TITLE} characters, or holds NUL.")
    read = [t if f else n * (n in KEYS) for t, n, f in zip(titles, names, is_feature, strict=True)]

    rows, unknown, numbers = dict[int, np.ndarray](), list[str](), _Numbers(columns)
    for line in table.lines_named(read):
        try:
            if line.has_extra_cells:
                raise Refused("the row has more cells than the header")
            row, pk = numbers.of(line), finder.find(line)
            if pk is None:
                unknown.append(_described(line))
            elif not np.array_equal(rows.setdefault(pk, row), row, equal_nan=True):
                raise Refused("an earlier row has other values for the same recording")
        except Refused as reason:
            raise Refused(f"Line {line.number}: {reason}. Nothing was imported.") from reason
    if not rows:
        raise Refused(
            f"No row is of a recording in this study: {some(unknown) or 'there are no rows'}. Give "
            "each path as the study's manifest or its export has it."
        )
    if unknown:
        count = counted(len(unknown), "row")
        notes.append(f"Skipped {count} with no recording in this study: {some(unknown)}.")
    kept = numbers.numeric()
    if dropped := [title for title, keep in zip(columns, kept, strict=True) if not keep]:
        notes.append(f"Left out, as they hold no numbers: {some(dropped)}.")
    if not kept.any():
        raise Refused(" ".join(["The table has no column of features.", *notes]))
    columns = [title for title, keep in zip(columns, kept, strict=True) if keep]
    return FeatureTable(columns, {pk: row[kept] for pk, row in rows.items()}, notes)


def _described(line: Line) -> str:
    """With all that the row says of its recording, as any of that may be what does not fit."""
    details = ", ".join(f"{key} {line.text(key)}" for key in KEYS[1:] if line.text(key))
    path = line.cells.get("path", f"line {line.number}")
    return f"{path} ({details})" if details else path


class _Numbers:
    """Reads rows of numbers, and then tells columns of text from numbers with a slip in them."""

    def __init__(self, columns: list[str]) -> None:
        self.columns = columns
        self.has_numbers = np.zeros(len(columns), bool)
        self.first_fault: dict[int, str] = {}
        self.has_commas, self.first_doubt = False, ""

    def of(self, line: Line) -> np.ndarray:
        row = np.full(len(self.columns), np.nan)
        for place, column in enumerate(self.columns):
            cell = line.cells.get(column, "")
            try:
                row[place] = line.decimal(column, -LARGEST_VALUE, LARGEST_VALUE)
            except Refused as reason:
                self.first_fault.setdefault(place, f"Line {line.number}: {reason}")
                self.has_numbers[place] |= bool(MEANT_AS_NUMBER.fullmatch(cell))
                continue
            self.has_commas |= "," in cell
            if not self.first_doubt and POINT_OR_THOUSANDS.fullmatch(cell):
                self.first_doubt = f"Line {line.number}: {column} is {cell!r}"
        self.has_numbers |= np.isfinite(row)
        return row

    def numeric(self) -> np.ndarray:
        """Which columns are features. One that is empty throughout counts."""
        faults = [fault for place, fault in self.first_fault.items() if self.has_numbers[place]]
        if self.has_commas and self.first_doubt:
            faults.append(f"{self.first_doubt}, where the point may mark decimals or thousands")
        if faults:
            raise Refused(f"{faults[0]}. Nothing was imported.")
        is_text = np.isin(np.arange(len(self.columns)), list(self.first_fault))
        return ~is_text & self.has_numbers.any()


@transaction.atomic
def _store(study: Study, name: str, table: FeatureTable, *, replace: bool) -> int:
    """Gives the number of recordings whose earlier values went."""
    Study.objects.select_for_update(no_key=True).get(pk=study.pk)
    need = Imported(name)
    known = study.imported_sets.filter(name__iexact=name).first()
    if known and known.name != name:
        raise Refused(
            f"This study has a set called {known.name}. Use that spelling, or another name."
        )
    if known and not replace and (differing := set(known.columns) ^ set(table.columns)):
        raise Refused(
            f"The set {name} has other columns than this table: {some(sorted(differing))}. Choose "
            "a new name, or replace the set (--replace), after which its models cannot score."
        )
    old = rows_of(need).filter(recording__visit__participant__study=study)
    replaced = old.delete()[0] if replace else 0
    for ids in batched(table.values, WRITTEN_AT_ONCE, strict=False):
        replaced += old.filter(recording__in=ids).delete()[0]
        still_here = Recording.objects.filter(pk__in=ids).only("pk")  # not erased meanwhile
        FeatureRow.objects.bulk_create(
            ValueStore().new_row(
                each, need, dict(zip(table.columns, table.values[each.pk], strict=True)), ""
            )
            for each in still_here
        )
    ImportedSet.objects.update_or_create(
        study=study, name=name, defaults={"columns": table.columns}
    )
    return replaced
