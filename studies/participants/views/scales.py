"""The page of a study's scales, where owners add those that staff rate."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.defaultfilters import pluralize

from analysis.errors import Refused
from studies.access import audit
from studies.access.models import Study
from studies.participants.scales import add_scale, change_scale, remove_scale, scored_visits
from studies.protocols.editing import unused_name
from studies.protocols.fields import BandsField
from studies.protocols.models import StudyScale
from studies.protocols.scales import PRESETS, SCALES, STAFF_RATED, Scale
from studies.staff.forms import MergeChanges, attempt, require_seen
from studies.staff.pages import staff_page

LARGEST = 10**6


def _total_field(label: str, **options: Any) -> forms.IntegerField:
    return forms.IntegerField(label=label, min_value=-LARGEST, max_value=LARGEST, **options)


class ScaleForm(MergeChanges, forms.Form):
    title = forms.CharField(max_length=100)
    lowest = _total_field("Lowest total")
    highest = _total_field("Highest total")
    bands = forms.CharField(
        required=False,
        max_length=5000,
        help_text="Optional. Each band's lowest total, one per line, as in “20 = moderate”.",
        widget=forms.Textarea({"rows": 5}),
    )
    remission = _total_field(
        "Remission is a total of at most", required=False, help_text="Optional."
    )

    def __init__(self, data: Any, scale: Scale | None, **more: str) -> None:
        initial: dict[str, Any] = {"lowest": 0}
        if scale:
            bands = "\n".join(f"{lowest} = {name}" for lowest, name in sorted(scale.bands.items()))
            initial = StudyScale.columns(scale) | {"bands": bands}
        super().__init__(data, initial=initial | more, label_suffix="")

    def clean(self) -> dict[str, Any] | None:
        cleaned = super().clean()
        if self.errors:
            return cleaned
        typed = self.cleaned_data
        lowest, highest, remission = typed["lowest"], typed["highest"], typed["remission"]
        if lowest >= highest:
            self.add_error("highest", "This must be above the lowest total.")
            return cleaned
        if remission is not None and not lowest <= remission < highest:
            self.add_error("remission", f"Totals run from {lowest} to {highest}.")
        try:
            bands = self._bands(typed["bands"], range(lowest, highest + 1))
        except forms.ValidationError as error:
            self.add_error("bands", error)
        else:
            self.scale = Scale(typed["title"], highest, bands, lowest, remission)
        return cleaned

    @staticmethod
    def _bands(text: str, totals: range) -> dict[int, str]:
        bands = BandsField().to_python(text)
        if any(band["subscale"] or band["lowest"] not in totals for band in bands):
            raise forms.ValidationError(
                f"Start each line with a total from {totals[0]} to {totals[-1]}."
            )
        if len({band["lowest"] for band in bands}) < len(bands):
            raise forms.ValidationError("Two bands start at the same total.")
        return {band["lowest"]: band["name"] for band in bands}


class NewScaleForm(ScaleForm):
    name = forms.CharField(
        label="Short name",
        required=False,
        max_length=40,
        help_text="Its permanent name in analyses and exports. If empty, it is made from the "
        "title. An imported column of this name becomes its scores.",
    )
    field_order = ["title", "name"]


def scales(request: HttpRequest, study: Study) -> HttpResponse:
    own = list(study.scales.all())
    rows: list[dict[str, Any]] = [
        {"name": name, "scale": scale, "by_staff": name in STAFF_RATED, "row": None}
        for name, scale in SCALES.items()
    ]
    rows[:0] = (
        {"name": row.name, "scale": row.scale, "by_staff": not row.questionnaire, "row": row}
        for row in own
    )
    taken = {row.name for row in own}
    return staff_page(
        request,
        "participants/scales.html",
        "Scales",
        rows=[row | {"visits": scored_visits(study, row["name"]).count()} for row in rows],
        presets={name: scale for name, scale in PRESETS.items() if name not in taken},
    )


def new_scale(request: HttpRequest, study: Study) -> HttpResponse:
    preset = request.GET.get("preset", "")
    form = NewScaleForm(
        request.POST or None, PRESETS.get(preset), name=preset * (preset in PRESETS)
    )

    def add(given: dict[str, Any]) -> None:
        name = given["name"].lower() or unused_name(given["title"], set(), "scale")
        moved = add_scale(study, name, form.scale)
        audit.record(request.user, "added a scale", study=study, about=study, detail=name)
        imported = (
            f" It has the imported scores of {moved} visit{pluralize(moved)}." if moved else ""
        )
        messages.success(request, f"Staff can now enter {form.scale.title} totals.{imported}")

    if attempt(form, add):
        return redirect("participants:scales", study.slug)
    intro = "Check the bands and the remission threshold against your study's own protocol."
    return staff_page(
        request, "staff/form.html", "Add a scale", form=form, button="Add the scale", intro=intro
    )


@transaction.atomic
def scale(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    row = get_object_or_404(study.scales.select_for_update(), pk=pk, questionnaire="")
    form = ScaleForm(request.POST or None, row.scale)
    if not attempt(form, lambda given: change_scale(row, form.scale)):
        return staff_page(request, "staff/form.html", f"Scale {row.name}", form=form)
    audit.record(request.user, "changed a scale", study=study, about=study, detail=row.name)
    messages.success(request, f"Saved {form.scale.title}.")
    return redirect("participants:scales", study.slug)


@transaction.atomic
def remove(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    if not (row := study.scales.select_for_update().filter(pk=pk, questionnaire="").first()):
        raise Refused("That scale is removed already.")
    require_seen(request, row.scale)
    remove_scale(row)
    audit.record(request.user, "removed a scale", study=study, about=study, detail=row.name)
    messages.success(request, f"Removed {row.title}.")
    return redirect("participants:scales", study.slug)
