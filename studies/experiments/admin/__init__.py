from studies.experiments.admin import partitions, runs

__all__ = ["partitions", "runs"]
