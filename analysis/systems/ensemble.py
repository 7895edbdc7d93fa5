"""The system to pick when you do not want to choose."""

from analysis.evaluation.dataset import Dataset
from analysis.evaluation.system import System
from analysis.systems import register
from analysis.systems.acoustic import OnFeatures
from analysis.systems.class_mixtures import ClassMixtures
from analysis.systems.fusion import Fusion
from analysis.systems.grouped import PerGroup

FAMILIES = ("landmarks", "timing", "prosody", "coordination", "vqual", "acoustic")
COMPONENTS = 32


class Ensemble(Fusion):
    """A fusion of those of its parts that can learn this kind of label."""

    def usable(self, data: Dataset) -> dict[str, System]:
        return {
            n: p for n, p in self.parts.items() if data.classes or not isinstance(p, ClassMixtures)
        }


@register("ensemble")
def ensemble() -> System:
    """Landmark, timing, prosody, vocal-tract coordination, voice quality and acoustic features each
    went to a regularised linear model, and MFCC frames to a Gaussian mixture for each class. Their
    standardised scores were averaged, within each task and then over the tasks, with weights that
    grew with each part's accuracy in the inner folds."""
    parts: dict[str, System] = {name: OnFeatures((name,)) for name in FAMILIES}
    parts["cepstral mixtures"] = ClassMixtures("mfcc", COMPONENTS)
    return PerGroup(Ensemble(parts, "merit"), "task", "merit")
