"""Inviting people, with cards to hand out or by email."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, F, Max, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize

from analysis.errors import Refused
from studies.access import audit
from studies.access.models import Study
from studies.access.rights import Right, may
from studies.participants import enrolment, invitations
from studies.participants.invitations import MOST_AT_ONCE
from studies.participants.models import Message, Participant
from studies.protocols.languages import language_name
from studies.protocols.models import Protocol, latest
from studies.staff.forms import attempt
from studies.staff.pages import staff_page

PER_PAGE = 100
STAGES = {
    Protocol.Stage.PUBLISHED.value: "The published study",
    Protocol.Stage.PILOT.value: "The pilot, which stays out of analyses",
}


class InviteForm(forms.Form):
    stage = forms.ChoiceField(label="Invite to", choices=STAGES)
    emails = forms.CharField(
        label="Email addresses",
        help_text="One, or a pasted list. Names beside them are not kept.",
        required=False,
        max_length=400 * MOST_AT_ONCE,
        widget=forms.Textarea({"rows": 4}),
    )
    note = forms.CharField(
        label="Your message in the email",
        help_text="Optional. The standard text does not name the study or its subject, as others "
        "may see the email. Say here who is writing.",
        required=False,
        max_length=5000,
        widget=forms.Textarea({"rows": 3, "dir": "auto"}),
    )
    language = forms.ChoiceField(label="Language of the email", required=False)
    count = forms.IntegerField(
        label="How many people",
        help_text="Each gets a random code.",
        required=False,
        min_value=1,
        max_value=MOST_AT_ONCE,
    )
    codes = forms.CharField(
        label="Or your own codes",
        help_text="One per line, in the same order as any addresses. Analysts see them, so do "
        "not use names or medical record numbers.",
        required=False,
        widget=forms.Textarea({"rows": 4}),
    )

    def __init__(self, data: Any, *, study: Study, by_email: bool) -> None:
        super().__init__(data, label_suffix="")
        versions = filter(None, (latest(study, stage) for stage in STAGES))
        offered = {code: language_name(code) for v in versions for code in v.definition.languages}
        self.fields["language"].choices = offered  # type: ignore[attr-defined]
        if len(offered) < 2 or not by_email:
            del self.fields["language"]
        if not by_email:
            del self.fields["emails"], self.fields["note"]

    def clean_codes(self) -> list[str]:
        return [line.strip() for line in self.cleaned_data["codes"].splitlines() if line.strip()]

    def clean_emails(self) -> list[str]:
        try:
            return invitations.parse_addresses(self.cleaned_data["emails"])
        except Refused as reason:
            raise forms.ValidationError(str(reason)) from reason

    def clean(self) -> None:
        if self.errors:
            return
        count, addresses = self.cleaned_data["count"], self.cleaned_data.get("emails")
        listed = len(addresses or self.cleaned_data["codes"])
        if not (count or listed):
            either = (
                ", your own codes or addresses"
                if "emails" in self.fields
                else ", or your own codes"
            )
            raise forms.ValidationError(f"Give a number of people{either}.")
        if count and listed and count != listed:
            raise forms.ValidationError(f"The number says {count}, but the list has {listed}.")
        if self.cleaned_data.get("note") and not addresses:
            self.add_error("emails", "Enter the addresses to send your message to.")


def invite(request: HttpRequest, study: Study) -> HttpResponse:
    by_email = settings.PATAKA_SENDS_EMAIL and may(request.user, study, Right.CONTACTS)
    form = InviteForm(request.POST or None, study=study, by_email=by_email)
    made: list[Participant] = []

    def make(given: dict[str, Any]) -> None:
        if addresses := given.get("emails"):
            mail = {
                "addresses": addresses,
                "language": given.get("language", ""),
                "note": given["note"],
            }
            made.extend(invitations.invite(study, given["codes"], stage=given["stage"], **mail))
        else:
            codes = given["codes"] or [enrolment.new_code() for _ in range(given["count"])]
            made.extend(invitations.invite(study, codes, stage=given["stage"]))

    if not attempt(form, make):
        context = {"form": form, "sends_email": settings.PATAKA_SENDS_EMAIL}
        return staff_page(request, "participants/invite.html", "Invite participants", **context)
    people = f"{len(made)} {pluralize(len(made), 'person,people')}"
    audit.record(request.user, "invited", study=study, detail=people)
    if not (addresses := form.cleaned_data.get("emails")):
        return redirect("participants:cards", study.slug, made[0].pk, made[-1].pk)
    left_out = len(addresses) - len(made)
    rest = f" Skipped {left_out} (listed twice or already in the study)." if left_out else ""
    messages.success(request, f"Invited {people} by email.{rest}")
    return redirect("participants:invitations", study.slug)


def cards(request: HttpRequest, study: Study, first: int, last: int) -> HttpResponse:
    """One batch of links. Its keys may enclose those of people who joined meanwhile."""
    unused = study.participants.filter(pk__range=(first, last), status=Participant.Status.INVITED)
    batch = unused.filter(email="").order_by("pk")[: 2 * MOST_AT_ONCE]
    return staff_page(request, "participants/cards.html", "Personal links", batch=batch)


def mailed(request: HttpRequest, study: Study) -> HttpResponse:
    """Each person's last invitation: those that failed first, then those not yet sent."""
    every = Message.objects.filter(participant__study=study, kind=Message.Kind.INVITATION)
    last = every.filter(pk__in=every.values("participant").annotate(last=Max("pk")).values("last"))
    order = (F("failed_at").desc(nulls_last=True), F("sent_at").desc(nulls_first=True), "pk")
    rows = last.select_related("participant").defer("note").order_by(*order)
    return staff_page(
        request,
        "participants/invitations.html",
        "Invitations by email",
        page=Paginator(rows, PER_PAGE).get_page(request.GET.get("page")),
        counts=last.aggregate(
            sent=Count("sent_at"),
            failed=Count("failed_at"),
            waiting=Count("pk", filter=Q(sent_at=None, failed_at=None)),
            joined=Count("participant__enrolled_at"),
        ),
    )
