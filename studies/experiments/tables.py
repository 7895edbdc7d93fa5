"""A study's rows as the tables and inputs that `analysis` reads."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from django.db.models import QuerySet

from analysis.evaluation.dataset import COVARIATE
from analysis.evaluation.labels import SCORE
from analysis.features.inputs import MARKS, column
from studies.access.models import Study
from studies.participants.models import Participant
from studies.protocols.models import Protocol
from studies.recordings.extraction import load_features, load_landmarks
from studies.recordings.models import Recording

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
    people = study.participants.filter(
        stage=Protocol.Stage.PUBLISHED, status=Participant.Status.ENROLLED
    )
    return Recording.objects.filter(visit__participant__in=people)


def recordings_table(study: Study) -> pd.DataFrame:
    """A row for each recording, with what is known of its visit and participant."""
    rows = analysable(study).values_list(*COLUMNS.values())
    table = pd.DataFrame(list(rows), columns=list(COLUMNS)).sort_values(ORDER, ignore_index=True)
    table["device"] = table["device"].where(table["device"] != "", table.pop("visit_device"))
    scores = pd.DataFrame(list(table.pop("scores"))).add_prefix(SCORE)
    pairs = zip(table.pop("own_covariates"), table.pop("visit_covariates"), strict=True)
    covariates = pd.DataFrame([own | visit for own, visit in pairs]).apply(_typed)
    return table.join([scores, covariates.sort_index(axis=1).add_prefix(COVARIATE)])


def load_input(need: str, ids: Sequence[int]) -> Any:
    """One input for these recordings, row for row."""
    stored = load_landmarks(ids) if need == MARKS else load_features(ids, need)
    return column([stored[pk] for pk in ids])


def _typed(column: pd.Series) -> pd.Series:
    """Numbers if every value that was given is one, and otherwise text."""
    text = column.fillna("").astype(str)
    numbers = pd.to_numeric(text, errors="coerce").astype(float)
    return numbers if np.isfinite(numbers[text != ""]).all() else text
