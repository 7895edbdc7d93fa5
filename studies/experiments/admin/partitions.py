"""Create a partition, look at its balance, and freeze it."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from analysis.errors import Refused
from analysis.evaluation.report import page
from analysis.spreadsheet import write_csv
from studies.access.models import Study
from studies.access.responses import download
from studies.experiments.cohorts import CohortForm
from studies.experiments.forms import PartitionForm
from studies.experiments.models import Partition
from studies.experiments.pages import AnalysisAdmin


@admin.register(Partition)
class PartitionAdmin(AnalysisAdmin):
    list_display = ["name", "study", "scheme", "label", "frozen_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).defer("folds", "balance")

    def get_urls(self) -> list[Any]:
        return [
            self.row_url("freeze/", self.freeze, post=True),
            self.row_url("discard/", self.discard, post=True),
            self.row_url("folds.csv", self.folds),
            *super().get_urls(),
        ]

    def new(self, request: HttpRequest, study: Study) -> HttpResponse:
        from studies.experiments.partitions import draw

        blank = Partition(study=study, created_by_id=request.user.pk)
        form = PartitionForm(request.POST or None, instance=blank)
        cohort = CohortForm(study, request.POST or None)
        if all([form.is_valid(), cohort.is_valid()]):
            blank.label, blank.where = cohort.label, cohort.where
            try:
                return self.started(request, draw(blank))
            except Refused as reason:
                form.add_error(None, str(reason))
        context = {"study": study, "form": form, "cohort": cohort}
        return self.page(request, "experiments/new_partition.html", "New partition", **context)

    def show(self, request: HttpRequest, row: Partition) -> HttpResponse:
        note = "Someone whose label changes between visits counts under each label."
        table = page.Table("Participants by label and sex", **row.balance, note=note)
        context = {
            "study": row.study,
            "partition": row,
            "report": page.fragment({"Balance": [table]}),
        }
        return self.page(request, "experiments/partition.html", f"Partition {row}", **context)

    def freeze(self, request: HttpRequest, row: Partition) -> HttpResponse:
        from studies.experiments.partitions import freeze

        freeze(row)
        return redirect(row)

    def discard(self, request: HttpRequest, row: Partition) -> HttpResponse:
        Partition.objects.filter(pk=row.pk, frozen_at=None).delete()
        return redirect(
            f"{reverse('admin:experiments_partition_changelist')}?study={row.study.slug}"
        )

    def folds(self, request: HttpRequest, row: Partition) -> HttpResponse:
        response: Any = download("", f"{row}.csv", "text/csv")
        sides = (
            (person, fold["repeat"], fold["number"], side)
            for fold in row.folds["folds"]
            for side in ("train", "test")
            for person in fold[side]
        )
        write_csv(response, ["participant", "repeat", "fold", "side"], sides)
        return response
