from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC

from analysis.evaluation.baselines import FromCues
from analysis.evaluation.rating import Rater
from analysis.evaluation.splits import with_inner_folds
from analysis.evaluation.system import selection_score
from analysis.models.scaling import GroupScaler
from tests.cohorts import cohort


def labelled(classes, width):
    """Some people have fewer recordings, so that the weights differ."""
    data = cohort(people=90, width=width)
    data = data[np.arange(len(data)) % 7 > 0]
    x = data.inputs["numbers"].to_numpy()
    trait = data.per_visit(x[:, :1])[data.visit_of, 0]
    label = np.digitize(trait, [0.4, 1][: len(classes) - 1]) if classes else 20 + 3 * trait
    return with_inner_folds(replace(data.having(label=label * 1.0), classes=classes)), x


def by_scikit_learn(data, x, groups):
    z = np.column_stack([GroupScaler().fit(x, groups).transform(x, groups), np.ones(len(x))])
    cost, scores = 0.1 / x.shape[1], np.empty(data.targets.shape)
    model = LinearSVC(C=cost, dual=False, tol=1e-10) if data.classes else Ridge(0.5 / cost)
    model.set_params(fit_intercept=False)
    for train, test in data.inner_splits():
        for k, weights in enumerate(data.balanced_weights(train).T):
            y = data.targets[train, k]
            mean = 0 if data.classes else np.average(y, weights=weights)
            scores[test, k] = z[test] @ model.fit(z[train], y - mean, weights).coef_.ravel() + mean
    return selection_score(data, data.per_visit(scores))


@pytest.mark.parametrize("classes", [("a", "b"), ("a", "b", "c"), ()])
@pytest.mark.parametrize("width", [12, 600])
def test_a_candidate_is_rated_as_scikit_learn_would_rate_it(classes, width):
    data, x = labelled(classes, width)
    groups = [data.group_keys("sex", "device"), data.group_keys("device")]
    rate, blocks = Rater(data, groups, "auc"), np.hsplit(x, 4)
    assert rate(x) == pytest.approx(by_scikit_learn(data, x, groups), abs=1e-5)
    expected = by_scikit_learn(data, np.hstack([blocks[0], blocks[2]]), groups)
    assert rate.subsets(blocks)([2, 0]) == pytest.approx(expected, abs=1e-5)
    assert rate.tried == 2


def test_visits_that_differ_only_in_their_number_of_recordings_tie():
    data = cohort(takes=9)
    data = with_inner_folds(data[np.random.default_rng(0).random(len(data)) < 0.7])
    assert len(np.unique(FromCues(("sex",)).fit(data).decision_function(data))) == 2
