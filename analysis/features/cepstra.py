"""Kaldi's mel cepstra, and the front ends of Afshan et al. (2018) and Sturim et al. (2011)."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from analysis.audio import Audio, Samples, at_rate, mel, shared
from analysis.features import register
from analysis.features.definitions import DERIVATIVES, LOG_POWER, Definition, of_derivative
from analysis.features.deltas import RASTA_WARM_UP, deltas, rasta, shifted_deltas
from analysis.features.framewise import FrameExtractor

BANDS, KEPT = 23, 20

Definitions = dict[str, Definition]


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
        known = np.isfinite(self.spoken_frames(audio)).all(axis=1)
        return "it has too little speech" if known.sum() < 2 else ""


def _coefficient(order: int, note: str) -> Definition:
    name = f"Mel cepstral coefficient {order}" if order else "Log energy, in place of c0"
    return Definition(LOG_POWER, name + note)


@cache
def _with_derivatives(prefix: str, orders: range, count: int, note: str = "") -> Definitions:
    return {
        f"{prefix}{order}{suffix}": of_derivative(_coefficient(order, note), derivative)
        for derivative, suffix in enumerate(DERIVATIVES[: count + 1])
        for order in orders
    }


@cache
def _with_shifts(prefix: str, note: str = "") -> Definitions:
    return _with_derivatives(prefix, range(7), 0, note) | {
        f"{prefix}{order}_shift{block}": Definition(
            f"{LOG_POWER}/frame", f"{_coefficient(order, note).text}, slope {30 * block} ms later"
        )
        for block in range(7)
        for order in range(7)
    }


def _after_warm_up(rows: Samples, count: int) -> Samples:
    """Put back, as NaN, the leading rows that RASTA used up."""
    return np.vstack([np.full((count - len(rows), rows.shape[1]), np.nan, rows.dtype), rows])


@register("mfcc", version=2)
@register("mfcc", version=1, vad="level")
@dataclass(frozen=True)
class Mfcc(Cepstral):
    """13 mel cepstra with their first and second derivatives."""

    def frame_definitions(self) -> Definitions:
        return _with_derivatives("mfcc", range(13), 2)

    def frames(self, audio: Audio) -> Samples:
        statics = cepstra(audio, self.rate)[:, :13]
        return np.hstack([statics, deltas(statics), deltas(statics, order=2)])


@register("sdc", version=2)
@register("sdc", version=1, vad="level")
@dataclass(frozen=True)
class Sdc(Cepstral):
    """Seven mel cepstra with their 7-1-3-7 shifted deltas."""

    def frame_definitions(self) -> Definitions:
        return _with_shifts("sdc")

    def frames(self, audio: Audio) -> Samples:
        return shifted_deltas(cepstra(audio, self.rate)[:, :7])


@register("cepstra-rasta", version=2)
@register("cepstra-rasta", version=1, vad="level")
@dataclass(frozen=True)
class RastaCepstra(Cepstral):
    """Mel cepstra 1 to 19 after RASTA filtering, with their derivatives."""

    def frame_definitions(self) -> Definitions:
        return _with_derivatives("rasta", range(1, KEPT), 1, ", after RASTA")

    def frames(self, audio: Audio) -> Samples:
        filtered = rasta(cepstra(audio, self.rate))
        statics = filtered[RASTA_WARM_UP:, 1:]
        return _after_warm_up(np.hstack([statics, deltas(statics)]), len(filtered))


@register("sdc-rasta", version=2)
@register("sdc-rasta", version=1, vad="level")
@dataclass(frozen=True)
class RastaSdc(Cepstral):
    """Seven mel cepstra after RASTA filtering, with their 7-1-3-7 shifted deltas."""

    def frame_definitions(self) -> Definitions:
        return _with_shifts("rasta_sdc", ", after RASTA")

    def frames(self, audio: Audio) -> Samples:
        filtered = rasta(cepstra(audio, self.rate))
        return _after_warm_up(shifted_deltas(filtered[RASTA_WARM_UP:, :7]), len(filtered))
