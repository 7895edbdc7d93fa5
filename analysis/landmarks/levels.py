"""The running levels of the voice and the room, and a gate for frames that stand out."""

from dataclasses import dataclass

import numba
import numpy as np

from analysis.arrays import Mask
from analysis.audio import Samples, decibels
from analysis.audio.activity import widened
from analysis.landmarks.frontend import FRAME_MS, Tracks

CELL_FRAMES = 100 // FRAME_MS  # levels move slowly, so they are kept for cells of 100 ms
REACH_CELLS = 15
ABOVE_ROOM_DB = 10
HELD_PERIODICITY = 0.8
HELD_RANGE_DB = 15
FADED_RANGE_DB = 35
VOICE_RANGE_DB = 20


@dataclass(frozen=True)
class Levels:
    """For each cell: the voice's level in the first band, each band's range, and the gate."""

    voice_db: Samples
    noise_db: Samples
    peak_db: Samples
    active: Mask


def per_frame(cells: np.ndarray, span: slice, pool: int = 1) -> np.ndarray:
    """The values of `cells` at each frame in `span`, or at each pool of frames."""
    cell = CELL_FRAMES // pool
    first, skipped = divmod(span.start, cell)
    values = cells[..., first : span.stop // cell + 1].repeat(cell, axis=-1)
    return values[..., skipped : skipped + span.stop - span.start]


def levels(tracks: Tracks) -> Levels:
    """Follow the levels over 1.5 s either way, so that no far-off sound or silence matters."""
    cell = CELL_FRAMES // tracks.pool
    power, periodicity = _cell_means(tracks.power, cell), _cell_means(tracks.periodicity, cell)
    level_db = decibels(power)
    # The highest of the running minima follows a step in the noise without lagging it.
    noise_db = _running_max(-_running_max(-level_db, REACH_CELLS), REACH_CELLS)
    weights = power[0].astype(np.float64) * (periodicity > 0.6)
    overall_db = weights @ level_db[0] / weights.sum() if weights.any() else level_db[0].max()
    held = _held(periodicity, level_db[0] - overall_db)
    active = widened(held | (level_db > noise_db + ABOVE_ROOM_DB).any(axis=0), 1)
    peak_db = _running_max(level_db, REACH_CELLS)
    voice_db = np.maximum(peak_db[0], np.float32(overall_db - VOICE_RANGE_DB))
    is_voice = widened(held, 1) & (noise_db[0] > overall_db - HELD_RANGE_DB)
    noise_db[0, is_voice] = voice_db[is_voice] - VOICE_RANGE_DB
    return Levels(voice_db, noise_db, peak_db, active)


def _held(periodicity: Samples, relative_db: Samples) -> Mask:
    """The cells of a held vowel: as steady as noise, but periodic and as loud as the voice.

    Once it has lasted a while, it may fade as the breath runs out.
    """
    periodic = (periodicity > HELD_PERIODICITY) & (relative_db > -FADED_RANGE_DB)
    loud, run = periodic & (relative_db > -HELD_RANGE_DB), np.cumsum(~periodic)
    return loud | periodic & (np.bincount(run, loud)[run] >= REACH_CELLS)


def _cell_means(track: Samples, cell: int) -> Samples:
    count = track.shape[-1]
    starts = np.arange(0, count, cell)
    means = np.add.reduceat(track, starts, axis=-1) / np.float32(cell)
    means[..., -1] = track[..., -cell:].mean(axis=-1)  # the last cell may be short
    return means.astype(np.float32)


@numba.njit(cache=True)
def _running_max(cells: Samples, reach: int) -> Samples:
    """In each row, the highest of the cells within `reach` of each."""
    highest = np.empty_like(cells)
    for row in range(len(cells)):
        for n in range(cells.shape[1]):
            best = cells[row, n]
            for k in range(max(n - reach, 0), min(n + reach + 1, cells.shape[1])):
                best = max(best, cells[row, k])
            highest[row, n] = best
    return highest
