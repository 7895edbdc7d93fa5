"""Entering a visit's scores, and taking one back."""

from collections.abc import Mapping
from datetime import date
from typing import Any, cast

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone

from analysis.errors import Refused
from studies.access import audit
from studies.access.models import Study
from studies.participants import scores
from studies.participants.models import Assessment, Visit
from studies.participants.views.visits import visits_of
from studies.protocols.scales import Scale, scales_of
from studies.staff.forms import attempt, require_seen
from studies.staff.pages import staff_page


class ScoresForm(forms.Form):
    rater = forms.CharField(max_length=200)
    rated_on = forms.DateField(
        label="Date of rating",
        input_formats=["%Y-%m-%d"],
        widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"),
    )

    def __init__(self, visit: Visit, data: Any) -> None:
        initial = {"rated_on": visit.date or timezone.localdate()}
        super().__init__(data, initial=initial, label_suffix="")
        self.visit, scales = visit, scores.enterable_scales(visit.participant.study)
        # A study's own scale could be named like one of this form's other fields.
        self.scale_fields = {f"scale-{name}": name for name in scales}
        totals = {key: self._field(name, scales) for key, name in self.scale_fields.items()}
        self.fields = totals | self.fields

    def _field(self, name: str, scales: Mapping[str, Scale]) -> forms.Field:
        value, scale = self.visit.scores.get(name), scales[name]
        now = "" if value is None else f"It is now {scores.total(name, value, scales).value}."
        if name == scores.DIAGNOSIS:
            return forms.TypedChoiceField(
                label="Clinician's diagnosis",
                help_text=now,
                choices=[
                    ("", "Not given"),
                    *((k, v.capitalize()) for k, v in scores.DIAGNOSES.items()),
                ],
                coerce=int,
                empty_value=None,
                required=False,
            )
        return forms.IntegerField(
            label=f"{scale.title} total ({scale.lowest} to {scale.highest})",
            help_text=now,
            required=False,
            min_value=scale.lowest,
            max_value=scale.highest,
        )

    @property
    def values(self) -> dict[str, int]:
        typed = {name: self.cleaned_data[key] for key, name in self.scale_fields.items()}
        return {name: value for name, value in typed.items() if value is not None}

    @property
    def shown(self) -> list[Any]:
        """The scores that the page gives as the present ones."""
        return [self.visit.scores.get(name) for name in self.scale_fields.values()]

    def clean_rated_on(self) -> date:
        try:
            scores.check_rating_date(self.visit, self.cleaned_data["rated_on"])
        except Refused as reason:
            raise forms.ValidationError(str(reason)) from reason
        return self.cleaned_data["rated_on"]

    def clean(self) -> None:
        if not self.errors and not self.values:
            raise forms.ValidationError("Enter a total or a diagnosis.")


def enter_scores(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    found = get_object_or_404(visits_of(study), pk=pk)
    form, user = ScoresForm(found, request.POST or None), cast(User, request.user)

    @transaction.atomic
    def enter(given: dict[str, Any]) -> None:
        found.refresh_from_db(from_queryset=Visit.objects.select_for_update())
        require_seen(request, form.shown)
        scores.enter(found, form.values, rater=given["rater"], rated_on=given["rated_on"], by=user)
        titles = ", ".join(scores.title_of(name, scales_of(study)) for name in form.values)
        audit.record(user, "entered scores", study=study, about=found, detail=titles)

    if attempt(form, enter):
        messages.success(request, "The scores are saved.")
        return redirect("participants:visit", study.slug, pk)
    context = {"form": form, "not_rateable": scores.why_not_rateable(found)}
    return staff_page(request, "participants/scores.html", f"Scores of {found}", **context)


@transaction.atomic
def take_back(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    entry = get_object_or_404(Assessment, pk=pk, visit__in=visits_of(study))
    scores.take_back(entry, by=cast(User, request.user))
    title = scores.title_of(entry.scale, scales_of(study))
    audit.record(request.user, "removed a score", study=study, about=entry.visit, detail=title)
    messages.success(request, f"Removed the {title} score.")
    return redirect("participants:visit", study.slug, entry.visit_id)
