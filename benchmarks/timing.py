"""Exhaustive selection beside mlxtend's, on 150 recordings in three folds.

All 1,470 subsets would take mlxtend minutes, so both sides rate a sample: every subset of the first
few features. A ratio for the whole search is extrapolated from it.
"""

import numpy as np
import pandas as pd
from mlxtend.feature_selection import ExhaustiveFeatureSelector, utilities
from sklearn.neighbors import KNeighborsClassifier

from analysis.evaluation.dataset import Dataset
from analysis.evaluation.splits import with_inner_folds
from analysis.models.classifiers import CLASSIFIERS
from analysis.models.exhaustive import mean_aucs, subsets
from analysis.systems.timing import MOST_FEATURES, inner_folds
from benchmarks.harness import Comparison, comparison

utilities.sklearn_version = "1.9"  # mlxtend compares versions as text, so takes 1.10 for below 1.4


def _selection(name: str, *, features: int, fewest: int = 1, target: float) -> Comparison:
    labels = np.arange(150) % 2
    z = np.random.default_rng(0).normal(size=(150, features)) + 0.5 * (labels[:, None] - 0.5)
    table = pd.DataFrame({"participant": np.arange(150), "label": labels})
    data, kind = with_inner_folds(Dataset.of(table, {})), CLASSIFIERS[name]
    sample = [each for each in subsets(features, MOST_FEATURES) if len(each) >= fewest]
    theirs = ExhaustiveFeatureSelector(
        KNeighborsClassifier() if name == "knn" else kind.build(),
        min_features=fewest,
        max_features=MOST_FEATURES,
        scoring="roc_auc",
        cv=[(np.flatnonzero(train), np.flatnonzero(test)) for train, test in data.inner_splits()],
        print_progress=False,
    )
    return Comparison(
        lambda: mean_aucs(kind.learner, list(inner_folds(data, z)), sample),
        lambda: theirs.fit(z, labels),
        f"mlxtend, extrapolated from {len(sample)} subsets",
        target,
        repeats=2,
    )


@comparison
def select_knn() -> Comparison:
    return _selection("knn", features=7, target=50)


@comparison
def select_svm() -> Comparison:
    return _selection("svm", features=7, target=2)


@comparison
def select_xgboost() -> Comparison:
    return _selection("xgboost", features=5, fewest=3, target=2)


@comparison
def select_forest() -> Comparison:
    return _selection("forest", features=4, fewest=3, target=2)
