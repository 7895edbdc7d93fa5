"""The pages that start an experiment, follow it and show its report."""

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from studies.access import audit
from studies.access.models import Study
from studies.access.rights import Right, may
from studies.experiments import corrections
from studies.experiments.cohorts import CohortForm
from studies.experiments.forms import RunForm, SystemForm
from studies.experiments.models import Partition, Run
from studies.experiments.views.reports import report_page
from studies.staff.forms import attempt
from studies.staff.lists import StudyList
from studies.staff.pages import download, staff_page, study_path
from studies.work.pages import Stage, jobs_done, progress_page, started


class SlowSearch(Exception):
    """The researcher should see this forecast before the run starts."""


class RunList(StudyList):
    model = Run
    row_page = "experiments:run"
    purpose = "An experiment tests a system on participants that it has not seen."
    buttons = [("New experiment", "experiments:new_run", Right.ANALYSE)]
    list_display = ["__str__", "label", "cohort", "split", "status", "summary", "created_at"]
    list_filter = ["status"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).defer("plan", "result")


def new_run(request: HttpRequest, study: Study) -> HttpResponse:
    from studies.experiments.running import start

    def ask_first(forecast: str) -> None:
        if request.POST.get("forecast") != forecast:
            raise SlowSearch(forecast)

    data, slow = request.POST or None, ""
    form = RunForm(study, data, initial={"split": request.GET.get("split", "cv")})
    choice, cohort, row = SystemForm(study, data), CohortForm(study, data), form.instance
    if all([form.is_valid(), choice.is_valid(), cohort.is_valid()]):
        row.system, row.options, row.created_by = choice.system, choice.options, request.user
        row.label, row.where = cohort.label * (row.split in Partition.Scheme.values), cohort.where
        try:
            if attempt(form, lambda _: start(row, if_slow=ask_first)):
                return started(request, row)
        except SlowSearch as forecast:
            slow = str(forecast)
    return staff_page(
        request,
        "experiments/new_run.html",
        "New experiment",
        form=form,
        choice=choice,
        cohort=cohort,
        slow=slow,
        label_when=" ".join(["split", *Partition.Scheme.values]),
        has_returns=study.participants.filter(visits__order__gt=0).exists(),
    )


def run(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    row = get_object_or_404(study.runs.defer("plan", "result"), pk=pk)
    if page := progress_page(
        request, row, Right.ANALYSE, again="experiments:new_run", stage=_stage
    ):
        return page
    from analysis.evaluation.report import experiment, folder

    model = row.validated
    return report_page(
        request,
        row,
        "experiments/run.html",
        experiment.sections(row.result),
        run=row,
        files=list(folder.FILES),
        parts=row.parts.defer("plan", "result").order_by("pk"),
        may_see_model=model and may(request.user, model.study, Right.VIEW),
    )


def file(request: HttpRequest, study: Study, pk: int, name: str) -> HttpResponse:
    from analysis.evaluation.report import folder
    from studies.experiments.steps import predictions

    row = get_object_or_404(study.runs, pk=pk, status=Run.Status.DONE)
    if name not in folder.FILES:
        raise Http404
    content = folder.content(name, row.result, predictions(row), corrections.notice(row))
    audit.record(request.user, "downloaded", study=study, about=row, detail=name)
    return download(content, name, folder.FILES[name])


def _stage(row: Run) -> Stage:
    if row.step_count:
        return "Training and testing", row.steps.count(), row.step_count
    return "Preparing the recordings", *jobs_done(row)[1:]


urlpatterns = [
    study_path("runs/", RunList.view, name="runs"),
    study_path("runs/new/", new_run, Right.ANALYSE, name="new_run"),
    study_path("runs/<int:pk>/", run, name="run"),
    study_path("runs/<int:pk>/files/<name>", file, Right.ANALYSE, name="run_file"),
]
