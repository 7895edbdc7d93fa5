"""Landmark sequences to matrices. Patterns that training never saw are dropped."""

import math
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from analysis.features.functionals import FUNCTIONALS
from analysis.features.patterns import KINDS, Interval, Measure, Sequences, pattern_name
from analysis.models.state import storable
from analysis.models.topics import TopicModel

RAREST_ONCE_IN = 10_000  # recordings; or a large study's matrix would keep getting wider too
Keep = Literal["all", "commonest_half", "commonest_quarter", "rarest_half", "rarest_quarter"]


@storable("ngrams", "n", "measure", "types", "seen_")
class Ngrams(TransformerMixin, BaseEstimator):
    """A column for each n-gram of the landmark `types`, the most frequent first."""

    def __init__(
        self, n: int = 2, measure: Measure = "count", types: str = KINDS, keep: Keep = "all"
    ) -> None:
        self.n = n
        self.measure = measure
        self.types = types
        self.keep = keep

    def fit(self, sequences: Sequences, y: None = None) -> Self:
        totals = sequences.totals(self.n, self.types)
        common = totals >= max(len(sequences) / RAREST_ONCE_IN, 1)
        seen = np.argsort(-totals, kind="stable")[: np.count_nonzero(common)]
        end, _, part = self.keep.partition("_")
        count = math.ceil(len(seen) * {"": 1, "half": 0.5, "quarter": 0.25}[part])
        self.seen_ = seen[len(seen) - count :] if end == "rarest" else seen[:count]
        return self

    def transform(self, sequences: Sequences) -> NDArray[np.float64]:
        return sequences.measured(self.n, self.seen_, self.measure, self.types)

    def get_feature_names_out(self) -> list[str]:
        return [f"{self.measure}_{pattern_name(ngram, self.n)}" for ngram in self.seen_]


@storable("bigram-topics", "bigrams_", "model_")
class BigramTopics(TransformerMixin, BaseEstimator):
    """Each recording's shares of latent articulatory events: topics whose words are bigrams."""

    def __init__(self, topics: int = 4, types: str = KINDS, seed: int = 0) -> None:
        self.topics = topics
        self.types = types
        self.seed = seed

    def fit(self, sequences: Sequences, y: None = None) -> Self:
        self.bigrams_ = Ngrams(2, "count", self.types).fit(sequences)
        self.model_ = TopicModel(self.topics, seed=self.seed).fit(
            self.bigrams_.transform(sequences)
        )
        return self

    def transform(self, sequences: Sequences) -> NDArray[np.float64]:
        return self.model_.transform(self.bigrams_.transform(sequences))

    def get_feature_names_out(self) -> list[str]:
        """A topic is named by its two commonest bigrams, as its number means nothing."""
        tops = self.bigrams_.seen_[np.argsort(-self.model_.components_)[:, :2]]
        return ["topic_" + "_".join(pattern_name(bigram, 2) for bigram in top) for top in tops]


@storable("durations", "interval", "functionals", "seen_")
class Durations(TransformerMixin, BaseEstimator):
    """A column for each functional of each consecutive bigram, or of each onset-offset pair."""

    def __init__(
        self, interval: Interval = "pair", functionals: tuple[str, ...] = FUNCTIONALS
    ) -> None:
        self.interval = interval
        self.functionals = functionals

    def fit(self, sequences: Sequences, y: None = None) -> Self:
        self.seen_ = sequences.seen(self.interval)
        return self

    def transform(self, sequences: Sequences) -> NDArray[np.float64]:
        table = sequences.durations(self.interval, self.seen_, self.functionals)
        return table.transpose(0, 2, 1).reshape(len(table), len(self.functionals) * len(self.seen_))

    def get_feature_names_out(self) -> list[str]:
        patterns = [pattern_name(bigram, 2) for bigram in self.seen_]
        return [f"{self.interval}_{p}_{name}" for name in self.functionals for p in patterns]
