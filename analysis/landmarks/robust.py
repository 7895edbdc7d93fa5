"""A small network that detects landmarks despite noise, echo and codecs. See docs/landmarks.md.

Every 10 ms it gives the chance of voicing, of clear periodicity and of each consonant landmark.
`python -m analysis.landmarks.training` rebuilds its weights.
"""

import functools
import math
from itertools import pairwise
from pathlib import Path

import numba
import numpy as np

from analysis.arrays import Mask
from analysis.audio import Audio, Samples, decibels, network
from analysis.audio.activity import widened
from analysis.landmarks import decoding
from analysis.landmarks.frontend import Tracks, blocks, tracks
from analysis.landmarks.levels import Levels, levels, per_frame
from analysis.landmarks.marks import Landmarks

WEIGHTS = Path(__file__).with_name("robust.npz")
POOL = 5  # front-end frames to a step of the network
EDGES_HZ = (0, 250, 400, 550, 750, 900, 1250, 1550, 1900, 2250, 2750, 3250, 3750, 4400, 5250, 6250)
BANDS_HZ = ((0, 1000), *pairwise((*EDGES_HZ, 8000)))  # levels are relative to the first
DILATIONS = (1, 2, 4, 1, 8, 16, 1)  # of the residual layers; they reach 0.33 s either way
RANGE_DB = 70
STATES = ("voiced", "periodic")
CHANGES = ("s+", "s-", "f+", "f-", "v+", "v-", "b+", "b-")
LEAST_LOGIT = math.log(0.3 / 0.7)  # a chance of 0.3, as training spreads each landmark in time
BURST_FRAMES, VERSION_1_BURST_FRAMES = 5, 3
SLACK_STEPS = 4  # how far outside the detected speech a landmark may lie


def find(audio: Audio, speech: Mask | None = None) -> Landmarks:
    """The landmarks, or only those in and beside the 10 ms frames where `speech` holds."""
    front = tracks(audio, BANDS_HZ, POOL)
    count = len(front.periodicity)
    if count * POOL < decoding.SHORTEST_FRAMES:
        return Landmarks.of([], duration_s=audio.duration_s)
    ambient, weights = levels(front), network.load_weights(WEIGHTS)
    voiced, periodic = np.empty((2, count * POOL), bool)
    found: dict[str, list[decoding.Frames]] = {label: [] for label in CHANGES}
    for block, wide, inner in blocks(count):
        logits = network.forward(inputs(front, ambient, wide), weights, DILATIONS)
        voicing, periodicity, *changes = _at_each_frame(logits, _cubic())
        frames, within = (slice(s.start * POOL, s.stop * POOL) for s in (block, inner))
        voiced[frames] = (voicing[within] > 0) & per_frame(ambient.active, frames)
        periodic[frames] = periodicity[within] > 0
        for label, evidence in zip(CHANGES, changes, strict=True):
            at = decoding.peaks(evidence, evidence, LEAST_LOGIT)
            found[label].append(at[(within.start <= at) & (at < within.stop)] + wide.start * POOL)
    marks = {label: np.concatenate(parts) for label, parts in found.items()}
    if speech is not None:
        allowed = widened(speech, SLACK_STEPS).take(np.arange(count), mode="clip").repeat(POOL)
        voiced &= allowed
        marks = {label: at[allowed[at]] for label, at in marks.items()}
    spans = decoding.runs(voiced)
    # A burst that no turbulence follows is only the abrupt start of the voice.
    shortest = VERSION_1_BURST_FRAMES if speech is None else BURST_FRAMES
    marks["b+"] = marks["b+"][~decoding.inside(spans, marks["b+"] + shortest)]
    return decoding.assemble(spans, periodic, marks, duration_s=audio.duration_s)


def inputs(front: Tracks, ambient: Levels, span: slice) -> Samples:
    """Rows of each band's level, floor and peak against the voice, then of periodicity."""
    ranges = (per_frame(cells[1:], span, POOL) for cells in (ambient.noise_db, ambient.peak_db))
    rows = np.vstack([decibels(front.power[1:, span]), *ranges, front.periodicity[span]])
    rows[:-1] -= per_frame(ambient.voice_db, span, POOL)
    rows[:-1] = np.maximum(rows[:-1], -RANGE_DB) / 20 + 1.5
    return rows


@numba.njit(cache=True, fastmath=True)
def _at_each_frame(steps: Samples, cubic: Samples) -> Samples:
    """Interpolation from the network's steps back to the front end's frames."""
    outputs, count = steps.shape
    frames, padded = np.empty((outputs, count * POOL), np.float32), np.empty(count + 4, np.float32)
    for row in range(outputs):
        for n in range(count + 4):
            padded[n] = steps[row, min(max(n - 2, 0), count - 1)]
        for n in range(count):
            for frame in range(POOL):
                total = np.float32(0)
                for k in range(5):
                    total += cubic[k, frame] * padded[n + k]
                frames[row, n * POOL + frame] = total
    return frames


@functools.cache
def _cubic() -> Samples:
    """Catmull-Rom weights of five steps, for each frame of the middle one."""
    x = abs(np.arange(-2, 3)[:, None] - (np.arange(POOL) - POOL // 2) / POOL)
    near, far = 1.5 * x**3 - 2.5 * x**2 + 1, -0.5 * x**3 + 2.5 * x**2 - 4 * x + 2
    return np.select([x < 1, x < 2], [near, far]).astype(np.float32)
