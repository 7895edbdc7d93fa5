"""What an importer finds, before anything is written."""

import os
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any

from analysis.errors import Refused


@dataclass(frozen=True, slots=True)
class Entry:
    """One recording. `person`, `sitting` and `take` hold fields of its participant, visit and self.

    Values that were not given are left out.
    """

    where: str  # for messages, such as "row 12"
    file: Path
    name: str
    participant: str
    visit: str
    person: dict[str, Any] = field(default_factory=dict)
    sitting: dict[str, Any] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)
    take: dict[str, Any] = field(default_factory=dict)
    covariates: dict[str, str] = field(default_factory=dict)


@dataclass
class Corpus:
    entries: list[Entry] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)  # any one of them stops the import
    notes: list[str] = field(default_factory=list)  # what was passed over or repaired


def inside(folder: Path, written: str) -> Path:
    """The file that a table names, with either kind of slash. It must lie in the folder."""
    relative = PureWindowsPath(written)
    file = Path(os.path.realpath(folder / relative.as_posix()))
    if relative.drive or not file.is_relative_to(folder.resolve()):
        raise Refused(f"{written} is outside the corpus's folder; give a path inside it")
    return file
