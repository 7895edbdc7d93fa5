"""What a reviewer asks for, on cohorts where the answer was planted."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, r2_score, roc_auc_score

from analysis.evaluation import calibration
from analysis.evaluation.bootstrap import HeldOut
from analysis.evaluation.cohorts import select
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.engine import evaluate
from analysis.evaluation.report import experiment, page
from analysis.evaluation.results import RunInfo
from analysis.evaluation.splits import leave_one_out
from tests.cohorts import OnNumbers, cohort, messages, once


def shifted(data, by):
    """With `by`, one value for each recording, added to the feature x0."""
    numbers = data.inputs["numbers"]
    return replace(data, inputs={"numbers": numbers.assign(x0=numbers["x0"] + np.asarray(by))})


def held_out(labels, **columns):
    table = pd.DataFrame({"participant": range(len(labels)), "label": labels, **columns})
    data = Dataset.of(table, {})
    return HeldOut(data, [(0, data.visits.index)], resamples=500)


class Unnormalised(OnNumbers):
    def __init__(self):
        self.normalise = "none"


def test_a_system_that_hears_only_sex_adds_nothing_and_is_at_chance_within_strata():
    positive = np.arange(150) % 3 == 0
    women = positive ^ (np.random.default_rng(0).random(150) < 0.15)
    data = cohort(people=150, sex=np.where(women, "F", "M"))
    evaluation = once(shifted(data, 5 * (data.table["sex"] == "F")), Unnormalised())
    result = evaluation.result
    assert result["metrics"]["auc"]["low"] > 0.65
    assert result["stratified_auc"]["low"] < 0.5 < result["stratified_auc"]["high"]
    first = result["findings"][0]["message"]
    assert first.startswith("Sex goes with the label.")
    assert "adds nothing clear" in first and "Within strata" in first


def test_speech_adds_to_age_where_it_knows_more_and_is_called_worse_where_it_knows_nothing():
    age = np.random.default_rng(0).normal(40, 8, 150) + 12 * (np.arange(150) % 3 == 0)
    telling, empty = (once(cohort(people=150, effect=effect, age=age)) for effect in (3, 0))
    assert telling.result["added_value"]["demographics"]["gain"]["low"] > 0
    assert telling.result["stratified_auc"]["low"] > 0.75
    assert not messages(once(cohort(effect=3)), "added_value")
    assert messages(empty, "baseline")[0].startswith("It is clearly worse than demographics")


def test_the_stratified_auc_counts_the_pairs_within_strata():
    rng = np.random.default_rng(0)
    labels, scores, strata = rng.integers(0, 2, 80), rng.normal(size=80), rng.integers(0, 4, 80)
    pairs = (labels[:, None] > labels) & (strata[:, None] == strata)
    found = held_out(labels).stratified_auc(scores[:, None], strata)
    assert found["value"] == pytest.approx((scores[:, None] > scores)[pairs].mean())


def test_calibration_agrees_with_scikit_learn_and_finds_overconfidence():
    rng = np.random.default_rng(0)
    truth = rng.normal(-1, 1.5, 2000)
    labels, chances = rng.random(2000) < expit(truth), expit(2 * truth + 1)
    found = calibration.summary(held_out(labels), chances)
    fitted = LogisticRegression(alpha=0, tol=1e-8).fit(logit(chances)[:, None], labels)
    assert found["brier"]["value"] == pytest.approx(brier_score_loss(labels, chances))
    slope = found["calibration_slope"]
    assert slope["value"] == pytest.approx(fitted.coef_[0, 0], abs=1e-4)
    assert slope["low"] < 0.5 < slope["high"] < 0.6
    corrected = expit(logit(chances) + found["calibration_intercept"]["value"])
    assert corrected.mean() == pytest.approx(labels.mean())
    apart = calibration.summary(held_out(truth > 0), expit(truth + np.sign(truth)))
    assert apart["calibration_slope"]["value"] is None


def test_net_benefit_by_hand():
    labels, chances = np.array([1, 1, 0, 0, 0]), np.array([0.9, 0.1, 0.6, 0.3, 0.1])
    row = calibration.decision_curve(held_out(labels), chances)[3]
    assert row["threshold"] == 0.2
    assert row["system"]["value"] == pytest.approx(1 / 5 - 2 / 5 * 0.25)
    assert row["everyone"] == pytest.approx(2 / 5 - 3 / 5 * 0.25)


def test_a_score_gets_r_r_squared_and_a_scatter_plot():
    made = cohort(people=80)
    signal = made.inputs["numbers"]["x0"].groupby(made.table["participant"]).transform("mean")
    table = made.table.assign(**{"score:phq9": (12 + 4 * signal).round()})
    evaluation = once(replace(select(table, label="phq9").data, inputs=made.inputs))
    rows, metrics = evaluation.predictions, evaluation.result["metrics"]
    assert metrics["r"]["value"] == pytest.approx(rows["label"].corr(rows["score"]))
    assert metrics["r2"]["value"] == pytest.approx(r2_score(rows["label"], rows["score"]))
    slope = np.polyfit(rows["score"], rows["label"], 1)[0]
    assert metrics["calibration_slope"]["value"] == pytest.approx(slope)
    assert evaluation.result["scatter"]["observed"] == sorted(rows["label"])
    assert "Observed against predicted" in page.fragment(experiment.sections(evaluation.result))


def test_a_subgroup_of_any_covariate_where_the_system_fails_is_a_finding():
    treated = np.where(np.arange(150) % 5 < 2, "yes", "no")
    data = cohort(people=150, **{"covariate:medicated": treated})
    untreated = data.table["covariate:medicated"] == "no"
    evaluation = once(shifted(data, 4 * data.table["label"] * untreated))
    assert "subgroup medicated yes: AUC" in messages(evaluation, "subgroup")[0]
    rows = {
        r["level"]: r["metrics"] for r in evaluation.result["subgroups"] if r["by"] == "medicated"
    }
    assert rows["no"]["sensitivity"]["value"] > 0.85 > 0.5 > rows["yes"]["sensitivity"]["value"]
    assert not messages(once(cohort(people=150, effect=2)), "subgroup")


def test_folds_weigh_by_their_people():
    sites = np.repeat(["a", "b", "c", "d"], [50, 50, 2, 2])
    data = cohort(people=104, site=sites, label=np.arange(104) % 2)
    evaluation = evaluate(OnNumbers(), data, leave_one_out(data, "site"))
    folds = [fold for _, fold in evaluation.predictions.groupby("fold")]
    aucs = [roc_auc_score(fold["label"], fold["score"]) for fold in folds]
    weighted = np.average(aucs, weights=[50, 50, 2, 2])
    assert evaluation.result["metrics"]["auc"]["value"] == pytest.approx(weighted)


def test_the_flow_and_table_1_account_for_everyone():
    notes = ["", "met at 4 Elm Road", *[""] * 58]
    made = cohort(site=["north", "south"] * 30, **{"covariate:note": notes})
    table = made.table.assign(reason=["noisy"] * 4 + [""] * 176, age=made.table["age"].round())
    table.loc[table["participant"] == "p002", "label"] = np.nan
    table.loc[table["participant"] == "p004", "age"] = np.nan
    chosen = select(table, where=["site=north"])
    assert [(step["participants"], step["recordings"]) for step in chosen.flow] == [
        (60, 180), (30, 90), (29, 87), (28, 84),
    ]  # fmt: skip
    data = replace(
        chosen.data, inputs={"numbers": made.inputs["numbers"].iloc[chosen.data.table["row"]]}
    )
    result = once(data, info=RunInfo(criteria=chosen.criteria, flow=chosen.flow)).result
    rows = {row["name"]: row for row in result["population"]}
    people = data.visits
    assert rows["Age"]["overall"]["missing"] == 1
    assert rows["Age"]["by_class"][1]["mean"] == pytest.approx(
        people["age"][people["label"] == 1].mean()
    )
    assert rows["Sex"]["overall"]["counts"]["Female"] == (people["sex"] == "F").sum()
    html = page.fragment(experiment.sections(result))
    assert (
        "Table 1" in html
        and "Meeting site=north" in html
        and "conditions were used: site=north" in html
    )
    assert "Elm Road" not in str(once(made).result)


def test_an_outcome_is_neither_a_confounder_nor_shown_to_the_system():
    made = cohort(**{"covariate:improved": np.where(np.arange(60) % 3 == 0, "yes", "no")})
    data = replace(select(made.table, label="improved").data, inputs=made.inputs)
    assert data.unlabelled().table["covariate:improved"].isna().all()
    assert not once(data).result["confounders"]


def test_training_on_a_speakers_other_sessions_flatters_noise():
    made = cohort(people=30, width=60)
    data = made.having(visit_id=range(90))
    evaluation = once(data, sessions=True)
    assert evaluation.result["optimism"]["sessions"]["auc"]["value"] > 0.9
    assert evaluation.result["metrics"]["auc"]["low"] < 0.5
    assert "speaker on both sides" in messages(evaluation, "optimism")[0]
    pd.testing.assert_frame_equal(evaluation.predictions, once(data).predictions)
