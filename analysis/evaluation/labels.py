"""How a visit gets its label. Groups are named by their rule, never as "depressed"."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from analysis.errors import Refused
from analysis.evaluation.dataset import COVARIATE, FIRST, SCORE
from analysis.spreadsheet import MISSING

SCALES = {"phq9": "PHQ-9", "phq8": "PHQ-8", "gad7": "GAD-7", "bdi2": "BDI-II", "hamd": "HAM-D"}
TITLES = SCALES | {"madrs": "MADRS", "qids": "QIDS"}
# The highest total that counts as remission.
REMISSION = {"phq9": 4, "phq8": 4, "gad7": 4, "bdi2": 13, "hamd": 7, "madrs": 10, "qids": 5}
ENDPOINTS = {"response", "responder", "remission", "remitter", "remitted"}
OUTCOME_NAMES = {*TITLES, *ENDPOINTS}
IMPORTED = "label"
DIAGNOSIS = "diagnosis"
REMISSION_LIMIT = "remission:"  # starts the name of a column with a study's own limit for a scale
OWN_COLUMNS = (IMPORTED, "age", "sex", "site", "device")
# Of a column's values, one of these is the class 0, or the group that others are compared with.
REFERENCES = {"no", "n", "false", "none", "control", "controls", "healthy", "hc", "placebo", "sham"}
REFERENCES |= {"waitlist", "tau", "usualcare", "nonresponder", "nondepressed", "notdepressed"}
MOST_CLASSES = 10
NAME = r"[^<>=:,]+"
NUMBER = r"-?\d+(?:\.\d+)?"
FORMS = (
    "label, phq9>=10, phq9<=5,phq9>=16[,diagnosis], phq9:5,10,15,20, phq9, any column of numbers "
    "or of two values, arm=drug, response:phq9, remission:phq9, change:phq9 or final:response:phq9"
)


@dataclass(frozen=True)
class Labels:
    values: pd.Series  # NaN where the rule gives none
    classes: tuple[str, ...]  # none for a severity
    target: str  # for a severity, its name
    columns: tuple[str, ...] = ()  # those of the table that the rule read


def default_rule(table: pd.DataFrame) -> str:
    """The imported class if there is one, and otherwise a PHQ total of 10 or more."""
    if IMPORTED in table and table[IMPORTED].notna().any():
        return IMPORTED
    return "phq8>=10" if SCORE + "phq8" in table and SCORE + "phq9" not in table else "phq9>=10"


def available_rule(table: pd.DataFrame) -> str:
    """The default rule if the table has its column, and otherwise the study's own scale."""
    rule = default_rule(table)
    return rule if find_column(table, rule.partition(">")[0]) else default_scale(table)


def labelled(table: pd.DataFrame, rule: str) -> Labels:
    """Apply a rule to a table with `label`, `score:NAME` and `covariate:NAME` columns.

    Rules that look at a person's other visits need all of them, so filter the table afterwards.

    >>> table = pd.DataFrame({"score:phq9": [3, 12, 20]})
    >>> labelled(table, "phq9<=5, phq9>=16").values.tolist(), labelled(table, "phq9>=10").classes
    ([0.0, nan, 1.0], ('PHQ-9 < 10', 'PHQ-9 ≥ 10'))
    """
    rule = _plain(rule).replace("≥", ">=").replace("≤", "<=")
    kind, _, rest = rule.partition(":")
    if rule == IMPORTED and IMPORTED in table:
        return Labels(table[IMPORTED].astype(float), ("label 0", "label 1"), "", (IMPORTED,))
    if bands := re.fullmatch(rf"({NAME})(?:>=|:)({NUMBER}(?:,{NUMBER})*)", rule):
        return _bands(table, bands[1], sorted({float(edge) for edge in bands[2].split(",")}))
    if kind in OVER_TIME and (rest or not find_column(table, kind)):
        return OVER_TIME[kind](table, rest or default_scale(table))
    if re.fullmatch(NAME, rule):
        return _whole_column(table, rule)
    if equal := re.fullmatch(rf"({NAME})=(.+)", rule):
        return _one_value(table, equal[1], equal[2])
    terms = [f"{term}>=1" if term == DIAGNOSIS else term for term in rule.split(",")]
    bounds = [re.fullmatch(rf"({NAME})(<=|>=)({NUMBER})", term) for term in terms]
    if all(bounds) and {bound[2] for bound in bounds if bound} == {"<=", ">="}:
        return _extremes(table, [(b[1], b[2], float(b[3])) for b in bounds if b])
    raise Refused(f"“{rule}” is not a label rule. Write one such as {FORMS}.")


def is_over_time(rule: str) -> bool:
    """Whether a rule reads a person's other visits.

    >>> [is_over_time(rule) for rule in ("Change: phq9", "response", "phq9>=10")]
    [True, True, False]
    """
    return _plain(rule).partition(":")[0] in OVER_TIME


def is_endpoint(rule: str) -> bool:
    """Whether a rule says how treatment turned out, which nobody knows at its start.

    >>> [is_endpoint(rule) for rule in ("final:phq9", "Responder=yes", "phq9>=10", "label")]
    [True, True, False, False]
    """
    return _letters(re.split(r"[<>=:,≤≥]", rule)[0]) in {"final", *ENDPOINTS}


def default_scale(table: pd.DataFrame) -> str:
    """The first scale of depression that the table has."""
    names = ("phq9", "phq8", "madrs", "hamd", "qids", "bdi2", "score")
    return next((name for name in names if find_column(table, name)), names[0])


def find_column(table: pd.DataFrame, name: str) -> str | None:
    """The score, covariate or standard column of this name, whatever its case and spacing."""
    starts = (SCORE, COVARIATE)
    columns = [c for start in starts for c in table if c.startswith(start)]
    columns += [column for column in OWN_COLUMNS if column in table]
    for spelling in (str, _plain, _letters):
        for column in columns:
            if spelling(name) and spelling(column_name(column)) == spelling(name):
                return column
    return None


def column_name(column: str) -> str:
    """The name that the user gave it."""
    return column.removeprefix(SCORE).removeprefix(COVARIATE)


def title(column: str) -> str:
    """What a report calls it."""
    return TITLES.get(_letters(column_name(column)), column_name(column))


def outcome_columns(table: pd.DataFrame, rule: str) -> set[str]:
    """The columns that are outcomes, and so neither confounders nor cues.

    They are those that the rule reads, every score, and covariates with a well-known name.
    """
    known = {c for c in table if c.startswith(SCORE) or _letters(column_name(c)) in OUTCOME_NAMES}
    return known | set(labelled(table, rule).columns if rule else ())


def scores(table: pd.DataFrame, name: str) -> pd.Series:
    """A column as numbers, under its name in the table. Two values of text become 0 and 1."""
    column = _column(table, name)
    values = known_values(table[column])
    if pd.api.types.is_numeric_dtype(values):
        return values.astype(float)
    if len(levels := ordered_levels(values)) != 2:
        raise Refused(
            f"{title(column)} holds neither numbers nor two values, but {', '.join(levels[:10])}. "
            f"To tell one value from the rest, write the label as {title(column)}={levels[-1]}."
        )
    return values.map({levels[0]: 0, levels[1]: 1}).astype(float)


def first_scores(table: pd.DataFrame, name: str) -> pd.Series:
    """Each row's value at that person's first visit, or NaN if that visit has none."""
    values = scores(table, name)
    if (given := FIRST + column_name(str(values.name))) in table:
        return table[given].astype(float)
    return values.mask(_is_return(table)).groupby(table["participant"]).transform("first")


def ordered_levels(values: pd.Series) -> list[str]:
    """The different values in alphabetical order, but with one such as “no” or “placebo” first.

    >>> ordered_levels(pd.Series(["drug", "Placebo", None]))
    ['Placebo', 'drug']
    """
    levels = map(str, values.dropna().unique())
    return sorted(levels, key=lambda level: (_letters(level) not in REFERENCES, _plain(level)))


def _whole_column(table: pd.DataFrame, name: str) -> Labels:
    """Two classes if it has two values, and otherwise a severity. A scale is always a severity."""
    values = scores(table, name)
    column, levels = str(values.name), np.unique(values.dropna())
    is_scale = _letters(column_name(column)) in (*TITLES, "score", "age")
    if is_scale or not (len(levels) == 2 or set(levels) <= {0, 1}):
        return Labels(values, (), title(column), (column,))
    levels, given = levels if len(levels) == 2 else np.arange(2), known_values(table[column])
    names = ordered_levels(given) if given.dtype == object else [f"{n:g}" for n in levels]
    classes = tuple(f"{title(column)} = {each}" for each in names)
    return Labels(_flags(values == levels[1], values), classes, "", (column,))


def _one_value(table: pd.DataFrame, name: str, wanted: str) -> Labels:
    column = _column(table, name)
    values = known_values(table[column]).map(
        lambda value: value if isinstance(value, str) else f"{value:g}", na_action="ignore"
    )
    levels = ordered_levels(values)
    if not (found := [level for level in levels if _plain(level) == wanted]):
        some = ", ".join(levels[:20]) or "none"
        raise Refused(f"No recording has the {title(column)} “{wanted}”. There are: {some}.")
    classes = tuple(f"{title(column)} {sign} {found[0]}" for sign in "≠=")
    return Labels(_flags(values == found[0], values), classes, "", (column,))


def _change(table: pd.DataFrame, name: str) -> Labels:
    """The score minus the first visit's. The first visit itself has no label."""
    values = _at_returns(table, name)
    column = str(values.name)
    target = f"change in {title(column)} since the first visit"
    return Labels(values - first_scores(table, name), (), target, (column,))


def _response(table: pd.DataFrame, name: str) -> Labels:
    """A fall of half or more from the first visit. A first score of 0 cannot fall."""
    values, first = _at_returns(table, name), first_scores(table, name)
    column, left = str(values.name), values / first.where(first > 0)
    classes = (f"no {title(column)} response", f"{title(column)} response (a fall of half)")
    return Labels(_flags(left <= 0.5, left), classes, "", (column,))


def _remission(table: pd.DataFrame, rule: str) -> Labels:
    """A low score at a return visit: the scale's usual limit, or that of `NAME<=LIMIT`."""
    name, _, given = rule.partition("<=")
    values = _at_returns(table, name)
    column = str(values.name)
    own = table.get(REMISSION_LIMIT + column_name(column))
    usual = REMISSION.get(_letters(name)) if own is None else own.iloc[0]
    limit = float(given) if re.fullmatch(NUMBER, given) else usual
    if limit is None or (given and not re.fullmatch(NUMBER, given)):
        raise Refused(f"Give the highest score that is a remission, as in remission:{name}<=7.")
    classes = (f"{title(column)} > {limit:g}", f"remission ({title(column)} ≤ {limit:g})")
    return Labels(_flags(values <= limit, values), classes, "", (column,))


def _final(table: pd.DataFrame, rule: str) -> Labels:
    """Every visit takes the person's last label, so that early speech can predict the end."""
    if rule.startswith("final"):
        raise Refused("Write final: once, before another rule.")
    labels = labelled(table, rule)
    in_turn = table.assign(label=labels.values).sort_values("order", kind="stable")
    last = in_turn.groupby("participant")["label"].transform("last").reindex(table.index)
    classes = tuple(f"{name} in the end" for name in labels.classes)
    return Labels(last, classes, labels.target and f"final {labels.target}", labels.columns)


OVER_TIME = {"change": _change, "response": _response, "remission": _remission, "final": _final}


def _at_returns(table: pd.DataFrame, name: str) -> pd.Series:
    values = scores(table, name).where(_is_return(table))
    if values.isna().all():
        raise Refused(
            f"This label needs a {title(str(values.name))} score at a return visit, and no "
            "recording has one. In a manifest, name each sitting in a column called visit."
        )
    return values


def _is_return(table: pd.DataFrame) -> pd.Series:
    order = table.reindex(columns=["order"])["order"]
    return order > (0 if any(column.startswith(FIRST) for column in table) else order.min())


def _bands(table: pd.DataFrame, name: str, edges: list[float]) -> Labels:
    if len(edges) >= MOST_CLASSES:
        raise Refused(f"There can be {MOST_CLASSES} bands at most. Predict the score instead.")
    values = scores(table, name)
    scale = title(column := str(values.name))
    middle = (f"{low:g} ≤ {scale} < {high:g}" for low, high in pairwise(edges))
    classes = (f"{scale} < {edges[0]:g}", *middle, f"{scale} ≥ {edges[-1]:g}")
    bands = values.where(values.isna(), np.searchsorted(edges, values, "right"))
    return Labels(bands, classes, "", (column,))


def _extremes(table: pd.DataFrame, bounds: list[tuple[str, str, float]]) -> Labels:
    """Class 0 meets every upper bound, and class 1 every lower bound. The rest are left out."""
    inside, names = {"<=": True, ">=": True}, dict[str, list[str]]({"<=": [], ">=": []})
    columns = tuple(dict.fromkeys(_column(table, name) for name, _, _ in bounds))
    for name, sign, bound in bounds:
        values = scores(table, name)
        inside[sign] &= values <= bound if sign == "<=" else values >= bound
        text = f"{title(str(values.name))} {'≤' if sign == '<=' else '≥'} {bound:g}"
        names[sign].append("a diagnosis" if name == DIAGNOSIS else text)
    if np.any(inside["<="] & inside[">="]):
        raise Refused("The two groups of the label rule overlap.")
    values = pd.Series(np.select(list(inside.values()), [0, 1], np.nan), table.index)
    return Labels(values, tuple(" and ".join(each) for each in names.values()), "", columns)


def _column(table: pd.DataFrame, name: str) -> str:
    if column := find_column(table, name):
        return column
    present, others = (
        ", ".join(column_name(column) for column in table if column.startswith(start))
        for start in (SCORE, COVARIATE)
    )
    raise Refused(
        f"None of the {len(table)} recordings has a {title(name)} score to take a label from. "
        f"Scores present: {present or 'none'}." + f" Other columns: {others}." * bool(others)
    )


def known_values(column: pd.Series) -> pd.Series:
    """Numbers if every value that was given is one, and otherwise text in one spelling."""
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(float)
    keys = column.fillna("").astype(str).map(_plain)
    text = column.astype(str).groupby(keys).transform("first").astype(object)
    text = text.mask(keys.isin(MISSING))
    numbers = pd.to_numeric(text, errors="coerce").astype(float)
    return numbers if np.isfinite(numbers[text.notna()]).all() else text


def _flags(met: pd.Series, source: pd.Series) -> pd.Series:
    return met.astype(float).where(source.notna())


def _plain(text: str) -> str:
    return "".join(text.split()).lower()


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()
