"""Counts and durations of landmark patterns (Huang et al. 2019, section 3), for many recordings.

An n-gram's id is its labels' codes read as a number in base 12.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from analysis.features import functionals
from analysis.landmarks import LABELS, Landmarks

BASE = len(LABELS)
KINDS = "".join(label[0] for label in LABELS[::2])
Measure = Literal["count", "rate", "probability1", "probability2", "probability3"]
Interval = Literal["bigram", "pair"]
Ids = NDArray[np.int64]


def pattern_name(ngram: int | np.integer, n: int) -> str:
    """The labels behind an id.

    >>> pattern_name(2, 2)
    'g+p+'
    """
    return "".join(LABELS[code] for code in np.unravel_index(ngram, (BASE,) * n))


@dataclass(frozen=True)
class Sequences:
    """The landmarks of several recordings, end to end. No pattern spans two recordings."""

    times_s: NDArray[np.float64]
    codes: Ids
    owners: Ids  # which recording each landmark belongs to
    speech_s: NDArray[np.float64]  # first landmark to last, so that silent ends change no rate

    @classmethod
    def of(cls, recordings: Iterable[Landmarks]) -> Self:
        each = list(recordings)
        spans = np.array([m.times_s[-1] - m.times_s[0] if len(m) else 0.0 for m in each])
        return cls(
            np.concatenate([marks.times_s for marks in each]),
            np.concatenate([marks.codes for marks in each]).astype(np.int64),
            np.repeat(np.arange(len(each)), [len(marks) for marks in each]),
            np.where(spans > 0, spans, np.nan),
        )

    def __len__(self) -> int:
        return len(self.speech_s)

    def only(self, kinds: str) -> "Sequences":
        """As if only these types, such as "gps", had been detected."""
        if set(kinds) == set(KINDS):
            return self
        kept = np.flatnonzero(np.array([label[0] in kinds for label in LABELS])[self.codes])
        return Sequences(self.times_s[kept], self.codes[kept], self.owners[kept], self.speech_s)

    def ngrams(self, n: int) -> tuple[Ids, Ids]:
        """Where each run of n landmarks starts, and its id (eq. 3)."""
        last = max(len(self.codes) - n + 1, 0)
        ids = self.codes[:last]
        for step in range(1, n):
            ids = ids * BASE + self.codes[step : last + step]
        starts = np.flatnonzero(self.owners[:last] == self.owners[n - 1 :][:last])
        return starts, ids[starts]

    def counts(self, n: int, wanted: Ids) -> NDArray[np.float64]:
        """How often each wanted n-gram occurs in each recording (eq. 7)."""
        starts, ids = self.ngrams(n)
        cells, _ = self._cells(starts, ids, wanted, n)
        counts = np.bincount(cells, minlength=len(self) * len(wanted))
        return counts.reshape(len(self), len(wanted)).astype(np.float64)

    def measured(self, n: int, wanted: Ids, measure: Measure) -> NDArray[np.float64]:
        """Counts, counts per second (eq. 8) or transition probabilities (eq. 9).

        Probability k is that of an n-gram's last k landmarks given the rest, and NaN where the
        rest never occurs. With nothing left to give, it is 1 for an n-gram that occurs at all.
        """
        counts = self.counts(n, wanted)
        if measure == "count":
            return counts
        if measure == "rate":
            return counts / self.speech_s[:, None]
        last = int(measure[-1])
        if last >= n:
            return np.minimum(counts, 1)
        given, column = np.unique(wanted // BASE**last, return_inverse=True)
        with np.errstate(invalid="ignore"):
            return counts / self.counts(n - last, given)[:, column]

    def intervals(self, interval: Interval) -> tuple[Ids, Ids, NDArray[np.float64]]:
        """Start, bigram id and seconds of neighbours, or of closest onset-offset pairs (eq. 12)."""
        if interval == "bigram":
            starts, ids = self.ngrams(2)
            return starts, ids, self._between(starts, starts + 1)
        by_kind = np.argsort((self.codes // 2).astype(np.uint8), kind="stable")
        first, second = by_kind[:-1], by_kind[1:]
        paired = (self.codes[first] % 2 == 0) & (self.codes[second] == self.codes[first] + 1)
        paired &= self.owners[first] == self.owners[second]
        first, second = first[paired], second[paired]
        ids = self.codes[first] * BASE + self.codes[second]
        return first, ids, self._between(first, second)

    def durations(self, interval: Interval, wanted: Ids) -> NDArray[np.float64]:
        """Recordings x wanted intervals x functionals, NaN where one never occurs (eq. 13)."""
        starts, ids, seconds = self.intervals(interval)
        cells, kept = self._cells(starts, ids, wanted, 2)
        table = functionals.by_group(seconds[kept], cells, len(self) * len(wanted))
        return table.reshape(len(self), len(wanted), len(functionals.FUNCTIONALS))

    def _between(self, first: Ids, second: Ids) -> NDArray[np.float64]:
        """Rounded, so that equal durations tie in a rank test."""
        return (self.times_s[second] - self.times_s[first]).round(6)

    def _cells(self, starts: Ids, ids: Ids, wanted: Ids, n: int) -> tuple[Ids, NDArray[np.bool_]]:
        """Each wanted pattern's place in a flat table of recordings x patterns."""
        column_of = np.full(BASE**n, -1)
        column_of[wanted] = np.arange(len(wanted))
        columns = column_of[ids]
        kept = columns >= 0
        return (self.owners[starts] * len(wanted) + columns)[kept], kept
