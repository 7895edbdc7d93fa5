from studies.experiments.models.runs import Partition, Piece, Run
from studies.experiments.models.significance import Significance
from studies.experiments.models.trained import TrainedModel

__all__ = ["Partition", "Piece", "Run", "Significance", "TrainedModel"]
