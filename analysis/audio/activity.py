"""Which 10 ms frames hold speech, by their level alone."""

import numpy as np
from numpy.typing import NDArray

from analysis.audio.waveform import Audio, at_rate, decibels, frames, shared

RATE, HOP = 16_000, 160
RANGE_DB, ABOVE_NOISE_DB = 35, 6


def runs(mask: NDArray[np.bool_]) -> NDArray[np.intp]:
    """A row of `(start, stop)` for each stretch of frames in which `mask` holds.

    >>> runs(np.array([1, 0, 1, 1], bool)).tolist()
    [[0, 1], [2, 4]]
    """
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


@shared
def levels_db(audio: Audio) -> NDArray[np.float64]:
    """Frame n starts at n x 10 ms, and its level is that of the 30 ms around it."""
    rows = frames(at_rate(audio, RATE).samples, length=HOP, hop=HOP)
    power = np.pad(np.einsum("ij,ij->i", rows, rows) / HOP - rows.mean(axis=1) ** 2, 1)
    return decibels((power[:-2] + power[1:-1] + power[2:]).astype(np.float64) / 3)


@shared
def speaking(audio: Audio) -> NDArray[np.bool_]:
    """Speech is within 35 dB of the loud frames, and above the noise.

    A take that never pauses, such as a trimmed vowel, is speech throughout.
    """
    level_db = levels_db(audio)
    if len(level_db) < 3:
        return np.ones(len(level_db), bool)
    noise_db = np.percentile(level_db, 5)
    loud_db = np.percentile(level_db[level_db >= level_db.max() - RANGE_DB], 90)
    return level_db > max(loud_db - RANGE_DB, min(noise_db + ABOVE_NOISE_DB, loud_db - 15))
