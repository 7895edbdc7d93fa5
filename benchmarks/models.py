"""The estimators of the landmark systems, beside scikit-learn's."""

import numpy as np
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.svm import LinearSVC

from analysis.evaluation.tuned_linear import COSTS
from analysis.models import linear
from analysis.models.topics import TopicModel
from benchmarks.harness import Comparison, comparison


@comparison
def svm_sweep() -> Comparison:
    """4,500 x 330, seven values of C, three folds."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(4500, 330)) + rng.normal(size=(4500, 20)) @ rng.normal(0, 0.2, (20, 330))
    y = np.sign(x[:, :10].sum(axis=1) + rng.normal(-5, 6, len(x)))
    weights = len(y) / (2 * np.where(y > 0, (y > 0).sum(), (y < 0).sum()))
    search = GridSearchCV(
        LinearSVC(class_weight="balanced"), {"C": COSTS}, cv=KFold(3), refit=False
    )

    def ours() -> None:
        for train, test in KFold(3).split(x):
            linear.apply(
                x[test], linear.sweep(x[train], y[train, None], weights[train, None], COSTS)
            )

    return Comparison(ours, lambda: search.fit(x, y), "GridSearchCV(LinearSVC)", target=5)


@comparison
def topics() -> Comparison:
    """One E-step over 4,500 x 73, with 16 topics."""
    rng = np.random.default_rng(0)
    mixes = rng.dirichlet([0.5] * 8, 4500) @ rng.dirichlet([0.2] * 73, 8)
    counts = rng.multinomial(130, mixes).astype(float)
    theirs = LatentDirichletAllocation(16, max_iter=5, random_state=0).fit(counts[:500])
    ours = TopicModel(16)
    ours.components_ = theirs.components_
    return Comparison(
        lambda: ours.transform(counts),
        lambda: theirs.transform(counts),
        "scikit-learn LDA",
        target=4,
    )
