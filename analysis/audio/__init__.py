"""Decoding, resampling, quality, and the analyses that extractors share."""

from analysis.audio.containers import media_type
from analysis.audio.decoding import decode
from analysis.audio.waveform import Audio, Samples, at_rate, decibels, frames, opening, shared

__all__ = [
    "Audio",
    "Samples",
    "at_rate",
    "decibels",
    "decode",
    "frames",
    "media_type",
    "opening",
    "shared",
]
