"""The analysis of recordings as jobs, and the periodic upkeep of what they store."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.db.models import Q
from django.utils import timezone

from analysis.errors import Refused
from analysis.features import STANDARD_SETS, extractor, inputs, inputs_v1
from studies.jobs.queue import enqueue_many, every, job, progress, warm_up
from studies.participants.models import Participant
from studies.recordings.computing import compute_inputs, lacking
from studies.recordings.models import Chunk, Recording

ABANDONED_AFTER = timedelta(days=2)
REFRESH_GROUP, REFRESHED_AT_ONCE = "refresh", 200  # few enough that other work gets its turn


@every(seconds=600)
def sweep_chunks() -> None:
    """Nothing is lost by this: a phone that comes back later sends its take from the start."""
    old = Q(created_at__lt=timezone.now() - ABANDONED_AFTER)
    Chunk.objects.filter(old | Q(visit__participant__status=Participant.Status.WITHDRAWN)).delete()


@warm_up
def load_compiled_code() -> None:
    from analysis.audio.synthesis import sample_speech

    audio = sample_speech()
    for name in STANDARD_SETS:
        extractor(name)(audio)


def note_failure(recording_id: int, *rest: Any) -> None:
    """Keep the message, which comes last. The status stays, so that it can be tried again."""
    Recording.objects.filter(pk=recording_id).update(problem=f"the analysis failed: {rest[-1]}")


def analyse_together(ids: Sequence[int], needs: Sequence[Any] = STANDARD_SETS) -> None:
    """Compute recordings' inputs, given as `Input.to_json` or, as in Pataka 0.1.0, by name."""
    try:
        wanted = [inputs_v1.newest(n) if isinstance(n, str) else inputs.from_json(n) for n in needs]
        inputs.prepare(wanted)
    except Refused:  # no fault of the recording's; `check_installation` stops the work that waits
        return
    compute_inputs(ids, wanted)


@job(queue="fresh", on_failure=note_failure, may_crash=True, together=analyse_together)
def analyse(recording_id: int, needs: Sequence[Any] = STANDARD_SETS) -> None:
    analyse_together([recording_id], needs)


@every(seconds=60)
def refresh_outdated() -> None:
    """After an upgrade, bring the landmarks and standard sets that pages show up to date."""
    if progress(REFRESH_GROUP).finished:
        ready = Recording.objects.filter(status=Recording.Status.READY, problem="")
        wanted = ready.exclude(visit__participant__status=Participant.Status.WITHDRAWN)
        ids = lacking(wanted, STANDARD_SETS)[-REFRESHED_AT_ONCE:]
        enqueue_many(analyse, [(pk,) for pk in ids], group=REFRESH_GROUP, queue="heavy")
