"""The `acoustic` set: the 38 descriptors of the INTERSPEECH 2010 challenge, without openSMILE."""

from dataclasses import dataclass

import numpy as np

from analysis.arrays import Floats
from analysis.audio import Audio, Samples, at_rate, mel, quality, shared
from analysis.audio.pitch import HOP, RATE, pitch
from analysis.features import register
from analysis.features.definitions import LOG_POWER, RATIO, Definition, of_statistic
from analysis.features.deltas import smoothed
from analysis.features.framewise import FrameExtractor
from analysis.features.functionals import FUNCTIONALS, by_column
from analysis.features.line_spectra import ORDER, line_frequencies
from analysis.features.perturbation import perturbations

WINDOW = np.hamming(RATE // 40).astype(np.float32)
CEPSTRA, CEPSTRAL_BANDS = 15, 26
BANDS, BANDS_TOP_HZ, LINES_TOP_HZ = 8, 6_500, 5_500
REFERENCE_POWER, LOUDNESS_EXPONENT = 1e-6, 0.3
CENTRES_HZ = mel.band_edges_hz(BANDS, BANDS_TOP_HZ)[1:-1]
MEL_BANDS = tuple(f"mel_band{band}" for band in range(BANDS))
SPECTRAL = {
    "loudness": Definition("arbitrary", "Loudness, as the frame's power to the exponent 0.3"),
    **{
        f"cepstrum{order}": Definition(LOG_POWER, f"Mel cepstral coefficient {order}, to 8 kHz")
        for order in range(CEPSTRA)
    },
    **{
        name: Definition(LOG_POWER, f"Pre-emphasised power in the mel band around {hz:.0f} Hz")
        for name, hz in zip(MEL_BANDS, CENTRES_HZ, strict=True)
    },
    **{
        f"lsf{line}": Definition("radians", f"Line spectral frequency {line}, with π at 5.5 kHz")
        for line in range(ORDER)
    },
}
VOICE = {
    "f0_envelope_hz": Definition("Hz", "Pitch, held at its last value through unvoiced frames"),
    "voicing": Definition(RATIO, "Strength of voicing, as the autocorrelation at the period"),
    "f0_hz": Definition("Hz", "Pitch"),
    "jitter": Definition(RATIO, "Change in the period from cycle to cycle, over the period"),
    "jitter_ddp": Definition(RATIO, "Second difference of the period, over the period"),
    "shimmer": Definition(RATIO, "Relative change in RMS amplitude from cycle to cycle"),
}
# Those of the acoustic baseline in Huang et al. (2019).
STATISTICS = ("mean", "std", "median", "q20", "q80", "q20-80", "skewness", "kurtosis")


@register("acoustic", version=2)
@register("acoustic", version=1, vad="level")
@dataclass(frozen=True)
class Acoustic(FrameExtractor):
    """Eight statistics of loudness, cepstra, mel bands, line spectra, F0, jitter and shimmer."""

    def frame_definitions(self) -> dict[str, Definition]:
        return {f"acoustic_{name}": meaning for name, meaning in (SPECTRAL | VOICE).items()}

    def definitions(self) -> dict[str, Definition]:
        return {
            f"{column}_{name}": of_statistic(meaning, name)
            for column, meaning in self.frame_definitions().items()
            for name in STATISTICS
        }

    def frames(self, audio: Audio) -> Samples:
        return descriptors(audio)

    def _summary(self, rows: Samples) -> Floats:
        return by_column(rows)[:, [FUNCTIONALS.index(name) for name in STATISTICS]].ravel()

    def gaps(self, audio: Audio) -> str:
        counts = np.isfinite(self.spoken_frames(audio)).sum(axis=0)
        lacking = {name for name, n in zip((*SPECTRAL, *VOICE), counts, strict=True) if n < 4}
        if "loudness" in lacking:
            return "it has too little speech"
        reasons = {
            "it has too little voiced speech": lacking & set(VOICE),
            "it is narrow-band, so its highest mel bands are empty": lacking & set(MEL_BANDS),
        }
        return "; ".join(reason for reason, columns in reasons.items() if columns)


@shared
def descriptors(audio: Audio) -> Samples:
    """`SPECTRAL` and `VOICE` of the 25 ms from every 10 ms on, smoothed over three frames."""
    samples = at_rate(audio, RATE).samples
    spectral = mel.in_blocks(_spectral, samples, length=len(WINDOW), hop=HOP, width=len(SPECTRAL))
    empty = np.flatnonzero(quality.bandwidth_hz(audio) < CENTRES_HZ)
    spectral[:, list(SPECTRAL).index(MEL_BANDS[0]) + empty] = np.nan
    # Pitch frames are centred on their times, so the next one is nearest to a window's middle.
    return smoothed(np.hstack([spectral, _voice(audio)[1:][: len(spectral)]]))


def _spectral(block: Samples) -> Samples:
    power, energy = mel.spectra(block, window=WINDOW, hop=HOP)
    fine = mel.log_bands(power, rate=RATE, bands=CEPSTRAL_BANDS, highest_hz=RATE / 2)
    intensity = energy / (len(WINDOW) * mel.FULL_SCALE**2 * REFERENCE_POWER)
    parts = [
        intensity[:, None] ** LOUDNESS_EXPONENT,
        fine @ mel.cosines(CEPSTRAL_BANDS, CEPSTRA),
        mel.log_bands(power, rate=RATE, bands=BANDS, highest_hz=BANDS_TOP_HZ),
        line_frequencies(power[:, : 1 + (power.shape[1] - 1) * 2 * LINES_TOP_HZ // RATE]),
    ]
    rows = np.hstack(parts)
    rows[energy == 0] = np.nan
    return rows


def _voice(audio: Audio) -> Samples:
    track = pitch(audio)
    last_voiced = np.maximum.accumulate(np.arange(len(track.voiced)) * track.voiced)
    cycles = perturbations(at_rate(audio, RATE).samples, RATE / track.f0_hz, hop=HOP)
    return np.column_stack([track.f0_hz[last_voiced], track.strength, track.f0_hz, cycles])
