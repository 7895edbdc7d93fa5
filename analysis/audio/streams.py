"""Decodes untrusted files into blocks of samples, with FFmpeg held to listed formats and codecs."""

import os
import sys
import wave
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, cast

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer
from numpy.typing import NDArray

from analysis.audio.containers import read_at, untagged, wav_length_is_stale
from analysis.audio.waveform import Samples
from analysis.errors import UnusableAudio

# Unrestricted, FFmpeg follows playlists to other files and hosts.
OPTIONS = {
    "format_whitelist": "wav,flac,mp3,aac,ogg,matroska,mov,amr,aiff,caf,au,w64,nistsphere,asf",
    "protocol_whitelist": "none",
    "max_probe_packets": "1",  # or most of reading a short WAV is a hunt for other codecs
}
LOSSLESS = ("pcm_", "flac", "alac", "shorten")
ADPCM = ("adpcm_ima_wav", "adpcm_ima_qt", "adpcm_ms")
CODECS = (*LOSSLESS, *ADPCM, "gsm", "mp3", "aac", "vorbis", "opus", "amr_", "wma")
MAX_DURATION_S = 2 * 3600
MAX_SAMPLES = MAX_DURATION_S * 96_000
RATES_HZ = range(8_000, 384_001)
MAX_CHANNELS = 32
AMR_FRAME_S = 0.02
MAX_LOST_S = 0.1  # a stray tag in an MP3 costs a frame or two
BLOCK_SAMPLES = 1 << 16

Blocks = Iterator[tuple[Samples, int]]


def excerpt(file: BinaryIO, start_s: float, end_s: float) -> Blocks:
    """Float32 blocks, a row for each channel, with their rate. `end_s` may be infinite."""
    file = untagged(file)
    if wav := _plain_wav(file):
        return _from_plain_wav(wav, start_s, end_s)
    return _from_ffmpeg(file, start_s, end_s)


def _plain_wav(file: BinaryIO) -> wave.Wave_read | None:
    """A well-formed 16-bit WAV, the commonest file, which FFmpeg would read in tiny packets."""
    size = file.seek(0, os.SEEK_END)
    if int.from_bytes(read_at(file, 4, 4), "little") + 8 != size:  # the RIFF header's length
        return None
    if wav_length_is_stale(file):
        return None
    file.seek(0)
    try:
        wav = wave.Wave_read(file)
    except wave.Error, EOFError, RuntimeError:
        return None
    channels, width, rate, frames, *_ = wav.getparams()
    usual = width == 2 and channels <= MAX_CHANNELS and rate in RATES_HZ
    return wav if usual and 0 < frames * channels * width <= size - file.tell() else None


def _from_plain_wav(wav: wave.Wave_read, start_s: float, end_s: float) -> Blocks:
    channels, _, rate, frames, *_ = wav.getparams()
    first, last = (round(min(seconds * rate, frames)) for seconds in (start_s, end_s))
    _check_length((last - first) / rate, rate)
    wav.setpos(first)
    for start in range(first, last, BLOCK_SAMPLES):
        block = np.frombuffer(wav.readframes(min(BLOCK_SAMPLES, last - start)), np.int16)
        yield _scaled(block.reshape(-1, channels).T.copy()), rate


def _from_ffmpeg(file: BinaryIO, start_s: float, end_s: float) -> Blocks:
    with _opened(file) as stream:
        container = cast(InputContainer, stream.container)
        rate, stated_s = stream.cctx.rate, (container.duration or 0) / av.time_base
        _check_length(min(stated_s or _scanned_s(file), end_s) - start_s, rate)
        first, last = round(start_s * rate), round(min(end_s * rate, sys.maxsize))
        position = _seek(stream, first)
        for block in _blocks(stream):
            kept = block[:, max(first - position, 0) : last - position]
            position += block.shape[1]
            _check_length((min(position, last) - first) / rate, rate)  # headers can be wrong
            if kept.size:
                yield kept, rate
            if position >= last:
                return
        if container.format.name == "flac" and position < (stream.duration or 0):
            raise UnusableAudio(f"the file is cut off at {position / rate:.1f} of {stated_s:.1f} s")


def _check_length(duration_s: float, rate: int) -> None:
    limit_s = min(MAX_DURATION_S, MAX_SAMPLES / rate)
    if duration_s > limit_s + 0.5:  # lossy codecs pad a little
        raise UnusableAudio(f"the recording is too long: the limit is {limit_s / 60:.0f} minutes")


def _scanned_s(file: BinaryIO) -> float:
    """The length by the packets' times, for files such as browsers' WebM that state none."""
    resume = file.tell()
    with _opened(file) as stream:
        packets = cast(InputContainer, stream.container).demux(stream)
        times = [packet.pts for packet in packets if packet.pts is not None] or [0]
        seconds = float((times[-1] - times[0]) * (stream.time_base or 0))
    file.seek(resume)
    return seconds


@contextmanager
def _opened(file: BinaryIO) -> Iterator[AudioStream]:
    """The file's first audio stream, if its format, codec and layout are ones that we take."""
    options = OPTIONS | ({"ignore_length": "1"} if wav_length_is_stale(file) else {})
    file.seek(0)
    with av.open(file, "r", container_options=options) as container:
        if not container.streams.audio:
            raise UnusableAudio("the file has no audio track")
        stream = container.streams.audio[0]
        name = stream.cctx.codec.canonical_name if stream.cctx else "unknown"
        if not name.startswith(CODECS) or name.startswith("pcm_s64"):  # PyAV cannot give those
            raise UnusableAudio(f"the audio codec ({name}) is not supported")
        if stream.cctx.rate not in RATES_HZ:
            raise UnusableAudio(f"the sample rate is {stream.cctx.rate} Hz, outside 8 to 384 kHz")
        if not 1 <= stream.cctx.channels <= MAX_CHANNELS:
            raise UnusableAudio(
                f"there are {stream.cctx.channels} channels; the limit is {MAX_CHANNELS}"
            )
        stream.cctx.thread_count = 1
        yield stream


def _seek(stream: AudioStream, sample: int) -> int:
    """Move close before `sample` where that can be done exactly. Returns the new position."""
    container = cast(InputContainer, stream.container)
    codec = stream.cctx.name
    if not sample or container.format.name not in ("wav", "flac") or not codec.startswith(LOSSLESS):
        return 0
    if sample >= (stream.duration or 0):
        return 0
    container.seek(sample, stream=stream)
    position = next(container.demux(stream)).pts or 0
    container.seek(position, stream=stream)
    return position


def _blocks(stream: AudioStream) -> Iterator[Samples]:
    held, count = [], 0
    for frame in _decoded_frames(stream):
        held.append(frame)
        count += frame.size
        if count >= BLOCK_SAMPLES:
            yield _scaled(np.concatenate(held, axis=1))
            held, count = [], 0
    if count:
        yield _scaled(np.concatenate(held, axis=1))


def _decoded_frames(stream: AudioStream) -> Iterator[NDArray[Any]]:
    rate, channels = stream.cctx.rate, stream.cctx.channels
    codec = stream.cctx.codec.canonical_name
    lost_s = 0.0
    for packet in cast(InputContainer, stream.container).demux(stream):
        try:
            decoded = stream.decode(packet)
        except av.FFmpegError:
            # FFmpeg rejects AMR's silence packets, and skipping them would shorten the pauses.
            gap_s = float((packet.duration or 0) * (packet.time_base or 0)) or AMR_FRAME_S
            lost_s += 0 if codec.startswith("amr_") else gap_s
            if codec.startswith(LOSSLESS) or lost_s > MAX_LOST_S:
                raise
            yield np.zeros((channels, round(min(gap_s, 1) * rate)), np.float32)
            continue
        for frame in decoded:
            if (frame.sample_rate, frame.layout.nb_channels) != (rate, channels):
                raise UnusableAudio("the sample rate or the channels change part-way through")
            samples = frame.to_ndarray()
            yield samples if frame.format.is_planar else samples.reshape(-1, channels).T


def _scaled(block: NDArray[Any]) -> Samples:
    if block.dtype.kind == "f":
        # Some tools write floats on the scale of 32-bit integers. NaN fails this test too.
        if not np.abs(block).max() <= 2**31:
            raise UnusableAudio("some samples are not finite numbers, or are far out of range")
        return block.astype(np.float32, copy=False)
    full_scale = 2.0 ** (8 * block.itemsize - 1)
    scaled = block.astype(np.float32) / full_scale
    return scaled - 1 if block.dtype.kind == "u" else scaled
