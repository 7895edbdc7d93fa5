"""Start an experiment, and fetch what it found."""

from datetime import datetime
from functools import lru_cache
from typing import Any

import pandas as pd
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from ninja import Query, Router, Status
from ninja.errors import HttpError

from analysis.errors import Refused
from studies.access.models import Study
from studies.access.rights import Right
from studies.api.common import (
    audit_export,
    audit_request,
    paginate,
    require_done,
    responses,
    study_for,
)
from studies.api.schemas import Cursor, Page, PredictionOut, RunIn, RunOut
from studies.experiments import running, steps
from studies.experiments.forms import RunForm
from studies.experiments.models import Run
from studies.exporting.scope import Scope

router = Router(tags=["Experiments"])


@router.get("/{slug:slug}/runs", response=responses(Page[RunOut]))
def list_runs(request: Any, slug: str, cursor: Query[Cursor]) -> Any:
    return paginate(_runs(study_for(request, slug)), cursor)


@router.post("/{slug:slug}/runs", response=responses(RunOut, 202))
def start_run(request: Any, slug: str, asked: RunIn) -> Any:
    """For analysts. A slow search gets 409 and a forecast, unless `accept_slow` is set."""

    def if_slow(forecast: str) -> None:
        if not asked.accept_slow:
            raise HttpError(409, f"{forecast} Set accept_slow to start it.")

    study = study_for(request, slug, Right.ANALYSE)
    form = RunForm(study, asked.model_dump())
    if not form.is_valid():
        raise Refused(" ".join(f"{name}: {said[0]}" for name, said in form.errors.items()))
    run = form.instance
    run.system, run.options, run.created_by = asked.system, asked.options, request.user
    run.label, run.where = asked.label, asked.where
    running.start(run, if_slow=if_slow)
    audit_request(request, "added", study, run, "experiment")
    return Status(202, run)


@router.get("/{slug:slug}/runs/{int:id}", response=responses(RunOut))
def get_run(request: Any, slug: str, id: int) -> Any:
    """Its state and, once it is done, its metrics."""
    return get_object_or_404(_runs(study_for(request, slug)), pk=id)


@router.get("/{slug:slug}/runs/{int:id}/result", response=responses(dict[str, Any]))
def get_result(request: Any, slug: str, id: int) -> Any:
    """For analysts. The same as the report's result.json; 409 unless the run is done."""
    run = _done(study := study_for(request, slug, Right.ANALYSE), id)
    audit_request(request, "downloaded", study, run, "result.json")
    return run.result


@router.get("/{slug:slug}/runs/{int:id}/predictions", response=responses(Page[PredictionOut]))
def list_predictions(request: Any, slug: str, id: int, cursor: Query[Cursor]) -> Any:
    """Each held-out visit in each repeat. For analysts with the permission to export."""
    run = _done(study := study_for(request, slug, Right.ANALYSE, Right.EXPORT), id)
    audit_export(request, study, "predictions", run)
    table = _predictions(run.pk, run.ended_at).iloc[cursor.after :]
    table = table[table["participant"].isin(Scope(study).people.values_list("code", flat=True))]
    shown = table.head(cursor.limit)
    return {
        "items": shown.astype(object).where(shown.notna(), None).to_dict("records"),
        "next": int(shown.index[-1]) + 1 if len(table) > len(shown) else None,
    }


@lru_cache(maxsize=1)
def _predictions(pk: int, ended_at: datetime | None) -> pd.DataFrame:
    """Kept for the next page. The time tells a run from another that had its number."""
    return steps.predictions(Run.objects.defer("result").get(pk=pk))


def _runs(study: Study) -> QuerySet[Run]:
    return Run.objects.filter(study=study).defer("plan", "result")


def _done(study: Study, pk: int) -> Run:
    run = get_object_or_404(_runs(study), pk=pk)
    require_done(run)
    return run
