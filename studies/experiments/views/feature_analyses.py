"""What the staff pages of significance tests and change analyses share."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import URLPattern

from analysis.evaluation.significance.sets import DURATIONS
from studies.access.models import Study
from studies.access.rights import Right
from studies.experiments.feature_analyses import report_of, sets_of
from studies.experiments.outcomes import Columns
from studies.experiments.views.reports import report_file, report_page
from studies.staff.lists import StudyList
from studies.staff.pages import View, study_path
from studies.work.pages import progress_page


class FeatureSetForm(forms.Form):
    """Asks for a set and for covariates. Once valid, `options` are fields of the model."""

    feature_set = forms.ChoiceField(
        label="Feature set",
        initial="prosody",
        help_text=f"“{DURATIONS}” are those of landmark bigrams and onset-offset pairs.",
    )
    unadjusted = forms.BooleanField(required=False)
    adjust = forms.MultipleChoiceField(
        label="Also adjust for", required=False, widget=forms.CheckboxSelectMultiple
    )
    usual = ""  # the covariates that `unadjusted` leaves out

    def __init__(self, columns: Columns, data: Any = None) -> None:
        super().__init__(data)
        fields: Any = self.fields
        fields["feature_set"].choices = [(name, name) for name in sets_of(columns.study)]
        fields["adjust"].choices = list(columns.covariates().items())
        fields["unadjusted"].label = f"Do not adjust for {self.usual}"

    @property
    def options(self) -> dict[str, Any]:
        given = self.cleaned_data
        adjust = ["none"] * given["unadjusted"] + given["adjust"]
        return {"feature_set": given["feature_set"], "adjust": adjust}


class FeatureAnalyses(StudyList):
    list_filter = ["status"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).defer("result")


def paths(listing: type[FeatureAnalyses], new: View) -> list[URLPattern]:
    """The list, the form, a row's report and its files, named after the model."""
    model: Any = listing.model
    name = model._meta.model_name

    def show(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
        work = get_object_or_404(model, study=study, pk=pk)
        if waiting := progress_page(request, work, Right.ANALYSE, again=f"experiments:new_{name}"):
            return waiting
        report = report_of(work)
        sections, template = report.sections(work.result), "experiments/feature_analysis.html"
        return report_page(request, work, template, sections, files=report.FILES)

    def file(request: HttpRequest, study: Study, pk: int, name: str) -> HttpResponse:
        work = get_object_or_404(model, study=study, pk=pk, status=model.Status.DONE)
        return report_file(request, work, name)

    return [
        study_path(f"{name}s/", listing.view, name=f"{name}s"),
        study_path(f"{name}s/new/", new, Right.ANALYSE, name=f"new_{name}"),
        study_path(f"{name}s/<int:pk>/", show, name=name),
        study_path(f"{name}s/<int:pk>/files/<name>", file, Right.ANALYSE, name=f"{name}_file"),
    ]
