"""Audio or landmarks in, named numbers out. An undefined measurement is NaN, never 0."""

import json
import math
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import ClassVar, TypeVar

from analysis.audio import Audio, opening
from analysis.registry import Registry

FRAMES = ".frames"
STANDARD_SETS = ("quality", "landmarks")


@dataclass(frozen=True)
class Extractor:
    """A feature set. Its fields are its whole configuration."""

    name: ClassVar[str]
    version: ClassVar[int]

    @property
    def stamp(self) -> str:
        """Changes whenever the values would, so that stored ones are known to be stale."""
        return f"{self.version} {json.dumps(asdict(self), sort_keys=True)}"

    def __call__(self, audio: Audio) -> dict[str, float]:
        raise NotImplementedError

    def gaps(self, audio: Audio) -> str:
        """Why values are missing for this audio, such as "it has no voiced speech", if any are."""
        return ""

    def explained(self, audio: Audio) -> tuple[dict[str, float], str]:
        """The values and, if any are missing, the `gaps`."""
        values = self(audio)
        return values, "" if all(map(math.isfinite, values.values())) else self.gaps(audio)


EXTRACTORS: Registry[Extractor] = Registry(__name__, noun="feature set")
E = TypeVar("E", bound=Extractor)


@dataclass(frozen=True)
class OfOpening(Extractor):
    """A set measured on the first seconds alone."""

    whole: Extractor
    seconds: int

    @property
    def stamp(self) -> str:
        return self.whole.stamp

    def __call__(self, audio: Audio) -> dict[str, float]:
        return self.whole(opening(audio, self.seconds))


def extractor(name: str) -> Extractor:
    """A set by its name.

    "timing@10" is `timing` of the first 10 s. "mfcc.frames" and "mfcc+vqual.frames" give the
    frames of speech, as a matrix.
    """
    whole, _, seconds = name.partition("@")
    if seconds.isdecimal():
        return OfOpening(extractor(whole), int(seconds))
    if name.endswith(FRAMES):
        from analysis.features.framewise import SpeechFrames, frame_extractor

        return SpeechFrames(tuple(map(frame_extractor, name.removesuffix(FRAMES).split("+"))))
    return EXTRACTORS.named(name)


def register(name: str, *, version: int) -> Callable[[type[E]], type[E]]:
    """Offer an extractor, with its default settings, to every command and page."""

    def add(kind: type[E]) -> type[E]:
        kind.name, kind.version = name, version
        EXTRACTORS.add(name, kind())
        return kind

    return add
