"""What a participant may do at any time: keep their consent, stop reminders, leave."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_http_methods, require_safe

from studies.custody import erasure
from studies.participants import enrolment
from studies.participants.models import Participant
from studies.portal.guards import page, participant_view
from studies.portal.languages import own
from studies.portal.links import personal_url

asks_first = require_http_methods(["GET", "HEAD", "POST"])


@require_safe
@participant_view
def consent_copy(request: HttpRequest, person: Participant) -> HttpResponse:
    """Each consent that they gave, as it was worded then. It holds no link, so it can be shown."""
    copies = []
    for consent in person.consents.select_related("text").order_by("-given_at"):
        worded = consent.text.translations.get(consent.language, {})
        labels = {name: worded.get(text, text) for name, text in consent.text.choices.items()}
        choices = [(labels[name], chosen) for name, chosen in sorted(consent.choices.items())]
        copies.append((consent, worded.get(consent.text.text, consent.text.text), choices))
    contact = own(person.governing.definition.contact) if person.governing else ""
    response = page(request, person, "portal/consent_copy.html", copies=copies, contact=contact)
    response["Content-Disposition"] = content_disposition_header(True, "consent.html") or ""
    return response


@asks_first
@participant_view
def reminders(request: HttpRequest, person: Participant) -> HttpResponse:
    """A bare POST turns them off, which is what a mail program's unsubscribe button sends."""
    if request.method == "POST":
        person.reminders = "on" in request.POST and bool(person.email)
        enrolment.advance(person, was=Participant.Status.ENROLLED, reminders=person.reminders)
    return page(request, person, "portal/reminders.html")


@asks_first
@participant_view
def withdraw(request: HttpRequest, person: Participant) -> HttpResponse:
    if request.method != "POST":
        return page(request, person, "portal/withdraw.html")
    if request.POST.get("choice") == "erase":
        erasure.request(person)
        person.refresh_from_db()
        return page(request, person, "portal/withdrawn.html")  # their link is about to end
    enrolment.withdraw(person)
    return redirect(personal_url(person))
