"""Selection of the recordings that an analysis uses, with the reason for each one left out."""

import operator
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from analysis.errors import Refused
from analysis.evaluation import labels
from analysis.evaluation.criteria import FINGERPRINT, QUALITY, Criteria, is_on_quality
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.schema import Exclusion, FlowStep
from analysis.tables.wording import counted

CATEGORIES = ("task", "sex", "device", "site", "visit", "split")
SIGNS = {
    **{"<=": operator.le, "≤": operator.le, ">=": operator.ge, "≥": operator.ge},
    **{"<": operator.lt, ">": operator.gt, "!=": operator.ne, "=": operator.eq},
}
# With a rule over time, these columns hold the first visit's score, and the label it would give.
FIRST_SCORE, CARRIED_LABEL = "first_score", "carried_label"
UNLABELLED = "the label rule gives its visit no label"
NO_SPEECH = "no speech was found in it"
UNMEASURED = "its features could not be extracted"
DUPLICATED = "the same audio is filed under another participant"


@dataclass(frozen=True)
class Cohort:
    data: Dataset  # without inputs; the table's `row` is each recording's place in the one given
    exclusions: list[Exclusion]
    rule: str
    where: tuple[str, ...] = ()
    flow: list[FlowStep] = field(default_factory=list)
    first_visits: Dataset | None = None  # the recordings that the others are measured against

    @property
    def criteria(self) -> Criteria:
        return Criteria(self.rule, self.where)


def select(
    table: pd.DataFrame,
    *,
    label: str = "",
    where: Sequence[str] = (),
    settled: Sequence[str] = (),
    excluded: Mapping[str, pd.Series] = {},
    seed: int = 0,
) -> Cohort:
    """Label a table of recordings and keep those that meet every condition.

    A condition reads `task=vowel,pataka`, `site!=north`, `age>=30` or `snr_db>=15`. In `where`, a
    value that the table lacks is refused as a slip. `settled` conditions, such as a partition's,
    may name one. A row is left out if its `reason` is filled in, or if `excluded` marks it under a
    reason. Until the table has the quality measures, conditions on them and the search for copies
    are passed over.
    """
    table = Dataset.of(table, {}).table.assign(row=range(len(table)))
    rule, recordings = label or labels.default_rule(table), len(table)
    found, outcomes = labels.labelled(table, rule), labels.outcome_columns(table, rule)
    if labels.is_over_time(rule):
        table = with_first_scores(table, rule)
    table = table.assign(label=found.values, reason=table.get("reason", ""))
    conditions = tuple(dict.fromkeys((*settled, *where)))
    met = {each: _meets(table, each, typed=each not in settled) for each in conditions}
    flow = [_remaining("With a recording", table)]
    for condition in (each for each in conditions if not is_on_quality(each)):
        table = table[met[condition][table.index]]
        flow.append(_remaining(f"Meeting {condition}", table))
    reasons = {reason: pd.Series(rows.to_numpy()) for reason, rows in excluded.items()}
    reasons |= {f"its quality fails {c}": ~met[c] for c in conditions if is_on_quality(c)}
    flow += _exclude(table, reasons)
    kept, left = table[table["reason"] == ""], table[table["reason"] != ""]
    if kept.empty:
        why = "".join(f" {n}: {reason}." for reason, n in left["reason"].value_counts()[:3].items())
        raise Refused(
            f"None of the {counted(recordings, 'recording')} can be used. In the cohort: "
            f"{len(table)}.{why} Widen the cohort, change the label rule or add recordings."
        )
    task = {"classes": found.classes, "target": found.target}
    data = Dataset.of(kept, {}, **task, seed=seed, outcomes=tuple(sorted(outcomes)))
    rows = left.reindex(columns=list(Exclusion.__annotations__), fill_value="").astype(str)
    return Cohort(data, rows.to_dict("records"), rule, conditions, flow)


def without_silent(table: pd.DataFrame) -> pd.DataFrame:
    """Give a `reason` to each measured recording with no speech, whose features mean nothing."""
    silent = (table["reason"] == "") & (table.get("speech_s") == 0)
    return table.assign(reason=table["reason"].mask(silent, NO_SPEECH))


def with_first_scores(table: pd.DataFrame, rule: str) -> pd.DataFrame:
    """Add each person's first score, and the label that the rule gives if it never changes."""
    read = labels.labelled(table, rule).columns
    firsts = {
        column: labels.first_scores(table, labels.column_name(column))
        for column in read
        if pd.api.types.is_numeric_dtype(labels.known_values(table[column]))
    }
    if len(firsts) < len(read) or any(first.isna().all() for first in firsts.values()):
        return table
    carried = labels.labelled(table.assign(**firsts), rule).values
    return table.assign(**{FIRST_SCORE: firsts[read[0]], CARRIED_LABEL: carried})


def _exclude(table: pd.DataFrame, reasons: dict[str, pd.Series]) -> list[FlowStep]:
    """Write the first reason that applies into each row, and count what each one leaves."""
    reasons = reasons | {UNLABELLED: table["label"].isna()}
    if "peak_dbfs" in table:
        owners = table.groupby(FINGERPRINT, dropna=False)["participant"].transform("nunique")
        reasons |= {UNMEASURED: table["duration_s"].isna(), DUPLICATED: owners > 1}
    usable, flow = table["reason"] == "", []
    if not usable.all():
        flow.append(_remaining("Less recordings that are excluded or unusable", table[usable]))
    for reason, rows in reasons.items():
        if (newly := rows[table.index] & usable).any():
            table["reason"] = table["reason"].mask(newly, reason)
            usable = usable & ~newly
            flow.append(_remaining(f"Less each recording where {reason}", table[usable]))
    return flow


def _remaining(step: str, table: pd.DataFrame) -> FlowStep:
    people, visits = table["participant"].nunique(), table["visit_id"].nunique()
    return {"step": step, "participants": people, "visits": visits, "recordings": len(table)}


def parse(condition: str) -> tuple[str, ...]:
    """Split a condition into its name, its sign and the rest."""
    found = re.fullmatch(
        rf"\s*([^<>=!≤≥]+?)\s*({'|'.join(SIGNS)})\s*(.*?)\s*", condition, re.DOTALL
    )
    if not found:
        raise Refused(f"“{condition}” is not a condition. Write task=vowel or age>=30.")
    return found.groups()


def _meets(table: pd.DataFrame, condition: str, *, typed: bool) -> pd.Series:
    name, sign, wanted = parse(condition)
    if name in QUALITY and "peak_dbfs" not in table:
        return pd.Series(True, table.index)
    column = name if name in (*CATEGORIES, *QUALITY) else labels.find_column(table, name)
    if column in (None, labels.IMPORTED):
        known = ", ".join((*CATEGORIES, "age", *QUALITY))
        raise Refused(
            f"A cohort cannot be chosen by “{name}”. Use {known}, a score or a covariate."
        )
    values = table[column]
    if pd.api.types.is_numeric_dtype(values):
        if not re.fullmatch(labels.NUMBER, wanted):
            raise Refused(f"“{condition}” needs a number.")
        # A held vowel has no pause in which to measure noise, which is no fault of its quality.
        return SIGNS[sign](values, float(wanted)) | (values.isna() & (name in QUALITY))
    if sign not in ("=", "!="):
        raise Refused(f"{name} is not a number, so “{condition}” needs = or !=.")
    listed = [each.replace("\\,", ",").strip() for each in re.split(r"(?<!\\),", wanted)]
    present = set(values)
    if typed and (absent := [each for each in listed if each not in present]):
        some = ", ".join(sorted(filter(None, map(str, present)))[:20]) or "none"
        raise Refused(f"No recording has the {name} “{absent[0]}”. There are: {some}.")
    return values.isin(listed) == (sign == "=")
