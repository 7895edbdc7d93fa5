"""The `acoustic` set: the 38 descriptors of the INTERSPEECH 2010 challenge, computed our way."""

from dataclasses import dataclass

import numpy as np

from analysis.audio import Audio, Samples, at_rate, quality, shared
from analysis.audio.pitch import HOP, RATE, pitch
from analysis.features import mel, register
from analysis.features.deltas import smoothed
from analysis.features.framewise import FrameExtractor, while_speaking
from analysis.features.functionals import FUNCTIONALS, by_column
from analysis.features.line_spectra import ORDER, line_frequencies
from analysis.features.perturbation import perturbations

WINDOW = np.hamming(RATE // 40).astype(np.float32)
CEPSTRA, CEPSTRAL_BANDS = 15, 26
BANDS, BANDS_TOP_HZ, LINES_TOP_HZ = 8, 6_500, 5_500
REFERENCE_POWER, LOUDNESS_EXPONENT = 1e-6, 0.3
MEL_BANDS = tuple(f"mel_band{band}" for band in range(BANDS))
SPECTRAL = (
    "loudness",
    *(f"cepstrum{order}" for order in range(CEPSTRA)),
    *MEL_BANDS,
    *(f"lsf{line}" for line in range(ORDER)),
)
VOICE = ("f0_envelope_hz", "voicing", "f0_hz", "jitter", "jitter_ddp", "shimmer")
# Those of the acoustic baseline in Huang et al. (2019).
STATISTICS = ("mean", "std", "median", "q20", "q80", "q20-80", "skewness", "kurtosis")


@register("acoustic", version=1)
@dataclass(frozen=True)
class Acoustic(FrameExtractor):
    """Eight statistics of loudness, cepstra, mel bands, line spectra, F0, jitter and shimmer."""

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(f"acoustic_{name}" for name in (*SPECTRAL, *VOICE))

    def frames(self, audio: Audio) -> Samples:
        return descriptors(audio)

    def __call__(self, audio: Audio) -> dict[str, float]:
        table = by_column(while_speaking(audio, descriptors(audio)))
        values = table[:, [FUNCTIONALS.index(name) for name in STATISTICS]].ravel().tolist()
        names = [f"{column}_{name}" for column in self.columns for name in STATISTICS]
        return dict(zip(names, values, strict=True))

    def gaps(self, audio: Audio) -> str:
        counts = np.isfinite(while_speaking(audio, descriptors(audio))).sum(axis=0)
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
    centres_hz = mel.band_edges_hz(BANDS, BANDS_TOP_HZ)[1:-1]
    empty = np.flatnonzero(centres_hz > quality.measure(audio)["bandwidth_hz"])
    spectral[:, SPECTRAL.index(MEL_BANDS[0]) + empty] = np.nan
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
