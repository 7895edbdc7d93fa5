"""Differences between systems that were scored on the same visits."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from analysis.arrays import Floats
from analysis.evaluation.bootstrap import HeldOut, estimate
from analysis.evaluation.corrections import holm


def paired(held: HeldOut, scores: Floats, rivals: Mapping[str, Floats]) -> list[dict[str, Any]]:
    """How far the lead metric beats each rival's, on the visits that both scored.

    Each has an interval and a two-sided p from the bootstrap, with Holm's correction.
    """
    own, gains = held.merit(held.measure(scores)), {}
    for name, theirs in rivals.items():
        ours = own
        if (missing := np.isnan(theirs[:, 0])).any():
            ours = held.merit(held.measure(np.where(missing[:, None], np.nan, scores)))
        gain = ours - held.merit(held.measure(theirs))
        if np.isfinite(gain[0]):
            gains[name] = gain.round(12)
    return [
        {"against": name, "gain": estimate(gain), "p": float(p)}
        for (name, gain), p in zip(gains.items(), holm([*map(_p, gains.values())]), strict=True)
    ]


def _p(gain: Floats) -> float:
    draws = gain[1:][np.isfinite(gain[1:])]
    return min(1, 2 * (min(np.sum(draws <= 0), np.sum(draws >= 0)) + 1) / (len(draws) + 1))
