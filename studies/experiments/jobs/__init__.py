"""The science is imported inside each job, as every command loads these files."""

from studies.experiments.jobs import runs, significance, trained

__all__ = ["runs", "significance", "trained"]
