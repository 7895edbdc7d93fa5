"""openSMILE's standard sets. They need the `opensmile` extra, which is not for commercial use."""

import math
import re
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from typing import Any, ClassVar

import numpy as np

from analysis.audio import Audio, Samples, at_rate, shared
from analysis.errors import Refused
from analysis.features import Extractor, opensmile_names, register
from analysis.features.definitions import Definition
from analysis.features.framewise import FrameExtractor

RATE, SHORTEST_S = 16_000, 0.1
LLD = "ComParE_2016", "LowLevelDescriptors"
MEAN_F0 = r"F0.*_sma(3nz)?_amean"
OF_UNVOICED = r"UV_sma3nz|MeanUnvoicedSegmentLength"
OF_VOICED = r"_sma3nz|VoicedSegmentLength|^(F0final|jitter|shimmer|logHNR)"


def _release(set_name: str) -> str:
    """The installed version of openSMILE. Without one, this refuses."""
    try:
        return metadata.version("opensmile")
    except metadata.PackageNotFoundError:
        raise Refused(
            f"The set “{set_name}” needs openSMILE, whose licence forbids commercial use. "
            'Install it from the clone with: pip install ".[opensmile]"'
        ) from None


@dataclass(frozen=True)
class OpenSmile(Extractor):
    """Functionals of the whole recording at 16 kHz, under openSMILE's names after the set's."""

    feature_set: ClassVar[str]

    @property
    def stamp(self) -> str:
        return f"{super().stamp} {_release(self.name)}"

    @property
    def prefix(self) -> str:
        return f"{self.name}_"

    def __call__(self, audio: Audio) -> dict[str, float]:
        _release(self.name)
        values = _measured(audio, self.feature_set)
        return {self.prefix + name: value for name, value in values.items()}

    def definitions(self) -> dict[str, Definition]:
        names = _names(self.feature_set)
        return {self.prefix + name: opensmile_names.definition(name) for name in names}

    def gaps(self, audio: Audio) -> str:
        if audio.duration_s < SHORTEST_S:
            return f"it is shorter than {SHORTEST_S} s"
        missing = [name for name, value in self(audio).items() if math.isnan(value)]
        if any("F0" in name for name in missing):
            return "it has no voiced speech"
        return "it is voiced throughout" if missing else ""


@shared
def _measured(audio: Audio, feature_set: str) -> dict[str, float]:
    """openSMILE gives 0 for a statistic of no frames. Here that is NaN."""
    smile = _smile(feature_set)
    if audio.duration_s < SHORTEST_S:
        return dict.fromkeys(smile.feature_names, math.nan)
    values = dict(
        zip(smile.feature_names, smile(_samples(audio), RATE).ravel().tolist(), strict=True)
    )
    voiced = any(value for name, value in values.items() if re.fullmatch(MEAN_F0, name))

    def undefined(name: str) -> bool:
        if re.search(OF_UNVOICED, name):
            return values[name] == 0
        return not voiced and bool(re.search(OF_VOICED, name))

    return {name: math.nan if undefined(name) else value for name, value in values.items()}


def _samples(audio: Audio) -> Samples:
    """openSMILE casts to 16 bits, where a sample at or past full scale would wrap around."""
    return np.clip(at_rate(audio, RATE).samples, -1, 1 - 2**-15)


def _names(feature_set: str, level: str = "Functionals") -> list[str]:
    """The columns, or none without openSMILE, which alone knows them."""
    return _smile(feature_set, level).feature_names if find_spec("opensmile") else []


@cache
def _smile(feature_set: str, level: str = "Functionals") -> Any:
    import opensmile

    return opensmile.Smile(opensmile.FeatureSet[feature_set], opensmile.FeatureLevel[level])


@register("egemaps", version=1)
@dataclass(frozen=True)
class Egemaps(OpenSmile):
    """The 88 values of eGeMAPS v02 (Eyben et al. 2016). Needs openSMILE."""

    feature_set = "eGeMAPSv02"


@register("compare", version=1)
@dataclass(frozen=True)
class Compare(OpenSmile):
    """The 6,373 values of ComParE 2016 (Schuller et al. 2016). Needs openSMILE."""

    feature_set = "ComParE_2016"


@register("compare-lld", version=1)
@dataclass(frozen=True)
class CompareFrames(FrameExtractor):
    """The 65 low-level descriptors of ComParE 2016, frame by frame. Needs openSMILE."""

    @property
    def stamp(self) -> str:
        return f"{super().stamp} {_release(self.name)}"

    @property
    def prefix(self) -> str:
        return "lld_"

    def frame_definitions(self) -> dict[str, Definition]:
        return {
            self.prefix + name: Definition(opensmile_names.OWN, f"openSMILE's descriptor {name}")
            for name in _names(*LLD)
        }

    def frames(self, audio: Audio) -> Samples:
        _release(self.name)
        if audio.duration_s < SHORTEST_S:
            return np.empty((0, len(self.columns)), np.float32)
        return _smile(*LLD)(_samples(audio), RATE)[0].T.astype(np.float32)
