"""Start an experiment, watch it, read its report; rank, compare and fuse finished ones."""

from functools import partial
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.cache import cache_control

from analysis.errors import Refused
from analysis.evaluation.report import page
from studies.access.models import Study
from studies.access.responses import download
from studies.access.rights import Right, require, study_for
from studies.experiments.cohorts import CohortForm
from studies.experiments.forms import WEIGHTS, RunForm, SystemForm
from studies.experiments.models import Partition, Run
from studies.experiments.pages import WorkAdmin

MOST_RANKED = 200


class Slow(Exception):
    """The researcher should see this forecast before the run starts."""


def _ask_first(request: HttpRequest, forecast: str) -> None:
    if request.POST.get("seen") != forecast:
        raise Slow(forecast)


@admin.register(Run)
class RunAdmin(WorkAdmin):
    list_display = ["__str__", "study", "label", "split", "status", "summary", "created_at"]
    list_filter = ["status"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).defer("plan", "result")

    def get_urls(self) -> list[Any]:
        view = self.admin_site.admin_view
        return [
            path("assets/<name>", view(asset, cacheable=True), name="experiments_asset"),
            path(
                "leaderboard/<slug:slug>/", view(self.leaderboard), name="experiments_leaderboard"
            ),
            self.row_url("files/<name>", self.file),
            *super().get_urls(),
        ]

    def new(self, request: HttpRequest, study: Study) -> HttpResponse:
        from studies.experiments.running import start

        data, slow = request.POST or None, ""
        form = RunForm(study, data, initial={"split": request.GET.get("split", "cv")})
        choice, cohort = SystemForm(data), CohortForm(study, data)
        if all([form.is_valid(), choice.is_valid(), cohort.is_valid()]):
            run = form.instance
            run.system, run.options, run.created_by = choice.system, choice.options, request.user
            run.label, run.where = (
                cohort.label * (run.split in Partition.Scheme.values),
                cohort.where,
            )
            try:
                return self.started(request, start(run, if_slow=partial(_ask_first, request)))
            except Slow as forecast:
                slow = str(forecast)
            except Refused as reason:
                form.add_error(None, str(reason))
        forms = {"form": form, "choice": choice, "cohort": cohort, "slow": slow}
        when = " ".join(["split", *Partition.Scheme.values])
        return self.page(
            request,
            "experiments/new_run.html",
            "New experiment",
            study=study,
            label_when=when,
            **forms,
        )

    def stage(self, row: Run) -> tuple[str, int, int]:
        if row.piece_count:
            return "Training and testing", row.pieces.count(), row.piece_count
        return "Preparing the recordings", *super().stage(row)[1:]

    def show_result(self, request: HttpRequest, row: Run) -> HttpResponse:
        from analysis.evaluation.report import experiment, folder

        report = page.fragment(experiment.sections(row.result))
        context = {"run": row, "study": row.study, "report": report, "files": list(folder.FILES)}
        return self.page(request, "experiments/run.html", str(row), **context)

    def file(self, request: HttpRequest, run: Run, name: str) -> HttpResponse:
        from analysis.evaluation.report import folder
        from studies.experiments.running import predictions

        if name not in folder.FILES or run.status != Run.Status.DONE:
            raise Http404
        content = folder.content(name, run.result, predictions(run))
        return download(content, name, folder.FILES[name])

    def leaderboard(self, request: HttpRequest, slug: str) -> HttpResponse:
        """Runs are ranked only among those with the same label and folds."""
        study = study_for(request, slug)
        done = self.get_queryset(request).filter(study=study, status=Run.Status.DONE)
        runs = list(done.order_by("-pk")[:MOST_RANKED])
        if request.method == "POST":
            ticked = [run for run in runs if str(run.pk) in request.POST.getlist("run")]
            try:
                return self._combine(request, study, ticked)
            except Refused as reason:
                messages.error(request, str(reason))
        boards: dict[str, list[Run]] = {run.basis: [] for run in runs}
        for run in sorted(runs, key=lambda run: -(run.lead or 0)):
            boards[run.basis].append(run)
        context = {"study": study, "boards": boards.values(), "weights": WEIGHTS}
        return self.page(request, "experiments/leaderboard.html", "Leaderboard", **context)

    def _combine(self, request: HttpRequest, study: Study, runs: list[Run]) -> HttpResponse:
        from studies.experiments import comparing, running

        if "fuse" in request.POST and request.POST.get("weights") in WEIGHTS:
            require(request.user, study, Right.ANALYSE)
            fusion = Run(
                study=study,
                options={"weights": request.POST["weights"]},
                created_by_id=request.user.pk,
            )
            return self.started(request, running.start_fusion(fusion, runs[::-1]))
        report = page.fragment(comparing.sections(sorted(runs, key=lambda run: -(run.lead or 0))))
        return self.page(request, "experiments/base.html", "Comparison", study=study, report=report)


@cache_control(private=True, max_age=3600)
def asset(request: HttpRequest, name: str) -> HttpResponse:
    """The scripts and styles that an offline report carries inside it."""
    if name not in page.ASSETS:
        raise Http404
    return HttpResponse(page.asset(name), content_type=f"{page.ASSETS[name]}; charset=utf-8")
