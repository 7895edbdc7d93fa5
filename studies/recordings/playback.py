"""Parts of an analysed recording, decoded on demand: for its picture, and as WAV for a player."""

import math
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse

from analysis.audio import Audio, decode
from analysis.errors import SilentAudio
from studies.recordings.models import Recording
from studies.recordings.stores import latest_features

WAV_HEADER = struct.Struct("<4sI8sIHHIIHH4sI")
PIECE_BYTES = 2**22  # how much is decoded at once
ONE_RANGE = re.compile(r"bytes=(?=-?\d)(\d{0,18})-(\d{0,18})")


@dataclass(frozen=True)
class Sound:
    """A ready recording at its own rate. Samples count from the start of its excerpt."""

    recording: Recording

    @cached_property
    def rate(self) -> int:
        from analysis.audio.streams import excerpt  # loads FFmpeg

        with self.recording.open() as file:
            (_, rate), *_ = excerpt(file, 0, 0.01)
        return rate

    @property
    def length(self) -> int:
        return round((self.recording.duration_s or 0) * self.rate)

    def stretch(self, first: int, last: int) -> Audio:
        skipped = round(self.recording.start_s * self.rate)
        start_s, end_s = (skipped + first) / self.rate, (skipped + last) / self.rate
        try:
            with self.recording.open() as file:
                return decode(file, start_s=start_s, end_s=end_s)
        except SilentAudio:  # which a pause may well be
            return Audio(np.zeros(last - first, np.float32), self.rate)


def wav_response(sound: Sound, range_header: str) -> HttpResponseBase:
    """16-bit mono WAV, or the one range of it that is asked for (RFC 9110, section 14)."""
    size = WAV_HEADER.size + 2 * sound.length
    asked = _asked(range_header, size)
    wanted = range(size) if asked is None else asked
    if not wanted:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
    headers = {"Accept-Ranges": "bytes", "Content-Length": str(len(wanted))}
    if asked:
        headers["Content-Range"] = f"bytes {wanted[0]}-{wanted[-1]}/{size}"
    body = _wav_bytes(sound, wanted, _full_scale(sound.recording))
    return StreamingHttpResponse(body, "audio/wav", 206 if asked else 200, headers=headers)


def _asked(range_header: str, size: int) -> range | None:
    if not (match := ONE_RANGE.fullmatch(range_header)):
        return None
    first, last = match.groups()
    if not first:
        return range(max(size - int(last), 0), size)
    # An open range gets one piece, or a paused player would hold one of the server's threads.
    return range(int(first), min(int(last) + 1 if last else int(first) + PIECE_BYTES, size))


def _full_scale(recording: Recording) -> float:
    """Floating-point files can peak far above 1, and would play as a blast of noise."""
    row = latest_features("quality").filter(recording=recording).first()
    peak_dbfs = (row and row.values.get("peak_dbfs")) or 0
    return 10 ** (peak_dbfs / 20) if peak_dbfs > 0 else 1.0


def _wav_bytes(sound: Sound, wanted: range, full_scale: float) -> Iterator[bytes]:
    data_bytes = 2 * sound.length
    pcm_mono_16 = (16, 1, 1, sound.rate, 2 * sound.rate, 2, 16)
    header = WAV_HEADER.pack(
        b"RIFF", 36 + data_bytes, b"WAVEfmt ", *pcm_mono_16, b"data", data_bytes
    )
    yield header[wanted.start : wanted.stop]
    end = wanted.stop - len(header)
    for start in range(max(wanted.start - len(header), 0), end, PIECE_BYTES):
        stop = min(start + PIECE_BYTES, end)
        samples = sound.stretch(start // 2, math.ceil(stop / 2)).samples
        pcm = np.rint(samples * (2**15 / full_scale)).clip(-(2**15), 2**15 - 1).astype("<i2")
        yield pcm.tobytes()[start % 2 :][: stop - start]
