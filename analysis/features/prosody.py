"""The `prosody` set: pauses, tempo, melody and dynamics (reviewed by Cummins et al. 2015).

Pitch is in semitones and level in dB from the take's own median, so neither depends on the
speaker's register or on the gain.
"""

from dataclasses import dataclass

import numpy as np

from analysis.audio import Audio
from analysis.audio.activity import levels_db, runs, speaking
from analysis.audio.pitch import pitch
from analysis.features import Extractor, register
from analysis.features.framewise import HOP_S
from analysis.features.functionals import FUNCTIONALS, by_group

SHORTEST_PAUSE_S, SHORTEST_S = 0.15, 0.3
NUCLEUS_DIP_DB, NUCLEI_APART_S = 3, 0.1
STATISTICS = ("mean", "median", "std", "q20-80", "q90")
TRACKS = (
    "pause_s",
    "phrase_s",
    "voiced_s",
    "syllable_s",
    "f0_st",
    "f0_step_st",
    "level_db",
    "level_step_db",
)
RATES = (
    "pause_share",
    "pauses_per_s",
    "speech_rate",
    "articulation_rate",
    "voiced_share",
    "f0_median_st",
)
NAMES = (*RATES, *(f"{track}_{statistic}" for track in TRACKS for statistic in STATISTICS))


@register("prosody", version=1)
@dataclass(frozen=True)
class Prosody(Extractor):
    """Measured from the first voiced frame to the last."""

    def __call__(self, audio: Audio) -> dict[str, float]:
        values = [np.nan] * len(NAMES) if self.gaps(audio) else _measure(audio)
        return {f"prosody_{name}": value for name, value in zip(NAMES, values, strict=True)}

    def gaps(self, audio: Audio) -> str:
        return (
            ""
            if pitch(audio).voiced.sum() * HOP_S >= SHORTEST_S
            else "it has too little voiced speech"
        )


def _measure(audio: Audio) -> list[float]:
    from scipy.signal import find_peaks  # slow to import, and every set loads this file

    f0_hz = pitch(audio).f0_hz[: len(speaking(audio))]
    first, last = np.flatnonzero(np.isfinite(f0_hz))[[0, -1]]
    f0_st, level_db, sounding = (
        track[first : last + 1]
        for track in (12 * np.log2(f0_hz / 100), levels_db(audio), speaking(audio))
    )
    voiced = np.isfinite(f0_st)
    silences = runs(~(sounding | voiced))
    pauses = silences[np.diff(silences)[:, 0] * HOP_S >= SHORTEST_PAUSE_S]
    pauses_s = np.diff(pauses)[:, 0] * HOP_S
    smooth_db = np.convolve(np.pad(level_db, 2, "edge"), np.ones(5) / 5, "valid")
    nuclei, _ = find_peaks(
        smooth_db, prominence=NUCLEUS_DIP_DB, distance=NUCLEI_APART_S / HOP_S, wlen=101
    )
    nuclei = nuclei[voiced[nuclei]]
    in_one_phrase = np.diff(np.searchsorted(pauses[:, 0], nuclei)) == 0
    steps_st = abs(np.diff(f0_st))
    tracks = [
        pauses_s,
        np.diff(np.r_[0, pauses.ravel(), len(voiced)])[::2] * HOP_S,
        np.diff(runs(voiced))[:, 0] * HOP_S,
        np.diff(nuclei)[in_one_phrase] * HOP_S,
        abs(f0_st[voiced] - np.median(f0_st[voiced])),
        steps_st[steps_st < 3],  # larger ones are the tracker's octave errors
        level_db[sounding | voiced] - np.median(level_db[voiced]),
        abs(np.diff(smooth_db))[voiced[1:]],
    ]
    groups = np.repeat(np.arange(len(tracks)), [len(track) for track in tracks])
    table = by_group(np.concatenate(tracks), groups, len(tracks))
    total_s, paused_s = len(voiced) * HOP_S, pauses_s.sum()
    per_second = np.array([paused_s, len(pauses), len(nuclei)]) / total_s
    per_spoken = np.array([len(nuclei), voiced.sum() * HOP_S]) / (total_s - paused_s)
    statistics = table[:, [FUNCTIONALS.index(name) for name in STATISTICS]].ravel()
    return np.r_[per_second, per_spoken, np.median(f0_st[voiced]), statistics].tolist()
