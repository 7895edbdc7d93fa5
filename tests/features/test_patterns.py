"""Expected values are worked out from the equations of Huang et al. (2019)."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analysis.features.functionals import FUNCTIONALS, by_column, by_group
from analysis.features.landmarks import rhythm
from analysis.features.patterns import Sequences
from analysis.landmarks import LABELS, Landmarks
from analysis.models.patterns import Durations, Ngrams


def marks(labels, times=None):
    labels = labels.split() if isinstance(labels, str) else labels
    times = np.array(times if times else np.arange(len(labels)) / 10, float)
    return Landmarks(times, np.array([LABELS.index(x) for x in labels], np.uint8), 60.0)


def table(transformer, *recordings, fitted_on=None):
    sequences = Sequences.of(recordings)
    transformer.fit(Sequences.of(fitted_on) if fitted_on else sequences)
    names = transformer.get_feature_names_out()
    return [dict(zip(names, row, strict=True)) for row in transformer.transform(sequences)]


WORD = marks("g+ p+ p- g- g+ p+ s+ p- g-")


def test_counts_and_rates():
    assert table(Ngrams(2, "count"), WORD)[0] == {
        "count_g+p+": 2, "count_p-g-": 2, "count_p+p-": 1,
        "count_g-g+": 1, "count_p+s+": 1, "count_s+p-": 1,
    }  # fmt: skip
    assert table(Ngrams(1, "rate"), WORD)[0]["rate_g+"] == pytest.approx(2 / 0.8)


@pytest.mark.parametrize(
    ("n", "last", "pattern", "expected"),
    [
        (2, 1, "g+p+", 2 / 2),
        (2, 1, "p+s+", 1 / 2),
        (3, 1, "p+s+p-", 1 / 1),
        (3, 2, "p+s+p-", 1 / 2),
        (4, 1, "g+p+s+p-", 1 / 1),
        (4, 2, "g+p+s+p-", 1 / 2),
        (4, 3, "g-g+p+s+", 1 / 2),
        (2, 2, "g+p+", 1),
    ],
)
def test_transition_probabilities(n, last, pattern, expected):
    row = table(Ngrams(n, f"probability{last}"), WORD)[0]
    assert row[f"probability{last}_{pattern}"] == expected


def test_patterns_that_training_never_saw_are_dropped():
    row = table(Ngrams(2), WORD, fitted_on=[marks("g+ p+ b+")])[0]
    assert row == {"count_g+p+": 2, "count_p+b+": 0}


def test_a_pattern_rarer_than_one_in_10000_recordings_is_dropped():
    rare, usual = marks("b+ b-"), marks("g+ g-")
    assert len(table(Ngrams(2), WORD, fitted_on=[rare, *[usual] * 9_999])[0]) == 2
    assert list(table(Ngrams(2), WORD, fitted_on=[rare, *[usual] * 10_000])[0]) == ["count_g+g-"]


def test_a_pair_is_the_closest_onset_and_offset():
    bursts = marks("b+ b+ g+ b- b- g-", [0, 0.1, 0.2, 0.4, 0.5, 0.9])
    row = table(Durations("pair", ("mean", "std")), bursts)[0]
    assert (row["pair_b+b-_mean"], row["pair_g+g-_mean"]) == pytest.approx((0.3, 0.7))
    assert np.isnan(row["pair_b+b-_std"])


def test_no_duration_spans_two_recordings():
    rows = table(Durations("pair", ("max",)), marks("g+ g- g+"), marks("g-"), marks(""))
    assert [row["pair_g+g-_max"] for row in rows] == pytest.approx(
        [0.1, np.nan, np.nan], nan_ok=True
    )


@given(st.lists(st.lists(st.sampled_from(LABELS), max_size=12), min_size=1), st.integers(1, 4))
def test_counts_equal_a_plain_count(recordings, n):
    for labels, row in zip(recordings, table(Ngrams(n), *map(marks, recordings)), strict=True):
        plain = Counter("".join(labels[i : i + n]) for i in range(len(labels) - n + 1))
        assert {k.removeprefix("count_"): v for k, v in row.items() if v} == plain


def test_functionals_agree_with_numpy_and_scipy():
    x = np.random.default_rng(0).gamma(2, size=37)
    q = dict(zip(range(0, 101, 10), np.percentile(x, range(0, 101, 10)), strict=True))
    expected = {f"q{percent}": value for percent, value in q.items()} | {
        "mean": x.mean(), "std": x.std(), "min": x.min(), "median": np.median(x), "max": x.max(),
        "q40-60": q[60] - q[40], "q20-80": q[80] - q[20],
        "skewness": stats.skew(x), "kurtosis": stats.kurtosis(x),
    }  # fmt: skip
    wanted = pytest.approx([expected[name] for name in FUNCTIONALS])
    assert len(FUNCTIONALS) == 17
    assert by_group(x, np.zeros(37), 1)[0] == wanted
    assert by_column(np.insert(x, 5, np.nan)[:, None])[0] == wanted


def test_leaving_out_a_type_joins_its_neighbours():
    assert table(Ngrams(2, types="g"), WORD)[0] == {"count_g+g-": 2, "count_g-g+": 1}


def test_selection_by_frequency():
    word = marks("s+ s+ s+ s+ b+ b+ b+ f+ f+ v+")
    assert list(table(Ngrams(1, keep="commonest_half"), word)[0]) == ["count_s+", "count_b+"]
    assert list(table(Ngrams(1, keep="rarest_quarter"), word)[0]) == ["count_v+"]


def test_syllable_rate_and_regularity_leave_out_a_breath():
    assert rhythm(np.array([0, 0.1, 0.4, 0.5, 0.8, 2.0, 2.1, 2.4])) == pytest.approx([5, 0.5, 100])
