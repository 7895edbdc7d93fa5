"""All six landmark types, beside Praat's analysis of voicing alone."""

import parselmouth

from analysis.audio import Audio
from analysis.landmarks import RATE, detect
from benchmarks.harness import Comparison, comparison, speech


def beside_praat(*, clip_s: int) -> Comparison:
    clips = speech(60).reshape(-1, clip_s * RATE)
    sounds = [parselmouth.Sound(clip.astype(float), RATE) for clip in clips]
    return Comparison(
        ours=lambda: [detect(Audio(clip, RATE)) for clip in clips],
        theirs=lambda: [sound.to_pitch_ac(time_step=0.005) for sound in sounds],
        peer="Parselmouth to_pitch_ac",
        target=5,
    )


@comparison
def landmarks() -> Comparison:
    return beside_praat(clip_s=60)


@comparison
def landmarks_short() -> Comparison:
    return beside_praat(clip_s=3)
