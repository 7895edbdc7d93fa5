"""What a system may ask of a recording: "marks" for its landmarks, or a feature set by name.

With "@10" after it, a name stands for the same of the first 10 s.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from analysis.audio import Audio
from analysis.features import extractor
from analysis.landmarks import DEFAULT_DETECTOR, DETECTORS, detect

MARKS = "marks"


def compute(need: str, audio: Audio) -> Any:
    name, seconds = parse(need)
    return detect(audio).until(seconds) if name == MARKS else extractor(need)(audio)


def stamp(need: str) -> str:
    """What computes an input in this installation."""
    if need == MARKS:
        return f"{DEFAULT_DETECTOR} {DETECTORS[DEFAULT_DETECTOR].version}"
    return extractor(need).stamp


def parse(need: str) -> tuple[str, float]:
    """The input's name, and how many seconds of a recording it covers."""
    name, _, seconds = need.partition("@")
    return name, float(seconds or "inf")


def sets_for(needs: Iterable[str]) -> list[str]:
    """The feature sets whose extraction yields these inputs, with `quality` for the baselines."""
    return sorted({"quality", *(need for need in needs if parse(need)[0] != MARKS)})


def column(values: Sequence[Any]) -> Any:
    """One input of many recordings, in the form that a dataset holds."""
    if values and isinstance(values[0], dict):
        import pandas as pd

        return pd.DataFrame(values, dtype=float).sort_index(axis=1)
    return np.fromiter(values, object, len(values))
