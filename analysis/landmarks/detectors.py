"""The detectors, by name. Each is imported on first use, since numba is slow to load."""

from dataclasses import dataclass
from importlib import import_module

from analysis.audio import Audio, shared
from analysis.errors import Refused
from analysis.landmarks.marks import Landmarks

RATE = 16_000  # what every detector works at; pass it to `decode` as `max_rate` to save memory


@dataclass(frozen=True)
class Detector:
    """`module` has a `find(audio) -> Landmarks`. Raise `version` whenever its output changes."""

    module: str
    version: int


DETECTORS = {
    "robust": Detector("analysis.landmarks.robust", version=1),
    "rules": Detector("analysis.landmarks.rules", version=1),
}
DEFAULT_DETECTOR = "robust"


@shared
def detect(audio: Audio, detector: str = DEFAULT_DETECTOR) -> Landmarks:
    """The landmarks of a recording at any rate; none if nobody speaks in it."""
    if detector not in DETECTORS:
        raise Refused(f"there is no detector {detector!r}; choose from {', '.join(DETECTORS)}")
    return import_module(DETECTORS[detector].module).find(audio)
