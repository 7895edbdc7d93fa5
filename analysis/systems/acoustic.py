"""Linear models of whole feature sets: any sets, and the baselines of Huang et al. (2019)."""

from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd

from analysis.errors import Refused
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.rating import Rater
from analysis.evaluation.system import Criterion, System
from analysis.evaluation.tuned_linear import FITTED, Normalise, TunedLinear
from analysis.evaluation.wording import listed
from analysis.features.inputs import Input, Marks, Need, resolve, stamps
from analysis.models.columns import Columns
from analysis.models.state import storable
from analysis.systems import names_in, register
from analysis.systems.grouped import Tasks, by_task

Sets = Annotated[str, "the names of feature sets, built in or imported, with commas between"]


@storable("feature-system", "sets", "normalise", *FITTED)
class OnFeatures(TunedLinear):
    """Every value of one or more feature sets, into the tuned linear SVM."""

    def __init__(
        self,
        sets: tuple[Need, ...],
        normalise: Normalise = "sex+task",
        criterion: Criterion = "auc",
    ) -> None:
        # Names are fixed to versions now. Inputs stay the same object, as `clone` requires.
        named = any(isinstance(each, str) for each in sets)
        self.sets: Any = tuple(map(resolve, sets)) if named else sets
        self.normalise = normalise
        self.criterion = criterion

    @property
    def needs(self) -> tuple[Input, ...]:
        return self.sets

    def source(self, data: Dataset) -> pd.DataFrame:
        """The sets side by side. A column that several have is named after each one's set."""
        tables = [data.inputs[need] for need in self.sets]
        joined = pd.concat(tables, axis=1)
        if (shared := joined.columns.duplicated(keep=False)).any():
            owners = np.repeat([f"{need}:" for need in self.sets], [t.shape[1] for t in tables])
            joined.columns = np.where(shared, owners + joined.columns, joined.columns)
        return joined

    def choose(self, source: pd.DataFrame, rate: Rater) -> Columns:
        return Columns().fit(source)

    def features_text(self) -> str:
        return listed(
            f"the set {need} (version {need.version})"
            if need.computable
            else f"the imported set {need}"
            for need in self.sets
        )


@register("linear")
def linear(
    *,
    features: Sets = "prosody",
    normalise: Normalise = "task",
    tasks: Tasks = "pooled",
    select: Criterion = "auc",
) -> System:
    """A regularised linear model was fitted to whole feature sets."""
    sets = tuple(map(resolve, names_in(features, "features")))
    if Marks() in sets:
        raise Refused("marks is no table of features. The set of their summaries is landmarks.")
    stamps(sets)  # refuses a set whose package is not installed
    return by_task(OnFeatures(sets, normalise, select), tasks)


@register("acoustic")
def acoustic(
    *, normalise: Normalise = "sex+task", tasks: Tasks = "pooled", select: Criterion = "auc"
) -> System:
    """Eight statistics of 38 acoustic descriptors were taken, after those of the INTERSPEECH 2010
    challenge, as in the baseline of Huang et al. (2019)."""
    return by_task(OnFeatures(("acoustic",), normalise, select), tasks)


@register("egemaps")
def egemaps(
    *,
    features: Literal["egemaps", "compare"] = "egemaps",
    normalise: Normalise = "sex+task",
    tasks: Tasks = "pooled",
    select: Criterion = "auc",
) -> System:
    """A standard feature set was extracted with openSMILE."""
    return linear(features=features, normalise=normalise, tasks=tasks, select=select)
