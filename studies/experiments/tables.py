"""A study's rows as the tables and inputs that `analysis` reads."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from django.db.models import QuerySet

from analysis.errors import Refused
from analysis.evaluation.cohorts import QUALITY
from analysis.evaluation.dataset import COVARIATE, SCORE, Dataset
from analysis.features import FRAMES
from analysis.features.inputs import MARKS, column, parse, sets_for
from studies.access.models import Study
from studies.participants.enrolment import analysed
from studies.recordings.extraction import due, lacking, load_features, load_landmarks
from studies.recordings.frames import StoredFrames
from studies.recordings.models import Recording

BATCH = 500
COLUMNS = {
    "recording_id": "pk",
    "visit_id": "visit",
    "participant": "visit__participant__code",
    "visit": "visit__name",
    "order": "visit__order",
    "task": "task",
    "recording": "name",
    "start_s": "start_s",
    "sha256": "sha256",
    "status": "status",
    "problem": "problem",
    "excluded": "excluded",
    "label": "visit__label",
    "sex": "visit__participant__sex",
    "age": "visit__participant__age",
    "site": "visit__participant__site",
    "split": "visit__participant__split",
    "device": "device",
    "visit_device": "visit__device",
    "scores": "visit__scores",
    "own_covariates": "visit__participant__covariates",
    "visit_covariates": "visit__covariates",
}
# An order that owes nothing to row ids or the database's collation, so a seed gives one result.
ORDER = ["participant", "order", "visit", "task", "recording", "start_s", "sha256"]


def analysable(study: Study) -> QuerySet[Recording]:
    """The study's recordings, without those of pilots, previews and people who withdrew."""
    return Recording.objects.filter(visit__participant__in=analysed(study))


def recordings_table(study: Study) -> pd.DataFrame:
    """A row for each recording, with what is known of its visit and participant.

    `reason` says why one cannot be used, and is otherwise empty.
    """
    rows = analysable(study).values_list(*COLUMNS.values())
    table = pd.DataFrame(list(rows), columns=list(COLUMNS)).sort_values(ORDER, ignore_index=True)
    if table.empty:
        raise Refused(f"{study} has no recordings yet. Collect or import some first.")
    table["device"] = table.pop("visit_device").where(lambda own: own != "", table["device"])
    unusable = table.pop("status") == Recording.Status.UNUSABLE
    table["reason"] = table.pop("problem").where(unusable, table.pop("excluded"))
    scores = pd.DataFrame(list(table.pop("scores"))).sort_index(axis=1).add_prefix(SCORE)
    pairs = zip(table.pop("own_covariates"), table.pop("visit_covariates"), strict=True)
    covariates = pd.DataFrame([own | visit for own, visit in pairs]).apply(_typed)
    return table.join([scores, covariates.sort_index(axis=1).add_prefix(COVARIATE)])


def measured_table(study: Study, needs: Sequence[str]) -> pd.DataFrame:
    """The same after extraction: with the quality measures of those that have all `needs`."""
    table = recordings_table(study)
    unmeasured = table["recording_id"].isin(lacking(analysable(study), sets_for(needs)))
    usable = table.index[~unmeasured & (table["reason"] == "")]
    quality = load_features(ids := table.loc[usable, "recording_id"].tolist(), "quality")
    return table.join(pd.DataFrame([quality[pk] for pk in ids], usable, QUALITY, dtype=float))


def unextracted(study: Study, data: Dataset, needs: Sequence[str]) -> list[tuple[int, list[str]]]:
    """The arguments of the `analyse` jobs that must run before these inputs can be read."""
    sets, wanted = sets_for(needs), set(data.table["recording_id"])
    return [(pk, sets) for pk in due(analysable(study), sets) if pk in wanted]


def with_inputs(data: Dataset, needs: Sequence[str]) -> Dataset:
    ids = data.table["recording_id"].tolist()
    return replace(data, inputs={need: load_input(need, ids) for need in needs})


def load_input(need: str, ids: Sequence[int]) -> Any:
    """One input for these recordings, row for row."""
    name, seconds = parse(need)
    if name == MARKS:
        marks = load_landmarks(ids)
        return column([marks[pk].until(seconds) if name != need else marks[pk] for pk in ids])
    if name.endswith(FRAMES):
        return column([StoredFrames(**row) for row in _stored(need, ids)])
    # As dicts, a large study's values would take ten times the memory.
    batches = (ids[start : start + BATCH] for start in range(0, len(ids), BATCH))
    return pd.concat((column(_stored(need, batch)) for batch in batches), ignore_index=True)


def _stored(need: str, ids: Sequence[int]) -> list[dict[str, Any]]:
    """A recording that is shorter than a cut has no row of its own for it."""
    stored = load_features(ids, need)
    stored |= load_features([pk for pk in ids if pk not in stored], parse(need)[0])
    return [stored[pk] for pk in ids]


def _typed(column: pd.Series) -> pd.Series:
    """Numbers if every value that was given is one, and otherwise text."""
    text = column.fillna("").astype(str)
    numbers = pd.to_numeric(text, errors="coerce").astype(float)
    return numbers if np.isfinite(numbers[text != ""]).all() else text
