"""The landmark systems of Huang, Epps and Joachim (2019)."""

from typing import get_args

import numpy as np

from analysis.evaluation.dataset import Dataset
from analysis.evaluation.system import System
from analysis.evaluation.tuned_linear import Rate, TunedLinear
from analysis.features.functionals import FUNCTIONALS
from analysis.features.patterns import Interval, Sequences
from analysis.models.fusion import Rule
from analysis.models.patterns import Durations, Ngrams
from analysis.models.selection import greedy
from analysis.systems import register
from analysis.systems.fusion import Fusion

MOST_FUNCTIONALS = 5


class OnLandmarks(TunedLinear):
    needs = ("marks",)

    def source(self, data: Dataset) -> Sequences:
        return Sequences.of(data.inputs["marks"])


class NgramSystem(OnLandmarks):
    def choose(self, source: Sequences, rate: Rate) -> Ngrams:
        options = [Ngrams(n, measure) for n in (2, 1, 3) for measure in ("count", "rate")]
        best = max(options, key=lambda option: rate(option.fit(source).transform(source)))
        self.choices_ |= best.get_params()
        return best


class DurationSystem(OnLandmarks):
    def choose(self, source: Sequences, rate: Rate) -> Durations:
        searched = {kind: _best_functionals(source, kind, rate) for kind in get_args(Interval)}
        interval = max(searched, key=lambda kind: searched[kind][1])
        self.choices_ |= {"intervals": interval, "functionals": list(searched[interval][0])}
        return Durations(interval, searched[interval][0]).fit(source)


def _best_functionals(
    source: Sequences, interval: Interval, rate: Rate
) -> tuple[tuple[str, ...], float]:
    table = Durations(interval).fit(source).transform(source)
    block = dict(zip(FUNCTIONALS, np.hsplit(table, len(FUNCTIONALS)), strict=True))
    return greedy(
        FUNCTIONALS, lambda names: rate(np.hstack([block[n] for n in names])), most=MOST_FUNCTIONALS
    )


@register("landmark-ngrams")
def ngrams() -> System:
    """Counts or rates of landmark n-grams were classified with a class-weighted linear SVM
    (Huang et al. 2019)."""
    return NgramSystem()


@register("landmark-durations")
def durations() -> System:
    """Up to five greedily chosen statistics of the durations of landmark bigrams or onset-offset
    pairs were classified with a class-weighted linear SVM (Huang et al. 2019)."""
    return DurationSystem()


@register("landmark-fusion")
def fusion(*, weights: Rule = "equal") -> System:
    """Landmark n-grams and landmark durations were each classified with a class-weighted linear
    SVM, and their standardised scores were fused (Huang et al. 2019)."""
    return Fusion({"landmark-ngrams": ngrams(), "landmark-durations": durations()}, weights)
