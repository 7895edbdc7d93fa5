"""Kaldi's mel cepstra, and the front ends of Afshan et al. (2018) and Sturim et al. (2011)."""

from dataclasses import dataclass

import numpy as np

from analysis.audio import Audio, Samples, at_rate, shared
from analysis.features import mel, register
from analysis.features.deltas import RASTA_WARM_UP, deltas, rasta, shifted_deltas
from analysis.features.framewise import FrameExtractor, while_speaking

BANDS, KEPT = 23, 20


@shared
def cepstra(audio: Audio, rate: int) -> Samples:
    """Log energy and cepstra 1 to 19 of the 25 ms that start at every 10 ms, as Kaldi has them.

    Audio sampled below `rate` lacks part of the band, and gives NaN.
    """
    length, hop = rate // 40, rate // 100
    window = (np.hanning(length) ** 0.85).astype(np.float32)

    def describe(block: Samples) -> Samples:
        power, energy = mel.spectra(block, window=window, hop=hop)
        bands = mel.log_bands(power, rate=rate, bands=BANDS, highest_hz=rate / 2)
        rows = bands @ mel.cosines(BANDS, KEPT)
        rows[:, 0] = mel.log(energy)
        return rows

    rows = mel.in_blocks(describe, at_rate(audio, rate).samples, length=length, hop=hop, width=KEPT)
    return rows if audio.rate >= rate else np.full_like(rows, np.nan)


@dataclass(frozen=True)
class Cepstral(FrameExtractor):
    rate: int = 8_000

    def gaps(self, audio: Audio) -> str:
        if audio.rate < self.rate:
            return f"it is sampled below {self.rate} Hz"
        known = np.isfinite(while_speaking(audio, self.frames(audio))).all(axis=1)
        return "it has too little speech" if known.sum() < 2 else ""


def _names(prefix: str, kinds: tuple[str, ...], orders: range) -> tuple[str, ...]:
    return tuple(f"{prefix}{order}{kind}" for kind in kinds for order in orders)


def _after_warm_up(rows: Samples, count: int) -> Samples:
    """Put back, as NaN, the leading rows that RASTA used up."""
    return np.pad(rows, ((count - len(rows), 0), (0, 0)), constant_values=np.nan)


SHIFTS = ("", *(f"_shift{block}" for block in range(7)))


@register("mfcc", version=1)
@dataclass(frozen=True)
class Mfcc(Cepstral):
    """13 mel cepstra with their first and second derivatives."""

    @property
    def columns(self) -> tuple[str, ...]:
        return _names("mfcc", ("", "_d", "_dd"), range(13))

    def frames(self, audio: Audio) -> Samples:
        statics = cepstra(audio, self.rate)[:, :13]
        return np.hstack([statics, deltas(statics), deltas(statics, order=2)])


@register("sdc", version=1)
@dataclass(frozen=True)
class Sdc(Cepstral):
    """Seven mel cepstra with their 7-1-3-7 shifted deltas."""

    @property
    def columns(self) -> tuple[str, ...]:
        return _names("sdc", SHIFTS, range(7))

    def frames(self, audio: Audio) -> Samples:
        return shifted_deltas(cepstra(audio, self.rate)[:, :7])


@register("cepstra-rasta", version=1)
@dataclass(frozen=True)
class RastaCepstra(Cepstral):
    """Mel cepstra 1 to 19 after RASTA filtering, with their derivatives."""

    @property
    def columns(self) -> tuple[str, ...]:
        return _names("rasta", ("", "_d"), range(1, KEPT))

    def frames(self, audio: Audio) -> Samples:
        filtered = rasta(cepstra(audio, self.rate))
        statics = filtered[RASTA_WARM_UP:, 1:]
        return _after_warm_up(np.hstack([statics, deltas(statics)]), len(filtered))


@register("sdc-rasta", version=1)
@dataclass(frozen=True)
class RastaSdc(Cepstral):
    """Seven mel cepstra after RASTA filtering, with their 7-1-3-7 shifted deltas."""

    @property
    def columns(self) -> tuple[str, ...]:
        return _names("rasta_sdc", SHIFTS, range(7))

    def frames(self, audio: Audio) -> Samples:
        filtered = rasta(cepstra(audio, self.rate))
        return _after_warm_up(shifted_deltas(filtered[RASTA_WARM_UP:, :7]), len(filtered))
