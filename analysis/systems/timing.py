"""The timing system of Hashim et al. (2022)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Mask
from analysis.errors import Refused
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.system import System, selection_score
from analysis.evaluation.wording import listed
from analysis.features.inputs import Features, Input
from analysis.features.timing import COLUMNS, ROBUST
from analysis.models.classifiers import CLASSIFIERS, parse_settings, scores
from analysis.models.exhaustive import InnerFold, Subset, mean_aucs, subsets
from analysis.models.scaling import GroupScaler
from analysis.models.state import storable
from analysis.systems import names_in, register
from analysis.systems.grouped import PerGroup

Candidate = Literal["svm", "knn", "forest", "xgboost"]
Search = Literal["quick", "wide", "full"]
Columns = Annotated[str, "a fixed subset, such as t13,psd1", "all"]
Settings = Annotated[str, "one classifier's, such as C=100,gamma=0.3,kernel=rbf"]
MOST_FEATURES, SHORTLIST = 4, 40
TREES = ("forest", "xgboost")
TITLES = {"svm": "an SVM", "knn": "KNN", "forest": "a random forest", "xgboost": "XGBoost"}
REFERENCES = {"logistic": "logistic regression", "bayes": "naive Bayes"}
SELECTION_ROWS = {"quick": 600, "wide": 600, "full": 6000}


@dataclass(frozen=True)
class Cost:
    """Milliseconds for three inner folds of n recordings: a + b (n / 1000) ^ power."""

    a: float
    b: float
    power: float = 1

    def seconds(self, recordings: float) -> float:
        return (self.a + self.b * (recordings / 1000) ** self.power) / 1000


# Of one subset and of one point of the grid, measured on one core with overlapping classes.
COSTS = {
    "svm": (Cost(0.06, 11, 2), Cost(6, 45, 2)),
    "knn": (Cost(0.03, 1.1, 2), Cost(1, 2, 2)),
    "forest": (Cost(2, 42, 1.1), Cost(210, 270, 1.1)),
    "xgboost": (Cost(1, 23), Cost(20, 45)),
    "logistic": (Cost(0.2, 0.15), Cost(7, 1)),
    "bayes": (Cost(0.08, 0.12), Cost(5, 1)),
}


@storable("timing-classifier", "timing", "features", "scaler_", "models_", "decision_")
class GridSearch(System):
    """One classifier on given features, with the best settings of its grid."""

    def __init__(
        self, timing: Input, classifier: str, features: tuple[str, ...], grid: list[dict[str, Any]]
    ) -> None:
        self.timing = timing
        self.classifier = classifier
        self.features = features
        self.grid = grid

    @property
    def needs(self) -> tuple[Input, ...]:
        return (self.timing,)

    def learn(self, data: Dataset) -> Floats:
        self.scaler_ = GroupScaler().fit(_values(data.inputs[self.timing], self.features))
        z, grid = self._z(data), self.grid
        inner = [self._out_of_fold(data, z, settings) for settings in grid]
        best = int(np.argmax([selection_score(data, each) for each in inner]))
        fitted = self._fit(data, z, np.ones(len(data), bool), grid[best])
        portable = CLASSIFIERS[self.classifier].portable
        self.models_ = [None if model is None else portable(model) for model in fitted]
        self.tried_ = len(grid)
        self.choices_ = {"features": list(self.features), **grid[best]}
        return inner[best]

    def raw_scores(self, data: Dataset) -> Floats:
        return data.per_visit(_apply(self.models_, self._z(data)))

    def _z(self, data: Dataset) -> Floats:
        return self.scaler_.transform(_values(data.inputs[self.timing], self.features))

    def _fit(self, data: Dataset, z: Floats, rows: Mask, settings: dict[str, Any]) -> list[Any]:
        build = CLASSIFIERS[self.classifier].build
        varies = np.ptp(z[rows], axis=0).any()
        return [
            build(**settings).fit(z[rows], positive, sample_weight=weights)
            if varies and _both(positive)
            else None
            for positive, weights in _one_vs_rest(data, rows)
        ]

    def _out_of_fold(self, data: Dataset, z: Floats, settings: dict[str, Any]) -> Floats:
        held_out = np.full(data.targets.shape, np.nan)
        for train, test in data.inner_splits():
            held_out[test] = _apply(self._fit(data, z, train, settings), z[test])
        return data.per_visit(held_out)


@storable("timing-system", "timing", "parts_", "best_", "decision_")
class ExhaustiveSelection(System):
    """Each classifier selects its features and is tuned, and the best candidate gives the score.

    Without `selects`, each uses all of `features`. `settings` take the place of the grid.
    """

    def __init__(
        self,
        timing: Input,
        candidates: tuple[str, ...],
        features: tuple[str, ...] = ROBUST,
        search: Search = "quick",
        selects: bool = True,
        settings: dict[str, Any] | None = None,
    ) -> None:
        self.timing = timing
        self.selects = selects
        self.settings = settings
        self.candidates = candidates
        self.features = features
        self.search = search

    @property
    def needs(self) -> tuple[Input, ...]:
        return (self.timing,)

    def check(self, data: Dataset) -> None:
        if not data.classes:
            raise Refused(
                "timing tells classes apart, and cannot predict a severity. "
                "Use a cut-off or bands as the label, or choose another system."
            )

    def seconds_per_fold(self, data: Dataset) -> float:
        every = len(subsets(len(self.features), MOST_FEATURES))
        sampled, total = min(len(data), SELECTION_ROWS[self.search]), 0.0
        for name in self._classifiers():
            of_subset, of_point = COSTS[name]
            tried = SHORTLIST if self._shortlists(name) else every
            total += of_subset.seconds(sampled) * tried * self.selects
            total += of_point.seconds(len(data)) * (len(self._grid(name)) + 0.6)
        return total * data.columns

    def learn(self, data: Dataset) -> Floats:
        self.check(data)
        self.parts_ = {
            name: GridSearch(self.timing, name, features, self._grid(name)).fit(data)
            for name, features in self._select(data).items()
        }
        self.best_ = max(
            self.candidates, key=lambda name: selection_score(data, self.parts_[name].inner_)
        )
        self.choices_ = {"classifier": self.best_, "features": list(self._best().features)}
        for name, part in self.parts_.items():
            self.merge_notes(name, part, weight=0)
        if self.selects and len(data) > SELECTION_ROWS[self.search]:
            self.choices_["recordings sampled for selection"] = SELECTION_ROWS[self.search]
        return self._best().inner_

    def raw_scores(self, data: Dataset) -> Floats:
        return self._best().decision_function(data)

    def part_scores(self, data: Dataset) -> dict[str, Floats]:
        return {
            f"{REFERENCES[name]} (reference)" if name in REFERENCES else name: (
                part.decision_function(data)
            )
            for name, part in self.parts_.items()
        }

    def features_text(self) -> str:
        if not self.selects:
            return f"the fixed subset {listed(self.features)}"
        return (
            f"up to {MOST_FEATURES} of {len(self.features)} measures, by exhaustive selection on "
            f"at most {SELECTION_ROWS[self.search]:,} recordings"
        )

    def model_text(self, severity: bool) -> str:
        names = [TITLES[name] for name in self.candidates]
        which = f"the best of {listed(names)} in the inner folds" if names[1:] else names[0]
        tuning = f"settings from a {'small' if self.search == 'quick' else 'wide'} grid search"
        if self.settings:
            tuning = f"the fixed settings {listed(f'{k} = {v}' for k, v in self.settings.items())}"
        trees = listed(TITLES[name] for name in self.candidates if self._shortlists(name))
        shortlist = (
            f" For {trees}, selection was among the {SHORTLIST} subsets that the other classifiers "
            "ranked highest."
        )
        return (
            f"They were z-scored and classified by {which}, with class weights and {tuning}, "
            f"beside {listed(REFERENCES.values())} as references.{shortlist if trees else ''}"
        )

    def _grid(self, name: str) -> list[dict[str, Any]]:
        from sklearn.model_selection import ParameterGrid

        if self.settings and name in self.candidates:
            return [self.settings]
        kind = CLASSIFIERS[name]
        return list(ParameterGrid(kind.grid if self.search == "quick" else kind.wide_grid))

    def _best(self) -> GridSearch:
        return self.parts_[self.best_]

    def _classifiers(self) -> list[str]:
        """The trees come last, since the others draw up their shortlist."""
        return sorted([*self.candidates, *REFERENCES], key=TREES.__contains__)

    def _shortlists(self, name: str) -> bool:
        return self.selects and self.search == "quick" and name in TREES

    def _select(self, data: Dataset) -> dict[str, tuple[str, ...]]:
        if not self.selects:
            return dict.fromkeys(self._classifiers(), self.features)
        data = _sample(data, SELECTION_ROWS[self.search])
        x = _values(data.inputs[self.timing], self.features)
        folds = list(inner_folds(data, GroupScaler().fit(x).transform(x)))
        every = subsets(len(self.features), MOST_FEATURES)
        chosen: dict[str, tuple[str, ...]] = {}
        rankings: list[list[Subset]] = []
        for name in self._classifiers():
            offered = _shortlist(rankings) if self._shortlists(name) else every
            rated = mean_aucs(CLASSIFIERS[name].learner, folds, offered)
            ranking = [offered[n] for n in np.argsort(-rated, kind="stable")]
            if name not in TREES:
                rankings.append(ranking)
            chosen[name] = tuple(self.features[n] for n in ranking[0])
            self.tried_ += len(offered)
        return chosen


def inner_folds(data: Dataset, z: Floats) -> Iterator[InnerFold]:
    """One for each inner fold and score column that has both classes on both sides."""
    for train, test in data.inner_splits():
        visits, first, visit_of = np.unique(
            data.visit_of[test], return_index=True, return_inverse=True
        )
        answers = (data.targets[test][first] > 0).T.copy()
        for (positive, weights), truth in zip(_one_vs_rest(data, train), answers, strict=True):
            if _both(positive) and _both(truth):
                held_out = z[test].T.copy(), visit_of, truth, data.visit_weights[visits]
                yield InnerFold(z[train].T.copy(), positive, weights, *held_out)


def _one_vs_rest(data: Dataset, rows: Mask) -> Iterator[tuple[Mask, Floats]]:
    """For each score column, the positive rows, and weights by class and person of mean 1."""
    for targets, weights in zip(data.targets[rows].T, data.balanced_weights(rows).T, strict=True):
        yield targets > 0, weights / weights.mean()


def _both(positive: Mask) -> bool:
    return bool(positive.any() and not positive.all())


def _apply(models: list[Any], z: Floats) -> Floats:
    """Scores by column. A column that could not be learned is 0 for everyone."""
    return np.column_stack([np.zeros(len(z)) if m is None else scores(m, z) for m in models])


def _values(table: pd.DataFrame, features: tuple[str, ...]) -> Floats:
    return table.reindex(columns=list(features)).to_numpy(float).copy()


def _shortlist(rankings: list[list[Subset]]) -> list[Subset]:
    """Every ranking's best, then every ranking's second, and so on."""
    in_turn = (subset for place in zip(*rankings, strict=True) for subset in place)
    return list(dict.fromkeys(in_turn))[:SHORTLIST]


def _sample(data: Dataset, most: int) -> Dataset:
    """At most so many recordings, taken from each class in turn and from each person in turn."""
    table = data.table.reset_index(drop=True).sample(frac=1, random_state=data.seed % 2**32)
    table = table.iloc[np.argsort(table.groupby("participant").cumcount(), kind="stable")]
    turn = table.groupby(["label", "inner"]).cumcount().sort_values(kind="stable")
    return data[np.isin(np.arange(len(data)), turn.index[:most])]


@register("timing", repeats=1)
def timing(
    *,
    classifier: Literal["search", Candidate] = "search",
    search: Search = "quick",
    features: Columns = "robust",
    settings: Settings = "search",
    per: Literal["none", "sex", "task"] = "none",
) -> System:
    """Voicing transitions, interval lengths, amplitude modulation and spectral bands were averaged
    over 20 s segments, after Hashim et al. (2022)."""
    candidates = get_args(Candidate) if classifier == "search" else (classifier,)
    pool = {"robust": ROBUST, "all": COLUMNS}.get(features)
    if settings != "search" and classifier == "search":
        raise Refused("settings are those of one classifier. Name it, as with classifier=svm.")
    system = ExhaustiveSelection(
        Features.of("timing"),
        candidates,
        pool or names_in(features, "features", COLUMNS),
        search,
        selects=pool is not None,
        settings=None if settings == "search" else parse_settings(classifier, settings),
    )
    return system if per == "none" else PerGroup(system, per)
