"""The dataset that a system learns from and is scored on."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.arrays import Floats, Mask
from analysis.models.decision import memberships
from analysis.spreadsheet import MISSING

TEXT_COLUMNS = ("participant", "visit", "date", "task", "sex", "device", "site", "split")
NUMBER_COLUMNS = ("label", "order", "age", "duration_s", "level_dbfs", "noise_dbfs")
SEXES = {"F": "Female", "M": "Male"}
# The starts of the names of covariates, scores, and their values at the first visit.
COVARIATE, SCORE, FIRST = "covariate:", "score:", "first:"
# An order that owes nothing to row ids or a database's collation, so a seed gives one result.
ROW_ORDER = ["participant", "order", "visit", "task", "recording", "start_s", "sha256"]


def typed(covariate: pd.Series) -> pd.Series:
    """Numbers if every value that was given is one, and otherwise text.

    >>> typed(pd.Series(["24.5", "NA", None])).tolist(), typed(pd.Series(["EU", "NA"])).tolist()
    ([24.5, nan, nan], ['EU', 'NA'])
    """
    text = covariate.fillna("").astype(str)
    numbers = pd.to_numeric(text, errors="coerce").astype(float)
    given = ~text.str.strip().str.lower().isin(MISSING)
    return numbers if np.isfinite(numbers[given]).all() else text


@dataclass(frozen=True)
class Dataset:
    """Labelled recordings.

    `table` has a row per recording. `inputs` holds what systems read, row for row: a data frame
    for a feature set, an object array for landmarks. `classes` names the labels 0, 1 ..., and is
    empty where the label is a severity, which `target` then names. Scores are per visit, in the
    order of `visits`.
    """

    table: pd.DataFrame
    inputs: Mapping[Any, Any] = field(default_factory=dict)
    classes: tuple[str, ...] = ("class 0", "class 1")
    target: str = ""
    seed: int = 0
    outcomes: tuple[str, ...] = ()  # columns that are outcomes, and so no confounders

    @classmethod
    def of(cls, table: pd.DataFrame, inputs: Mapping[Any, Any], **options: Any) -> Self:
        """From a table with `participant` and any of the other columns; the rest are filled in."""
        table = table.reset_index(drop=True)
        for name in TEXT_COLUMNS:
            table[name] = table[name].fillna("").astype(str) if name in table else ""
        for name in NUMBER_COLUMNS:
            table[name] = table[name].astype(float) if name in table else np.nan
        if "visit_id" not in table:
            table["visit_id"] = table.groupby(["participant", "visit"]).ngroup()
        return cls(table, inputs, **options)

    def __getitem__(self, rows: Mask) -> Self:
        inputs = {name: values[rows] for name, values in self.inputs.items()}
        return replace(self, table=self.table[rows], inputs=inputs)

    def __len__(self) -> int:
        return len(self.table)

    def of_people(self, people: Collection[str]) -> Self:
        return self[self.rows_of(people)]

    def rows_of(self, people: Collection[str]) -> Mask:
        """Which recordings are these participants'. pandas' `isin` is slow for many names."""
        (person, names), wanted = self.table["participant"].factorize(), set(people)
        return np.array([name in wanted for name in names.tolist()], bool)[person]

    def unlabelled(self) -> Self:
        """Blank the labels, and the scores and covariates that they could be read from."""
        hidden = [c for c in self.table if c.startswith((SCORE, COVARIATE, FIRST))]
        hidden = [column for column in hidden if column not in self.covariates]
        return self.having(**dict.fromkeys(["label", *hidden], np.nan))

    @property
    def covariates(self) -> dict[str, str]:
        """The name of each covariate that is no outcome, by its column."""
        columns = (c for c in self.table if c.startswith(COVARIATE) and c not in self.outcomes)
        return {column: column.removeprefix(COVARIATE) for column in columns}

    def group_keys(self, *columns: str) -> NDArray[np.str_]:
        """Each recording's text in these columns, with slashes between."""
        first, *others = (self.table[column].to_numpy(str) for column in columns)
        return reduce(lambda left, right: left + "/" + right, others, first)

    def having(self, **columns: Any) -> Self:
        return replace(self, table=self.table.assign(**columns))

    @cached_property
    def visits(self) -> pd.DataFrame:
        """Each visit's first row, by `visit_id`."""
        return self.table.take(self.first_rows).set_index("visit_id")

    @cached_property
    def visit_of(self) -> NDArray[np.int64]:
        """Each recording's place in `visits`."""
        return pd.factorize(self.table["visit_id"].to_numpy())[0]

    @cached_property
    def first_rows(self) -> NDArray[np.int64]:
        """The place of each visit's first recording."""
        return np.unique(self.visit_of, return_index=True)[1]

    @cached_property
    def labels(self) -> Floats:
        """Each visit's label."""
        return self.table["label"].to_numpy()[self.first_rows]

    @cached_property
    def visit_weights(self) -> Floats:
        """Each visit's weight. A participant's visits sum to 1."""
        people = self.table["participant"].factorize()[0][self.first_rows]
        return 1 / np.bincount(people)[people]

    @cached_property
    def weights(self) -> Floats:
        """Each recording's share of its visit's weight."""
        return (self.visit_weights / np.bincount(self.visit_of))[self.visit_of]

    @cached_property
    def targets(self) -> Floats:
        """Recordings x score columns: -1 and 1 for classes, or the severity."""
        labels = self.labels[self.visit_of]
        if not self.classes:
            return labels[:, None]
        return np.where(memberships(labels, len(self.classes)), 1.0, -1.0)

    def balanced_weights(self, rows: Mask | slice = slice(None)) -> Floats:
        """Weights shaped like `targets[rows]`, with equal totals on both sides of each column.

        They sum to the size of the whole dataset, so that C means the same in an inner fold.
        """
        weights, positive = self.weights[rows, None], self.targets[rows] > 0
        if self.classes:
            sides = [(weights * side).sum(axis=0) for side in (positive, ~positive)]
            weights = weights / np.where(positive, *sides)
        return weights * len(self) / weights.sum(axis=0)

    @cached_property
    def inner(self) -> NDArray[np.int64]:
        """Each recording's inner fold, or -1 if it is never held out."""
        return self.table["inner"].to_numpy()

    @cached_property
    def visit_folds(self) -> NDArray[np.int64]:
        """Each visit's inner fold."""
        return self.inner[self.first_rows]

    def inner_splits(self) -> Iterator[tuple[Mask, Mask]]:
        """Training and held-out recordings of each inner fold."""
        for fold in np.unique(self.inner[self.inner >= 0]):
            if (self.inner != fold).any():
                yield self.inner != fold, self.inner == fold

    @property
    def columns(self) -> int:
        """How many scores each visit gets."""
        return len(self.classes) if len(self.classes) > 2 else 1

    def placed(self, part: Dataset, scores: Floats) -> Floats:
        """The scores of a subset's visits among all visits, with NaN for the others."""
        everyone = np.full((len(self.visits), self.columns), np.nan)
        everyone[self.visits.index.get_indexer(part.visits.index)] = scores
        return everyone

    def per_visit(self, scores: Floats) -> Floats:
        """The mean over each visit's recordings that have a score."""
        known, means = ~np.isnan(scores), np.empty((len(self.labels), scores.shape[1]))
        with np.errstate(invalid="ignore"):
            for column, values in enumerate(np.where(known, scores, 0).T):
                counts = np.bincount(self.visit_of, known[:, column])
                means[:, column] = np.bincount(self.visit_of, values) / counts
        return means
