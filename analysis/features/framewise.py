"""Feature sets that have a row of values every 10 ms."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.audio import Audio, Samples
from analysis.audio.activity import speaking
from analysis.errors import Refused
from analysis.features import EXTRACTORS, Extractor

HOP_S = 0.01


@dataclass(frozen=True)
class FrameExtractor(Extractor):
    """Called like any other set, it gives each column's mean and spread over the speech."""

    @property
    def columns(self) -> tuple[str, ...]:
        raise NotImplementedError

    def frames(self, audio: Audio) -> Samples:
        """Row n is at about n x 10 ms, with NaN where a value is undefined. There may be none."""
        raise NotImplementedError

    def __call__(self, audio: Audio) -> dict[str, float]:
        rows = while_speaking(audio, self.frames(audio))
        known = np.isfinite(rows)
        counts = np.where(known.sum(axis=0) > 1, known.sum(axis=0), np.nan)
        means = rows.sum(axis=0, where=known, dtype=np.float64) / counts
        spreads = np.sqrt(((rows - means) ** 2).sum(axis=0, where=known) / counts)
        names = [f"{column}_{name}" for name in ("mean", "std") for column in self.columns]
        return dict(zip(names, [*means.tolist(), *spreads.tolist()], strict=True))


@dataclass(frozen=True)
class SpeechFrames(Extractor):
    """What mixtures model: the frames of one set or several side by side, where all are defined."""

    sets: tuple[FrameExtractor, ...]

    @property
    def stamp(self) -> str:
        return " + ".join(each.stamp for each in self.sets)

    def __call__(self, audio: Audio) -> Any:
        rows = while_speaking(audio, side_by_side(self.sets, audio))
        return rows[np.isfinite(rows).all(axis=1)].astype(np.float32, copy=False)


def frame_extractor(name: str) -> FrameExtractor:
    if not isinstance(found := EXTRACTORS.named(name), FrameExtractor):
        known = [each.name for each in EXTRACTORS.values() if isinstance(each, FrameExtractor)]
        raise Refused(f"{name} has no frames. These sets do: {', '.join(known)}.")
    return found


def side_by_side(sets: Sequence[FrameExtractor], audio: Audio) -> Samples:
    tracks = [each.frames(audio) for each in sets]
    return np.hstack([track[: min(map(len, tracks))] for track in tracks])


def while_speaking(audio: Audio, rows: Samples) -> Samples:
    speech = speaking(audio)[: len(rows)]
    return rows[: len(speech)][speech]
