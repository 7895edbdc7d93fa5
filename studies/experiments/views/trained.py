"""The pages that train a model, promote it and validate it on another study."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.db.models import QuerySet
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from analysis.evaluation.criteria import Criteria
from studies.access import audit
from studies.access.models import Study
from studies.access.rights import Right, studies_with
from studies.experiments.cohorts import LONGEST_RULE, CohortForm, conditions_in
from studies.experiments.forms import SystemForm
from studies.experiments.models import Run
from studies.experiments.models.trained import Promotion, TrainedModel
from studies.experiments.views.reports import report_page
from studies.staff.forms import attempt, require_seen
from studies.staff.lists import StudyList
from studies.staff.pages import staff_page, study_path
from studies.work.pages import Stage, jobs_done, progress_page, started


class ModelList(StudyList):
    model = TrainedModel
    row_page = "experiments:trainedmodel"
    purpose = "A model is a trained system that you keep, to score new visits."
    buttons = [("Retrain", "experiments:retrain", Right.ANALYSE)]
    list_display = ["__str__", "active", "status", "label", "cohort", "summary", "created_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).defer("result")


class ValidationForm(forms.Form):
    target = forms.ModelChoiceField(Study.objects.none(), label="Study", empty_label=None)
    label = forms.CharField(
        label="Label rule",
        max_length=LONGEST_RULE,
        help_text="Change it if that study names its outcome otherwise, as in phq8>=10 or label.",
    )
    conditions = forms.CharField(
        required=False,
        max_length=2000,
        help_text="To narrow the cohort, with semicolons between: task=rainbow; age>=30",
    )


def retrain(request: HttpRequest, study: Study) -> HttpResponse:
    """Train like the run or the model that the address names, or else as the form says."""
    from studies.experiments.retraining import active_model, start

    if running := study.trainedmodels.filter(status=TrainedModel.Status.RUNNING).first():
        messages.info(request, "This retraining is under way. A study has one at a time.")
        return redirect(running)
    like = _example(request, study)
    if not (like or "choose" in request.GET or "name" in request.POST):
        like = active_model(study)
    data, row = request.POST if request.method == "POST" else None, TrainedModel(study=study)
    form, choice, cohort = forms.Form(data), SystemForm(study, data), CohortForm(study, data)
    if form.is_bound and (like or all([choice.is_valid(), cohort.is_valid()])):
        source: Any = like or choice
        row.system, row.options, row.created_by_id = source.system, source.options, request.user.pk
        row.criteria, row.seed = (like.criteria, like.seed) if like else (cohort.criteria, 0)
        if attempt(form, lambda _: start(row)):
            return started(request, row)
    context = {"form": form, "like": like, "choice": choice, "cohort": cohort}
    return staff_page(request, "experiments/retrain.html", "New model", **context)


def model(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    row = get_object_or_404(study.trainedmodels, pk=pk)
    if page := progress_page(
        request, row, Right.ANALYSE, again="experiments:retrain", stage=_stage
    ):
        return page
    from analysis.evaluation.report import card

    history = Promotion.objects.filter(model__study=study).order_by("-pk")
    active = study.trainedmodels.filter(active=True).defer("result").first()
    validations = row.validations.filter(study__in=studies_with(request.user, Right.VIEW))
    return report_page(
        request,
        row,
        "experiments/model.html",
        card.sections(row.result),
        model=row,
        active_pk=active and active.pk,
        rollback=bool(active and (active.version or 0) > (row.version or 0)),
        history=history.select_related("model__study", "by").defer("model__result"),
        validations=validations.select_related("study").defer("plan", "result").order_by("-pk"),
    )


def promote(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    from studies.experiments import retraining, training

    row = get_object_or_404(study.trainedmodels, pk=pk)
    with transaction.atomic():
        training.lock(study)
        active = retraining.active_model(study)
        require_seen(request, active and active.pk)
        retraining.promote(row, by=request.user)
        audit.record(request.user, "promoted a model", study=study, about=row)
    return redirect(row)


def file(request: HttpRequest, study: Study, pk: int) -> FileResponse:
    row = get_object_or_404(study.trainedmodels, pk=pk)
    if not row.file or not row.file.storage.exists(row.file.name):
        raise Http404
    audit.record(request.user, "downloaded", study=study, about=row, detail="file")
    name = f"{study.slug}-{row.version}.pataka"
    return FileResponse(row.file.open("rb"), as_attachment=True, filename=name)


def validate(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    """The user must be allowed to analyse both studies."""
    from studies.experiments import running, training

    row = get_object_or_404(study.trainedmodels, pk=pk, status=TrainedModel.Status.DONE)
    others = studies_with(request.user, Right.ANALYSE).exclude(pk=study.pk).order_by("name")
    form: Any = ValidationForm(request.POST or None, initial={"label": row.label})
    form.fields["target"].queryset = others
    run = Run(validated=row, created_by_id=request.user.pk)

    def start(given: dict[str, Any]) -> None:
        run.study = given["target"]
        run.criteria = Criteria(given["label"], tuple(conditions_in(given["conditions"])))
        running.start_validation(run, training.load(row))

    if attempt(form, start):
        audit.record(request.user, "validated a model", study=study, about=row)
        return started(request, run)
    context = {"form": form, "model": row, "others": others.exists()}
    return staff_page(request, "experiments/validate.html", "Validate on another study", **context)


def _example(request: HttpRequest, study: Study) -> Run | TrainedModel | None:
    """The run or the model whose settings the address asks for."""
    for name, rows in (("run", study.runs.defer("plan")), ("model", study.trainedmodels.all())):
        if wanted := request.GET.get(name):
            if not (wanted.isascii() and wanted.isdecimal() and len(wanted) < 18):
                raise Http404
            example: Any = get_object_or_404(rows.defer("result"), pk=wanted)
            if name == "run" and not example.is_trainable:
                raise Http404
            return example
    return None


def _stage(row: TrainedModel) -> Stage:
    _, done, total = jobs_done(row)
    return "Measuring recordings" if done < total - 1 else "Training, steps done", done, total


ONE = "models/<int:pk>/"
urlpatterns = [
    study_path("models/", ModelList.view, name="models"),
    study_path("models/new/", retrain, Right.ANALYSE, name="retrain"),
    study_path(ONE, model, name="trainedmodel"),
    study_path(ONE + "promote/", promote, Right.ANALYSE, name="promote", post=True),
    study_path(ONE + "file/", file, Right.ANALYSE, name="model_file"),
    study_path(ONE + "validate/", validate, Right.ANALYSE, name="validate"),
]
