"""A manifest and its audio files as a cohort with inputs, as a study would hold them."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.audio import decode
from analysis.errors import Refused, UnusableAudio
from analysis.evaluation import cohorts, first_visit, labels
from analysis.evaluation.baselines import BACKGROUND, reads_speech
from analysis.evaluation.cohorts import Cohort
from analysis.evaluation.criteria import QUALITY, Criteria
from analysis.evaluation.dataset import COVARIATE, ROW_ORDER, Dataset, typed
from analysis.evaluation.schema import Exclusion
from analysis.features.inputs import Need, prepare, resolve
from analysis.tables.frames import as_frame
from analysis.tables.manifest import read_manifest

type Table = pd.DataFrame | Path | str
KEYS = ["path", "participant", "visit", "task"]  # in a table of features, these are none
SAME_TAKE = ["participant", "visit", "task", "sha256", "start_s", "end_s"]


def load(
    manifest: Table,
    needs: Sequence[Need],
    *,
    folder: Path | str | None = None,
    features: pd.DataFrame | None = None,
    select: Callable[..., Cohort] = cohorts.select,
    **selection: Any,
) -> Cohort:
    """Read a manifest as an import does, select a cohort of it and compute its inputs.

    `features` stands for any input that cannot be computed. With it, the audio may be absent.
    """
    table, problems = _read(manifest, folder, need_audio=features is None)
    given = [need for need in needs if features is not None and not resolve(need).computable]
    computed = [need for need in needs if need not in given]
    if features is not None:
        features = _aligned(features, table, manifest, selection.get("label", ""))
        absent = features.isna().all(axis=1) & (table["reason"] == "")
        table.loc[absent, "reason"] = "the table of features has no numbers for it"
    if features is None or (table["sha256"] != "").any():
        prepare(computed)
        table, values = _with_quality(table, select(table, **selection), computed)
    elif Criteria(where=tuple(selection.get("where", ()))).limits_quality:
        raise Refused("A condition on quality needs the audio, and none of the files was found.")
    else:
        computed, values = [need for need in computed if need != BACKGROUND], {}

    def with_inputs(data: Dataset) -> Dataset:
        rows = data.table["row"].tolist()
        inputs = _stacked(computed, {row: values[row] for row in rows}) if computed else {}
        if features is not None:
            inputs |= dict.fromkeys(given, features.iloc[rows].reset_index(drop=True))
        return replace(data, inputs=inputs)

    cohort = select(table, **selection)
    data = with_inputs(cohort.data)
    if cohort.first_visits:
        data = first_visit.differences(data, with_inputs(cohort.first_visits))
    return replace(cohort, data=data, exclusions=[*problems, *cohort.exclusions])


def _read(
    manifest: Table, folder: Path | str | None, *, need_audio: bool
) -> tuple[pd.DataFrame, list[Exclusion]]:
    """The table that a study would give after importing the manifest, and the rows left out."""
    source = manifest if isinstance(manifest, pd.DataFrame) else Path(manifest)
    read = read_manifest(source, folder, need_audio=need_audio)
    if not read.rows:
        raise Refused(f"No row of the manifest can be used. {' '.join(read.problems[:3])}")
    names = {"path": "recording", "visit_order": "order", "excluded": "reason"}
    table = as_frame(read).rename(columns=names)
    table["sha256"] = [_sha256(file) if file else "" for file in table["file"]]
    table = table[~table.duplicated(SAME_TAKE) | (table["sha256"] == "")]
    table = table.assign(**{c: typed(table[c]) for c in table if c.startswith(COVARIATE)})
    columns = sorted(table, key=lambda column: column if ":" in column else "")
    left_out = [Exclusion(participant="", visit="", recording="", reason=p) for p in read.problems]
    return table[columns].sort_values(ROW_ORDER, ignore_index=True), left_out


def _sha256(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:  # decoding names the cause
        return ""


def _aligned(
    features: pd.DataFrame, table: pd.DataFrame, manifest: Table, label: str
) -> pd.DataFrame:
    """A user's features, row for row with the table. It must not hold the outcome."""
    numbers = features.drop(columns=KEYS, errors="ignore")
    outcomes = labels.outcome_columns(table, label or labels.default_rule(table))
    named = pd.DataFrame(columns=[labels.IMPORTED, *outcomes - {labels.IMPORTED}])
    if leaked := [name for name in map(str, numbers) if labels.find_column(named, name)]:
        raise Refused(f"The features hold the outcome “{leaked[0]}”. Leave that column out.")
    if text := list(numbers.select_dtypes(exclude=["number", "bool"])):
        raise Refused(f"The feature “{text[0]}” is not numbers. Encode it or leave it out.")
    numbers = numbers.astype(float).replace([np.inf, -np.inf], np.nan)
    if "path" in features and features["path"].is_unique:
        rows = table["recording"]
        numbers = numbers.set_axis([str(path).replace("\\", "/") for path in features["path"]])
        if not rows.isin(numbers.index).any():  # as written by `pataka features`, from elsewhere
            numbers = numbers.set_axis([Path(path).resolve() for path in numbers.index])
            rows = table["file"].map(Path.resolve, na_action="ignore")
    elif isinstance(manifest, pd.DataFrame) and len(features) == len(manifest):
        same_index = features.index.is_unique and set(features.index) == set(manifest.index)
        numbers = (numbers.loc[manifest.index] if same_index else numbers).reset_index(drop=True)
        rows = table["line"] - 2
    else:
        raise Refused(
            "The features need a column “path” that names each file once, or a row for each of "
            "the manifest's."
        )
    return numbers.reindex(rows).set_axis(table.index)


def _with_quality(
    table: pd.DataFrame, draft: Cohort, needs: Sequence[Need]
) -> tuple[pd.DataFrame, dict[int, Any]]:
    """Measure the draft's recordings. Gives the table with their quality, and their values."""
    rows = pd.concat(
        [draft.data.table, *([draft.first_visits.table] if draft.first_visits else [])]
    )
    values = _measured(rows, ["quality", *needs])
    failed = {row: str(own) for row, own in values.items() if isinstance(own, UnusableAudio)}
    quality = {row: own["quality"] for row, own in values.items() if row not in failed}
    table = table.join(pd.DataFrame(list(quality.values()), list(quality), QUALITY, dtype=float))
    table = table.assign(reason=pd.Series(failed).combine_first(table["reason"]))
    return cohorts.without_silent(table) if reads_speech(needs) else table, values


def _measured(rows: pd.DataFrame, needs: Sequence[Need]) -> dict[int, Any]:
    """By each row's number, its inputs' values or why its audio is unusable."""
    values: dict[int, Any] = {}
    for row in rows.to_dict("records"):
        excerpt = {edge: row[edge] for edge in ("start_s", "end_s") if pd.notna(row[edge])}
        try:
            audio = decode(row["file"], **excerpt)
            values[row["row"]] = {need: resolve(need).measure(audio) for need in needs}
        except UnusableAudio as reason:
            values[row["row"]] = reason
    return values


def _stacked(needs: Sequence[Need], values: dict[int, Any]) -> dict[Any, Any]:
    return {need: resolve(need).stack([own[need] for own in values.values()]) for need in needs}


def with_more_inputs(data: Dataset, needs: Sequence[Need]) -> Dataset:
    """Compute further inputs for a dataset that `load` gave."""
    more = _stacked(needs, _measured(data.table, needs)) if needs else {}
    return replace(data, inputs={**data.inputs, **more})
