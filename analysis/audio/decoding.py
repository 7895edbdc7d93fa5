"""Decodes a file into an `Audio`, or raises `UnusableAudio` with the cause."""

import math
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soxr

from analysis.audio import containers
from analysis.audio.channels import ChannelStatistics
from analysis.audio.waveform import Audio, Samples
from analysis.errors import SilentAudio, UnusableAudio

DIGITAL_SILENCE = 1e-9  # lossy decoders turn zeros into not quite zeros
END_SLACK_S = 0.1  # how far a stated end may lie past the decoded one


def decode(
    source: Path | str | BinaryIO,
    *,
    start_s: float | None = None,
    end_s: float | None = None,
    max_rate: int | None = None,
) -> Audio:
    """Read a path or a seekable binary file, known by its content, as mono at its own rate.

    `start_s` and `end_s` choose an excerpt. Audio sampled above `max_rate` Hz is brought down to
    it as it is read, which saves holding the original. Raises `UnusableAudio` with the cause.
    """
    if isinstance(source, Path | str):
        with _open(Path(source)) as file:
            return decode(file, start_s=start_s, end_s=end_s, max_rate=max_rate)
    start_s, end_s = start_s or 0.0, math.inf if end_s is None else end_s
    if not 0 <= start_s < end_s:
        raise UnusableAudio(f"there is no audio from {start_s:g} s to {end_s:g} s")
    _check_structure(source)
    audio = _read(source, start_s, end_s, max_rate or sys.maxsize)
    if math.isfinite(end_s) and start_s + audio.duration_s < end_s - END_SLACK_S:
        raise UnusableAudio(f"the recording ends before the excerpt does, at {end_s:g} s")
    return audio


def _open(path: Path) -> BinaryIO:
    try:
        return path.open("rb")
    except OSError as error:
        raise UnusableAudio(f"the file cannot be read: {error.strerror}") from error


def _check_structure(file: BinaryIO) -> None:
    size = file.seek(0, os.SEEK_END)
    if not size:
        raise UnusableAudio("the file is empty")
    if containers.PLAYLIST.match(containers.read_at(file, 0, containers.HEAD_BYTES)):
        raise UnusableAudio("the file is a playlist, not audio")
    if (declared := containers.declared_size(file)) > size:
        raise UnusableAudio(f"the file is cut off: it has {size:,} of {declared:,} bytes or more")


def _read(file: BinaryIO, start_s: float, end_s: float, max_rate: int) -> Audio:
    from av import FFmpegError  # loading FFmpeg would slow the start of every command

    from analysis.audio.streams import excerpt

    try:
        mix = _Downmix(excerpt(file, start_s, end_s), max_rate)
        if channels := mix.statistics.best():
            mix = _Downmix(excerpt(file, start_s, end_s), max_rate, channels)
    except FFmpegError as error:
        mime, _ = containers.file_type(file)
        if mime.startswith("audio/"):
            raise UnusableAudio("the file is cut off or damaged") from error
        raise UnusableAudio("the file is not audio in a supported format") from error
    if not mix.samples:
        raise UnusableAudio(
            f"the recording ends before the excerpt starts, at {start_s:g} s"
            if start_s
            else "the recording is empty"
        )
    if mix.highest - mix.lowest < DIGITAL_SILENCE:
        raise SilentAudio("the recording is silent")
    return Audio(np.frombuffer(mix.samples, np.float32), mix.rate)


class _Downmix:
    """The mean of all channels, or of those given, gathered block by block."""

    def __init__(
        self,
        blocks: Iterable[tuple[Samples, int]],
        max_rate: int,
        channels: list[int] | None = None,
    ) -> None:
        self.samples = bytearray()  # grows in place, where joining blocks would need it twice
        self.lowest, self.highest = math.inf, -math.inf
        self.statistics = ChannelStatistics()
        resampler = None
        for block, rate in blocks:
            if channels is None and len(block) > 1:
                self.statistics.add(block, rate)
            chosen = block if channels is None else block[channels]
            mono = chosen.mean(axis=0) if len(chosen) > 1 else chosen[0]
            self.lowest = min(self.lowest, float(mono.min()))
            self.highest = max(self.highest, float(mono.max()))
            self.rate = min(rate, max_rate)
            if rate > max_rate:
                resampler = resampler or soxr.ResampleStream(rate, max_rate, 1)
                mono = resampler.resample_chunk(mono)
            self.samples += mono.tobytes()
        if resampler:
            self.samples += resampler.resample_chunk(np.empty(0, np.float32), last=True).tobytes()
