"""The systems of Afshan et al. (2018): a mixture per class, and i-vectors."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator

from analysis.arrays import Floats
from analysis.evaluation.rating import Rater
from analysis.evaluation.system import System
from analysis.evaluation.tuned_linear import FITTED, TunedLinear
from analysis.features.inputs import Frames, Input, stamps
from analysis.models.background import BackgroundModel
from analysis.models.state import storable
from analysis.models.subspaces import Subspace
from analysis.systems import names_in, register
from analysis.systems.class_mixtures import ClassMixtures, Components, frames_text
from analysis.systems.fusion import Fusion, fused

Rank = Literal[600, 400, 200, 100, 50, 20]
FrameSets = Annotated[str, "frame-level sets with commas between, to be fused", "mfcc", "vqual"]
By = Annotated[str, "a weight for each set, as 0.6,0.4", "tuned", "vote", "concatenation"]
RECORDINGS_PER_DIMENSION = 3


@storable("ivectors", "background_", "subspace_")
class IVectors(BaseEstimator):
    """Recordings of frames to unit i-vectors, of a rank up to a third of their number."""

    def __init__(self, components: int = 256, rank: int = 600) -> None:
        self.components = components
        self.rank = rank

    def fit(self, recordings: Any, y: None = None) -> Self:
        self.background_ = BackgroundModel(self.components).fit(recordings)
        counts, sums = self.background_.statistics(recordings)
        affordable = min(len(counts) // RECORDINGS_PER_DIMENSION, sums.shape[1] // 2)
        self.subspace_ = Subspace(min(self.rank, max(affordable, 2))).fit(counts, sums)
        return self

    def transform(self, recordings: Any) -> Floats:
        from sklearn.preprocessing import normalize

        counts, sums = self.background_.statistics(recordings)
        vectors = normalize(self.subspace_.transform(counts, sums).astype(np.float64))
        return np.where(counts.any(axis=1, keepdims=True), vectors, np.nan)

    def get_feature_names_out(self) -> list[str]:
        return []  # a dimension means something else in every fold


@storable("ivector-system", "frames", *FITTED)
class IVectorSystem(TunedLinear):
    normalise = "sex+task"
    classifier_text = "class-weighted logistic regression"

    def __init__(self, frames: Frames, components: int = 256, rank: int = 600) -> None:
        self.frames = frames
        self.components = components
        self.rank = rank

    @property
    def needs(self) -> tuple[Input, ...]:
        return (self.frames,)

    def features_text(self) -> str:
        return (
            f"i-vectors of {frames_text(self.frames)}, of rank at most {self.rank}, from a "
            f"background model of at most {self.components} Gaussians"
        )

    def choose(self, source: Any, rate: Rater) -> IVectors:
        fitted = IVectors(self.components, self.rank).fit(source)
        components, _, rank = fitted.subspace_.basis_.shape
        self.choices_ |= {"mixture components": components, "i-vector rank": rank}
        return fitted

    def classifiers(
        self, z: Floats, targets: Floats, weights: Floats, costs: Sequence[float]
    ) -> Floats:
        """Logistic regression in place of the SVM."""
        from sklearn.linear_model import LogisticRegression

        paths = np.zeros((len(costs), z.shape[1] + 1, targets.shape[1]))
        for column, (target, weight) in enumerate(zip(targets.T, weights.T, strict=True)):
            model = LogisticRegression(solver="newton-cholesky", warm_start=True, tol=1e-6)
            for step, cost in enumerate(costs if np.ptp(target) else ()):
                model.fit(z, target, cost * weight)  # the same as C, which scikit-learn is retiring
                paths[step, :, column] = np.append(model.coef_, model.intercept_)
        return paths


def _each_alone(option: str) -> dict[str, Frames]:
    frames = {name: Frames.of(name) for name in names_in(option, "frames")}
    stamps(frames.values())  # refuses a set whose package is not installed
    return frames


@register("gmm", repeats=1)
def gmm(*, frames: FrameSets = "mfcc", components: Components = 256) -> System:
    """Each class's frames were modelled by a Gaussian mixture, after Afshan et al. (2018)."""
    parts: dict[str, System] = {
        f"gmm-{name}": ClassMixtures(own, components) for name, own in _each_alone(frames).items()
    }
    return Fusion(parts) if len(parts) > 1 else parts.popitem()[1]


@register("ivector-mfcc", repeats=1)
def of_mfcc(*, components: Components = 256, rank: Rank = 600) -> System:
    """Recordings were summarised by i-vectors of MFCCs, after Afshan et al. (2018)."""
    return IVectorSystem(Frames.of("mfcc"), components, rank)


@register("ivector-vqual", repeats=1)
def of_vqual(*, components: Components = 256, rank: Rank = 600) -> System:
    """Recordings were summarised by i-vectors of voice quality, after Afshan et al. (2018)."""
    return IVectorSystem(Frames.of("vqual"), components, rank)


@register("ivector-fusion", repeats=1)
def fusion(
    *,
    by: By = "equal",
    frames: FrameSets = "mfcc,vqual",
    components: Components = 256,
    rank: Rank = 600,
) -> System:
    """Recordings were summarised by i-vectors, after Afshan et al. (2018)."""
    each = _each_alone(frames)
    if by == "concatenation":
        return IVectorSystem(Frames.of(*each), components, rank)
    parts: dict[str, System] = {
        f"ivector-{name}": IVectorSystem(own, components, rank) for name, own in each.items()
    }
    fusion = fused(parts, by, "by")
    return fusion if len(parts) > 1 else parts.popitem()[1]
