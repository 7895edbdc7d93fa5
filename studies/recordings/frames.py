"""The cache of frame matrices. They are too large for the database, which holds their names."""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from studies.recordings.models import Recording


@dataclass(frozen=True, slots=True)
class StoredFrames:
    """Read from storage whenever numpy asks for it, so that training holds one at a time."""

    file: str
    count: int

    def __len__(self) -> int:
        return self.count

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        with default_storage.open(self.file) as file:
            return np.load(io.BytesIO(file.read()))


def store(recording: Recording, frames: np.ndarray) -> dict[str, Any]:
    """Write them in numpy's format, and give the values for their `FeatureRow`."""
    file = io.BytesIO()
    np.save(file, frames)
    name = f"frames/{recording.visit.participant_id}/{recording.pk}.npy"
    return {"file": default_storage.save(name, ContentFile(file.getvalue())), "count": len(frames)}


def discard(stored: Iterable[dict[str, Any]]) -> None:
    """Delete the files behind the values of any feature rows that have one."""
    for values in stored:
        if isinstance(name := values.get("file"), str):
            default_storage.delete(name)
