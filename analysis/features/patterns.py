"""Counts and durations of landmark patterns (Huang et al. 2019, section 3), for many recordings.

An n-gram's id is its labels' codes read as a number in base 12.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from analysis.arrays import Floats, Mask
from analysis.features.functionals import FUNCTIONALS, by_group
from analysis.landmarks import LABELS, Landmarks

BASE = len(LABELS)
KINDS = "".join(label[0] for label in LABELS[::2])
CHUNK_ROWS = 256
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

    times_s: Floats
    codes: NDArray[np.uint8]
    sizes: Ids  # how many landmarks each recording has
    speech_s: Floats  # first landmark to last, so that silent ends change no rate
    _totals: dict[tuple[int, str], Floats] = field(default_factory=dict, repr=False)
    _described: dict[Interval, tuple[Ids, Ids, Floats]] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, recordings: Iterable[Landmarks]) -> Self:
        each = list(recordings)
        times_s = np.concatenate([marks.times_s for marks in each])
        sizes = np.array([marks.codes.size for marks in each])
        ends, spans = np.cumsum(sizes)[sizes > 0], np.zeros(len(each))
        spans[sizes > 0] = times_s[ends - 1] - times_s[ends - sizes[sizes > 0]]
        codes = np.concatenate([marks.codes for marks in each])
        return cls(times_s, codes, sizes, np.where(spans > 0, spans, np.nan))

    def __len__(self) -> int:
        return len(self.sizes)

    def totals(self, n: int, kinds: str = KINDS) -> Floats:
        """How often every possible n-gram occurs in all the recordings together, by id."""
        if (n, kinds) not in self._totals:
            totals = np.zeros((1, BASE**n))
            self._tally(n, np.arange(BASE**n), kinds, np.zeros(len(self), np.int64), totals)
            self._totals[n, kinds] = totals[0]
        return self._totals[n, kinds]

    def counts(self, n: int, wanted: Ids, kinds: str = KINDS) -> Floats:
        """How often each wanted n-gram occurs in each recording (eq. 3 and 7).

        It is as if only the types in `kinds`, such as "gps", had been detected.
        """
        counts = np.zeros((len(self), len(wanted)))
        self._tally(n, wanted, kinds, np.arange(len(self)), counts)
        return counts

    def measured(self, n: int, wanted: Ids, measure: Measure, kinds: str = KINDS) -> Floats:
        """Counts, counts per second (eq. 8) or transition probabilities (eq. 9).

        Probability k is that of an n-gram's last k landmarks given the rest, and NaN where the
        rest never occurs. With nothing left to give, it is 1 for an n-gram that occurs at all.
        """
        counts = self.counts(n, wanted, kinds)
        if measure == "count":
            return counts
        if measure == "rate":
            return np.divide(counts, self.speech_s[:, None], out=counts)
        last = int(measure[-1])
        if last >= n:
            return np.minimum(counts, 1, out=counts)
        given, column = np.unique(wanted // BASE**last, return_inverse=True)
        of_given = self.counts(n - last, given, kinds)
        with np.errstate(invalid="ignore"):
            for start in range(0, len(self), CHUNK_ROWS):
                rows = slice(start, start + CHUNK_ROWS)
                counts[rows] /= of_given[rows].take(column, axis=1)
        return counts

    def intervals(self, interval: Interval) -> tuple[Ids, Ids, Floats]:
        """The recording, bigram id and seconds of each interval.

        A bigram's is between neighbours, and a pair's from an onset to its offset (eq. 12).
        """
        owners, ids, seconds = _intervals(self.times_s, self.codes, self.sizes, interval == "pair")
        return owners, ids, seconds.round(6)  # so that equal durations tie in a rank test

    def seen(self, interval: Interval) -> Ids:
        """The bigram id of each interval that occurs."""
        return np.flatnonzero(np.bincount(self._statistics(interval)[1]))

    def durations(
        self, interval: Interval, wanted: Ids, functionals: Sequence[str] = FUNCTIONALS
    ) -> Floats:
        """Recordings x wanted intervals x functionals, NaN where one never occurs (eq. 13)."""
        owners, ids, statistics = self._statistics(interval)
        table = np.full((len(self), len(functionals), len(wanted)), np.nan)
        chosen = np.array([FUNCTIONALS.index(name) for name in functionals])
        _scatter(statistics.T, chosen, owners, _columns(wanted, 2)[ids], table)
        return table.transpose(0, 2, 1)

    def _tally(self, n: int, wanted: Ids, kinds: str, rows: Ids, counts: Floats) -> None:
        codes, sizes = self.codes, self.sizes
        if set(kinds) != set(KINDS):
            codes, sizes = _only(codes, sizes, np.array([label[0] in kinds for label in LABELS]))
        _add_ngrams(_ngram_ids(codes, n), sizes, n, rows, _columns(wanted, n), counts)

    def _statistics(self, interval: Interval) -> tuple[Ids, Ids, Floats]:
        """Each recording and bigram id that occur together, and their functionals."""
        if interval not in self._described:
            owners, ids, seconds = self.intervals(interval)
            cells = owners * BASE**2 + ids
            place = np.bincount(cells)
            occupied = np.flatnonzero(place)
            place[occupied] = np.arange(len(occupied))
            statistics = by_group(seconds, place[cells], len(occupied))
            self._described[interval] = (*np.divmod(occupied, BASE**2), statistics)
        return self._described[interval]


def _ngram_ids(codes: NDArray[np.uint8], n: int) -> NDArray[np.uint32]:
    """The id of the n landmarks that start at each place, even where they span two recordings."""
    ids = codes[: max(len(codes) - n + 1, 0)].astype(np.uint32)
    for step in range(1, n):
        ids *= BASE
        ids += codes[step : len(ids) + step]
    return ids


def _columns(wanted: Ids, n: int) -> Ids:
    """Each possible n-gram's place in `wanted`, or -1."""
    columns = np.full(BASE**n, -1)
    columns[wanted] = np.arange(len(wanted))
    return columns


@njit(cache=True)
def _only(codes: NDArray, sizes: Ids, wanted: Mask) -> tuple[NDArray, Ids]:
    """The codes that are wanted, and how many of them each recording has."""
    kept, kept_sizes, start, end = np.empty_like(codes), np.empty_like(sizes), 0, np.uint64(0)
    for recording, size in enumerate(sizes):
        before = end
        for code in codes[start : start + size]:
            kept[end] = code
            end += np.uint64(wanted[code])
        kept_sizes[recording], start = end - before, start + size
    return kept[:end], kept_sizes


@njit(cache=True)
def _add_ngrams(ids: NDArray, sizes: Ids, n: int, rows: Ids, columns: Ids, counts: Floats) -> None:
    """Count each n-gram in its recording's row and its id's column."""
    start = 0
    for recording, size in enumerate(sizes):
        row = counts[rows[recording]]
        for ngram in ids[start : start + max(size - n + 1, 0)]:
            column = columns[ngram]
            if column >= 0:
                row[column] += 1
        start += size


@njit(cache=True)
def _intervals(times_s: Floats, codes: NDArray, sizes: Ids, pairs: bool) -> tuple[Ids, Ids, Floats]:
    owners, ids = np.empty(len(codes), np.int64), np.empty(len(codes), np.int64)
    seconds, latest = np.empty(len(codes)), np.full(len(KINDS), -1)
    found = start = 0
    for recording, size in enumerate(sizes):
        for at in range(start, start + size):
            code = np.int64(codes[at])
            first = latest[code // 2] if pairs else at - 1
            latest[code // 2] = at
            if first >= start and (not pairs or codes[first] + 1 == code):
                owners[found], ids[found] = recording, codes[first] * BASE + code
                seconds[found] = times_s[at] - times_s[first]
                found += 1
        start += size
    return owners[:found], ids[:found], seconds[:found]


@njit(cache=True)
def _scatter(statistics: Floats, chosen: Ids, rows: Ids, columns: Ids, table: Floats) -> None:
    for place, functional in enumerate(chosen):
        for cell, value in enumerate(statistics[functional]):
            if columns[cell] >= 0:
                table[rows[cell], place, columns[cell]] = value
