"""What a file's first bytes say: its type, and how long it ought to be."""

import re
from collections.abc import Callable
from typing import BinaryIO

SIGNATURES = {
    rb"(RIFF|RF64)....WAVE": ("audio/wav", ".wav"),
    rb"fLaC": ("audio/flac", ".flac"),
    rb"OggS.{24}OpusHead": ("audio/ogg", ".opus"),
    rb"OggS": ("audio/ogg", ".ogg"),
    rb"\x1a\x45\xdf\xa3": ("audio/webm", ".webm"),
    rb"....ftyp3g": ("audio/3gpp", ".3gp"),
    rb"....ftyp": ("audio/mp4", ".m4a"),
    rb"#!AMR": ("audio/amr", ".amr"),
    rb"\xff[\xf0\xf1\xf8\xf9]": ("audio/aac", ".aac"),
    rb"ID3|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]": ("audio/mpeg", ".mp3"),
}
PLAYLIST = re.compile(rb"(\xef\xbb\xbf)?\s*(ffconcat|#EXTM3U|\[playlist\])", re.IGNORECASE)
HEAD_BYTES = 64
MAX_CHUNKS = 100_000  # two hours of fragmented MP4 have fewer

# Recorders that cannot seek back leave one of these in place of a WAV's length.
STREAMED_WAV_SIZES = {0x7FFFF000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF}
LONGEST_OGG_PAGE = 65_307


def media_type(head: bytes) -> tuple[str, str]:
    """The MIME type and suffix of a file that starts with `head` (64 bytes are enough).

    >>> media_type(b"fLaC"), media_type(b"<html>")
    (('audio/flac', '.flac'), ('application/octet-stream', '.bin'))
    """
    found = (kind for magic, kind in SIGNATURES.items() if re.match(magic, head, re.DOTALL))
    return next(found, ("application/octet-stream", ".bin"))


def read_at(file: BinaryIO, offset: int, count: int) -> bytes:
    file.seek(offset)
    return file.read(count)


def promised_bytes(file: BinaryIO, size: int) -> int:
    """The least size that the file's own structure calls for; 0 where it does not say."""
    _, suffix = media_type(read_at(file, 0, HEAD_BYTES))
    return PROMISES[suffix](file, size) if suffix in PROMISES else 0


def _wav_end(file: BinaryIO, size: int) -> int:
    offset, rf64_length = 12, 0
    for _ in range(MAX_CHUNKS):
        if offset + 8 > size:
            return offset + 8
        chunk = read_at(file, offset, 24)
        length = int.from_bytes(chunk[4:8], "little")
        if chunk.startswith(b"ds64"):
            rf64_length = int.from_bytes(chunk[16:24], "little")
        if chunk.startswith(b"data"):
            return offset + 8 + (rf64_length if length in STREAMED_WAV_SIZES else length)
        offset += 8 + length + length % 2
    return 0


def _mp4_end(file: BinaryIO, size: int) -> int:
    offset = 0
    for _ in range(MAX_CHUNKS):
        box = read_at(file, offset, 16) if offset < size else b""
        length = int.from_bytes(box[8:16] if box.startswith(b"\0\0\0\1") else box[:4])
        if length < 8 or not box[4:8].isalnum():  # the end, or a maker's trailer
            break
        offset += length
    return offset


def _ogg_end(file: BinaryIO, size: int) -> int:
    start = max(0, size - LONGEST_OGG_PAGE)
    before, _, page = read_at(file, start, LONGEST_OGG_PAGE).rpartition(b"OggS\0")
    segments = int.from_bytes(page[21:22])
    return start + len(before) + 27 + segments + sum(page[22 : 22 + segments])


def _webm_end(file: BinaryIO, size: int) -> int:
    before, _, segment = read_at(file, 0, 256).partition(b"\x18\x53\x80\x67")
    width = 9 - int.from_bytes(segment[:1]).bit_length()
    unknown = (1 << 7 * width) - 1  # what browsers write, as they stream
    length = int.from_bytes(segment[:width]) & unknown
    return 0 if length == unknown else len(before) + 4 + width + length


def _mp3_end(file: BinaryIO, size: int) -> int:
    tag = read_at(file, 0, 10)
    tag_length = sum(byte << 7 * place for place, byte in enumerate(reversed(tag[6:])))
    start = 10 + tag_length if tag.startswith(b"ID3") else 0
    first_frame = read_at(file, start, HEAD_BYTES)
    xing = re.search(rb"(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f]....(....)", first_frame, re.DOTALL)
    # Encoders differ on whether the count includes the tags, so the tags are not added to it.
    return max(start, int.from_bytes(xing[1]) - 128 if xing else 0)


PROMISES: dict[str, Callable[[BinaryIO, int], int]] = {
    ".wav": _wav_end,
    ".m4a": _mp4_end,
    ".3gp": _mp4_end,
    ".ogg": _ogg_end,
    ".opus": _ogg_end,
    ".webm": _webm_end,
    ".mp3": _mp3_end,
}
