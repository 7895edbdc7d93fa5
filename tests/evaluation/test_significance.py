import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.errors import Refused
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.report.significance import content, paper_tables
from analysis.evaluation.significance import ranks
from analysis.evaluation.significance.designs import cohort_to_test
from analysis.evaluation.significance.features import significance
from analysis.features.inputs import Marks
from analysis.landmarks import LABELS, Landmarks
from tests.cohorts import cohort


def rows(result, group="all", test=None):
    table = pd.DataFrame(result["rows"]).set_index("feature")
    test = test or result["families"][0]["test"]
    return table[(table["group"] == group) & (table["test"] == test)]


def on(table, values, **options):
    data = Dataset.of(table, {"numbers": pd.DataFrame(values).add_prefix("x")}, **options)
    return significance(data, "numbers")


def visits(*series):
    """A table from each person's labels, visit by visit."""
    return pd.DataFrame([
        {"participant": f"p{n}", "visit": f"v{order}", "order": order, "label": label}
        for n, labels in enumerate(series)
        for order, label in enumerate(labels)
    ])  # fmt: skip


def messy(people):
    """Plain, tied, gappy, and tied and gappy columns."""
    values = np.random.default_rng(people).normal(0.3, 2, (people, 12))
    values[:, 1::2] = values[:, 1::2].round()
    values[:2, 6:] = np.nan
    return values


@pytest.mark.parametrize("people", [12, 18, 45, 120])
def test_tests_between_people_agree_with_scipy(people):
    values, bands = messy(people), np.arange(people) % 3.0
    two = ranks.mann_whitney(values, bands.clip(max=1))
    three, rho = ranks.kruskal_wallis(values, bands), ranks.spearman(values, bands)
    for k, each in enumerate(values.T):
        x, y = each[~np.isnan(each)], bands[~np.isnan(each)]
        u, p = stats.mannwhitneyu(x[y > 0], x[y == 0])
        delta = 2 * u / (y > 0).sum() / (y == 0).sum() - 1
        assert (two.effect[k], two.p[k]) == pytest.approx((delta, p))
        assert three.p[k] == pytest.approx(stats.kruskal(*(x[y == b] for b in range(3))).pvalue)
        assert (rho.effect[k], rho.p[k]) == pytest.approx(tuple(stats.spearmanr(x, y)))


@pytest.mark.parametrize("people", [9, 15, 30, 51, 120])
def test_wilcoxon_agrees_with_scipy(people):
    values = messy(people)[:, 4:8]
    expected = [stats.wilcoxon(each[~np.isnan(each)]).pvalue for each in values.T]
    assert ranks.wilcoxon(values).p == pytest.approx(expected)


@pytest.mark.parametrize("people", [18, 90])
@pytest.mark.parametrize("shift", [0, 0.8])
def test_intervals_cover_the_true_effect(people, shift):
    rng = np.random.default_rng(0)
    noise, bands = rng.normal(size=(people, 2000)), np.arange(people) % 3.0
    upper, scores = bands == 2, stats.norm.ppf((np.arange(people) + 0.5) / people)
    delta = 2 * stats.norm.cdf(shift / 2**0.5) - 1
    rho = 6 / np.pi * np.arcsin(shift / np.hypot(1, shift) / 2)
    shifted = noise + shift * upper[:, None]
    for tested, truth in [
        (ranks.mann_whitney(shifted, upper), delta),
        (ranks.kruskal_wallis(shifted, bands), 2 / 3 * delta**2),
        (ranks.wilcoxon(noise + shift), 2 * stats.norm.cdf(shift * 2**0.5) - 1),
        (ranks.spearman(noise + shift * scores[:, None], scores), rho),
    ]:
        assert 0.93 < np.mean((tested.low <= truth) & (truth <= tested.high)) < 0.995


def test_groups_that_do_not_overlap_still_have_an_interval():
    tested = ranks.mann_whitney(np.arange(12.0)[:, None], np.arange(12) > 5)
    assert 0 < tested.low[0] < 0.5
    assert tested.effect[0] == tested.high[0] == 1


def test_noise_with_speaker_effects_rejects_one_time_in_twenty():
    result = significance(cohort(people=90, width=1000), "numbers")
    for group in ("all", "sex=F", "sex=M"):
        assert 0.03 < (rows(result, group)["p"] < 0.05).mean() < 0.07
    assert "no difference was significant after correction" in result["headline"]


def test_pooling_durations_overstates():
    rng = np.random.default_rng(0)

    def speaker():
        codes, pace = rng.integers(12, size=3000), rng.normal(0, 0.3, (12, 12))
        gaps_s = 0.05 * np.exp(pace[np.roll(codes, 1), codes] + rng.normal(0, 0.5, 3000))
        marks = zip(gaps_s.cumsum(), np.array(LABELS)[codes], strict=True)
        return Landmarks.of(list(marks), duration_s=gaps_s.sum() + 1)

    data = cohort(takes=1)
    data = replace(data, inputs={Marks(): Marks().stack([speaker() for _ in range(len(data))])})
    result = significance(data, "durations", pooled=True)
    table = rows(result)
    assert len(table) == 144 + 6
    assert (table["p"] < 0.05).mean() < 0.1
    assert (table["pooled_p_overstates"] < 0.05).mean() > 0.3
    assert b"Pooled p (overstates)" in content("report.html", result)
    bigrams, pairs = paper_tables(result)
    pooled = table["pooled_p_overstates"]
    assert [row[1] for row in bigrams.rows] == pooled.filter(like="bigram").nsmallest(10).tolist()
    assert {row[0]: row[1] for row in pairs.rows}["g+ → g-"] == pooled["pair_g+g-_ms"]


def test_a_planted_effect_is_found_on_each_participants_mean():
    data = cohort(effect=1.5)
    data = data.having(**{"score:score": data.inputs["numbers"]["x1"]})
    result = significance(data, "numbers", rule="label")
    table = rows(result)
    assert list(table.index[table["q"] < 0.05]) == ["x0"]
    assert table["q"].tolist() == pytest.approx(stats.false_discovery_control(table["p"]))
    means = data.inputs["numbers"]["x0"].groupby([data.table["label"], data.table["participant"]])
    assert table["p"]["x0"] == pytest.approx(
        stats.mannwhitneyu(means.mean()[1], means.mean()[0])[1]
    )
    assert table["low"]["x0"] > 0
    assert rows(result, test="Spearman").index[0] == "x1"


def test_a_confounder_is_named_and_an_innocent_device_is_not():
    result = significance(cohort(site=np.where(np.arange(60) % 3, "north", "south")), "numbers")
    assert list(result["confounders"]) == ["site"]
    assert any("site explains" in finding["message"] for finding in result["findings"])


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("uneven", ["recordings", "extra task", "other task"])
def test_uneven_recording_creates_no_difference(uneven, paired):
    rng = np.random.default_rng(0)
    table = visits(*[[0, 1] if paired else [n % 2] for n in range(160)]).assign(task="a")
    upper = table[table["label"] == 1]
    if uneven == "recordings":
        table = pd.concat([table, *[upper] * 7])
    elif uneven == "extra task":
        table = pd.concat([table, upper.assign(task="b"), upper.assign(task="c")])
    else:
        table.loc[rng.random(len(table)) < 0.2 + 0.6 * table["label"], "task"] = "b"
    skewed = rng.lognormal(0, 1.5, (len(table), 600)).round()
    result = on(table, skewed + 5 * (table[["task"]] != "a").to_numpy())
    assert 0.02 < (rows(result)["p"] < 0.05).mean() < 0.08
    assert any("recordings" in note or "tasks" in note for note in result["families"][0]["notes"])


def test_an_effect_in_one_task_is_found_there():
    table = pd.concat(visits(*[[0], [1]] * 30).assign(task=task) for task in "ab")
    planted = 2 * ((table["task"] == "b") & (table["label"] == 1)).to_numpy()[:, None]
    result = on(table, np.random.default_rng(0).normal(size=(120, 1)) + planted)
    found = [rows(result, group)["q"].item() < 0.05 for group in ("all", "task=a", "task=b")]
    assert found == [True, False, True]


@pytest.mark.parametrize(
    ("series", "classes", "test", "people"),
    [
        ([[0, 1]] * 20, "ab", "Wilcoxon", 20),
        ([[1, 0]] * 14 + [[0, 0], [1, 1]] * 5, "ab", "Wilcoxon", 14),
        ([[1, 0]] * 4 + [[0, 0], [1, 1]] * 10, "ab", "Mann-Whitney", 24),
        ([[0], [1], [2]] * 8, "abc", "Kruskal-Wallis", 24),
        ([[0, 1, 2]] * 12, "abc", "Wilcoxon", 12),
        ([[n, n + 1] for n in range(15)], "", "Spearman", 15),
    ],
)
def test_the_test_suits_the_design(series, classes, test, people):
    table = visits(*series)
    values = np.random.default_rng(0).normal(0, 0.3, (len(table), 1)) + table[["label"]].to_numpy()
    result = on(table, values, classes=tuple(classes), target="score")
    row = rows(result).loc["x0"]
    assert (row["test"], row["n"]) == (test, people)
    assert row["q"] < 0.01
    assert 0 < row["low"] <= row["effect"] <= row["high"]
    assert test.encode() in content("report.html", result)


def test_two_named_visits_need_no_label():
    table = visits(*[[np.nan] * 3] * 8)
    data = cohort_to_test(table, visits=["v2", "v0"]).data
    data = replace(data, inputs={"numbers": data.table[["order"]]})
    row = rows(significance(data, "numbers", paired=True)).loc["order"]
    assert (row["test"], row["effect"], row["p"]) == ("Wilcoxon", -1, 2 / 2**8)
    with pytest.raises(Refused, match="v0, v1, v2"):
        cohort_to_test(table, visits=["v0", "v9"])


def test_what_cannot_be_tested_gets_no_p():
    data = cohort()
    data = data[np.arange(len(data)) % 7 > 0]
    x0 = data.inputs["numbers"]["x0"]
    numbers = {"=flat<b>": 0.1, "gappy": x0.where(x0 > 1.5), "none": np.inf}
    numbers["one-sided"] = x0.where(data.table["label"] == 0)
    result = significance(replace(data, inputs={"numbers": pd.DataFrame(numbers)}), "numbers")
    assert rows(result)["untestable"].to_dict() == {
        "=flat<b>": "constant",
        "gappy": "mostly missing",
        "none": "mostly missing",
        "one-sided": "too few participants",
    }
    assert all(row["p"] is None for row in json.loads(content("result.json", result))["rows"])
    assert b"'=flat" in content("significance.csv", result)
    assert b"=flat&lt;b&gt;" in content("report.html", result)


@pytest.mark.parametrize(
    ("series", "counts"),
    [([[0]] * 20, "20 with label 0, 0 with label 1"), ([[0, 1]] * 5, "5 with more than one")],
)
def test_too_few_people_are_refused_with_the_counts(series, counts):
    with pytest.raises(Refused, match=f"{counts}.*Widen the cohort"):
        cohort_to_test(visits(*series))
