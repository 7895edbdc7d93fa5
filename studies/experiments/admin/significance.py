"""Ask which features go with a label, and read the answer."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Min, QuerySet
from django.http import Http404, HttpRequest, HttpResponse

from analysis.errors import Refused
from analysis.evaluation.report import page
from analysis.evaluation.significance.sets import DURATIONS, set_names
from studies.access.models import Study
from studies.access.responses import download
from studies.experiments.cohorts import MOST_CHOICES, CohortForm
from studies.experiments.jobs.significance import start
from studies.experiments.models import Significance
from studies.experiments.pages import WorkAdmin
from studies.participants.models import Visit


class SignificanceForm(forms.Form):
    feature_set = forms.ChoiceField(
        label="Feature set",
        choices=lambda: [(name, name) for name in set_names()],
        help_text="“durations” are those of landmark bigrams and onset-offset pairs.",
    )
    pooled = forms.BooleanField(
        label="Show the paper's pooled test too",
        help_text="It counts every occurrence as another person, so it overstates.",
        required=False,
    )
    compare = forms.ChoiceField(
        choices=[("labels", "By a label"), ("visits", "Two visits of the same people")],
        required=False,
    )
    earlier = forms.ChoiceField(label="From visit", required=False)
    later = forms.ChoiceField(label="To visit", required=False)

    def __init__(self, study: Study, data: Any = None) -> None:
        super().__init__(data)
        visits = Visit.objects.filter(participant__study=study).values("name")
        in_order = visits.annotate(first=Min("order")).order_by("first", "name")
        names = [visit["name"] for visit in in_order[: MOST_CHOICES + 1]]
        self.offers_visits = 1 < len(names) <= MOST_CHOICES
        fields: Any = self.fields
        fields["earlier"].choices = fields["later"].choices = [(name, name) for name in names]
        fields["later"].initial = names[-1] if names else None

    @property
    def options(self) -> dict[str, Any]:
        given = self.cleaned_data
        return {
            "feature_set": given["feature_set"],
            "pooled": given["pooled"] and given["feature_set"] == DURATIONS,
            "visits": [given["earlier"], given["later"]] if given["compare"] == "visits" else [],
        }


@admin.register(Significance)
class SignificanceAdmin(WorkAdmin):
    list_display = ["__str__", "study", "label", "status", "summary", "created_at"]
    list_filter = ["status"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).defer("result")

    def get_urls(self) -> list[Any]:
        return [self.row_url("files/<name>", self.file), *super().get_urls()]

    def new(self, request: HttpRequest, study: Study) -> HttpResponse:
        data = request.POST or None
        form, cohort = SignificanceForm(study, data), CohortForm(study, data)
        if all([form.is_valid(), cohort.is_valid()]):
            work = Significance(study=study, label=cohort.label, where=cohort.where, **form.options)
            work.created_by_id = request.user.pk
            try:
                return self.started(request, start(work))
            except Refused as reason:
                form.add_error(None, str(reason))
        context: dict[str, Any] = {"study": study, "form": form, "cohort": cohort}
        context["label_when"] = "compare labels" if form.offers_visits else ""
        title = "New significance test"
        return self.page(request, "experiments/new_significance.html", title, **context)

    def show_result(self, request: HttpRequest, row: Significance) -> HttpResponse:
        from analysis.evaluation.report.significance import FILES, sections

        report = page.fragment(sections(row.result))
        context = {"work": row, "study": row.study, "report": report, "files": list(FILES)}
        return self.page(request, "experiments/significance.html", str(row), **context)

    def file(self, request: HttpRequest, work: Significance, name: str) -> HttpResponse:
        from analysis.evaluation.report.significance import FILES, content

        if name not in FILES or work.status != Significance.Status.DONE:
            raise Http404
        return download(content(name, work.result), name, FILES[name])
