"""The staff pages of trained models and their scores."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import Exists, OuterRef, QuerySet
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from analysis.errors import Refused
from studies.access.models import Study, studies_of
from studies.access.rights import Right, require
from studies.access.scoping import ReadOnlyStudyAdmin
from studies.experiments.cohorts import CohortForm
from studies.experiments.forms import SystemForm
from studies.experiments.models.runs import Run
from studies.experiments.models.trained import Promotion, TrainedModel, VisitScore
from studies.experiments.pages import WorkAdmin
from studies.participants.models import Participant

SETTINGS = ("system", "options", "label", "where", "seed")


@admin.register(TrainedModel)
class TrainedModelAdmin(WorkAdmin):
    list_display = ["__str__", "study", "active", "status", "label", "summary", "created_at"]
    change_list_template = "experiments/models.html"

    def get_urls(self) -> list[Any]:
        own = [self.row_url("promote/", self.promote, post=True), self.row_url("file/", self.file)]
        return [*own, *super().get_urls()]

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not (wanted := request.GET.get("run")):
            return super().add_view(request, *args, **kwargs)
        if not (wanted.isascii() and wanted.isdecimal() and len(wanted) < 18):
            raise Http404
        run = get_object_or_404(Run, pk=wanted, study__in=studies_of(request.user))
        require(request.user, run.study, Right.ANALYSE)
        return self._retrain(request, run.study, run)

    def new(self, request: HttpRequest, study: Study) -> HttpResponse:
        active = study.trainedmodels.filter(active=True).first()
        return self._retrain(request, study, None if "choose" in request.GET else active)

    def _retrain(self, request: HttpRequest, study: Study, like: Any) -> HttpResponse:
        """With the settings of `like`, a run or a model, or else with those of the form."""
        from studies.experiments.retraining import start

        if running := study.trainedmodels.filter(status=TrainedModel.Status.RUNNING).first():
            messages.info(request, "This retraining is under way. A study has one at a time.")
            return redirect(running)
        posted = request.POST if request.method == "POST" else None
        choice, cohort, refusal = SystemForm(posted), CohortForm(study, posted), ""
        if posted is not None and (like or (choice.is_valid() and cohort.is_valid())):
            settings = {name: getattr(like, name) for name in SETTINGS} if like else {
                "system": choice.system,
                "options": choice.options,
                "label": cohort.label,
                "where": cohort.where,
            }  # fmt: skip
            author: Any = request.user
            try:
                model = start(TrainedModel(study=study, created_by=author, **settings))
                return self.started(request, model)
            except Refused as reason:
                refusal = str(reason)
        context = {"like": like, "choice": choice, "cohort": cohort, "refusal": refusal}
        return self.page(request, "experiments/retrain.html", "New model", study=study, **context)

    def stage(self, row: TrainedModel) -> tuple[str, int, int]:
        _, done, total = super().stage(row)
        return "Measuring recordings" if done < total - 1 else "Training, steps done", done, total

    def show_result(self, request: HttpRequest, row: TrainedModel) -> HttpResponse:
        from analysis.evaluation.report import card, page

        history = Promotion.objects.filter(model__study=row.study).order_by("-pk")
        newer = row.study.trainedmodels.filter(active=True, version__gt=row.version)
        return self.page(
            request,
            "experiments/model.html",
            str(row),
            study=row.study,
            model=row,
            rollback=newer.exists(),
            history=history.select_related("model", "by").defer("model__result"),
            report=page.fragment(card.sections(row.result)),
        )

    def promote(self, request: HttpRequest, row: TrainedModel) -> HttpResponse:
        from studies.experiments.retraining import promote

        try:
            promote(row, by=request.user)
        except Refused as reason:
            messages.error(request, str(reason))
        return redirect(row)

    def file(self, request: HttpRequest, row: TrainedModel) -> Any:
        if not row.file or not row.file.storage.exists(row.file.name):
            raise Http404
        name = f"{row.study.slug}-{row.version}.pataka"
        return FileResponse(row.file.open("rb"), as_attachment=True, filename=name)


@admin.register(VisitScore)
class VisitScoreAdmin(ReadOnlyStudyAdmin):
    """What each study's active model says. Participants never see it."""

    right = Right.ANALYSE
    study_path = "model__study"
    list_display = ["visit", "version", "value", "predicted", "chance", "training", "reason"]
    list_display_links = None
    list_select_related = ["visit__participant", "model"]
    search_fields = ["visit__participant__code"]
    ordering = ["-visit"]
    exclude = ["basis"]
    change_list_template = "experiments/scores.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        own = TrainedModel.objects.filter(pk=OuterRef("model"))
        return (
            super()
            .get_queryset(request)
            .filter(model__active=True, visit__participant__status=Participant.Status.ENROLLED)
            .defer("model__result")
            .annotate(
                on_visit=Exists(own.filter(visits=OuterRef("visit"))),
                on_person=Exists(own.filter(people=OuterRef("visit__participant"))),
            )
        )

    @admin.display(description="Model version")
    def version(self, row: VisitScore) -> int | None:
        return row.model.version

    @admin.display(description="Score", ordering="score")
    def value(self, row: VisitScore) -> str | None:
        return None if row.score is None else f"{row.score:.3f}"

    @admin.display(description="Probability", ordering="probability")
    def chance(self, row: VisitScore) -> str | None:
        return None if row.probability is None else f"{row.probability:.2f}"

    @admin.display(description="Seen in training", ordering="on_person")
    def training(self, row: Any) -> str:
        if row.on_visit:
            return "Trained on this visit"
        return "Trained on this person" if row.on_person else "New to the model"
