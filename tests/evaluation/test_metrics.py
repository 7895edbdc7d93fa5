import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from analysis.evaluation import metrics


@given(st.integers(0, 10**6))
def test_weighted_metrics_agree_with_scikit_learn_on_tied_scores(seed):
    rng = np.random.default_rng(seed)
    labels, scores = rng.permutation(np.arange(30) % 3 == 0), rng.normal(size=30).round(1)
    weights, called = rng.uniform(0.1, 2, 30), scores > 0
    one = metrics.Weightings.single(weights)
    ours = metrics.of_confusion(metrics.confusion(labels, called, one, 2))
    ours["auc"] = metrics.auc(labels, scores, one)
    assert {name: ours[name][0] for name in ("auc", "balanced_accuracy", "f1_positive")} == (
        pytest.approx(
            {
                "auc": reference.roc_auc_score(labels, scores, sample_weight=weights),
                "balanced_accuracy": reference.balanced_accuracy_score(
                    labels, called, sample_weight=weights
                ),
                "f1_positive": reference.f1_score(labels, called, sample_weight=weights),
            }
        )
    )


@given(st.integers(0, 10**6))
def test_each_resample_is_measured_as_if_its_participants_were_repeated(seed):
    rng = np.random.default_rng(seed)
    labels, scores = np.arange(40) % 3 == 0, rng.normal(size=40).round(1)
    counts, person, share = rng.poisson(2, (10, 3)) * 1.0, np.arange(40) % 10, rng.random(40)
    weights = metrics.Weightings(counts, person, share)
    for k, own in enumerate((counts[person] * share[:, None]).T):
        false, true, _ = reference.roc_curve(labels, scores, sample_weight=own)
        assert metrics.auc(labels, scores, weights)[k] == pytest.approx(reference.auc(false, true))
        crossing = np.interp(1, false + true, false)
        assert metrics.eer(labels, scores, weights)[k] == pytest.approx(crossing)
        assert weights[:2].sum(scores[:2])[k] == pytest.approx(own[:2] @ scores[:2])
        assert weights.mean(scores)[k] == pytest.approx(np.average(scores, weights=own))


@pytest.mark.parametrize(
    ("scores", "expected"),
    [([0, 1, 2, 3, 4, 5, 6, 7], 0), ([0, 1, 2, 4, 3, 5, 6, 7], 0.25), ([1] * 8, 0.5)],
)
def test_equal_error_rate(scores, expected):
    equal = metrics.Weightings.single(np.ones(8))
    assert metrics.eer(np.arange(8) >= 4, np.array(scores, float), equal) == [expected]


def test_the_published_confusion_matrices_give_the_published_scores(shared):
    rows = pd.read_csv(shared / "data/published_confusions.csv", dtype=str)
    ours = metrics.of_confusion(rows[["tn", "fp", "fn", "tp"]].to_numpy(float).reshape(-1, 2, 2))
    printed = {"f1_positive": "f1_depressed", "f1_negative": "f1_healthy", "accuracy": "accuracy"}
    assert len(rows) == 20
    for name, column in printed.items():
        half_a_unit = 0.5 * 10.0 ** -rows[column].str.partition(".")[2].str.len().to_numpy(int)
        assert (abs(ours[name] - rows[column].to_numpy(float)) <= half_a_unit + 1e-12).all()
