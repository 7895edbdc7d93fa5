"""The staff pages that start a change analysis and show its report."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse

from studies.access.models import Study
from studies.access.rights import Right
from studies.experiments.cohorts import CohortForm
from studies.experiments.jobs.change import start
from studies.experiments.models import Change
from studies.experiments.outcomes import Columns
from studies.experiments.views.feature_analyses import FeatureAnalyses, FeatureSetForm, paths
from studies.staff.forms import attempt
from studies.staff.pages import staff_page
from studies.work.pages import started


class ChangeForm(FeatureSetForm):
    usual = "sex and age"
    outcome = forms.ChoiceField(help_text="A score that is given at each visit.")
    by = forms.ChoiceField(label="Compare groups by", required=False)

    def __init__(self, columns: Columns, data: Any = None) -> None:
        super().__init__(columns, data)
        fields: Any = self.fields
        outcomes = columns.outcomes() | columns.classes()
        fields["outcome"].choices = list(outcomes.items()) or [("phq9", "PHQ-9")]
        groups = [*columns.groups(), "sex", "site"]
        fields["by"].choices = [("", "No groups"), *((name, name) for name in groups)]

    @property
    def options(self) -> dict[str, Any]:
        given = self.cleaned_data
        return super().options | {"label": given["outcome"], "by": given["by"]}


class Changes(FeatureAnalyses):
    model = Change
    title = "Change over time"
    row_page = "experiments:change"
    purpose = (
        "A change analysis asks which features move with a person's own score over their visits, "
        "whether groups change differently, and how repeatable each feature is."
    )
    buttons = [("New change analysis", "experiments:new_change", Right.ANALYSE)]
    list_display = ["__str__", "outcome", "by", "status", "summary", "created_at"]

    @admin.display(ordering="label")
    def outcome(self, row: Change) -> str:
        return row.label


def new(request: HttpRequest, study: Study) -> HttpResponse:
    data = request.POST or None
    cohort = CohortForm(study, data, labelled=False)
    form = ChangeForm(cohort.columns, data)
    if all([form.is_valid(), cohort.is_valid()]):
        work = Change(study=study, where=cohort.where, **form.options)
        work.created_by_id = request.user.pk
        if attempt(form, lambda _: start(work)):
            return started(request, work)
    title = "New change analysis"
    return staff_page(request, "experiments/new_change.html", title, form=form, cohort=cohort)


urlpatterns = paths(Changes, new)
