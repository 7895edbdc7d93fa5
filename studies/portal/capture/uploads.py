"""Receive a take in chunks, and store it as a recording once it is whole and its hash matches."""

import io
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.db import transaction
from django.db.models import QuerySet

from analysis.audio import decode
from analysis.audio.containers import HEAD_BYTES, media_type
from analysis.errors import Refused
from studies.participants.models import Visit
from studies.portal.capture.faults import find_faults
from studies.portal.capture.steps import skip
from studies.protocols.models import Protocol
from studies.protocols.translator import translate
from studies.recordings.extraction import ensure_inputs
from studies.recordings.intake import add_recording, digest
from studies.recordings.models import RETAKE, Chunk, Recording

if TYPE_CHECKING:
    from studies.portal.capture.reports import TakeReport
    from studies.protocols.definition import Task

CHUNK_BYTES = 2**18
MAX_BYTES_PER_S = 4 * 192_000


class HashMismatch(Exception):
    """The bytes that arrived do not have the promised hash, so the phone must send them again."""


@dataclass(frozen=True, slots=True)
class Upload:
    visit: Visit
    task: Task
    slot: int
    sha256: str

    @property
    def slot_key(self) -> dict[str, object]:
        return {"visit": self.visit, "task": self.task.name, "slot": self.slot}

    @property
    def chunks(self) -> QuerySet[Chunk]:
        return Chunk.objects.filter(**self.slot_key, sha256=self.sha256).order_by("offset")


def stored_hash(upload: Upload) -> str | None:
    """This take's hash if it is stored, else that of another which fills its slot."""
    takes = Recording.objects.filter(**upload.slot_key)
    take = takes.filter(sha256=upload.sha256).first() or takes.exclude(excluded=RETAKE).first()
    return take.sha256 if take else None


def received_bytes(upload: Upload) -> int:
    """How much has arrived, up to the first gap."""
    received = 0
    for offset, size in upload.chunks.values_list("offset", "size"):
        if offset != received:
            break
        received += size
    return received


@transaction.atomic
def add_chunk(upload: Upload, offset: int, data: bytes) -> None:
    """Keep a chunk, once. A slot holds the chunks of one take only, which bounds their size."""
    if offset % CHUNK_BYTES or not 0 < len(data) <= CHUNK_BYTES:
        raise Refused(f"a chunk has up to {CHUNK_BYTES} bytes and starts at a multiple of that")
    if not 0 <= offset <= (upload.task.longest_s + 1) * MAX_BYTES_PER_S - len(data):
        raise Refused("the recording is too long")
    _lock(upload.visit)
    if not stored_hash(upload):
        Chunk.objects.filter(**upload.slot_key).exclude(sha256=upload.sha256).delete()
        chunk = Chunk(
            **upload.slot_key, sha256=upload.sha256, offset=offset, size=len(data), data=data
        )
        Chunk.objects.bulk_create([chunk], ignore_conflicts=True)


def finish(upload: Upload, report: TakeReport, *, browser: str) -> str:
    """Verify, check and store a take, and return the hash of the one that now fills its slot."""
    file = io.BytesIO()
    file.writelines(upload.chunks.values_list("data", flat=True).iterator(chunk_size=8))
    if stored := stored_hash(upload):  # asked second, as a simultaneous request clears the chunks
        return stored
    try:
        if digest(file) != upload.sha256:
            raise HashMismatch
        stored = _store(upload, file, _validate(upload, file, report, browser))
    except HashMismatch, Refused:
        upload.chunks.delete()
        raise
    return stored


def _validate(upload: Upload, file: io.BytesIO, report: TakeReport, browser: str) -> dict:
    """Check a take, and return the fields of its row. Only an unusable take is refused."""
    from studies.portal.capture.reports import Capture  # pydantic is slow to import

    file.seek(0)
    if media_type(file.read(HEAD_BYTES))[1] != ".wav":
        raise Refused("it is not a WAV file")
    if report.interruption == "device":
        raise Refused("the microphone changed during the recording")
    audio = decode(file, max_rate=192_000)
    if audio.duration_s > upload.task.longest_s + 1:
        raise Refused("the recording is too long")
    faults, bandwidth_hz = find_faults(audio, report, shortest_s=upload.task.shortest_s)
    study = upload.visit.participant.study_id
    if Recording.objects.filter(visit__participant__study=study, sha256=upload.sha256).exists():
        faults.append("duplicate")  # no microphone gives the same samples twice
    capture = Capture(**report.model_dump(), browser=browser, bandwidth_hz=bandwidth_hz)
    return {
        "prompt": _prompt_shown(upload, report.prompt),
        "device": upload.visit.device,
        "capture": capture.dump(),
        "faults": faults,
        "duration_s": audio.duration_s,
    }


def _prompt_shown(upload: Upload, claimed: str) -> str:
    """The prompt that the phone claims to have shown, if the protocol has that wording."""
    assert upload.visit.protocol
    definition, prompt = upload.visit.protocol.definition, upload.task.prompts[upload.slot]
    wordings = (definition.translate(prompt, language) for language in definition.languages)
    shown = next((each for each in wordings if each.split() == claimed.split()), None)
    return shown or translate(prompt, upload.visit.protocol)


@transaction.atomic
def _store(upload: Upload, file: io.BytesIO, fields: dict) -> str:
    visit, task, slot = _lock(upload.visit), upload.task.name, upload.slot
    upload.chunks.delete()
    if stored := stored_hash(upload):
        return stored
    if visit.participant.stage == Protocol.Stage.PREVIEW:  # which keeps no audio
        skip(visit, {(task, slot)})
        return upload.sha256
    name = f"{task}-{slot + 1}.wav"
    recording, _ = add_recording(
        visit, file, name=name, task=task, slot=slot, sha256=upload.sha256, captured=True, **fields
    )
    with recording.open() as kept:  # the phone deletes its copy on our word
        if digest(kept) != upload.sha256:
            raise HashMismatch
    skip(visit, set())  # a take that arrives late is no longer skipped
    ensure_inputs([recording.pk], queue="fresh")
    return upload.sha256


def _lock(visit: Visit) -> Visit:
    return Visit.objects.select_for_update().get(pk=visit.pk)
