"""The quick learners, beside the libraries that they stand in for."""

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from analysis.models import learners
from analysis.models.classifiers import CLASSIFIERS, WeightedNeighbours, scores


def problem(seed, width):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(160, width)).astype(np.float32).astype(float)
    positive = x[:100, 0] + x[:100, -1] ** 2 + rng.normal(0, 0.7, 100) > 1.3
    return x[:100], positive, rng.uniform(0.3, 2, 100), x[100:]


def ours_and_theirs(name, seed, width, *, weighted=True):
    train, positive, weights, test = problem(seed, width)
    kind, weights = CLASSIFIERS[name], weights if weighted else np.ones(len(train))
    fitted = kind.build().fit(train, positive, sample_weight=weights)
    return kind.learner(train.T.copy(), positive, weights, test.T.copy()), scores(fitted, test)


@pytest.mark.parametrize("width", [1, 2, 4])
@pytest.mark.parametrize(
    ("name", "within"), [("svm", 5e-3), ("logistic", 1e-3), ("bayes", 1e-6), ("xgboost", 1e-4)]
)
def test_a_learner_gives_its_librarys_scores(name, within, width):
    ours, theirs = ours_and_theirs(name, width, width)
    assert ours == pytest.approx(theirs, abs=within)


@pytest.mark.parametrize("width", [1, 4])
def test_the_forest_is_as_near_to_scikit_learns_as_another_seed_is(width):
    ours, theirs = ours_and_theirs("forest", 0, width, weighted=False)
    train, positive, _, test = problem(0, width)
    again = scores(CLASSIFIERS["forest"].build(random_state=1).fit(train, positive), test)
    assert abs(ours - theirs).mean() < 1.5 * abs(again - theirs).mean()


@pytest.mark.parametrize("votes", ["uniform", "distance"])
def test_with_equal_weights_the_neighbours_are_scikit_learns(votes):
    train, positive, _, test = problem(0, 3)
    ours = WeightedNeighbours(7, votes).fit(train, positive, np.ones(len(train)))
    theirs = KNeighborsClassifier(7, weights=votes).fit(train, positive)
    assert scores(ours, test) == pytest.approx(scores(theirs, test))


def test_tied_neighbours_all_vote_by_their_weight():
    train, positive = np.array([[0.0, 0, 0, 9]]), np.array([True, False, False, True])
    found = learners.neighbours(train, positive, np.array([3.0, 1, 1, 1]), np.zeros((1, 1)), 2)
    assert found == pytest.approx([0.6])
