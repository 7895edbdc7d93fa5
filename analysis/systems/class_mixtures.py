"""One Gaussian mixture for each class, as in Afshan's baseline and in Sturim's systems."""

from collections.abc import Iterator
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp
from sklearn.base import BaseEstimator

from analysis.arrays import Floats
from analysis.errors import Refused
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.system import System
from analysis.evaluation.wording import listed
from analysis.features.inputs import Frames as FrameInput
from analysis.features.inputs import Input
from analysis.models.background import BackgroundModel, thinning
from analysis.models.discriminative import mmi_step
from analysis.models.mixtures import Frames, Mixture
from analysis.models.state import storable
from analysis.models.wiener import Wiener

Components = Literal[256, 128, 64, 32, 16, 8]
EM_ROUNDS, SEGMENT_FRAMES = 3, 300
PEOPLE_PER_NUISANCE = 4
TITLES = {
    "mfcc": "MFCCs and their derivatives",
    "vqual": "voice quality measures and their derivatives",
    "sdc": "shifted delta cepstra",
    "cepstra-rasta": "RASTA-filtered cepstra and their derivatives",
    "sdc-rasta": "RASTA-filtered shifted delta cepstra",
    "compare-lld": "ComParE's low-level descriptors",
}


def frames_text(frames: FrameInput) -> str:
    titles = listed(TITLES.get(name, f"the set {name}") for name in frames.sets)
    return f"frames of {titles}" + " side by side" * (len(frames.sets) > 1)


@storable("class-models", "background", "models_", "wiener_")
class ClassModels(BaseEstimator):
    """Fits one mixture to each class's frames, starting from the background model."""

    def __init__(
        self, background: BackgroundModel, mmi_rounds: int = 0, nuisances: int = 0
    ) -> None:
        self.background = background
        self.mmi_rounds = mmi_rounds
        self.nuisances = nuisances

    def fit(self, recordings: NDArray, data: Dataset) -> Self:
        labels, self.wiener_ = data.labels[data.visit_of].astype(int), None
        if self.nuisances:
            self.wiener_ = Wiener(self.nuisances).fit(
                *self.background.statistics(recordings), labels
            )
        step, segments, owners = thinning(recordings), list[Frames](), list[int]()
        for row, frames in enumerate(self._frames(recordings)):
            if len(kept := frames[::step].copy()):
                segments += np.array_split(kept, len(kept) // SEGMENT_FRAMES + 1)
                owners += [row] * (len(segments) - len(owners))
        start, classes = self.background.mixture_, labels[owners]
        self.models_: list[Mixture] = [
            start.refined(np.concatenate([segments[n] for n in own]), EM_ROUNDS)
            if len(own)
            else start
            for own in (np.flatnonzero(classes == k) for k in range(len(data.classes)))
        ]
        weights = data.weights[owners] / np.bincount(owners)[owners]
        weights /= np.bincount(classes, weights)[classes]
        for _ in range(self.mmi_rounds):
            self.models_, _ = mmi_step(self.models_, segments, classes, weights)
        return self

    def scores(self, recordings: NDArray) -> Floats:
        """Each class's mean log-likelihood against the others'. NaN without frames."""
        each = np.array([
            [model.log_likelihood(frames) / (len(frames) or np.nan) for model in self.models_]
            for frames in self._frames(recordings)
        ])  # fmt: skip
        others = ~np.eye(len(self.models_), dtype=bool)
        ratios = each - np.column_stack([logsumexp(each[:, rest], axis=1) for rest in others])
        return ratios[:, 1:] if len(self.models_) == 2 else ratios

    def _frames(self, recordings: NDArray) -> Iterator[Frames]:
        if self.wiener_ is None:
            yield from map(self.background.standardised, recordings)
            return
        nuisances = self.wiener_.nuisances(*self.background.statistics(recordings))
        for recording, nuisance in zip(recordings, nuisances, strict=True):
            frames = self.background.standardised(recording)
            yield self.wiener_.cleaned(frames, nuisance, self.background.mixture_)


@storable("mixture-system", "frames", "classes_", "decision_")
class ClassMixtures(System):
    """A mixture for each class, with at most one nuisance direction for every four participants."""

    def __init__(
        self, frames: FrameInput, components: int = 256, mmi_rounds: int = 0, nuisances: int = 0
    ) -> None:
        self.frames = frames
        self.components = components
        self.mmi_rounds = mmi_rounds
        self.nuisances = nuisances

    @property
    def needs(self) -> tuple[Input, ...]:
        return (self.frames,)

    def check(self, data: Dataset) -> None:
        if not data.classes:
            raise Refused("This system cannot predict a score. Use bands, such as phq9:5,10,15,20.")

    def features_text(self) -> str:
        return frames_text(self.frames)

    def model_text(self, severity: bool) -> str:
        wiener = (
            f"Up to {self.nuisances} directions of speaker and channel variation were removed by "
            "feature-domain Wiener filtering. "
        )
        mmi = f" and then by {self.mmi_rounds} steps of maximum mutual information training"
        return (
            f"{wiener if self.nuisances else ''}Each class had a mixture of at most "
            f"{self.components} Gaussians, fitted by EM{mmi if self.mmi_rounds else ''}, and the "
            "score was the mean log-likelihood ratio."
        )

    def learn(self, data: Dataset) -> Floats:
        recordings: Any = data.inputs[self.frames]
        background = BackgroundModel(self.components).fit(recordings)
        affordable = max(data.table["participant"].nunique() // PEOPLE_PER_NUISANCE, 1)
        settings = (background, self.mmi_rounds, min(self.nuisances, affordable))
        inner = np.full((len(data), data.columns), np.nan)
        for train, test in data.inner_splits():
            inner[test] = (
                ClassModels(*settings).fit(recordings[train], data[train]).scores(recordings[test])
            )
        self.classes_, self.tried_ = ClassModels(*settings).fit(recordings, data), 1
        self.choices_["mixture components"] = len(background.mixture_.weights)
        self.choices_ |= {"nuisance rank": settings[2]} if self.nuisances else {}
        return data.per_visit(inner)

    def raw_scores(self, data: Dataset) -> Floats:
        scores = data.per_visit(self.classes_.scores(data.inputs[self.frames]))
        return np.where(np.isnan(scores), self.decision_.centre_, scores)  # no frames, no leaning
