import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from analysis.errors import Refused
from analysis.evaluation import first_visit
from analysis.evaluation.cohorts import NO_SPEECH
from analysis.evaluation.confounds import confounders
from analysis.notebook import experiment, load
from tests.cohorts import cohort, messages, once
from tests.factories import speech_wav, wav


@pytest.fixture
def manifest(tmp_path):
    table = pd.DataFrame({"participant": [f"p{n // 2}" for n in range(40)]})
    table["path"] = [tmp_path / f"{n}.wav" for n in table.index]
    for n, path in enumerate(table["path"]):
        path.write_bytes(speech_wav(n, seconds=0.6))
    return table.assign(label=table.index // 20)


def test_a_visits_other_columns_are_tested_as_confounders(manifest):
    medicated = manifest["label"].map({0: None, 1: "yes"})
    data = load(manifest.assign(medicated=medicated, prompt=manifest.index), ()).data
    assert list(confounders(data)) == ["medicated"]


@pytest.mark.parametrize("name", ["label", "phq9"])
def test_rows_of_one_visit_must_agree(manifest, name):
    manifest[name] = [0, 0, 0, 1, *[1] * 36]
    with pytest.raises(Refused, match=f"p1.*{name}"):
        load(manifest, ())
    assert len(load(manifest.assign(visit=manifest.index % 2), ()).data.visits) == 40


def test_a_take_with_no_speech_is_left_out_unless_the_features_are_the_users_own(manifest):
    manifest["path"][0].write_bytes(wav(np.random.default_rng(0).normal(0, 0.01, 16000)))
    assert [row["reason"] for row in load(manifest, ["prosody"]).exclusions] == [NO_SPEECH]
    own = pd.DataFrame({"pause": range(40)})
    assert len(load(manifest, ["mine", "background"], features=own).data) == 40


def visits(*, slope, people=40):
    """Three visits of each person, whose feature has a large offset of their own. No audio."""
    rng, person = np.random.default_rng(0), np.arange(people).repeat(3)
    first = rng.integers(8, 22, people)[person]
    change = rng.integers(-6, 6, len(person)) * np.tile([0, 1, 1], people)
    table = pd.DataFrame({"participant": person, "visit": ["start", "middle", "end"] * people})
    pause = rng.normal(0, 30, people)[person] + slope * change + rng.normal(size=len(person))
    features = pd.DataFrame({"pause": pause, "noise": rng.normal(size=len(person))})
    return table.assign(phq9=first + change), features


def test_change_is_predicted_from_the_first_visit_and_compared_with_carrying_it_forward():
    def run(slope, **options):
        table, features = visits(slope=slope)
        return experiment(table, Ridge(), features=features, repeats=1, **options)

    found = run(1, label="phq9", from_first_visit=True)
    assert found.result["target"] == "change in PHQ-9 since the first visit"
    assert set(found.predictions["visit"]) == {"middle", "end"} and not found.result["exclusions"]
    carried = found.result["baselines"]["carried_forward"]["mae"]["value"]
    assert carried == pytest.approx(found.predictions["label"].abs().mean())
    assert messages(found, "change")[0].startswith("It is better than carrying the first score")
    for blind in (run(1, label="change:phq9"), run(0, label="phq9", from_first_visit=True)):
        assert not messages(blind, "change")
        assert "than carrying the first score forward" in " ".join(messages(blind, "baseline"))
    last = run(1, label="phq9>=14", where=["visit=end"], from_first_visit=True)
    assert len(last.predictions) == 40 and "carried_forward" in last.result["baselines"]


@pytest.mark.parametrize("rule", ["phq9", "change:phq9", "Change : PHQ9"])
def test_a_rule_of_change_may_be_spelled_in_any_way(rule):
    table, features = visits(slope=1, people=8)
    data = load(table, ["mine"], features=features, select=first_visit.select, label=rule).data
    assert data.target == "change in PHQ-9 since the first visit"


@pytest.mark.parametrize(
    ("rule", "was_known"), [("final:phq9>=14", False), ("responder", False), ("phq9>=14", True)]
)
def test_no_baseline_reads_an_endpoint_from_an_earlier_visit(rule, was_known):
    table, features = visits(slope=1)
    table["responder"] = table["participant"] % 2
    found = experiment(table, Ridge(), features=features, label=rule, repeats=1)
    assert ("earlier_visit" in found.result["baselines"]) == was_known


@pytest.mark.parametrize(
    "estimator",
    [LogisticRegression(), KNeighborsClassifier(), make_pipeline(StandardScaler(), SVC()), Ridge()],
    ids=lambda estimator: type(estimator).__name__,
)
def test_any_estimator_goes_through_the_same_folds_and_report(estimator, tmp_path):
    data = cohort(effect=3, width=3)
    table = data.table[["participant", "label"]].assign(path=[f"{n}.wav" for n in range(180)])
    features = data.inputs["numbers"].assign(path=table["path"]).sample(frac=1, random_state=0)
    features.iloc[::7, 1] = np.nan
    found = experiment(table, estimator, features=features, repeats=1)
    assert found.result["metrics"]["auc"]["low"] > 0.75
    places = ["participant", "fold"]
    assert found.predictions[places].equals(once(data.having(sex="")).predictions[places])
    found.save(tmp_path)
    assert type(estimator).__name__ in (tmp_path / "report.html").read_text()
    assert once(data, estimator).result["metrics"]["auc"]["low"] > 0.75


def test_an_estimator_that_memorises_speakers_stays_at_chance():
    data = cohort()
    table = data.table[["participant", "label"]]
    found = experiment(table, KNeighborsClassifier(1), features=data.inputs["numbers"], repeats=1)
    assert messages(found, "chance")


@pytest.mark.parametrize(
    ("estimator", "spoil", "message"),
    [
        (Ridge(), lambda x: x.assign(phq9=1), "hold the outcome “phq9”"),
        (Ridge(), lambda x: x.assign(PHQ_9=1), "hold the outcome “PHQ_9”"),
        (Ridge(), lambda x: x.assign(word="a"), "“word” is not numbers"),
        (Ridge(), lambda x: x[:5], "a row for each"),
        (Ridge(), lambda x: (), "needs features"),
        (SVC(), lambda x: x, "is a classifier, but the label is a score"),
        (StandardScaler(), lambda x: x, "no scikit-learn classifier or regressor"),
    ],
)
def test_an_unusable_estimator_or_table_is_refused(estimator, spoil, message):
    table, features = visits(slope=1)
    with pytest.raises(Refused, match=message):
        experiment(table, estimator, features=spoil(features), label="phq9")
