"""Staff pages: start an experiment, watch it, read its report."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import path
from django.utils.http import content_disposition_header
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_POST

from analysis.errors import Refused
from analysis.evaluation.report import page
from analysis.systems import SYSTEMS
from studies.access.models import studies_of
from studies.access.scoping import StudyAdmin
from studies.experiments.forms import RunForm
from studies.experiments.jobs import stop
from studies.experiments.models import Run
from studies.jobs.queue import progress


@admin.register(Run)
class RunAdmin(StudyAdmin):
    list_display = ["__str__", "study", "status", "summary", "created_at"]
    list_filter = ["status", "system"]
    list_select_related = ["study"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).defer("plan", "result")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return studies_of(request.user).exists()

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_urls(self) -> list[Any]:
        view = self.admin_site.admin_view
        return [
            path("assets/<name>", view(asset, cacheable=True), name="experiments_asset"),
            path("<int:pk>/progress/", view(self.progress), name="experiments_run_progress"),
            path(
                "<int:pk>/cancel/", view(require_POST(self.cancel)), name="experiments_run_cancel"
            ),
            path("<int:pk>/files/<name>", view(self.download), name="experiments_run_file"),
            *super().get_urls(),
        ]

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        from studies.experiments.running import start

        own = studies_of(request.user)
        chosen = own.filter(slug=request.GET.get("study")).first() or own.first()
        form = RunForm(request.POST or None, studies=own, initial={"study": chosen})
        if form.is_valid():
            form.instance.created_by = request.user
            try:
                return redirect(start(form.instance))
            except Refused as reason:
                form.add_error(None, str(reason))
        context = {"title": "New experiment", "form": form, "study": chosen, "systems": SYSTEMS}
        return self._page(request, "experiments/new.html", context)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> Any:
        from analysis.evaluation.report import experiment, folder

        run = self.get_object(request, object_id)
        if run is None:
            raise Http404
        context = {"title": str(run), "run": run, "study": run.study}
        if run.status == Run.Status.DONE:
            context["report"] = page.fragment(experiment.sections(run.result))
            context["files"] = list(folder.FILES)
        return self._page(request, "experiments/run.html", context)

    def progress(self, request: HttpRequest, pk: int) -> HttpResponse:
        run = get_object_or_404(self.get_queryset(request), pk=pk)
        if run.fold_count:
            stage, done, total = "Training and testing folds", run.folds.count(), run.fold_count
        else:
            jobs = progress(run.group)
            stage, done, total = "Preparing the recordings", jobs.done, jobs.total
        ended = run.status != Run.Status.RUNNING
        return JsonResponse({"stage": stage, "done": done, "total": total, "ended": ended})

    def cancel(self, request: HttpRequest, pk: int) -> HttpResponse:
        run = get_object_or_404(self.get_queryset(request), pk=pk)
        stop(run.pk, Run.Status.CANCELLED)
        return redirect(run)

    def download(self, request: HttpRequest, pk: int, name: str) -> HttpResponse:
        from analysis.evaluation.report import folder
        from studies.experiments.running import predictions

        run = get_object_or_404(self.get_queryset(request), pk=pk, status=Run.Status.DONE)
        if name not in folder.FILES:
            raise Http404
        return HttpResponse(
            folder.content(name, run.result, predictions(run)),
            content_type=folder.FILES[name],
            headers={"Content-Disposition": content_disposition_header(True, name)},
        )

    def _page(self, request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
        common = self.admin_site.each_context(request) | {"opts": self.opts}
        return TemplateResponse(request, template, common | context)


@cache_control(private=True, max_age=3600)
def asset(request: HttpRequest, name: str) -> HttpResponse:
    """The scripts and styles that an offline report carries inside it."""
    if name not in page.ASSETS:
        raise Http404
    return HttpResponse(page.asset(name), content_type=f"{page.ASSETS[name]}; charset=utf-8")
