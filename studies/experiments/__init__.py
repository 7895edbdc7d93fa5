"""Partitions, runs, reports and trained models."""
