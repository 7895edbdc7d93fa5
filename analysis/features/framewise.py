"""Feature sets that have a row of values every 10 ms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from analysis.arrays import Floats
from analysis.audio import Audio, Samples
from analysis.audio.activity import Speech, Vad, detect_speech
from analysis.errors import Refused
from analysis.features import EXTRACTORS, Extractor
from analysis.features.definitions import Definition, of_statistic
from analysis.features.functionals import means_and_deviations

HOP_S = 0.01
STATISTICS = ("mean", "std")


@dataclass(frozen=True)
class SpeechExtractor(Extractor):
    """A set that measures the speech alone, as `vad` finds it."""

    vad: Vad = field(default="network", kw_only=True)

    def speech(self, audio: Audio) -> Speech:
        return detect_speech(audio, self.vad)


@dataclass(frozen=True)
class FrameExtractor(SpeechExtractor):
    """Called like any other set, it gives each column's mean and spread over the speech."""

    def frame_definitions(self) -> Mapping[str, Definition]:
        """The unit and the meaning of each column of `frames`, in order."""
        raise NotImplementedError

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.frame_definitions())

    def frames(self, audio: Audio) -> Samples:
        """Row n is at about n x 10 ms, with NaN where a value is undefined. There may be none."""
        raise NotImplementedError

    def spoken_frames(self, audio: Audio) -> Samples:
        """The `frames` in which somebody speaks."""
        speech = self.speech(audio)
        return speech.select(self.frames(speech.audio))

    def __call__(self, audio: Audio) -> dict[str, float]:
        return dict(
            zip(self._names, self._summary(self.spoken_frames(audio)).tolist(), strict=True)
        )

    def _summary(self, rows: Samples) -> Floats:
        """The values, in the order of `definitions`."""
        return means_and_deviations(rows).ravel()

    @cached_property
    def _names(self) -> tuple[str, ...]:
        return tuple(self.definitions())

    def definitions(self) -> dict[str, Definition]:
        return {
            f"{column}_{name}": of_statistic(meaning, name)
            for name in STATISTICS
            for column, meaning in self.frame_definitions().items()
        }


def frame_extractor(name: str) -> FrameExtractor:
    if not isinstance(found := EXTRACTORS.named(name), FrameExtractor):
        known = [each.name for each in EXTRACTORS.values() if isinstance(each, FrameExtractor)]
        raise Refused(f"{name} has no frames. These sets do: {', '.join(known)}.")
    return found


def side_by_side(sets: Sequence[FrameExtractor], audio: Audio) -> Samples:
    tracks = [each.frames(audio) for each in sets]
    return np.hstack([track[: min(map(len, tracks))] for track in tracks])


def speech_frames(sets: Sequence[FrameExtractor], audio: Audio) -> Samples:
    """What mixtures model: the sets' frames of speech side by side, where all are defined."""
    speech = sets[0].speech(audio)
    rows = speech.select(side_by_side(sets, speech.audio))
    return rows[np.isfinite(rows).all(axis=1)].astype(np.float32, copy=False)
