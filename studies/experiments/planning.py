"""Which recordings a run uses, and in which folds. A plan is fixed before any fold starts."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import pandas as pd

from analysis.errors import Refused
from analysis.evaluation import splits
from analysis.evaluation.dataset import Dataset
from analysis.evaluation.labels import default_rule
from analysis.evaluation.splits import Fold
from analysis.features.inputs import sets_for
from studies.experiments.models import Run
from studies.experiments.tables import load_input, recordings_table
from studies.recordings.extraction import lacking
from studies.recordings.models import Recording

FORMAT = 1
# Two recordings that agree in all of these to the last digit are the same sound, in any container.
FINGERPRINT = ["duration_s", "level_dbfs", "peak_dbfs", "noise_dbfs"]


@dataclass(frozen=True)
class Plan:
    data: Dataset  # without inputs
    folds: list[Fold]
    exclusions: list[dict[str, str]]

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "table": self.data.table.to_dict("list"),
            "classes": self.data.classes,
            "seed": self.data.seed,
            "folds": [asdict(fold) for fold in self.folds],
            "exclusions": self.exclusions,
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        table = pd.DataFrame(stored["table"])
        data = Dataset(table, {}, tuple(stored["classes"]), stored["seed"])
        return cls(data, [Fold(**fold) for fold in stored["folds"]], stored["exclusions"])


def draft(run: Run) -> Plan:
    """The plan as far as it is known before extraction. Refuses a run that could not work."""
    return _divide(run, *_labelled(run))


def final(run: Run, needs: tuple[str, ...]) -> Plan:
    """The plan once extraction has shown which recordings are usable."""
    table, classes = _labelled(run)
    unmeasured = lacking(
        Recording.objects.filter(visit__participant__study=run.study), sets_for(needs)
    )
    _exclude(table, table["recording_id"].isin(unmeasured), "its features could not be extracted")
    kept = table.index[table["reason"] == ""]
    quality = load_input("quality", table.loc[kept, "recording_id"].tolist())
    table = table.join(quality.reindex(columns=FINGERPRINT).set_axis(kept))
    owners = table.loc[kept].groupby(FINGERPRINT, dropna=False)["participant"].transform("nunique")
    twice = table.index.isin(kept[owners > 1])
    _exclude(table, twice, "the same audio is filed under another participant")
    return _divide(run, table, classes)


def _labelled(run: Run) -> tuple[pd.DataFrame, tuple[str, ...]]:
    table = recordings_table(run.study)
    rule = default_rule(table)
    table = table.assign(label=rule.labels(table), reason=table["excluded"])
    _exclude(table, table["status"] == Recording.Status.UNUSABLE, table["problem"])
    _exclude(table, table["label"].isna(), "its visit has no label")
    return table, rule.classes


def _exclude(table: pd.DataFrame, rows: Any, reason: Any) -> None:
    """Give these rows a reason, unless they have one."""
    table["reason"] = table["reason"].mask(rows & (table["reason"] == ""), reason)


def _divide(run: Run, table: pd.DataFrame, classes: tuple[str, ...]) -> Plan:
    kept, left = table[table["reason"] == ""], table[table["reason"] != ""]
    if kept.empty:
        why = "".join(f" {n}: {reason}." for reason, n in left["reason"].value_counts()[:3].items())
        raise Refused(
            f"None of the study's {len(table)} recordings can be used.{why} "
            "Collect or import recordings with a label or a PHQ-9 score."
        )
    data = Dataset.of(kept, {}, classes=classes, seed=run.seed)
    if run.split == "given":
        folds = splits.given(data)
    else:
        folds = splits.cross_validation(data, repeats=run.repeats)
    splits.check(data, folds)
    exclusions = left[["participant", "visit", "recording", "reason"]].to_dict("records")
    return Plan(data, folds, exclusions)
