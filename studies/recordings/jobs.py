import math
from collections.abc import Sequence
from datetime import timedelta
from functools import partial

import numpy as np
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from analysis.audio import Audio
from analysis.errors import UnusableAudio
from analysis.features import FRAMES, STANDARD_SETS, extractor
from analysis.features.inputs import MARKS, stamp
from analysis.landmarks import DEFAULT_DETECTOR, detect
from studies.jobs.queue import every, job, warm_up
from studies.participants.models import Participant
from studies.recordings import frames
from studies.recordings.extraction import (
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


@warm_up
def load_compiled_code() -> None:
    from analysis.audio.synthesis import Voice, speak

    audio = speak(Voice(), seconds=2.0, rng=np.random.default_rng(0))
    for name in STANDARD_SETS:
        extractor(name)(audio)


def note_failure(recording_id: int, sets: Sequence[str], message: str) -> None:
    """Our failure is not the recording's: its status stays, so that it can be tried again."""
    Recording.objects.filter(pk=recording_id).update(problem=f"the analysis failed: {message}")


@job(queue="fresh", on_failure=note_failure, may_crash=True)
def analyse(recording_id: int, sets: Sequence[str] = STANDARD_SETS) -> None:
    """Decode a recording once, and store its landmarks and these sets where missing or stale."""
    row = Recording.objects.filter(pk=recording_id).exclude(status=Recording.Status.UNUSABLE)
    if (recording := row.first()) is None:
        return
    stored = set(recording.feature_rows.values_list("set", "stamp"))
    wanted = [name for name in dict.fromkeys(sets) if (name, stamp(name)) not in stored]
    has_landmarks = current_landmarks().filter(recording=recording).exists()
    if has_landmarks and not wanted and recording.status == Recording.Status.READY:
        return
    try:
        audio = open_audio(recording)
        marks = None if has_landmarks else detect(audio, DEFAULT_DETECTOR)
        features = [_measured(recording, name, audio) for name in wanted]
    except UnusableAudio as reason:
        row.update(status=Recording.Status.UNUSABLE, problem=str(reason))
        return
    with transaction.atomic():
        if row.update(status=Recording.Status.READY, problem="", duration_s=audio.duration_s):
            if marks is not None:
                found = {"stamp": stamp(MARKS), "count": len(marks), "data": marks.to_bytes()}
                LandmarkRow.objects.update_or_create(recording=recording, defaults=found)
            _replace(recording, features)
        else:  # it was erased meanwhile
            frames.discard(each.values for each in features)


def _measured(recording: Recording, name: str, audio: Audio) -> FeatureRow:
    measure = extractor(name)
    if FRAMES in name:
        plain, gaps = frames.store(recording, np.asarray(measure(audio))), ""
    else:
        values, gaps = measure.explained(audio)
        plain = {key: float(v) if math.isfinite(v) else None for key, v in values.items()}
    return FeatureRow(recording=recording, set=name, stamp=measure.stamp, values=plain, gaps=gaps)


def _replace(recording: Recording, rows: list[FeatureRow]) -> None:
    old = recording.feature_rows.filter(set__in=[row.set for row in rows])
    transaction.on_commit(partial(frames.discard, list(old.values_list("values", flat=True))))
    old.delete()
    FeatureRow.objects.bulk_create(rows)
