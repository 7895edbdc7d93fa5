"""Bringing corpora in."""
