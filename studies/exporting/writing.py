"""Writes a whole export, a file at a time."""

import json
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import PurePosixPath
from typing import Any

from django.utils import timezone
from tqdm import tqdm

from analysis.errors import Refused
from analysis.landmarks import Landmarks
from analysis.tables.manifest import COLUMNS as MANIFEST_COLUMNS
from pataka.encryption import DecryptionError, read_through
from pataka.storage import encrypted_storage
from studies.access.models import AuditEntry
from studies.exporting import tidy
from studies.exporting.scope import BATCH, Scope
from studies.exporting.sinks import Column, Sink, Table
from studies.exporting.summary import Summary
from studies.recordings.models import Recording
from studies.recordings.stores import current_landmarks

MANIFEST = {
    "participant": "visit__participant__code",
    "visit": "visit__name",
    "visit_order": "visit__order",
    "date": "visit__date",
    "label": "visit__label",
    **{name: f"visit__participant__{name}" for name in ("sex", "age", "site", "split")},
    **{name: name for name in ("task", "device", "start_s", "end_s", "excluded")},
}
COVARIATES = ("visit__participant__covariates", "visit__covariates", "covariates")


@dataclass(frozen=True)
class Layout:
    parquet: bool = False
    bids: bool = False

    def __post_init__(self) -> None:
        if self.parquet and not find_spec("pyarrow"):
            raise Refused('Parquet needs an extra: pip install ".[parquet]" in the checkout.')

    def place(self, table: str) -> str:
        suffix = "parquet" if self.parquet else "tsv" if self.bids else "csv"
        return f"{'phenotype' if self.bids else 'tables'}/{table}.{suffix}"


def write(scope: Scope, sink: Sink, layout: Layout) -> Summary:
    """Write an export, or raise `ConsentChanged`, after which what was written must be deleted.

    The checksums come last, so they mark a whole export.
    """
    scope = scope.pinned()
    permissions = scope.permissions()
    paths, problems = _write_audio(scope, sink, layout)
    tables = {layout.place(table.name): table for table in tidy.tables(scope)}
    tables["manifest.csv"] = _manifest(scope, paths)
    if layout.bids:
        tables["participants.tsv"] = _subjects(scope)
        about = {"Name": scope.study.name, "BIDSVersion": "1.9.0", "DatasetType": "raw"}
        sink.text("dataset_description.json", json.dumps(about, indent=1))
    for name, table in tables.items():
        sink.table(name, table)
    sink.table("codebook.csv", _codebook(tables))
    marks = (
        current_landmarks().filter(recording__in=scope.recordings).values_list("recording", "data")
    )
    for pk, data in marks.iterator(BATCH):
        sink.text(f"textgrids/{pk}.TextGrid", Landmarks.from_bytes(bytes(data)).to_textgrid())
    speakers = scope.recordings.values_list("visit__participant", flat=True)
    summary = Summary(
        pataka=version("pataka"),
        study=scope.study.name,
        synthetic=scope.study.synthetic,
        made=timezone.now().isoformat(timespec="seconds"),
        for_reuse=scope.for_reuse,
        declined_reuse=scope.declined_reuse,
        single_answers=scope.answers,
        participants=scope.people.count(),
        recordings=scope.recordings.count(),
        recordings_with_audio=len(paths),
        audio_not_shared=sum(scope.audio and not scope.has_audio(pk) for pk in speakers),
        problems=problems,
    )
    scope.check_unchanged(permissions)
    sink.text("export.json", json.dumps(summary.dump(), indent=1))
    sink.text("checksums.sha256", "".join(sink.checksums))
    return summary


def _write_audio(scope: Scope, sink: Sink, layout: Layout) -> tuple[dict[int, str], list[str]]:
    """Each recording's path, and a message for any that storage could not give."""
    paths, written, problems = {}, dict[str, str](), []
    person = ("visit__participant", "visit__participant__code")
    recordings = scope.recordings.values_list("pk", "audio", "task", "visit__order", *person)
    for pk, stored, task, order, person_id, code in tqdm(recordings, unit="file", disable=None):
        if not scope.has_audio(person_id):
            continue
        if stored not in written:  # excerpts share their file
            stem = _path(_subject(code, person_id), order, pk, task, layout.bids)
            path = stem + PurePosixPath(stored).suffix
            try:
                _copy(stored, sink, path)
            except FileNotFoundError, DecryptionError:
                problems.append(f"The audio of recording {pk} is missing or damaged.")
                continue
            written[stored] = path
        paths[pk] = written[stored]
    return paths, problems


def _copy(stored: str, sink: Sink, path: str) -> None:
    with encrypted_storage.open(stored) as source:
        read_through(source)  # or a damaged file would be left half written
        with sink.file(path) as target:
            shutil.copyfileobj(source, target, 2**20)


def _label(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "", text)[:40]


def _subject(code: str, pk: int) -> str:
    """Safe as a folder's name, and unique even where letter case counts for nothing."""
    return f"{_label(code)}n{pk}"


def _path(subject: str, visit_order: int, pk: int, task: str, bids: bool) -> str:
    task = _label(task) or "speech"
    if not bids:
        return f"audio/{subject}/{pk}_{task}"
    folders = f"sub-{subject}", f"ses-{visit_order + 1}"
    return f"{'/'.join(folders)}/audio/{'_'.join(folders)}_task-{task}_run-{pk}_audio"


def _manifest(scope: Scope, paths: dict[int, str]) -> Table:
    scores = tidy.score_columns(scope)
    keys = tidy.covariate_keys(scope, scope.recordings, *COVARIATES)
    files = {
        "path": Column(str, "The audio, relative to this file"),
        "file_name": Column(str, "Its name in the imported corpus"),
    }
    unnamed = _added_by_staff(scope)

    def rows() -> Iterator[list[Any]]:
        stored = scope.recordings.values_list(
            "pk", "name", *MANIFEST.values(), "visit__scores", *COVARIATES
        )
        for pk, name, *cells, totals, of_person, of_visit, own in stored.iterator(BATCH):
            if pk in paths:
                yield [
                    paths[pk],
                    "" if str(pk) in unnamed else name,
                    *cells,
                    *map(totals.get, scores),
                    *map((of_person | of_visit | own).get, keys),
                ]

    covariates = tidy.covariate_columns(keys, {*MANIFEST_COLUMNS, *scores})
    return Table("manifest", files | tidy.named(*MANIFEST) | scores | covariates, rows())


def _added_by_staff(scope: Scope) -> set[str]:
    """The keys of voice notes and uploads. 0.1.0 kept their files' names, which name people."""
    entries = AuditEntry.objects.filter(study=scope.study, model=Recording._meta.label_lower)
    return set(entries.filter(action="added").values_list("key", flat=True))


def _subjects(scope: Scope) -> Table:
    columns = {"participant_id": Column(str, "The BIDS subject")} | tidy.named(
        "participant", "sex", "age"
    )
    people = scope.people.order_by("pk").values_list("code", "pk", "sex", "age").iterator(BATCH)
    rows = (
        [f"sub-{_subject(code, pk)}", code, sex or "n/a", "n/a" if age is None else age]
        for code, pk, sex, age in people
    )
    return Table("participants", columns, rows)


def _codebook(tables: dict[str, Table]) -> Table:
    kinds = {str: "text", int: "integer", float: "number"}
    headings = ("file", "column", "type", "meaning", "unit", "feature_set")
    rows = [
        [file, name, kinds[c.kind], c.meaning, c.unit, c.feature_set]
        for file, table in tables.items()
        for name, c in table.columns.items()
    ]
    return Table("codebook", dict.fromkeys(headings, Column(str, "")), rows)
