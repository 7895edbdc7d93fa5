"""Splits, metrics, intervals and tests: how any system is judged, by participant."""
