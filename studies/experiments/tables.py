"""A study's rows as the tables and inputs that `analysis` reads."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from django.db.models import Count, Q, QuerySet

from analysis.errors import Refused
from analysis.evaluation.baselines import reads_speech
from analysis.evaluation.cohorts import without_silent
from analysis.evaluation.criteria import QUALITY
from analysis.evaluation.dataset import COVARIATE, FIRST, ROW_ORDER, SCORE, Dataset, typed
from analysis.evaluation.labels import REMISSION_LIMIT
from analysis.features.inputs import Need, resolve
from studies.access.models import Study
from studies.participants.enrolment import analysed
from studies.participants.models import Visit
from studies.recordings.computing import lacking
from studies.recordings.extraction import check_installation, load_input
from studies.recordings.models import Recording
from studies.recordings.stores import latest_features, rows_of

OF_RECORDING = {
    "recording_id": "pk",
    "visit_id": "visit",
    "task": "task",
    "recording": "name",
    "start_s": "start_s",
    "sha256": "sha256",
    "device": "device",
    "status": "status",
    "problem": "problem",
    "excluded": "excluded",
}
OF_VISIT = {
    "visit_id": "pk",
    "participant": "participant__code",
    "visit": "name",
    "order": "order",
    "date": "date",
    "label": "label",
    "sex": "participant__sex",
    "age": "participant__age",
    "site": "participant__site",
    "split": "participant__split",
    "device": "device",
    "scores": "scores",
    "covariates": "covariates",
    "own_covariates": "participant__covariates",
}


def analysable(study: Study) -> QuerySet[Recording]:
    """The study's recordings, without those of pilots, previews and people who withdrew."""
    return Recording.objects.filter(visit__participant__in=analysed(study))


def recordings_table(study: Study) -> pd.DataFrame:
    """A row for each recording, with what is known of its visit and participant.

    `reason` says why one cannot be used, and is otherwise empty.
    """
    table = _read(analysable(study), OF_RECORDING)
    unusable = table.pop("status") == Recording.Status.UNUSABLE
    table["reason"] = table.pop("problem").where(unusable, table.pop("excluded"))
    visits = _visits_table(study, table["visit_id"])
    table = table.merge(visits, on="visit_id", suffixes=("_of_recording", ""))
    table["device"] = table["device"].mask(table["device"] == "", table.pop("device_of_recording"))
    return table.sort_values(ROW_ORDER, ignore_index=True)


def recorded_visits(study: Study) -> pd.DataFrame:
    """A row for each visit that has a recording. It has a `reason` if none of them can be used."""
    usable = Q(excluded="") & ~Q(status=Recording.Status.UNUSABLE)
    counts = dict(analysable(study).values_list("visit").annotate(n=Count("pk", filter=usable)))
    table = _visits_table(study, list(counts))
    is_usable = table["visit_id"].map(counts) > 0
    return table.assign(reason=np.where(is_usable, "", "it is excluded or unusable"))


def _visits_table(study: Study, recorded: Collection[int]) -> pd.DataFrame:
    """A row for each of these visits, with its scores, its covariates and its participant's."""
    everyone = Visit.objects.filter(participant__in=analysed(study)).order_by("order", "pk")
    visits = _read(everyone, OF_VISIT)
    table = visits[visits["visit_id"].isin(recorded)].reset_index(drop=True)
    if table.empty:
        raise Refused(f"{study} has no recordings yet. Collect or import some first.")
    table["date"] = [day.isoformat() if day else "" for day in table["date"]]
    scores = pd.DataFrame(list(table.pop("scores"))).sort_index(axis=1).add_prefix(SCORE)
    pairs = zip(table.pop("own_covariates"), table.pop("covariates"), strict=True)
    covariates = pd.DataFrame([own | visit for own, visit in pairs]).apply(typed)
    table = table.join([scores, covariates.sort_index(axis=1).add_prefix(COVARIATE)])
    limits = study.scales.exclude(remission=None).values_list("name", "remission")
    remission = {
        REMISSION_LIMIT + name: float(n or 0) for name, n in limits if SCORE + name in table
    }
    return table.join(_first_values(visits, table), on="participant").assign(**remission)


def _read(rows: QuerySet[Any], columns: Mapping[str, str]) -> pd.DataFrame:
    return pd.DataFrame(list(rows.values_list(*columns.values())), columns=list(columns))


def _first_values(visits: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """By participant, the table's scores and numeric visit covariates at their first visit.

    That visit need not have a recording.
    """
    earliest = visits.drop_duplicates("participant")
    pairs = zip(earliest["covariates"], earliest["scores"], strict=True)
    first = pd.DataFrame([covariates | scores for covariates, scores in pairs])
    first.index = pd.Index(earliest["participant"])
    numeric = set(table.select_dtypes("number"))
    names = sorted(name for name in first if {SCORE + name, COVARIATE + name} & numeric)
    return first[names].apply(pd.to_numeric, errors="coerce").astype(float).add_prefix(FIRST)


def measured_table(study: Study, needs: Sequence[Need]) -> pd.DataFrame:
    """The same after extraction, with the quality measures of each recording that was analysed.

    Refuses if a fault of the installation, such as missing audio, kept any from being analysed.
    """
    table, recordings = recordings_table(study), analysable(study)
    check_installation(recordings.filter(excluded=""), needs)
    for need in map(resolve, needs):
        if not need.computable:
            having = rows_of(need).filter(recording__in=recordings).values_list("recording")
            absent = ~table["recording_id"].isin([pk for (pk,) in having]) & (table["reason"] == "")
            table.loc[absent, "reason"] = f"the imported set {need} has no row for it"
    failed = lacking(recordings.exclude(problem=""), needs)
    usable = table["recording_id"][~table["recording_id"].isin(failed) & (table["reason"] == "")]
    rows = latest_features("quality").filter(recording__in=recordings)
    stored = rows.values_list("recording", "values").iterator()
    measures = {pk: [values.get(name) for name in QUALITY] for pk, values in stored}
    quality = pd.DataFrame(list(measures.values()), list(measures), QUALITY, dtype=float)
    table = table.join(quality.reindex(usable).set_axis(usable.index))
    return without_silent(table) if reads_speech(needs) else table


def with_inputs(data: Dataset, needs: Sequence[Need]) -> Dataset:
    ids = data.table["recording_id"].tolist()
    return replace(data, inputs={need: load_input(need, ids) for need in needs})
