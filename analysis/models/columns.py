"""A table of numbers and categories to a matrix."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_bool_dtype, is_numeric_dtype
from sklearn.base import BaseEstimator, TransformerMixin

from analysis.errors import Refused
from analysis.models.state import storable

MOST_LEVELS = 50


@storable("columns", "numbers_", "levels_")
class Columns(TransformerMixin, BaseEstimator):
    """Keeps numeric columns, NaN included, and one-hot encodes the commonest values of text."""

    def fit(self, table: pd.DataFrame, y: None = None) -> Self:
        kinds = table.dtypes.items()
        text = [name for name, kind in kinds if is_bool_dtype(kind) or not is_numeric_dtype(kind)]
        self.numbers_ = [name for name in table.columns.tolist() if name not in text]
        self.levels_ = {n: sorted(table[n].value_counts().index[:MOST_LEVELS]) for n in text}
        return self

    def transform(self, table: pd.DataFrame) -> NDArray[np.float64]:
        present = table.columns.tolist()
        if absent := sorted(set(self.numbers_).difference(present)):
            raise Refused(f"The model learned from the feature “{absent[0]}”, which is missing.")
        numbers = table if present == self.numbers_ else table[self.numbers_]
        flags = [table[name].to_numpy(str)[:, None] == seen for name, seen in self.levels_.items()]
        return np.ascontiguousarray(np.hstack([numbers.to_numpy(float), *flags]))

    def get_feature_names_out(self) -> list[str]:
        flags = [f"{name}={level}" for name, seen in self.levels_.items() for level in seen]
        return [*self.numbers_, *flags]
