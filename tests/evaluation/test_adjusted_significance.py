import io

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from analysis.errors import Refused
from analysis.evaluation.report.significance import content
from analysis.evaluation.significance.designs import cohort_to_test
from analysis.evaluation.significance.features import significance
from tests.trials import measured, noise, trial


def run(table, features, adjust=(), **selection):
    """The result, and the rows of its main test."""
    cohort = cohort_to_test(table, adjust=adjust, **selection)
    options = {"rule": cohort.rule, "paired": "visits" in selection, "adjust": adjust}
    result = significance(measured(cohort, features), "numbers", **options)
    rows = pd.read_csv(io.BytesIO(content("significance.csv", result)), index_col="feature")
    return result, rows[(rows["group"] == "all") & (rows["test"] == rows["test"].iloc[0])]


def said(result, code):
    return " ".join(each["message"] for each in result["findings"] if each["code"] == code)


@pytest.fixture
def women_score_higher():
    table = trial(80, visits=1)
    women = (table[["sex"]] == "F").to_numpy()
    table["score:phq9"] += 8 * women[:, 0] - 10
    return table, noise(table, 30) + 5 * women


def test_a_voice_that_only_tells_the_sex_shows_nothing(women_score_higher):
    result, rows = run(*women_score_higher)
    assert (rows["q"] < 0.05).sum() > 20
    assert rows["adjusted_q"].min() > 0.05
    assert "adjusted for sex and age), no difference was significant" in result["headline"]
    assert "sex explains" in said(result, "confounded")
    assert "rests on the regression" in said(result, "adjusted")


def test_adjustment_can_be_turned_off(women_score_higher):
    result, rows = run(*women_score_higher, adjust=["none"])
    assert (rows["adjusted_q"] < 0.05).sum() > 20
    assert "unadjusted" in result["headline"]
    assert "(--adjust sex)" in said(result, "confounded")


def test_the_effect_is_that_of_a_regression_in_which_nobody_is_dropped(women_score_higher):
    table, features = women_score_higher
    table.loc[:9, "age"], table.loc[5:14, "sex"] = np.nan, ""
    table["site"] = np.resize(["1", "2", "7"], len(table))
    _, rows = run(table, features, adjust=["Site"])
    frame = table.assign(y=features["x0"], upper=1 * (table["score:phq9"] >= 10))
    theirs = smf.ols("y ~ upper + sex + site + age.fillna(0) + age.isna()", frame).fit()
    assert theirs.nobs == 80
    assert rows.loc["x0", "adjusted_effect"] == pytest.approx(theirs.params["upper"])


@pytest.mark.parametrize("label", ["phq9>=13", "phq9"])
def test_practice_is_not_taken_for_recovery(label):
    table = trial(60, missed=0.1)
    result, rows = run(
        table, noise(table, 200) - 2 * np.sqrt(table[["step"]].to_numpy()), label=label
    )
    assert (rows["adjusted_p"] < 0.05).mean() < 0.09
    assert "visit order" in result["headline"]
    assert (rows["adjusted_q"] < 0.05).mean() < 0.01
    assert "visit order explains" in said(result, "confounded")
    assert "change analysis with the outcome phq9" in said(result, "change")
    assert result["families"][0]["adjustment"]["visits"] == len(table)


def test_a_slope_within_people_is_found_though_their_means_say_nothing():
    table = trial(40)
    features = noise(table) / 20 + 0.05 * table[["deviation"]].to_numpy()
    offsets = np.random.default_rng(0).normal(0, 0.5, 40).repeat(3)[:, None]
    result, rows = run(table, features + offsets, label="phq9")
    assert rows["q"].item() > 0.05
    assert rows["adjusted_low"].item() < 0.05 < rows["adjusted_high"].item() < 0.06
    assert "per point of PHQ-9" in result["headline"]


def test_two_visits_ask_about_time_itself():
    table = trial(30, missed=0.1)
    result, rows = run(table, noise(table) + table[["step"]].to_numpy(), visits=["week0", "week8"])
    assert 1 < rows["adjusted_low"].item() < 2 < rows["adjusted_high"].item()
    assert not said(result, "confounded").count("visit order")


@pytest.mark.parametrize("culprit", ["visit order", "sex", "age", "site", "the task"])
def test_a_label_that_cannot_be_told_apart_gets_no_claim(culprit):
    table = trial(40, visits=2 if culprit == "visit order" else 1)
    upper = np.arange(len(table)) % 2 == 0
    table["label"], table["site"] = upper, np.resize(list("abc"), len(table))
    if culprit == "sex":
        table["sex"] = np.where(upper | (table.index == 1), "F", "M")  # one exception is too few
    elif culprit == "age":
        table["age"] += 50 * upper
    elif culprit != "visit order":
        table[culprit.removeprefix("the ")] = np.where(upper, "a", "b")
    result, rows = run(table, noise(table) + 9 * upper[:, None], adjust=["site"])
    assert result["headline"].endswith(f"cannot be told apart from {culprit}.")
    assert rows["adjusted_q"].isna().all()
    assert culprit in said(result, "confounded")
    assert b"Nothing is claimed" in content("report.html", result)


def test_any_column_can_be_the_label_and_is_then_no_confounder():
    table = trial(40, visits=1).rename(columns={"score:phq9": "covariate:mood"})
    features = noise(table) + table[["covariate:mood"]].to_numpy()
    result, rows = run(table, features, label="mood>=16")
    assert rows["adjusted_q"].item() < 0.001
    assert not result["confounders"]
    assert "correlation with the mood" in said(result, "score")
    assert "adjusted for age)" in run(table, features, label="sex")[0]["headline"]
    for adjust, message in [("mood", "what is being tested"), ("bmi", "no column “bmi”.*arm")]:
        with pytest.raises(Refused, match=message):
            cohort_to_test(table, label="mood>=16", adjust=[adjust])


def test_the_training_part_can_be_tested_alone():
    table = trial(40, visits=1).assign(split=["train"] * 30 + ["test"] * 10)
    assert run(table, noise(table), label="phq9", where=["split=train"])[1]["n"].item() == 30


def test_a_room_that_follows_the_label_leads_the_findings():
    table = trial(60, visits=1).assign(label=np.arange(60) % 3 == 0)
    room = 4 * table[["label"]].to_numpy()
    data = measured(cohort_to_test(table), noise(table, 5) + room)
    data.inputs["background"] = noise(table, 8, seed=1) + room
    result = significance(data, "numbers", synthetic=True)
    assert result["findings"][0]["code"] == "confounded"
    assert "background" in result["findings"][0]["message"]
    assert b"The background" in content("report.html", result)
