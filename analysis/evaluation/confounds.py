"""Tests of whether a variable other than the speech is associated with the label."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from analysis.arrays import Floats
from analysis.evaluation.corrections import holm
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.schema import Association
from analysis.evaluation.shuffling import observed_and_shuffled

SHUFFLES = 5000
WEAKEST_SHARE = 0.01
NAMES = {
    "device": "device",
    "site": "site",
    "sex": "sex",
    "age": "age",
    "duration_s": "recording length",
    "level_dbfs": "recording level",
    "noise_dbfs": "noise level",
    "tasks": "which tasks were recorded",
}


def confounders(data: Dataset) -> dict[str, Association]:
    """Each variable that explains the label beyond chance, with its share of the variance.

    A permutation test by participant for each variable, with Holm's correction over them.
    """
    weights = data.visit_weights / data.visit_weights.sum()
    bases = {name: _basis(variable, weights) for name, variable in _variables(data).items()}
    if not bases:
        return {}
    batches = observed_and_shuffled(data, SHUFFLES)
    explained = np.hstack([_explained(bases.values(), labels, weights) for labels in batches])
    tests = {
        name: (shares[0] - shares[1:].mean(), np.mean(shares >= shares[0] - 1e-12))
        for name, shares in zip(bases, explained, strict=True)
    }
    adjusted = holm([p for _, p in tests.values()])
    return {
        name: {"share": float(share), "p": float(p)}
        for (name, (share, _)), p in zip(tests.items(), adjusted, strict=True)
        if p < 0.05 and share >= WEAKEST_SHARE
    }


def _variables(data: Dataset) -> dict[str, pd.Series]:
    """Each visit's value of every variable that varies."""
    table = data.table.assign(tasks=data.table["task"])
    names = NAMES | data.covariates
    by_visit, variables = table.groupby("visit_id", sort=False), {}
    for column, name in names.items():
        if column in data.outcomes:
            continue
        if pd.api.types.is_numeric_dtype(table[column]):
            variables[name] = by_visit[column].mean()
        else:
            distinct = table[["visit_id", column]].drop_duplicates().sort_values(column)
            joined = (distinct[column].astype(object) + "|").groupby(distinct["visit_id"]).sum()
            variables[name] = joined.reindex(data.visits.index)
    return {name: variable for name, variable in variables.items() if variable.nunique() > 1}


def _basis(variable: pd.Series, weights: Floats) -> csr_array:
    """Rows that project centred labels onto the variable's ranks, or onto its categories."""
    if pd.api.types.is_numeric_dtype(variable):
        ranks = variable.rank(pct=True).fillna(0.5).to_numpy()
        ranks = ranks - ranks @ weights
        return csr_array([ranks * weights / np.sqrt(ranks**2 @ weights)])
    level = pd.factorize(variable)[0]
    scaled = weights / np.sqrt(np.bincount(level, weights))[level]
    return csr_array((scaled, (level, np.arange(len(level)))))


def _explained(bases: Iterable[csr_array], labels: Floats, weights: Floats) -> Floats:
    """Variables x rows of labels: the share of each row's variance that each variable explains."""
    centred = np.subtract(labels.T, labels @ weights, order="C")
    between = np.array([((basis @ centred) ** 2).sum(axis=0) for basis in bases])
    return between / np.maximum(weights @ centred**2, 1e-12)
