import numpy as np
import pytest
from sklearn.decomposition import LatentDirichletAllocation

from analysis.models.topics import TopicModel

RNG = np.random.default_rng(0)
TOPICS = np.kron(np.eye(3), np.full(5, 0.2))
SHARES = RNG.dirichlet([0.4] * 3, 200)
COUNTS = RNG.multinomial(150, SHARES @ TOPICS).astype(float)


def test_given_the_same_topics_shares_equal_scikit_learns():
    theirs = LatentDirichletAllocation(3, random_state=0).fit(COUNTS)
    ours = TopicModel(3)
    ours.components_ = theirs.components_
    assert ours.transform(COUNTS) == pytest.approx(theirs.transform(COUNTS), abs=1e-5)


def test_planted_topics_are_recovered():
    found = TopicModel(3).fit_transform(COUNTS)
    assert (np.corrcoef(found.T, SHARES.T)[:3, 3:].max(axis=0) > 0.98).all()
