"""Which recordings an analysis uses, and why it leaves out the others."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from analysis.errors import Refused
from analysis.evaluation.dataset import COVARIATE, Dataset
from analysis.evaluation.labels import NUMBER, default_rule, labelled

# Two recordings that agree in all of these to the last digit are one sound, in any container.
FINGERPRINT = ["duration_s", "level_dbfs", "peak_dbfs", "noise_dbfs"]
QUALITY = (*FINGERPRINT, "snr_db", "clipped_fraction", "speech_s", "bandwidth_hz")
CATEGORIES = ("task", "sex", "device", "site", "visit")
SIGNS = {
    **{"<=": operator.le, "≤": operator.le, ">=": operator.ge, "≥": operator.ge},
    **{"<": operator.lt, ">": operator.gt, "!=": operator.ne, "=": operator.eq},
}

Exclusion = dict[str, str]


@dataclass(frozen=True)
class Cohort:
    data: Dataset  # without inputs; the table's `row` is each recording's place in the one given
    exclusions: list[Exclusion]
    rule: str


def select(
    table: pd.DataFrame,
    *,
    label: str = "",
    where: Sequence[str] = (),
    settled: Sequence[str] = (),
    seed: int = 0,
) -> Cohort:
    """Label a table of recordings and keep those that meet every condition.

    A condition reads `task=vowel,pataka`, `site!=north`, `age>=30` or `snr_db>=15`. A row whose
    `reason` is filled in is left out for that reason. Until the table has the quality measures,
    conditions on them and the search for copies are passed over. In `where`, a value that the table
    lacks is refused as a slip. `settled` conditions, such as a partition's, may name one.
    """
    table = Dataset.of(table, {}).table.assign(row=range(len(table)))
    rule = label or default_rule(table)
    labels = labelled(table, rule)
    table = table.assign(label=labels.values, reason=table.get("reason", ""))
    met = {each: _meets(table, each, typed=each in where) for each in (*settled, *where)}
    for condition, meets in met.items():
        if condition.strip().startswith(QUALITY):
            _exclude(table, ~meets[table.index], f"its quality fails {condition}")
        else:
            table = table[meets[table.index]]
    _exclude(table, table["label"].isna(), "the label rule gives its visit no label")
    if "peak_dbfs" in table:
        _exclude(table, table["duration_s"].isna(), "its features could not be extracted")
        _exclude(table, _copies(table), "the same audio is filed under another participant")
    kept, left = table[table["reason"] == ""], table[table["reason"] != ""]
    if kept.empty:
        why = "".join(f" {n}: {reason}." for reason, n in left["reason"].value_counts()[:3].items())
        raise Refused(
            f"None of the {len(labels.values)} recordings can be used, and {len(table)} are in the "
            f"cohort.{why} Widen the cohort, change the label rule or add recordings."
        )
    data = Dataset.of(kept, {}, classes=labels.classes, target=labels.target, seed=seed)
    names = ["participant", "visit", "recording", "reason"]
    return Cohort(data, left.reindex(columns=names, fill_value="").to_dict("records"), rule)


def _meets(table: pd.DataFrame, condition: str, *, typed: bool) -> pd.Series:
    found = re.fullmatch(rf"\s*(\w+)\s*({'|'.join(SIGNS)})\s*(.*?)\s*", condition, re.DOTALL)
    if not found:
        raise Refused(f"“{condition}” is not a condition. Write task=vowel or age>=30.")
    name, sign, wanted = found.groups()
    if name in QUALITY and "peak_dbfs" not in table:
        return pd.Series(True, table.index)
    column = name if name in (*CATEGORIES, *QUALITY, "age") else COVARIATE + name
    if column not in table:
        known = ", ".join((*CATEGORIES, "age", *QUALITY))
        raise Refused(f"A cohort cannot be chosen by “{name}”. Use {known} or a covariate.")
    values = table[column]
    if pd.api.types.is_numeric_dtype(values):
        if not re.fullmatch(NUMBER, wanted):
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


def _copies(table: pd.DataFrame) -> pd.Series:
    owners = table.groupby(FINGERPRINT, dropna=False)["participant"].transform("nunique")
    return owners > 1


def _exclude(table: pd.DataFrame, rows: pd.Series, reason: str) -> None:
    table["reason"] = table["reason"].mask(rows & (table["reason"] == ""), reason)
