from studies.experiments.admin import partitions, runs, significance, trained

__all__ = ["partitions", "runs", "significance", "trained"]
