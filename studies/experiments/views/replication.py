"""The pages that rerun a paper on a study, and show its tables."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from analysis.errors import Refused
from analysis.evaluation.papers import PAPERS
from studies.access.models import Study
from studies.access.rights import Right
from studies.experiments.cohorts import LONGEST_RULE, MOST_CHOICES, CohortForm
from studies.experiments.forms import MOST_REPEATS, split_choices
from studies.experiments.jobs.replication import start
from studies.experiments.models import Replication, Run
from studies.experiments.views.reports import report_file, report_page
from studies.recordings.models import Recording
from studies.staff.forms import fingerprint
from studies.staff.lists import StudyList
from studies.staff.pages import staff_page, study_path
from studies.work.pages import Stage, jobs_done, progress_page, started


class ReplicationList(StudyList):
    model = Replication
    row_page = "experiments:replication"
    purpose = "A replication produces a paper's main tables on this study."
    buttons = [("Replicate a paper", "experiments:new_replication", Right.ANALYSE)]
    list_display = ["__str__", "label", "split", "status", "summary", "created_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).defer("plan", "result")


class ReplicationForm(forms.Form):
    """Its fields are named as those of the model."""

    paper = forms.ChoiceField(choices=[(name, name) for name in PAPERS])
    label = forms.CharField(
        label="Label rule",
        required=False,
        max_length=LONGEST_RULE,
        help_text="Empty for the paper's own if the study allows it, and else the usual one.",
    )
    bands = forms.CharField(
        label="Rule of the five classes",
        required=False,
        max_length=LONGEST_RULE,
        help_text="Such as hamd:6,11,16,21.",
    )
    split = forms.ChoiceField(required=False)
    repeats = forms.IntegerField(min_value=1, max_value=MOST_REPEATS, initial=1, required=False)

    def __init__(self, study: Study, data: Any = None) -> None:
        super().__init__(data)
        fields: Any = self.fields
        fields["split"].choices = [
            ("", "As near to the paper's as is quick"),
            *split_choices(study),
        ]
        own = Recording.objects.filter(visit__participant__study=study).exclude(task="")
        tasks = own.order_by("task").values_list("task", flat=True).distinct()[:MOST_CHOICES]
        for kind in ("read", "free") if tasks else ():
            fields[f"{kind}_tasks"] = forms.MultipleChoiceField(
                label=f"Tasks of {kind} speech",
                choices=[(task, task) for task in tasks],
                required=False,
                widget=forms.CheckboxSelectMultiple,
                help_text="With none ticked, they are told by their names.",
            )

    def clean_repeats(self) -> int:
        return self.cleaned_data["repeats"] or 1


def new_replication(request: HttpRequest, study: Study) -> HttpResponse:
    """The first press shows what would be run. The second, with nothing changed, starts it."""
    from studies.experiments.replication_design import design

    data, designed, checked = request.POST or None, None, ""
    form, cohort = ReplicationForm(study, data), CohortForm(study, data, labelled=False)
    if all([form.is_valid(), cohort.is_valid()]):
        work = Replication(study=study, where=cohort.where, **form.cleaned_data)
        work.created_by_id = request.user.pk
        try:
            designed = design(work)
            checked = fingerprint(form.cleaned_data, designed.notes, designed.unsupported)
            if request.POST.get("checked") == checked:
                return started(request, start(work, designed))
        except Refused as reason:
            form.add_error(None, str(reason))
    context = {"form": form, "cohort": cohort, "papers": PAPERS, "design": designed}
    template = "experiments/new_replication.html"
    return staff_page(request, template, "Replicate a paper", checked=checked, **context)


def replication(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    row, again = get_object_or_404(study.replications, pk=pk), "experiments:new_replication"
    if page := progress_page(request, row, Right.ANALYSE, again=again, stage=_stage):
        return page
    from analysis.evaluation.report.replication import FILES, sections

    runs = row.runs.defer("plan", "result").order_by("pk")
    context = {"work": row, "files": list(FILES), "runs": runs}
    return report_page(
        request, row, "experiments/replication.html", sections(row.result), **context
    )


def file(request: HttpRequest, study: Study, pk: int, name: str) -> HttpResponse:
    row = get_object_or_404(study.replications, pk=pk, status=Replication.Status.DONE)
    return report_file(request, row, name)


def _stage(row: Replication) -> Stage:
    if total := row.runs.count():
        return "Runs finished", row.runs.exclude(status=Run.Status.RUNNING).count(), total
    return "Preparing the recordings", *jobs_done(row)[1:]


ONE = "replications/<int:pk>/"
urlpatterns = [
    study_path("replications/", ReplicationList.view, name="replications"),
    study_path("replications/new/", new_replication, Right.ANALYSE, name="new_replication"),
    study_path(ONE, replication, name="replication"),
    study_path(ONE + "files/<name>", file, Right.ANALYSE, name="replication_file"),
]
