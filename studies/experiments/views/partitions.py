"""The pages that draw a partition, show its balance, and freeze or discard it."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from analysis.evaluation.report.page import Sections, Table
from analysis.spreadsheet import write_csv
from studies.access import audit
from studies.access.models import Study
from studies.access.rights import Right
from studies.experiments.cohorts import CohortForm
from studies.experiments.forms import PartitionForm
from studies.experiments.models import Partition, Run
from studies.experiments.views.reports import report_page
from studies.staff.forms import attempt
from studies.staff.lists import StudyList
from studies.staff.pages import download, staff_page, study_path
from studies.work.pages import started


class PartitionList(StudyList):
    model = Partition
    row_page = "experiments:partition"
    purpose = "A partition fixes who is trained on and who is tested, for several experiments."
    buttons = [("New partition", "experiments:new_partition", Right.ANALYSE)]
    list_display = ["name", "scheme", "label", "cohort", "frozen_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).defer("folds", "balance")


def new_partition(request: HttpRequest, study: Study) -> HttpResponse:
    from studies.experiments.partitions import draw

    row, data = Partition(study=study, created_by_id=request.user.pk), request.POST or None
    form, cohort = PartitionForm(data, instance=row), CohortForm(study, data)
    if cohort.is_valid():
        row.criteria = cohort.criteria
        if attempt(form, lambda _: draw(row)):
            return started(request, row)
    template = "experiments/new_partition.html"
    return staff_page(request, template, "New partition", form=form, cohort=cohort)


def partition(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    from studies.experiments.documents import PartitionBalance, PartitionFolds

    row = get_object_or_404(study.partitions, pk=pk)
    note = "Someone whose label changes between visits counts under each label."
    balance = PartitionBalance.load(row.balance)
    table = Table("Participants by label and sex", balance.columns, balance.rows, note=note)
    sections: Sections = {"Balance": [table]}
    return report_page(
        request,
        row,
        "experiments/partition.html",
        sections,
        partition=row,
        described=PartitionFolds.load(row.folds).described,
        uses=row.runs.filter(status=Run.Status.DONE).count(),
    )


def freeze(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    from studies.experiments import partitions

    partitions.freeze(row := get_object_or_404(study.partitions, pk=pk))
    audit.record(request.user, "froze a partition", study=study, about=row)
    return redirect(row)


def discard(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    from studies.experiments import partitions

    partitions.discard(get_object_or_404(study.partitions, pk=pk))
    audit.record(request.user, "discarded a partition", study=study, about=Partition(pk=pk))
    return redirect("experiments:partitions", study.slug)


def folds(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    from studies.experiments.documents import PartitionFolds

    row = get_object_or_404(study.partitions, pk=pk)
    sides = (
        (person, fold.repeat, fold.number, side)
        for fold in PartitionFolds.load(row.folds).folds
        for side, people in (("train", fold.train), ("test", fold.test))
        for person in people
    )
    response: Any = download("", f"{row}.csv", "text/csv")
    write_csv(response, ["participant", "repeat", "fold", "side"], sides)
    audit.record(request.user, "downloaded", study=study, about=row, detail="folds")
    return response


ONE = "partitions/<int:pk>/"
urlpatterns = [
    study_path("partitions/", PartitionList.view, name="partitions"),
    study_path("partitions/new/", new_partition, Right.ANALYSE, name="new_partition"),
    study_path(ONE, partition, name="partition"),
    study_path(ONE + "freeze/", freeze, Right.ANALYSE, name="freeze", post=True),
    study_path(ONE + "discard/", discard, Right.ANALYSE, name="discard", post=True),
    study_path(ONE + "folds.csv", folds, Right.ANALYSE, name="folds"),
]
