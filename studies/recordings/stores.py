"""Stored inputs. Each is kept under its name and stamp, so versions are never mixed."""

import io
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Any

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import Exists, OuterRef, QuerySet

from analysis.features import EXTRACTORS
from analysis.features.inputs import (
    IMPORTED,
    Imported,
    Input,
    Marks,
    Need,
    Phrases,
    Storage,
    resolve,
)
from analysis.landmarks import Landmarks
from studies.recordings.models import ArrayRow, FeatureRow, InputRow, LandmarkRow, Recording

IDS_PER_QUERY = 5000  # SQLite limits a query's parameters


class Store:
    """One form of storage: a table with a row for each recording, input and stamp."""

    def rows(self, need: Input) -> QuerySet[Any]:
        raise NotImplementedError

    def new_row(self, recording: Recording, need: Input, value: Any, gaps: str) -> InputRow:
        """An unsaved row. Any file that it names has been written."""
        raise NotImplementedError

    def load(self, need: Input, ids: Sequence[int]) -> dict[int, Any]:
        """The values of those of these recordings that have one."""
        raise NotImplementedError

    def _read(self, need: Input, ids: Sequence[int], *columns: str) -> Iterator[tuple[Any, ...]]:
        for some in batched(ids, IDS_PER_QUERY, strict=False):
            yield from self.rows(need).filter(recording__in=some).values_list("recording", *columns)


class ValueStore(Store):
    def rows(self, need: Input) -> QuerySet[FeatureRow]:
        return FeatureRow.objects.filter(set=need.name, stamp=need.stamp)

    def new_row(self, recording: Recording, need: Input, value: Any, gaps: str) -> FeatureRow:
        plain = {name: float(v) if math.isfinite(v) else None for name, v in value.items()}
        key = {"set": need.name, "stamp": need.stamp}
        return FeatureRow(recording=recording, values=plain, gaps=gaps, **key)

    def load(self, need: Input, ids: Sequence[int]) -> dict[int, dict[str, float]]:
        return {pk: with_nan(values) for pk, values in self._read(need, ids, "values")}


class LandmarkStore(Store):
    def rows(self, need: Input) -> QuerySet[LandmarkRow]:
        return LandmarkRow.objects.filter(stamp=need.stamp)

    def new_row(self, recording: Recording, need: Input, value: Any, gaps: str) -> LandmarkRow:
        data = value.to_bytes()
        return LandmarkRow(recording=recording, stamp=need.stamp, count=len(value), data=data)

    def load(self, need: Input, ids: Sequence[int]) -> dict[int, Landmarks]:
        return {pk: Landmarks.from_bytes(bytes(data)) for pk, data in self._read(need, ids, "data")}


@dataclass(frozen=True, slots=True)
class StoredArray:
    """Read from storage whenever numpy asks for it, so that training holds one at a time."""

    file: str
    count: int

    def __len__(self) -> int:
        return self.count

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        with default_storage.open(self.file) as file:
            return np.load(io.BytesIO(file.read()))


class ArrayStore(Store):
    """Encrypted files in numpy's format. They are a cache: backups and exports leave them out."""

    def rows(self, need: Input) -> QuerySet[ArrayRow]:
        return ArrayRow.objects.filter(set=need.name, stamp=need.stamp)

    def new_row(self, recording: Recording, need: Input, value: Any, gaps: str) -> ArrayRow:
        np.save(content := io.BytesIO(), value)
        name = f"frames/{recording.visit.participant_id}/{recording.pk}.npy"
        file = default_storage.save(name, ContentFile(content.getvalue()))
        key = {"set": need.name, "stamp": need.stamp}
        return ArrayRow(recording=recording, file=file, count=len(value), **key)

    def load(self, need: Input, ids: Sequence[int]) -> dict[int, StoredArray]:
        """A row whose file has gone is deleted, so that it is computed again."""
        found = {}
        for pk, file, count in list(self._read(need, ids, "file", "count")):
            if default_storage.exists(file):
                found[pk] = StoredArray(file, count)
            else:
                ArrayRow.objects.filter(recording=pk, file=file).delete()
        return found


STORES: dict[Storage, Store] = {
    "values": ValueStore(),
    "landmarks": LandmarkStore(),
    "array": ArrayStore(),
}


def rows_of(need: Input) -> QuerySet[Any]:
    return STORES[need.storage].rows(need)


def current_landmarks() -> QuerySet[LandmarkRow]:
    return rows_of(Marks())


def current_features(need: Need) -> QuerySet[FeatureRow]:
    """The rows of a set, in its newest version if it is given by name."""
    return ValueStore().rows(resolve(need))


def latest_features(name: str) -> QuerySet[FeatureRow]:
    """Each recording's last stored row of a set, whichever version that is."""
    rows = FeatureRow.objects.filter(set=name)
    return rows.exclude(Exists(rows.filter(recording=OuterRef("recording"), pk__gt=OuterRef("pk"))))


def load_features(ids: Iterable[int], need: Need) -> dict[int, dict[str, float]]:
    """Values by recording, NaN where undefined. Go by name: the database sets their order."""
    return ValueStore().load(resolve(need), list(ids))


def load_landmarks(ids: Iterable[int]) -> dict[int, Landmarks]:
    return LandmarkStore().load(Marks(), list(ids))


def load_phrases(ids: Iterable[int]) -> dict[int, list[tuple[float, float]]]:
    """The start and end of each stretch of speech, in seconds, by recording."""
    return {
        pk: [(edges[f"start{n}"], edges[f"end{n}"]) for n in range(len(edges) // 2)]
        for pk, edges in load_features(ids, Phrases()).items()
    }


def stored_sets(recordings: QuerySet[Recording]) -> list[Input]:
    """The newest version of each set that any of these recordings has as a table, by name."""
    rows = FeatureRow.objects.filter(recording__in=recordings).values_list("set", "stamp")
    found = {
        name: Imported(name) if stamp == IMPORTED else resolve(name)
        for name, stamp in rows.distinct()
        if stamp == IMPORTED or name in EXTRACTORS
    }
    return [found[name] for name in sorted(found)]


def with_nan(values: dict[str, float | None]) -> dict[str, float]:
    return {name: math.nan if value is None else value for name, value in values.items()}
