"""The classifiers of Hashim et al. (2022): how each tries a subset, is tuned and is kept."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from analysis.arrays import Floats, Mask
from analysis.errors import Refused
from analysis.models import learners, portable, trees
from analysis.models.exhaustive import Learner
from analysis.models.state import storable

Grid = dict[str, list[Any]]


@storable("weighted-neighbours", "k", "votes", "rows_")
class WeightedNeighbours(BaseEstimator):
    """KNN whose training rows have weights, which scikit-learn's does not take."""

    def __init__(self, k: int = learners.NEIGHBOURS, votes: str = "uniform") -> None:
        self.k = k
        self.votes = votes

    def fit(self, x: Floats, positive: Mask, sample_weight: Floats) -> Self:
        self.rows_ = x.T.copy(), positive.copy(), sample_weight.copy()
        return self

    def decision_function(self, x: Floats) -> Floats:
        k = min(self.k, max(len(self.rows_[1]) // 2, 1))  # or everyone would get the same vote
        return learners.neighbours(*self.rows_, x.T.copy(), k, self.votes == "distance")


@dataclass(frozen=True)
class Classifier:
    """`learner` does quickly what `build()` does. In a grid, the first values win ties."""

    learner: Learner
    build: Callable[..., Any]
    grid: Grid
    wide_grid: Grid
    portable: Callable[[Any], Any]  # from a fitted one to what a model file holds


def scores(fitted: Any, x: Floats) -> Floats:
    """Higher for the positive class."""
    if hasattr(fitted, "predict_proba"):
        return fitted.predict_proba(x)[:, 1].astype(np.float64)
    return fitted.decision_function(x)


def _sklearn(path: str, **fixed: Any) -> Callable[..., Any]:
    """A builder of one of scikit-learn's classifiers, which are too slow to import in every run."""
    return lambda **settings: resolve_name(f"sklearn.{path}")(**fixed | settings)


def _xgboost(**settings: Any) -> Any:
    from xgboost import XGBClassifier

    return XGBClassifier(
        n_estimators=trees.TREES, tree_method="exact", base_score=0.5, n_jobs=1, **settings
    )


CLASSIFIERS = {
    "svm": Classifier(
        learners.svm,
        _sklearn("svm.SVC", gamma="auto"),
        {"C": [1, 10, 100], "gamma": [0.1, 0.3, 0.8]},
        {"C": [1, 0.1, 10, 50, 100], "gamma": [0.1, 0.03, 0.3, 0.8], "kernel": ["rbf", "sigmoid"]},
        portable.KernelSvm.of,
    ),
    "knn": Classifier(
        learners.neighbours,
        WeightedNeighbours,
        {"k": [15, 9, 5, 3, 45], "votes": ["uniform", "distance"]},
        {"k": [15, 9, 7, 5, 4, 3, 2, 25, 45, 91], "votes": ["uniform", "distance"]},
        lambda fitted: fitted,
    ),
    "forest": Classifier(
        trees.forest,
        _sklearn("ensemble.RandomForestClassifier", n_estimators=trees.TREES, random_state=0),
        {"criterion": ["gini", "entropy"]},
        {"criterion": ["gini", "entropy"], "n_estimators": [100, 50, 200]},
        portable.Forest.of,
    ),
    "xgboost": Classifier(
        trees.boosted,
        _xgboost,
        {"learning_rate": [0.05, 0.2], "max_depth": [3, 10], "min_child_weight": [1, 3]},
        {
            "learning_rate": [0.05, 0.2],
            "max_depth": [3, 6, 10],
            "min_child_weight": [1, 3],
            "gamma": [0, 0.2],
            "colsample_bytree": [1, 0.7],
        },
        portable.BoostedTrees.of,
    ),
    "logistic": Classifier(
        learners.logistic,
        _sklearn("linear_model.LogisticRegression"),
        {},
        {},
        portable.Logistic.of,
    ),
    "bayes": Classifier(
        learners.bayes,
        _sklearn("naive_bayes.GaussianNB"),
        {},
        {},
        portable.NaiveBayes.of,
    ),
}

# What each setting may be fixed to: one of some words, or a number from the lowest to the highest.
LIMITS: dict[str, dict[str, tuple[Any, ...]]] = {
    "svm": {"C": (1e-6, 1e4), "gamma": (1e-6, 1e3), "kernel": ("rbf", "sigmoid", "linear")},
    "knn": {"k": (1, 1000), "votes": ("uniform", "distance")},
    "forest": {"criterion": ("gini", "entropy"), "n_estimators": (1, 2000)},
    "xgboost": {
        "learning_rate": (1e-4, 1.0),
        "max_depth": (1, 30),
        "min_child_weight": (0.0, 1e3),
        "gamma": (0.0, 1e3),
        "colsample_bytree": (0.01, 1.0),
    },
}


def parse_settings(classifier: str, text: str) -> dict[str, Any]:
    """A classifier's settings from a list as a user typed it.

    >>> parse_settings("knn", "k=4, votes=distance")
    {'k': 4, 'votes': 'distance'}
    """
    limits, settings = LIMITS[classifier], {}
    for each in text.split(","):
        name, _, value = map(str.strip, each.partition("="))
        if name not in limits:
            raise Refused(f"{classifier} has no setting “{name}”. It has: {', '.join(limits)}.")
        settings[name] = _within(name, value.lower(), limits[name])
    return settings


def _within(name: str, value: str, limits: tuple[Any, ...]) -> Any:
    kind = type(limits[0])
    with suppress(ValueError):
        if value in limits if kind is str else limits[0] <= kind(value) <= limits[1]:
            return kind(value)
    number = "a whole number" if kind is int else "a number"
    allowed = " or ".join(limits) if kind is str else "{} from {:g} to {:g}".format(number, *limits)
    raise Refused(f"{name} cannot be “{value}”. Give {allowed}.")
