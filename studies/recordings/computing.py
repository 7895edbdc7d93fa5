"""Computing and storing recordings' inputs."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.db.models.lookups import IsNull

from analysis.audio import Audio, Stimulus, decode
from analysis.errors import Refused, UnusableAudio
from analysis.features.inputs import Input, Marks, Need, Phrases, highest_rate, resolve
from pataka.encryption import DecryptionError
from studies.recordings.models import ArrayRow, InputRow, Recording
from studies.recordings.stores import STORES, rows_of

UNREADABLE = "its stored audio cannot be read"


def to_store(needs: Iterable[Need]) -> list[Input]:
    """What must be computed for these inputs: they, those that they require, and the basics."""
    found: dict[Input, None] = dict.fromkeys([resolve("quality"), Marks(), Phrases()])
    for need in map(resolve, needs):
        found |= dict.fromkeys([*need.requires, need])
    return [need for need in found if need.computable]


def lacking(recordings: QuerySet[Recording], needs: Iterable[Need]) -> list[int]:
    """The recordings, unusable ones aside, for which any of these inputs must be computed."""
    incomplete = Q(status=Recording.Status.PENDING)
    for need in to_store(needs):
        if need.derived_up_to_s < math.inf:
            # Not EXISTS: PostgreSQL would scan the whole table for each batch of recordings.
            row = rows_of(need).filter(recording=OuterRef("pk")).values("recording")[:1]
            absent = Q(IsNull(Subquery(row), True))
            longer = Q(duration_s__gt=need.derived_up_to_s) if need.requires else Q()
            incomplete |= absent & longer
    usable = recordings.exclude(status=Recording.Status.UNUSABLE)
    return list(usable.filter(incomplete).order_by("pk").values_list("pk", flat=True))


def compute_inputs(ids: Sequence[int], needs: Iterable[Need]) -> None:
    """Decode each recording once, and store whichever of these inputs it lacks."""
    usable = Recording.objects.exclude(status=Recording.Status.UNUSABLE)
    recordings = list(usable.filter(pk__in=ids).select_related("visit").order_by("pk"))
    asked = to_store(needs)
    with_stroop = to_store([*asked, "stroop"])
    stored = _stored(with_stroop, recordings)
    measured: dict[Recording, dict[Input, InputRow]] = {}
    try:
        for recording in recordings:
            own = with_stroop if recording.capture.get("stimuli") else asked
            length_s = recording.duration_s or math.inf
            wanted = [
                n for n in own if length_s > n.derived_up_to_s and recording.pk not in stored[n]
            ]
            try:
                if wanted or recording.status != Recording.Status.READY:
                    measured[recording] = _measure(recording, wanted)
            except UnusableAudio as reason:
                unusable = {"status": Recording.Status.UNUSABLE, "problem": str(reason)}
                usable.filter(pk=recording.pk).update(**unusable)
        if measured:
            _save(measured)
    finally:
        _delete_files(row for rows in measured.values() for row in rows.values() if not row.pk)


def _measure(recording: Recording, needs: Sequence[Input]) -> dict[Input, InputRow]:
    """The unsaved rows of these inputs. It also sets the recording's `duration_s`."""
    rate = highest_rate(needs) if recording.duration_s else None
    audio = _with_stimuli(open_audio(recording, max_rate=rate), recording)
    values = {n: n.explained(audio) for n in needs if audio.duration_s > n.derived_up_to_s}
    recording.duration_s = recording.duration_s if rate else audio.duration_s
    return {n: STORES[n.storage].new_row(recording, n, *value) for n, value in values.items()}


@transaction.atomic
def _save(measured: Mapping[Recording, Mapping[Input, InputRow]]) -> None:
    """Leaves out the rows of a recording that was erased, or done by another worker, meanwhile."""
    usable = Recording.objects.exclude(status=Recording.Status.UNUSABLE)
    ready = {"status": Recording.Status.READY, "problem": ""}
    # The update locks the recording, so two workers cannot both store one input.
    kept = [r for r in measured if usable.filter(pk=r.pk).update(duration_s=r.duration_s, **ready)]
    stored = _stored({need for rows in measured.values() for need in rows}, kept)
    new: dict[Any, list[InputRow]] = defaultdict(list)
    for recording in kept:
        for need, row in measured[recording].items():
            if recording.pk not in stored[need]:
                new[type(row)].append(row)
    for model, rows in new.items():
        model.objects.bulk_create(rows)


def _stored(needs: Iterable[Input], recordings: Sequence[Recording]) -> dict[Input, set[int]]:
    """For each input, those of the recordings that have it."""
    ids = [recording.pk for recording in recordings]
    return {
        need: set(rows_of(need).filter(recording__in=ids).values_list("recording", flat=True))
        for need in needs
    }


def open_audio(recording: Recording, *, max_rate: int | None = None) -> Audio:
    """Decode a stored recording. A file that is missing or damaged is the installation's fault."""
    try:
        with recording.open() as file:
            try:
                return decode(
                    file, start_s=recording.start_s, end_s=recording.end_s, max_rate=max_rate
                )
            except UnusableAudio:
                file.seek(0)  # a decoder takes a failure to decrypt for bad audio
                while file.read(2**20):
                    pass
                raise
    except (FileNotFoundError, PermissionError, DecryptionError) as error:
        cause = error.strerror or "No such file" if isinstance(error, OSError) else error
        raise Refused(f"{UNREADABLE}: {recording.audio.name}: {cause}") from error


def _with_stimuli(audio: Audio, recording: Recording) -> Audio:
    """With the Stroop words that the browser showed while it recorded, if any."""
    shown = recording.capture.get("stimuli", ())
    stimuli = tuple(Stimulus(each["onset_s"], each["word"] == each["ink"]) for each in shown)
    return replace(audio, stimuli=stimuli)


def _delete_files(rows: Iterable[InputRow]) -> None:
    for row in rows:
        if isinstance(row, ArrayRow):
            default_storage.delete(row.file)
