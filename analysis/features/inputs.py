"""What a system may ask of a recording: "marks" for its landmarks, or a feature set by name."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from analysis.audio import Audio
from analysis.features import extractor
from analysis.landmarks import detect

MARKS = "marks"


def compute(need: str, audio: Audio) -> Any:
    return detect(audio) if need == MARKS else extractor(need)(audio)


def sets_for(needs: Iterable[str]) -> list[str]:
    """The feature sets whose extraction yields these inputs, with `quality` for the baselines."""
    return sorted({"quality", *(need for need in needs if need != MARKS)})


def column(values: Sequence[Any]) -> Any:
    """One input of many recordings, in the form that a dataset holds."""
    if values and isinstance(values[0], dict):
        import pandas as pd

        return pd.DataFrame(values, dtype=float).sort_index(axis=1)
    return np.fromiter(values, object, len(values))
