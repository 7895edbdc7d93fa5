"""Finding the recording that a row of someone's table is about."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from django.db.models import QuerySet

from analysis.errors import Refused
from analysis.tables.manifest import tidy_id, tidy_name
from analysis.tables.paths import caseless
from analysis.tables.reading import Line
from analysis.tables.spelling import category_key, unpadded
from studies.recordings.intake import digest
from studies.recordings.models import Recording

# An export's paths hold the numbers of the participant and of the file's first recording.
EXPORTED = re.compile(
    r"(?:audio/|sub-)(?P<code>[a-z0-9]*)n(?P<person>\d{1,18})"
    r"(?:/|_ses-\d+_task-[a-z0-9]*_run-)(?P<recording>\d{1,18})_[a-z0-9]*\.\w+$"
)
SAME_TIME_S = 0.001
Spelling = Callable[[str], str]


class Known(NamedTuple):
    pk: int
    name: str
    sha256: str
    person: int
    participant: str
    visit: str
    task: str
    start_s: float
    end_s: float | None


class RecordingFinder:
    """Matches a `path` to the recordings' names, to an export's paths, or to a file's content.

    The last is tried only with a `folder`, from which relative paths start.
    """

    def __init__(self, recordings: QuerySet[Recording], folder: Path | None = None) -> None:
        self.folder = folder
        people = "visit__participant", "visit__participant__code", "visit__name"
        rows = recordings.values_list("pk", "name", "sha256", *people, "task", "start_s", "end_s")
        self.by_pk = {row[0]: Known(*row) for row in rows}
        self.by_name, self.by_ending, self.by_hash = (
            defaultdict[object, list[Known]](list) for _ in range(3)
        )
        for known in self.by_pk.values():
            parts = _parts(known.name)
            self.by_name[parts].append(known)
            for start in range(1, len(parts)):
                self.by_ending[parts[start:]].append(known)
            self.by_hash[known.sha256].append(known)

    def find(self, line: Line) -> int | None:
        """The recording's id, or None if there is none. Refuses a row that fits several."""
        path = line.cells.get("path", "").replace("\\", "/")
        found = self._exported(path) or self._named(path) or self._same_content(path)
        exact = [known for known in found if _agrees(known, line, caseless, caseless)]
        found = exact or [known for known in found if _agrees(known, line, unpadded, category_key)]
        if len(found) > 1:
            raise Refused(
                f"{path} fits {len(found)} recordings. Tell them apart with more of the path, or "
                "with the manifest's columns participant, visit, task, start_s and end_s"
            )
        return found[0].pk if found else None

    def _exported(self, path: str) -> list[Known]:
        match = EXPORTED.search(path.lower())
        if not match or not (first := self.by_pk.get(int(match["recording"]))):
            return []
        code = re.sub(r"[^a-z0-9]", "", first.participant.lower())
        if first.person != int(match["person"]) or not code.startswith(match["code"]):
            return []
        return [known for known in self.by_hash[first.sha256] if known.person == first.person]

    def _named(self, path: str) -> Sequence[Known]:
        """Those named exactly so, or else those whose name ends the path or is ended by it."""
        parts = _parts(path)
        alike = self.by_name.get(parts, [])
        exact = [known for known in alike if known.name == path]
        shorter = (self.by_name.get(parts[start:]) for start in range(1, len(parts)))
        return exact or alike or self.by_ending.get(parts) or next(filter(None, shorter), [])

    def _same_content(self, path: str) -> Sequence[Known]:
        try:
            if self.folder is None or not (self.folder / path).is_file():
                return []
            with (self.folder / path).open("rb") as file:
                return self.by_hash.get(digest(file), [])
        except OSError, ValueError:
            return []


def _parts(path: str) -> tuple[str, ...]:
    return PurePosixPath(caseless(path).replace("\\", "/")).parts or ("",)


def _agrees(known: Known, line: Line, id_key: Spelling, name_key: Spelling) -> bool:
    """Whether whatever else the row says of its recording is true of this one."""
    names: dict[str, Spelling]
    names = {"participant": tidy_id, "visit": tidy_id, "task": tidy_name}
    for column, tidy in names.items():
        key = id_key if column == "participant" else name_key
        if line.text(column) and key(tidy(line.text(column))) != key(getattr(known, column)):
            return False
    for column in ("start_s", "end_s"):
        given, own = line.decimal(column), getattr(known, column)
        if given is not None and own is not None and abs(given - own) > SAME_TIME_S:
            return False
    return True
