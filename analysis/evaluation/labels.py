"""How a visit gets its label. Groups are named by their rule, never as "depressed"."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from analysis.errors import Refused
from analysis.evaluation.dataset import SCORE

SCALES = {"phq9": "PHQ-9", "phq8": "PHQ-8", "gad7": "GAD-7", "bdi2": "BDI-II", "hamd": "HAM-D"}
IMPORTED = "label"
DIAGNOSIS = "diagnosis"
MOST_CLASSES = 10
NUMBER = r"-?\d+(?:\.\d+)?"
FORMS = "label, phq9>=10, phq9<=5,phq9>=16[,diagnosis], phq9:5,10,15,20 or phq9"


@dataclass(frozen=True)
class Labels:
    values: pd.Series  # NaN where the rule gives none
    classes: tuple[str, ...]  # none for a severity
    target: str  # for a severity, its name


def default_rule(table: pd.DataFrame) -> str:
    """The imported class if there is one, and otherwise a PHQ total of 10 or more."""
    if IMPORTED in table and table[IMPORTED].notna().any():
        return IMPORTED
    return "phq8>=10" if SCORE + "phq8" in table and SCORE + "phq9" not in table else "phq9>=10"


def labelled(table: pd.DataFrame, rule: str) -> Labels:
    """Apply a rule to a table with `label` and `score:NAME` columns.

    >>> table = pd.DataFrame({"score:phq9": [3, 12, 20]})
    >>> labelled(table, "phq9<=5, phq9>=16").values.tolist(), labelled(table, "phq9>=10").classes
    ([0.0, nan, 1.0], ('PHQ-9 < 10', 'PHQ-9 ≥ 10'))
    """
    rule = "".join(rule.split()).lower().replace("≥", ">=").replace("≤", "<=")
    if rule == IMPORTED:
        return Labels(table[IMPORTED].astype(float), ("label 0", "label 1"), "")
    if re.fullmatch(r"\w+", rule):
        return Labels(_scores(table, rule), (), _title(rule))
    if bands := re.fullmatch(rf"(\w+)(?:>=|:)({NUMBER}(?:,{NUMBER})*)", rule):
        return _bands(table, bands[1], sorted({float(edge) for edge in bands[2].split(",")}))
    terms = rule.replace(DIAGNOSIS, f"{DIAGNOSIS}>=1").split(",")
    bounds = [re.fullmatch(rf"(\w+)(<=|>=)({NUMBER})", term) for term in terms]
    if all(bounds) and "<=" in rule and ">=" in rule:
        return _extremes(table, [(b[1], b[2], float(b[3])) for b in bounds if b])
    raise Refused(f"“{rule}” is not a label rule. Write one such as {FORMS}.")


def _bands(table: pd.DataFrame, scale: str, edges: list[float]) -> Labels:
    if len(edges) >= MOST_CLASSES:
        raise Refused(f"There can be {MOST_CLASSES} bands at most. Predict the score instead.")
    scores, title = _scores(table, scale), _title(scale)
    middle = (f"{low:g} ≤ {title} < {high:g}" for low, high in pairwise(edges))
    classes = (f"{title} < {edges[0]:g}", *middle, f"{title} ≥ {edges[-1]:g}")
    return Labels(scores.where(scores.isna(), np.searchsorted(edges, scores, "right")), classes, "")


def _extremes(table: pd.DataFrame, bounds: list[tuple[str, str, float]]) -> Labels:
    """Class 0 meets every upper bound, and class 1 every lower bound. The rest are left out."""
    inside, names = {"<=": True, ">=": True}, dict[str, list[str]]({"<=": [], ">=": []})
    for scale, sign, bound in bounds:
        scores = _scores(table, scale)
        inside[sign] &= scores <= bound if sign == "<=" else scores >= bound
        name = f"{_title(scale)} {'≤' if sign == '<=' else '≥'} {bound:g}"
        names[sign].append("a diagnosis" if scale == DIAGNOSIS else name)
    if np.any(inside["<="] & inside[">="]):
        raise Refused("The two groups of the label rule overlap.")
    values = pd.Series(np.select(list(inside.values()), [0, 1], np.nan), table.index)
    return Labels(values, tuple(" and ".join(each) for each in names.values()), "")


def _scores(table: pd.DataFrame, scale: str) -> pd.Series:
    if SCORE + scale not in table:
        known = [column.removeprefix(SCORE) for column in table if column.startswith(SCORE)]
        raise Refused(
            f"None of the {len(table)} recordings has a {_title(scale)} score to take a label "
            f"from. Scores present: {', '.join(known) or 'none'}."
        )
    return table[SCORE + scale].astype(float)


def _title(scale: str) -> str:
    return SCALES.get(scale, scale)
