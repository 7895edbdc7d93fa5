"""The open link. A GET creates nothing, because mail scanners and link previews fetch it too."""

from typing import Any

from django.conf import settings
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from studies.access.limits import ENROLMENTS, LOST_LINKS, masked_address
from studies.access.models import Study, new_token
from studies.participants import enrolment, messages
from studies.participants.models import Participant
from studies.portal import prolific, returning
from studies.portal.forms import LostLinkForm
from studies.portal.guards import unknown_link
from studies.portal.languages import chosen_language, speaking_to_stranger
from studies.portal.links import personal_url, visit_url
from studies.protocols.models import Protocol, latest
from studies.protocols.translator import speaking


@csrf_exempt
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def join(request: HttpRequest, token: str) -> HttpResponse:
    study, protocol = _find_study(token)
    if study is None:
        return unknown_link(request)
    if protocol is None:
        with speaking_to_stranger(request, "closed_heading"):
            return render(request, "portal/closed.html", {"study": study}, status=404)
    language, ids = chosen_language(request, protocol), prolific.ids_in(request)
    with speaking(language, [protocol]):
        if "lost" in request.GET:
            return _lost_link(request, protocol)
        return _return_from_prolific(request, protocol, ids) or _welcome(
            request, protocol, language, ids
        )


def _find_study(token: str) -> tuple[Study | None, Protocol | None]:
    if study := Study.objects.filter(join_token=token).first():
        return study, latest(study)
    trial = Protocol.objects.exclude(stage=Protocol.Stage.PUBLISHED).filter(token=token).first()
    return (trial.study, latest(trial.study, trial.stage)) if trial else (None, None)


def _return_from_prolific(
    request: HttpRequest, protocol: Protocol, ids: dict[str, str]
) -> HttpResponse | None:
    """The response to a known Prolific id or a later wave. None for someone who may join."""
    people = protocol.study.participants.filter(stage=protocol.stage)
    wave = protocol.study.waves.filter(prolific_id=ids.get("STUDY_ID", "")).first()
    known = "PROLIFIC_PID" in ids and people.filter(prolific__PROLIFIC_PID=ids["PROLIFIC_PID"])
    if not known:
        is_later = wave and wave.visit != protocol.definition.windows[0].name
        return _render(request, protocol, "later_wave", status=409) if is_later else None
    person = known[0]
    # Researchers know people's Prolific ids, so the personal link takes their first session's id.
    if "SESSION_ID" in ids and person.prolific == ids:
        return redirect(personal_url(person))
    is_enrolled = person.status == Participant.Status.ENROLLED
    if is_enrolled and wave and (visit := person.visits.filter(name=wave.visit).first()):
        return redirect(visit_url(visit, wave.pk))
    return _render(request, protocol, "joined", status=409)


def _welcome(
    request: HttpRequest, protocol: Protocol, language: str, ids: dict[str, str]
) -> HttpResponse:
    signer = signing.Signer(salt=f"join {protocol.study_id}")
    resume_url = "" if "PROLIFIC_PID" in ids else returning.resume_url(request, protocol)
    way_back: dict[str, Any] = {
        "resume_url": resume_url,
        "may_return": protocol.stage != Protocol.Stage.PREVIEW,
    }
    if not enrolment.has_room(protocol.study, protocol.stage):
        return _render(request, protocol, "closed", **way_back)
    try:
        token = signer.unsign(request.POST.get("ticket", ""))
    except signing.BadSignature:
        ticket = signer.sign(new_token())
        return _render(request, protocol, "welcome", ticket=ticket, **way_back)
    if not ENROLMENTS.allows(masked_address(request)):
        return _render(request, protocol, "busy", status=429)
    person = enrolment.begin(protocol, token=token, language=language, prolific=ids)
    response = redirect(personal_url(person))
    returning.remember(request, response, person)
    return response


def _lost_link(request: HttpRequest, protocol: Protocol) -> HttpResponse:
    """Offer to mail a personal link. The answer is the same for any address, known or not."""
    form = LostLinkForm(request.POST or None) if settings.PATAKA_SENDS_EMAIL else None
    if form and form.is_valid():
        if not LOST_LINKS.allows(masked_address(request)):
            return _render(request, protocol, "lost_link", form=form, is_busy=True, status=429)
        messages.send_lost_link(protocol.study, protocol.stage, form.cleaned_data["email"])
        return _render(request, protocol, "lost_link", is_sent=True)
    return _render(request, protocol, "lost_link", form=form)


def _render(
    request: HttpRequest, protocol: Protocol, name: str, *, status: int = 200, **context: Any
) -> HttpResponse:
    context |= {"study": protocol.study, "protocol": protocol}
    return render(request, f"portal/{name}.html", context, status=status)
