"""The staff pages that start a significance test and show its report."""

from typing import Any

from django import forms
from django.db.models import Min
from django.http import HttpRequest, HttpResponse

from analysis.evaluation.significance.sets import DURATIONS
from studies.access.models import Study
from studies.access.rights import Right
from studies.experiments.cohorts import MOST_CHOICES, CohortForm
from studies.experiments.jobs.significance import start
from studies.experiments.models import Significance
from studies.experiments.outcomes import Columns
from studies.experiments.views.feature_analyses import FeatureAnalyses, FeatureSetForm, paths
from studies.participants.models import Visit
from studies.staff.forms import attempt
from studies.staff.pages import staff_page
from studies.work.pages import started


class SignificanceForm(FeatureSetForm):
    usual = "sex, age and visit order"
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

    def __init__(self, columns: Columns, data: Any = None) -> None:
        super().__init__(columns, data)
        visits = Visit.objects.filter(participant__study=columns.study).values("name")
        in_order = visits.annotate(first=Min("order")).order_by("first", "name")
        names = [visit["name"] for visit in in_order[: MOST_CHOICES + 1]]
        self.offers_visits = 1 < len(names) <= MOST_CHOICES
        fields: Any = self.fields
        fields["earlier"].choices = fields["later"].choices = [(name, name) for name in names]
        fields["later"].initial = names[-1] if names else None

    @property
    def options(self) -> dict[str, Any]:
        given = self.cleaned_data
        return super().options | {
            "pooled": given["pooled"] and given["feature_set"] == DURATIONS,
            "visits": [given["earlier"], given["later"]] if given["compare"] == "visits" else [],
        }


class Significances(FeatureAnalyses):
    model = Significance
    row_page = "experiments:significance"
    purpose = "A significance test asks which features of a set go with a label."
    buttons = [("New significance test", "experiments:new_significance", Right.ANALYSE)]
    list_display = ["__str__", "label", "status", "summary", "created_at"]


def new(request: HttpRequest, study: Study) -> HttpResponse:
    data = request.POST or None
    cohort = CohortForm(study, data, labelled=request.POST.get("compare") != "visits")
    form = SignificanceForm(cohort.columns, data)
    if all([form.is_valid(), cohort.is_valid()]):
        work = Significance(study=study, label=cohort.label, where=cohort.where, **form.options)
        work.created_by_id = request.user.pk
        if attempt(form, lambda _: start(work)):
            return started(request, work)
    context = {"form": form, "cohort": cohort, "label_when": "compare labels" * form.offers_visits}
    return staff_page(
        request, "experiments/new_significance.html", "New significance test", **context
    )


urlpatterns = paths(Significances, new)
