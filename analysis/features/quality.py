"""The `quality` set."""

from dataclasses import dataclass

from analysis.audio import Audio
from analysis.audio.quality import measure
from analysis.features import Extractor, register


@register("quality", version=1)
@dataclass(frozen=True)
class Quality(Extractor):
    """Length, level, noise, clipping, dropouts and bandwidth."""

    def __call__(self, audio: Audio) -> dict[str, float]:
        return dict(measure(audio))
