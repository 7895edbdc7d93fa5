import math
from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from analysis.errors import UnusableAudio
from analysis.features import STANDARD_SETS, extractor
from analysis.features.inputs import MARKS, stamp
from analysis.landmarks import DEFAULT_DETECTOR, detect
from studies.jobs.queue import every, job
from studies.participants.models import Participant
from studies.recordings.extraction import (
    current_features,
    current_landmarks,
    open_audio,
)
from studies.recordings.models import Chunk, FeatureRow, LandmarkRow, Recording

ABANDONED_AFTER = timedelta(days=2)


@every(seconds=600)
def sweep_chunks() -> None:
    """Nothing is lost by this: a phone that comes back later sends its take from the start."""
    old = Q(created_at__lt=timezone.now() - ABANDONED_AFTER)
    Chunk.objects.filter(old | Q(visit__participant__status=Participant.Status.WITHDRAWN)).delete()


def note_failure(recording_id: int, sets: Sequence[str], message: str) -> None:
    """Our failure is not the recording's: its status stays, so that it is tried again."""
    Recording.objects.filter(pk=recording_id).update(problem=f"the analysis failed: {message}")


@job(queue="fresh", on_failure=note_failure)
def analyse(recording_id: int, sets: Sequence[str] = STANDARD_SETS) -> None:
    """Decode a recording once, and store its landmarks and these sets where missing or stale."""
    row = Recording.objects.filter(pk=recording_id).exclude(status=Recording.Status.UNUSABLE)
    if (recording := row.first()) is None:
        return
    wanted = [name for name in sets if not current_features(name).filter(recording=recording)]
    has_landmarks = current_landmarks().filter(recording=recording).exists()
    if has_landmarks and not wanted and recording.status == Recording.Status.READY:
        return
    try:
        audio = open_audio(recording)
        marks = None if has_landmarks else detect(audio, DEFAULT_DETECTOR)
        features = {name: extractor(name)(audio) for name in wanted}
    except UnusableAudio as reason:
        row.update(status=Recording.Status.UNUSABLE, problem=str(reason))
        return
    with transaction.atomic():
        if not row.update(status=Recording.Status.READY, problem="", duration_s=audio.duration_s):
            return
        if marks is not None:
            found = {"stamp": stamp(MARKS), "count": len(marks), "data": marks.to_bytes()}
            LandmarkRow.objects.update_or_create(recording=recording, defaults=found)
        for name, values in features.items():
            measured = {"stamp": extractor(name).stamp, "values": _as_json(values)}
            FeatureRow.objects.update_or_create(recording=recording, set=name, defaults=measured)


def _as_json(values: dict[str, float]) -> dict[str, float | None]:
    return {name: float(value) if math.isfinite(value) else None for name, value in values.items()}
