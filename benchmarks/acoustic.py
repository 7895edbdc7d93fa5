"""Cepstra beside librosa's, and the acoustic baseline beside openSMILE's."""

import librosa
import opensmile

from analysis.audio import Audio, at_rate
from analysis.features import extractor
from analysis.features.cepstra import cepstra
from benchmarks.harness import Comparison, comparison, speech

RATE = 16_000


def beside_librosa(rate: int) -> Comparison:
    """Static cepstra, with the same frames and bands on both sides."""
    samples = at_rate(Audio(speech(60), RATE), rate).samples
    sizes = {"n_fft": 256 * rate // 8_000, "win_length": rate // 40, "hop_length": rate // 100}
    return Comparison(
        ours=lambda: cepstra(Audio(samples, rate), rate),
        theirs=lambda: librosa.feature.mfcc(y=samples, sr=rate, n_mfcc=20, n_mels=23, **sizes),
        peer="librosa",
        target=2,
        repeats=20,
    )


@comparison
def mfcc() -> Comparison:
    return beside_librosa(RATE)


@comparison
def mfcc_8k() -> Comparison:
    return beside_librosa(8_000)


@comparison
def acoustic() -> Comparison:
    """From samples to functionals, pitch tracking included."""
    samples, smile = speech(60), opensmile.Smile(opensmile.FeatureSet.IS10)
    return Comparison(
        ours=lambda: extractor("acoustic")(Audio(samples, RATE)),
        theirs=lambda: smile(samples, RATE),
        peer="openSMILE IS10",
        target=3,
    )
