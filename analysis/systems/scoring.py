"""A trained model's score for each audio file or each row of a manifest, with no database."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.audio import decode
from analysis.errors import Refused, UnusableAudio
from analysis.evaluation.cohorts import NO_SPEECH
from analysis.evaluation.dataset import Dataset
from analysis.features.inputs import Input, Phrases
from analysis.systems.stored import Model
from analysis.tables.manifest import Manifest, read_manifest
from analysis.tables.reading import read_table

SCORED_AT_ONCE = 100


@dataclass(frozen=True)
class Take:
    """Audio to score. `path` is how the output names `file`."""

    path: str
    file: Path
    sex: str
    task: str
    start_s: float = 0.0
    end_s: float | None = None
    participant: str = ""
    visit: str = ""

    def __str__(self) -> str:
        return self.path


def measure(needs: Sequence[Input], take: Take) -> dict[Input, Any]:
    audio = decode(take.file, start_s=take.start_s, end_s=take.end_s)
    if not Phrases().measure(audio):
        raise UnusableAudio(NO_SPEECH)
    return {need: need.measure(audio) for need in needs}


def predictions(
    model: Model, measured: Iterable[tuple[Take, dict[Input, Any]]]
) -> Iterator[tuple[Take, tuple[float, float, float | None]]]:
    """`Model.predictions` for each take, as a visit of its own."""
    remaining, classes = iter(measured), tuple(model.card["classes"])
    while some := dict(islice(remaining, SCORED_AT_ONCE)):
        table = pd.DataFrame({"sex": take.sex, "task": take.task} for take in some)
        inputs = {need: need.stack([own[need] for own in some.values()]) for need in model.needs}
        data = Dataset.of(table.assign(participant=table.index), inputs, classes=classes)
        yield from zip(some, model.predictions(data), strict=True)


def listed_in(
    path: Path, tasks: Sequence[str], *, sex: str, task: str
) -> tuple[list[Take], Manifest]:
    """A manifest's takes, and the manifest with its notes and problems.

    `tasks` are the model's. `sex` and `task` are for the rows that have none.
    """
    (manifest, written), takes = _read(path), []
    if not manifest.rows and not manifest.problems:
        raise Refused(f"{path} lists no recordings.")
    for row in manifest.rows:
        assert row.file
        name = written[row.where]
        if row.excluded:
            manifest.notes.append(f"{name} is not scored, as it is excluded: {row.excluded}")
            continue
        try:
            own_task = known_task(row.task, tasks) if row.task and any(tasks) else task
        except Refused as reason:
            manifest.problems.append(f"{row.where}: {name}: {reason}")
            continue
        rest = row.start_s, row.end_s, row.participant, row.visit
        takes.append(Take(name, row.file, row.sex or sex, own_task, *rest))
    return takes, manifest


def _read(path: Path) -> tuple[Manifest, dict[str, str]]:
    """A manifest, which here may leave out who speaks, and each row's path as it is written."""
    table = read_table(path, required=["path"])
    lines = {line.number: line.cells for line in table}
    written = {f"line {number}": cells.get("path", "") for number, cells in lines.items()}
    if "participant" in table.columns:
        return read_manifest(path, path.parent), written
    rows = [{"participant": "unknown", **cells} for cells in lines.values()]
    frame = pd.DataFrame(rows, list(lines), [*table.columns, "participant"])
    numbered = frame.reindex(range(2, max(lines, default=1) + 1))  # lines keep their numbers
    return read_manifest(numbered, path.parent), written


def known_task(given: str, tasks: Sequence[str]) -> str:
    """The model's spelling of a task."""
    alike = [task for task in tasks if task.casefold() == given.casefold()]
    if not alike:
        named = ", ".join(filter(None, tasks)) or "none by name"
        raise Refused(f"The model knows no task “{given}”. It knows {named}. Or give no task.")
    return given if given in alike else alike[0]
