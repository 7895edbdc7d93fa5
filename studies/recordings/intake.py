"""The one way in for audio, whether it comes from a phone, an import or the demo."""

import hashlib
import os
from typing import IO, Any, BinaryIO, cast

from django.core.files import File
from django.core.files.storage import default_storage

from analysis.audio import decode, file_type
from analysis.errors import Refused, UnusableAudio
from studies.participants.models import Visit
from studies.recordings.models import Recording

LARGEST_FILE_BYTES = 4 * 2**30  # two hours of 24-bit stereo at 96 kHz
CHECKED_AT_HZ = 16_000


def digest(file: IO[bytes]) -> str:
    """The SHA-256 of a whole file, unless it is too large to keep."""
    if file.seek(0, os.SEEK_END) > LARGEST_FILE_BYTES:
        raise UnusableAudio(f"the file is larger than {LARGEST_FILE_BYTES // 2**30} GiB")
    file.seek(0)
    return hashlib.file_digest(cast(Any, file), "sha256").hexdigest()


def check_upload(file: BinaryIO, name: str) -> str:
    """Refuse a file that could not be kept or analysed, and otherwise give its `digest`."""
    try:
        sha256 = digest(file)
        file.seek(0)
        decode(file, max_rate=CHECKED_AT_HZ)
    except UnusableAudio as reason:
        raise Refused(f"{name} cannot be used: {reason}.") from reason
    return sha256


def add_recording(
    visit: Visit,
    file: IO[bytes],
    *,
    name: str,
    task: str = "",
    slot: int = 0,
    start_s: float = 0.0,
    end_s: float | None = None,
    sha256: str = "",
    **details: Any,
) -> tuple[Recording, bool]:
    """Keep a file unchanged as a pending recording, and say whether it is new.

    The same bytes for the same visit, task, slot and excerpt are the same recording. Pass `sha256`
    if `digest` has given it already. `details` are its other fields. The caller has it analysed,
    by `extraction.ensure_inputs`.
    """
    sha256 = sha256 or digest(file)
    # Excerpts share a stored file, but people never do, so that one can be erased alone.
    twin = files_of(visit.participant_id).get(sha256)
    stored = twin or store(file, visit.participant_id, sha256)
    recording, is_new = visit.recordings.get_or_create(
        task=task,
        slot=slot,
        sha256=sha256,
        start_s=start_s,
        end_s=end_s,
        defaults={"name": name, "audio": stored, **details},
    )
    if not twin and recording.audio.name != stored:  # a simultaneous upload won
        default_storage.delete(stored)
    return recording, is_new


def files_of(participant_id: int) -> dict[str, str]:
    """The names of someone's stored files, by their hashes."""
    own = Recording.objects.filter(visit__participant=participant_id)
    return dict(own.values_list("sha256", "audio"))


def store(file: IO[bytes], participant_id: int, sha256: str) -> str:
    file.seek(0)
    _, suffix = file_type(cast(BinaryIO, file))
    file.seek(0)
    return default_storage.save(f"audio/{participant_id}/{sha256}{suffix}", File(file))
