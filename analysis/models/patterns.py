"""Landmark sequences to matrices. Patterns that training never saw are dropped."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from analysis.features.functionals import FUNCTIONALS
from analysis.features.patterns import Interval, Measure, Sequences, pattern_name


class Ngrams(TransformerMixin, BaseEstimator):
    """A column for each n-gram, the most frequent first."""

    def __init__(self, n: int = 2, measure: Measure = "count") -> None:
        self.n = n
        self.measure = measure

    def fit(self, sequences: Sequences, y: None = None) -> Self:
        totals = np.bincount(sequences.ngrams(self.n)[1])
        self.seen_ = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
        return self

    def transform(self, sequences: Sequences) -> NDArray[np.float64]:
        return sequences.measured(self.n, self.seen_, self.measure)

    def get_feature_names_out(self) -> list[str]:
        return [f"{self.measure}_{pattern_name(ngram, self.n)}" for ngram in self.seen_]


class Durations(TransformerMixin, BaseEstimator):
    """A column for each functional of each consecutive bigram, or of each onset-offset pair."""

    def __init__(
        self, interval: Interval = "pair", functionals: tuple[str, ...] = FUNCTIONALS
    ) -> None:
        self.interval = interval
        self.functionals = functionals

    def fit(self, sequences: Sequences, y: None = None) -> Self:
        self.seen_ = np.flatnonzero(np.bincount(sequences.intervals(self.interval)[1]))
        return self

    def transform(self, sequences: Sequences) -> NDArray[np.float64]:
        table = sequences.durations(self.interval, self.seen_)
        return np.hstack([table[..., FUNCTIONALS.index(name)] for name in self.functionals])

    def get_feature_names_out(self) -> list[str]:
        patterns = [pattern_name(bigram, 2) for bigram in self.seen_]
        return [f"{self.interval}_{p}_{name}" for name in self.functionals for p in patterns]
