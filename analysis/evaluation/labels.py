"""How a visit gets its label. Groups are named by their rule, never as "depressed"."""

from dataclasses import dataclass

import pandas as pd

SCALES = {"phq9": "PHQ-9"}
SCORE = "score:"
IMPORTED = "label"


@dataclass(frozen=True)
class LabelRule:
    """The imported class, or a cut-off on one of a visit's scores."""

    source: str = "phq9"
    cutoff: float = 10

    @property
    def classes(self) -> tuple[str, ...]:
        if self.source == IMPORTED:
            return ("label 0", "label 1")
        scale = SCALES.get(self.source, self.source)
        return (f"{scale} < {self.cutoff:g}", f"{scale} ≥ {self.cutoff:g}")

    def labels(self, table: pd.DataFrame) -> pd.Series:
        """Each row's label, or NaN where the rule gives none."""
        column = IMPORTED if self.source == IMPORTED else SCORE + self.source
        values = table.reindex(columns=[column])[column].astype(float)
        if self.source == IMPORTED:
            return values
        return (values >= self.cutoff).astype(float).where(values.notna())


def default_rule(table: pd.DataFrame) -> LabelRule:
    return LabelRule(IMPORTED) if table[IMPORTED].notna().any() else LabelRule()
