"""Pitch, formants and the voice-quality set, beside Praat's."""

from collections.abc import Callable

import parselmouth
from parselmouth.praat import call

from analysis import features
from analysis.audio import Audio
from analysis.audio import formants as burg
from analysis.audio import pitch as autocorrelation
from benchmarks.harness import Comparison, comparison, speech

RATE = 16_000


def beside_praat(
    ours: Callable[[Audio], object],
    theirs: Callable[[parselmouth.Sound], object],
    peer: str,
    *,
    target: float,
    clip_s: int = 60,
) -> Comparison:
    clips = speech(60).reshape(-1, clip_s * RATE)
    sounds = [parselmouth.Sound(clip.astype(float), RATE) for clip in clips]
    return Comparison(
        ours=lambda: [ours(Audio(clip, RATE)) for clip in clips],
        theirs=lambda: [theirs(sound) for sound in sounds],
        peer=f"Parselmouth {peer}",
        target=target,
    )


def praat_pitch(sound: parselmouth.Sound) -> object:
    return sound.to_pitch_ac(time_step=0.01)


def praat_formants(sound: parselmouth.Sound) -> object:
    return sound.to_formant_burg(time_step=0.01)


def praat_voice(sound: parselmouth.Sound) -> object:
    cepstrogram = call(sound, "To PowerCepstrogram", 60, 0.01, 5000, 50)
    return praat_pitch(sound), praat_formants(sound), cepstrogram


@comparison
def pitch() -> Comparison:
    return beside_praat(autocorrelation.pitch, praat_pitch, "to_pitch_ac", target=5)


@comparison
def formants() -> Comparison:
    return beside_praat(burg.formants, praat_formants, "to_formant_burg", target=8)


def voice_quality(*, target: float, clip_s: int) -> Comparison:
    ours, peer = features.extractor("vqual"), "pitch + Burg + cepstrogram"
    return beside_praat(ours, praat_voice, peer, target=target, clip_s=clip_s)


@comparison
def vqual() -> Comparison:
    return voice_quality(target=5, clip_s=60)


@comparison
def vqual_short() -> Comparison:
    return voice_quality(target=3, clip_s=5)
