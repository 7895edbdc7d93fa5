"""Stored landmarks and features. A row whose stamp is out of date counts as missing."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from analysis.audio import Audio, decode
from analysis.features import extractor
from analysis.features.inputs import MARKS, stamp
from analysis.landmarks import Landmarks
from studies.jobs.queue import CRASHED
from studies.recordings.models import FeatureRow, LandmarkRow, Recording

IDS_PER_QUERY = 5000  # SQLite limits a query's parameters


def current_landmarks() -> QuerySet[LandmarkRow]:
    return LandmarkRow.objects.filter(stamp=stamp(MARKS))


def current_features(name: str) -> QuerySet[FeatureRow]:
    return FeatureRow.objects.filter(set=name, stamp=extractor(name).stamp)


def lacking(recordings: QuerySet[Recording], sets: Iterable[str]) -> list[int]:
    """The recordings, unusable ones aside, that lack current landmarks or any of these sets."""
    incomplete = Q(status=Recording.Status.PENDING)
    for rows in (current_landmarks(), *map(current_features, sets)):
        incomplete |= ~Q(Exists(rows.filter(recording=OuterRef("pk"))))
    usable = recordings.exclude(status=Recording.Status.UNUSABLE)
    return list(usable.filter(incomplete).order_by("pk").values_list("pk", flat=True))


def due(recordings: QuerySet[Recording], sets: Iterable[str]) -> list[int]:
    """Those lacking, but for any that crashed its workers: that one is tried only on request."""
    return lacking(recordings.exclude(problem__endswith=CRASHED), sets)


def load_features(ids: Iterable[int], set: str) -> dict[int, dict[str, float]]:
    """Values by recording, NaN where undefined. Go by name: the database sets their order."""
    return {
        pk: {name: math.nan if value is None else value for name, value in values.items()}
        for pk, values in _column(current_features(set), "values", list(ids))
    }


def load_landmarks(ids: Iterable[int]) -> dict[int, Landmarks]:
    stored = _column(current_landmarks(), "data", list(ids))
    return {pk: Landmarks.from_bytes(bytes(data)) for pk, data in stored}


def open_audio(recording: Recording) -> Audio:
    with recording.audio.open("rb") as file:
        return decode(file, start_s=recording.start_s, end_s=recording.end_s)


def _column(rows: QuerySet[Any], column: str, ids: Sequence[int]) -> Iterator[tuple[int, Any]]:
    for start in range(0, len(ids), IDS_PER_QUERY):
        chosen = rows.filter(recording__in=ids[start : start + IDS_PER_QUERY])
        yield from chosen.values_list("recording", column)
