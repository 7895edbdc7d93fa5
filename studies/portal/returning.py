"""A cookie by which the open link recognises a browser, so that nobody joins twice by mistake."""

from datetime import timedelta

from django.http import HttpRequest, HttpResponse

from studies.participants import enrolment
from studies.participants.models import Participant
from studies.portal.links import personal_url, visit_url
from studies.protocols.models import Protocol

SPARE_DAYS = 30  # visits count from consent, which can come well after Start


def remember(request: HttpRequest, response: HttpResponse, person: Participant) -> None:
    """Set the cookie until their last visit closes. Each preview starts afresh, so it gets none."""
    if (protocol := person.governing) and protocol.stage != Protocol.Stage.PREVIEW:
        last = protocol.definition.windows[-1]
        response.set_cookie(
            _cookie_name(person.study_id),
            person.token,
            max_age=timedelta(days=last.day + last.open_days + SPARE_DAYS),
            secure=request.is_secure(),
            httponly=True,
            samesite="Lax",
        )


def forget(request: HttpRequest, response: HttpResponse, person: Participant) -> None:
    """Delete the cookie if it is this person's."""
    if request.COOKIES.get(name := _cookie_name(person.study_id)) == person.token:
        response.delete_cookie(name)


def resume_url(request: HttpRequest, protocol: Protocol) -> str:
    """Where this browser's person can carry on, or an empty string.

    The device may be shared. So once they have given any details, it is only a visit link.
    """
    token = request.COOKIES.get(_cookie_name(protocol.study_id), "")
    person = protocol.study.participants.filter(stage=protocol.stage, token=token).first()
    if not person or protocol.stage == Protocol.Stage.PREVIEW:
        return ""
    if person.status == Participant.Status.STARTED:
        return personal_url(person)
    visit = enrolment.latest_visit(person)
    if not visit or person.status != Participant.Status.ENROLLED:
        return ""
    has_begun = person.contact_asked or person.visits.exclude(started_at=None).exists()
    return visit_url(visit) if has_begun else personal_url(person)


def _cookie_name(study_id: int) -> str:
    return f"pataka_visit_{study_id}"
