"""Audio to landmarks: the instants at which the voice or the vocal tract changes abruptly."""

from analysis.landmarks.detectors import DEFAULT_DETECTOR, DETECTORS, RATE, detect
from analysis.landmarks.marks import LABELS, Landmarks

__all__ = ["DEFAULT_DETECTOR", "DETECTORS", "LABELS", "RATE", "Landmarks", "detect"]
