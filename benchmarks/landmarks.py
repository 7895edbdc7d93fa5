"""All six landmark types, beside Praat's analysis of voicing alone."""

import parselmouth
import soundfile

from analysis.audio import Audio
from analysis.landmarks import RATE, detect
from benchmarks.harness import MANAGE, Comparison, command, comparison, scratch, speech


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


@comparison
def landmarks_command() -> Comparison:
    """An hour in 120 files, as whole processes from start to exit."""
    for number, clip in enumerate(speech(3600).reshape(120, -1)):
        soundfile.write(scratch() / f"take{number}.wav", clip, RATE)
    files = sorted(scratch().glob("take*.wav"))
    script = (
        "import sys, parselmouth\nfor f in sys.argv[1:]: parselmouth.Sound(f).to_pitch_ac(0.005)"
    )
    return Comparison(
        ours=lambda: command(MANAGE, "landmarks", *files, "--out", scratch() / "marks"),
        theirs=lambda: command("-c", script, *files),
        peer="a Parselmouth script",
        target=5,
        repeats=1,
    )
