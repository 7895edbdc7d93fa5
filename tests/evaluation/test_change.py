import io
import json
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.errors import Refused
from analysis.evaluation.change.features import change
from analysis.evaluation.change.reliability import icc, stable_visits
from analysis.evaluation.change.visits import cohort_to_follow
from analysis.evaluation.report.change import FILES, content
from tests.trials import measured, noise, trial


def run(table, features, **options):
    return change(measured(cohort_to_follow(table, **options), features), "numbers", **options)


def read(result, name="change.csv", index=("effect", "feature")):
    return pd.read_csv(io.BytesIO(content(name, result))).set_index(list(index)).sort_index()


def covers(row, truth):
    return row["low"] < truth < row["high"]


def test_each_planted_effect_is_found_under_its_own_name_and_in_its_unit():
    table = trial(80, visits=4, missed=0.2, dated=True)
    drug = table["covariate:arm"] == "drug"
    planted = {
        "within": 0.05 * table["deviation"],
        "between": 0.03 * table["mean"],
        "time": -0.02 * table["weeks"],
        "group_by_time": 0.04 * table["weeks"] * drug,
    }
    features = noise(table, 4).set_axis(list(planted), axis=1) / 20 + pd.DataFrame(planted)
    result = run(table, features, by="arm")
    found = read(result)
    assert list(found) == ["estimate", "low", "high", "p", "q", "n"]
    for effect, truth in zip(planted, (0.05, 0.03, -0.02, 0.04), strict=True):
        assert found.loc[(effect, effect), "estimate"] == pytest.approx(truth, rel=0.15)
        assert found.loc[(effect, effect), "q"] < 1e-6
    for effect, other in [("within", "time"), ("within", "between"), ("between", "within")]:
        assert covers(found.loc[(effect, other)], 0)
    assert (found["n"] == 80).all()
    assert "The clearest is within: +0.05" in result["headline"]
    assert "per week in “drug” against “placebo”" in result["findings"][0]["message"]
    report = content("report.html", result).decode()
    for title in ("Trajectories by arm", "Change against change", "Responders ("):
        assert title in report


def in_rooms(table, background):
    data = measured(cohort_to_follow(table), noise(table, 2))
    inputs = {**data.inputs, "background": background.iloc[data.table["row"]]}
    return change(replace(data, inputs=inputs), "numbers")


def test_a_room_that_changes_with_the_score_leads_the_report():
    table = trial(60)
    at_the_clinic = (table[["deviation"]] > 0).to_numpy()
    result = in_rooms(table, noise(table, 16, seed=1) + 2 * at_the_clinic)
    assert result["background"]["within"] < 0.001 and "between" not in result["background"]
    first = result["findings"][0]
    assert first["code"] == "confounded"
    assert "background sound moved with a person's own" in first["message"]


def test_rooms_that_have_nothing_to_do_with_the_score_seldom_raise_an_alarm():
    table = trial(30)
    alarms = [in_rooms(table, noise(table, 16, seed=seed))["background"] for seed in range(12)]
    assert sum(map(bool, alarms)) <= 2


def test_participants_without_a_group_are_counted():
    table = trial(30)
    table.loc[table["participant"].isin(["p000", "p001"]), "covariate:arm"] = ""
    found = [each["message"] for each in run(table, noise(table), by="arm")["findings"]]
    assert "Participants with no arm, left out of its comparison: 2." in found


def test_practice_that_fades_is_not_taken_for_a_score_that_falls_the_same_way():
    table = trial(60, visits=4)
    table["score:phq9"] -= 6 * (table["step"] > 0) - 6
    features = noise(table, 300) + 3 * (table[["step"]] == 0).to_numpy()
    found = read(run(table, features))
    assert 0.02 < (found.loc["within", "p"] < 0.05).mean() < 0.09
    assert (found.loc["time", "estimate"] < 0).mean() > 0.95


def test_skipping_a_task_as_the_score_falls_creates_no_effect():
    table = trial(60)
    table = pd.concat([table.assign(task="a"), table[table["deviation"] > 0].assign(task="b")])
    table = table.reset_index(drop=True)
    features = noise(table, 200) + 10 * (table[["task"]] == "b").to_numpy()
    features.loc[table["task"] == "b", "x0"] = np.nan
    found = read(run(table, features)).loc["within"]
    assert found["p"].notna().all()
    assert (found["p"] < 0.05).mean() < 0.09


def test_missing_scores_covariates_and_arms_drop_nobody():
    table = trial(30)
    table.loc[table["participant"] < "p005", ["age", "sex"]] = np.nan
    table.loc[table["step"] > 0, "covariate:arm"] = ""
    table.loc[table["participant"] == "p029", "score:phq9"] = np.nan
    counts = read(run(table, noise(table), by="arm"))["n"].droplevel("feature").to_dict()
    assert counts == {"between": 29, "group_by_time": 30, "time": 29, "within": 29}


def test_a_score_that_only_follows_time_gets_no_effect():
    table = trial(30)
    table["score:phq9"] = table["mean"].round() + 10 - 3 * table["step"]
    result = run(table, noise(table) + table[["step"]].to_numpy())
    assert read(result)["p"].notna().droplevel("feature").to_dict() == {
        "between": True,
        "time": False,
        "within": False,
    }
    assert "cannot be told apart from visit order" in result["headline"]


def test_three_arms_are_each_compared_with_the_control():
    table = trial(45)
    table["covariate:arm"] = np.array(["low", "high", "sham"]).repeat(45)
    dose = table["covariate:arm"].map({"sham": 0, "low": 1, "high": 2})
    features = noise(table) / 10 + (dose * table["step"]).to_numpy()[:, None]
    found = read(run(table, features, by="arm"), index=["group"])["estimate"]
    assert found[["low", "high"]].tolist() == pytest.approx([1, 2], abs=0.1)


def test_icc_matches_the_worked_example_of_shrout_and_fleiss():
    ratings = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    found = icc(pd.DataFrame(np.ravel(ratings)), pd.Series(np.arange(6).repeat(4))).iloc[0]
    assert found[["icc", "low", "high"]].tolist() == pytest.approx([0.17, -0.13, 0.72], abs=0.005)


def test_icc_intervals_cover_with_unequal_numbers_of_visits():
    table = trial(25, visits=4, missed=0.3)
    found, truth = icc(noise(table, 2000), table["participant"]), 1.5**2 / (1.5**2 + 1)
    assert 0.93 < ((found["low"] < truth) & (truth < found["high"])).mean() < 0.97
    assert found["sdc"].mean() == pytest.approx(1.96 * 2**0.5, rel=0.02)


def test_stable_visits_are_each_persons_longest_run():
    scores = [20, 12, 11, 13, 9, 5, 10, 7, np.nan, 8]
    visits = pd.DataFrame({"participant": list("aaaaabbccc"), "score": scores})
    assert stable_visits(visits, 2).tolist() == [1, 2, 3, 7, 9]


def test_reliability_leaves_out_those_who_changed_and_the_gap_between_tasks():
    table = trial(120, visits=2)
    improved = (table["covariate:arm"] == "drug") & (table["step"] == 1)
    table["score:phq9"] = 20 - 12 * improved
    table = pd.concat([table.assign(task=task) for task in "aabb"], ignore_index=True)
    shifts = table[["score:phq9"]].to_numpy() + 50 * (table[["task"]] == "b").to_numpy()
    found = read(run(table, noise(table, 40) + shifts), "reliability.csv", ["kind", "task"])
    summary = found.groupby(level=[0, 1])[["icc", "n"]].mean()
    assert summary["n"].tolist() == [120, 120, 60, 60, 60]
    expected = [2.25 / (2.25 + 1 / takes) for takes in (1, 1, 2, 4, 2)]
    assert summary["icc"].tolist() == pytest.approx(expected, abs=0.03)


def test_odd_features_and_names_give_valid_files():
    table = trial(12)
    table["covariate:arm"] = table["covariate:arm"].replace({"drug": "<b>=drug"})
    features = noise(table).assign(**{"=flat": 0.1, "none": np.nan, "age": table["age"]})
    result = run(table, features, by="arm")
    files = {name: content(name, result) for name in FILES}
    assert json.loads(files["result.json"]) == result
    assert b"'=flat,within,,,,,,12" in files["change.csv"]
    assert b"<b>=drug" not in files["report.html"]
    assert not (read(result).xs("age", level="feature")["p"] < 0.5).any()


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (trial(visits=1), {}, "0 of 48 have a recording and a PHQ-9 score at two visits"),
        (trial(), {"outcome": "madrs"}, "has a MADRS score"),
        (trial(), {"by": "dose"}, "no column “dose” to group by.*arm"),
        (trial(), {"by": "age"}, "2 to 6 values"),
        (trial(), {"by": "arm", "where": ["arm=drug"]}, "arm has 1 in this cohort"),
        (trial(), {"adjust": ["phq9"]}, "what is being tested"),
        (trial(), {"adjust": ["site"]}, "has a value of site"),
    ],
)
def test_what_cannot_be_modelled_is_refused(table, options, message):
    with pytest.raises(Refused, match=message):
        cohort_to_follow(table, **options)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    people=st.integers(6, 14),
    visits=st.integers(2, 4),
    gaps=st.sampled_from([0, 0.2, 0.6]),
    seed=st.integers(0, 1000),
)
def test_a_ragged_study_is_refused_or_gives_ordered_intervals(people, visits, gaps, seed):
    rng, table = np.random.default_rng(seed), trial(people, visits=visits, dated=True, seed=seed)
    table = pd.concat([table.assign(task=task) for task in "ab"]).sample(
        frac=0.8, random_state=seed
    )
    table = table.reset_index(drop=True)
    for column in ("date", "age", "sex", "score:phq9"):
        table[column] = table[column].mask(rng.random(len(table)) < gaps)
    features = noise(table, 4, seed=seed).round().mask(rng.random((len(table), 4)) < gaps)
    with suppress(Refused):
        result = run(table, features, by="arm" * (seed % 2))
        rows = read(result).dropna()
        assert ((rows["low"] < rows["estimate"]) & (rows["estimate"] < rows["high"])).all()
        assert ((rows["p"] < 0.05) == (rows["low"] * rows["high"] > 0)).all()
        assert all(content(name, result) for name in FILES)
