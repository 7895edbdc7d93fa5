from datetime import date, timedelta
from typing import Any

from django import forms
from django.utils import timezone

from studies.participants import scores, staff
from studies.participants.invitations import MOST_AT_ONCE
from studies.participants.models import Assessment, Case, CaseEntry
from studies.protocols.models import Protocol

UNCHOSEN = ("", "Choose")


def prose(label: str) -> forms.CharField:
    return forms.CharField(label=label, max_length=20_000, widget=forms.Textarea({"rows": 3}))


class EntryForm(forms.Form):
    KINDS = (CaseEntry.Kind.REACHED, CaseEntry.Kind.TRIED, CaseEntry.Kind.NOTE)

    kind = forms.ChoiceField(choices=[UNCHOSEN, *((each.value, each.label) for each in KINDS)])
    text = prose("What happened")


class ReassignForm(forms.Form):
    owner: forms.ModelChoiceField = forms.ModelChoiceField(
        None, label="New owner", empty_label=UNCHOSEN[1], help_text="They get an email."
    )

    def __init__(self, data: Any, *, case: Case) -> None:
        super().__init__(data)
        others = staff.responders(case.study).exclude(pk=case.owner_id or 0)
        self.fields["owner"].queryset = others  # type: ignore[attr-defined]


class CloseForm(forms.Form):
    outcome = forms.ChoiceField(choices=[UNCHOSEN, *Case.Outcome.choices])
    summary = prose("What was done")


class InviteForm(forms.Form):
    study: forms.ModelChoiceField = forms.ModelChoiceField(
        None, to_field_name="slug", empty_label=None
    )
    stage = forms.ChoiceField(
        label="Invite to",
        choices=[
            (Protocol.Stage.PUBLISHED.value, "The published study"),
            (Protocol.Stage.PILOT.value, "The pilot, which stays out of analyses"),
        ],
    )
    count = forms.IntegerField(
        label="How many people",
        help_text="Each gets a random code.",
        required=False,
        min_value=1,
        max_value=MOST_AT_ONCE,
    )
    codes = forms.CharField(
        label="Or your own codes",
        help_text="One a line. Analysts see them, so use no names or record numbers.",
        required=False,
        widget=forms.Textarea({"rows": 5}),
    )

    def __init__(self, data: Any, *, user: Any, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        self.fields["study"].queryset = staff.coordinated_by(user)  # type: ignore[attr-defined]

    def clean_codes(self) -> list[str]:
        return [line.strip() for line in self.cleaned_data["codes"].splitlines() if line.strip()]

    def clean(self) -> None:
        count, codes = self.cleaned_data.get("count"), self.cleaned_data.get("codes")
        if not (self.errors or count or codes):
            raise forms.ValidationError("Give a number of people, or your own codes.")
        if count and codes and count != len(codes):
            raise forms.ValidationError(f"The number says {count}, but the list has {len(codes)}.")


def total_field(scale: Assessment.Scale) -> forms.IntegerField:
    most = scores.highest(scale)
    label = f"{scale.label} total (0 to {most})"
    return forms.IntegerField(label=label, required=False, min_value=0, max_value=most)


class ScoresForm(forms.Form):
    bdi2 = total_field(Assessment.Scale.BDI2)
    hamd = total_field(Assessment.Scale.HAMD)
    diagnosis = forms.TypedChoiceField(
        label="Clinician's diagnosis",
        choices=[("", "Not given"), *((k, v.capitalize()) for k, v in scores.DIAGNOSES.items())],
        coerce=int,
        empty_value=None,
        required=False,
    )
    rater = forms.CharField(max_length=200)
    rated_on = forms.DateField(
        label="Date of rating",
        input_formats=["%Y-%m-%d"],
        widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"),
    )

    def clean_rated_on(self) -> date:
        day = self.cleaned_data["rated_on"]
        if day > timezone.localdate() + timedelta(days=1):  # it is tomorrow in some time zones
            raise forms.ValidationError("This date is in the future.")
        return day

    def clean(self) -> None:
        if not self.errors and all(self.cleaned_data[name] is None for name in Assessment.Scale):
            raise forms.ValidationError("Enter a total or a diagnosis.")
