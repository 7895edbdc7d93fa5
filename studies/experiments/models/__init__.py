from studies.experiments.models.runs import Partition, Piece, Run

__all__ = ["Partition", "Piece", "Run"]
