"""The list of participants, and each one's page, contact details and withdrawal."""

from datetime import datetime
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone

from pataka import ledger
from studies.access import audit
from studies.access.models import Study
from studies.access.rights import Right, may
from studies.participants import enrolment, scores
from studies.participants.consent import standing_choices
from studies.participants.contacts import PhoneField, TimeZoneField
from studies.participants.invitations import revoke_mailed_link
from studies.participants.messages import can_be_mailed, send_link_again
from studies.participants.models import Case, Participant, Reminder
from studies.protocols.models import Protocol
from studies.protocols.scales import scales_of
from studies.staff.forms import MergeChanges, require_seen
from studies.staff.lists import StudyList
from studies.staff.pages import staff_page

LINK_REVOKED = "The link that went to the old address no longer works. Email the new one."


def people_of(study: Study) -> QuerySet[Participant]:
    """Everyone but staff who previewed the study."""
    return study.participants.exclude(stage=Protocol.Stage.PREVIEW)


class ParticipantList(StudyList):
    model = Participant
    row_page = "participants:participant"
    purpose = "People appear here when they join, are invited or are imported."
    buttons = [
        ("Invite", "participants:invite", Right.COORDINATE),
        ("Invitations by email", "participants:invitations", Right.COORDINATE),
        ("Visits", "participants:visits", Right.VIEW),
        ("Answers", "participants:answers", Right.COORDINATE),
    ]
    list_display: Any = ["code", "state", "stage", "sex", "years", "site", "split"]
    list_filter = ["status", "stage", "sex", "split"]
    search_fields = ["code"]
    ordering = ["code"]
    change_list_template = "participants/list.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return people_of(self.study).defer("email", "phone").order_by(*self.ordering)

    @admin.display(description="status", ordering="status")
    def state(self, person: Participant) -> str:
        return "Being erased" if person.erasing else person.get_status_display()

    @admin.display(description="age", ordering="age")
    def years(self, person: Participant) -> str | None:
        return None if person.age is None else f"{person.age:g}"


def participant(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    person, scales = get_object_or_404(people_of(study), pk=pk), scales_of(study)
    audit.record(request.user, "viewed", study=study, about=person, once_in=audit.REPEAT_WINDOW)
    visits = list(person.visits.order_by("order", "pk").prefetch_related("responses"))
    cases = Case.objects.filter(response__visit__participant=person).order_by("pk")
    consents = list(person.consents.select_related("text").order_by("given_at"))
    wording = {name: text for each in consents for name, text in each.text.choices.items()}
    return staff_page(
        request,
        "participants/participant.html",
        person.code,
        participant=person,
        visits=visits,
        rows=[(visit, scores.totals(visit, scales)) for visit in visits],
        cases=cases if may(request.user, study, Right.SAFETY) else [],
        erasure_waits=person.erasing and cases.filter(closed_at=None).exists(),
        consents=consents,
        choices=[(wording.get(name, name), yes) for name, yes in standing_choices(person).items()],
        mails=list(person.messages.defer("note")),
        reminders=Reminder.objects.filter(visit__participant=person)
        .select_related("visit")
        .order_by("pk"),
        can_be_mailed=can_be_mailed(person),
        local_time=local_time(person),
    )


def local_time(person: Participant) -> str:
    """The time on their clock, or an empty string if they gave no time zone."""
    now: datetime = timezone.now().astimezone(person.zone)
    return f"{now:%A %H:%M}" if person.time_zone == person.zone.key else ""


class PhoneForm(MergeChanges, forms.ModelForm):
    """What a case's owner may correct. An email address would get them the personal link."""

    phone = PhoneField(required=False)

    class Meta:
        model = Participant
        fields = ["phone", "time_zone"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["time_zone"] = TimeZoneField(self.instance.time_zone, empty_label="Not known")


class ContactForm(PhoneForm):
    email = forms.EmailField(
        required=False, max_length=254, help_text="Check it twice: their personal link goes there."
    )

    class Meta(PhoneForm.Meta):
        fields = ["email", "phone", "time_zone", "reminders"]
        help_texts = {"reminders": "Turn these on only if they asked for them."}

    def clean(self) -> dict[str, Any] | None:
        cleaned = super().clean()
        if self.cleaned_data.get("reminders") and self.cleaned_data.get("email") == "":
            self.add_error("reminders", "Reminders need an email address.")
        elif self.cleaned_data.get("reminders") and self.instance.withdrawn_at:
            self.add_error("reminders", "They have withdrawn, so they get no reminders.")
        return cleaned


def edit_contact(
    request: HttpRequest, study: Study, pk: int, kind: type[PhoneForm], then: HttpResponse
) -> HttpResponse:
    """Show or save a form of contact details, and answer with `then` once it is saved."""
    person = get_object_or_404(people_of(study), pk=pk)
    form = kind(instance=person)
    if request.method == "POST":
        with transaction.atomic():
            person = get_object_or_404(people_of(study).select_for_update(), pk=pk)
            former_address = person.email
            if (form := kind(request.POST, instance=person)).is_valid():
                person.save(update_fields=list(form.fields))
                if person.email.lower() != former_address.lower() and revoke_mailed_link(person):
                    messages.warning(request, LINK_REVOKED)
                ledger.record(person)
                audit.record(request.user, "changed contact details", study=study, about=person)
                messages.success(request, f"Saved the contact details of {person}.")
                return then
    audit.record(request.user, "viewed", study=study, about=person, once_in=audit.REPEAT_WINDOW)
    return staff_page(request, "staff/form.html", f"Contact details of {person}", form=form)


def contact(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    then = redirect("participants:participant", study.slug, pk)
    return edit_contact(request, study, pk, ContactForm, then)


@transaction.atomic
def mail_link(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    person = get_object_or_404(people_of(study).select_for_update(), pk=pk)
    require_seen(request, person.email, person.messages.count())
    send_link_again(person)
    audit.record(request.user, "mailed a personal link", study=study, about=person)
    messages.success(request, "The email is queued. Its status is shown under Emails.")
    return redirect("participants:participant", study.slug, pk)


def withdraw(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    person = get_object_or_404(people_of(study), pk=pk)
    if person.status == Participant.Status.WITHDRAWN:
        messages.info(request, f"{person} has withdrawn already.")
    elif request.method == "POST":
        enrolment.withdraw(person, by=request.user.get_username())
        audit.record(request.user, "withdrew a participant", study=study, about=person)
        messages.success(request, f"{person} is withdrawn.")
    else:
        title = f"Withdraw {person}?"
        return staff_page(request, "participants/withdraw.html", title, participant=person)
    return redirect("participants:participant", study.slug, pk)
