"""Start significance tests and change analyses, fetch what they found, and plan a study's size."""

import json
from typing import Any

from django.shortcuts import get_object_or_404
from ninja import Query, Router, Status

from analysis.evaluation.power_question import Plan, Question
from studies.access.rights import Right
from studies.api.common import audit_request, paginate, require_done, responses, study_for
from studies.api.schemas import (
    ChangeIn,
    ChangeOut,
    Cursor,
    Page,
    PowerIn,
    SignificanceIn,
    SignificanceOut,
)
from studies.experiments.feature_analyses import report_of
from studies.experiments.jobs import change, significance
from studies.experiments.models import Change, Significance
from studies.experiments.power import plan_for

router = Router(tags=["Statistics"])


@router.get("/{slug:slug}/significances", response=responses(Page[SignificanceOut]))
def list_significances(request: Any, slug: str, cursor: Query[Cursor]) -> Any:
    return paginate(_rows(request, slug, Significance), cursor)


@router.post("/{slug:slug}/significances", response=responses(SignificanceOut, 202))
def start_significance(request: Any, slug: str, asked: SignificanceIn) -> Any:
    """For analysts. What `pataka significance` does."""
    work = Significance(feature_set=asked.set, **asked.model_dump(exclude={"set"}))
    return _started(request, slug, work, significance.start)


@router.get("/{slug:slug}/significances/{int:id}", response=responses(SignificanceOut))
def get_significance(request: Any, slug: str, id: int) -> Any:
    return get_object_or_404(_rows(request, slug, Significance), pk=id)


@router.get("/{slug:slug}/significances/{int:id}/result", response=responses(dict[str, Any]))
def get_significance_result(request: Any, slug: str, id: int) -> Any:
    """For analysts. The same as result.json; 409 unless the test is done."""
    return _result(request, slug, Significance, id)


@router.get("/{slug:slug}/changes", response=responses(Page[ChangeOut]))
def list_changes(request: Any, slug: str, cursor: Query[Cursor]) -> Any:
    return paginate(_rows(request, slug, Change), cursor)


@router.post("/{slug:slug}/changes", response=responses(ChangeOut, 202))
def start_change(request: Any, slug: str, asked: ChangeIn) -> Any:
    """For analysts. What `pataka change` does."""
    fields = asked.model_dump(exclude={"set", "outcome"})
    work = Change(feature_set=asked.set, label=asked.outcome, **fields)
    return _started(request, slug, work, change.start)


@router.get("/{slug:slug}/changes/{int:id}", response=responses(ChangeOut))
def get_change(request: Any, slug: str, id: int) -> Any:
    return get_object_or_404(_rows(request, slug, Change), pk=id)


@router.get("/{slug:slug}/changes/{int:id}/result", response=responses(dict[str, Any]))
def get_change_result(request: Any, slug: str, id: int) -> Any:
    """For analysts. The same as result.json; 409 unless the analysis is done."""
    return _result(request, slug, Change, id)


@router.get("/{slug:slug}/power", response=responses(Plan))
def get_power(request: Any, slug: str, asked: Query[PowerIn]) -> Any:
    """What `pataka power` does. With `people`, the study's own size is not used."""
    study = study_for(request, slug)
    given = asked.model_dump(include=request.GET.keys() & Question.model_fields.keys())
    cohort: dict[str, Any] = {"label": asked.label, "where": asked.where}
    return plan_for(Question.of(**given), None if asked.people else study, **cohort)


def _rows(request: Any, slug: str, model: Any, *rights: Right) -> Any:
    return model.objects.filter(study=study_for(request, slug, *rights)).defer("result")


def _started(request: Any, slug: str, work: Any, start: Any) -> Any:
    work.study, work.created_by = study_for(request, slug, Right.ANALYSE), request.user
    start(work)
    audit_request(request, "added", work.study, work, work._meta.verbose_name)
    return Status(202, work)


def _result(request: Any, slug: str, model: Any, pk: int) -> Any:
    work = get_object_or_404(_rows(request, slug, model, Right.ANALYSE), pk=pk)
    require_done(work)
    audit_request(request, "downloaded", work.study, work, "result.json")
    return json.loads(report_of(work).content("result.json", work.result))
