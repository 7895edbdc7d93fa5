"""The open link. Looking at it creates nothing, as mail scanners and link previews look too."""

from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation.trans_real import parse_accept_lang_header
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from studies.access.limits import ENROLMENTS, masked_address
from studies.access.models import Study, new_token
from studies.participants import enrolment
from studies.participants.models import Participant
from studies.portal.guards import unknown_link
from studies.portal.languages import speaking
from studies.portal.links import personal_url
from studies.protocols.models import Protocol, latest

PROLIFIC_IDS = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
REMEMBERED_S = 24 * 3600


def cookie_name(study: Study) -> str:
    return f"pataka_visit_{study.pk}"


@csrf_exempt
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def join(request: HttpRequest, token: str) -> HttpResponse:
    study, protocol = _entry(token)
    if study is None:
        return unknown_link(request)
    if protocol is None:
        return render(request, "portal/closed.html", {"study": study}, status=404)
    language = chosen_language(request, protocol)
    with speaking(language, [protocol]):
        return _welcome(request, protocol, language)


def chosen_language(request: HttpRequest, protocol: Protocol) -> str:
    """The one asked for in the address, else the browser's, else the protocol's own."""
    accepted = [
        code for code, _ in parse_accept_lang_header(request.headers.get("Accept-Language", ""))
    ]
    wanted = [
        request.GET.get("language"),
        *(c for code in accepted for c in (code, code.split("-")[0])),
    ]
    offered = protocol.definition.languages
    return next((language for language in wanted if language in offered), offered[0])


def _entry(token: str) -> tuple[Study | None, Protocol | None]:
    if study := Study.objects.filter(join_token=token).first():
        return study, latest(study)
    trial = Protocol.objects.exclude(stage=Protocol.Stage.PUBLISHED).filter(token=token).first()
    return (trial.study, latest(trial.study, trial.stage)) if trial else (None, None)


def _welcome(request: HttpRequest, protocol: Protocol, language: str) -> HttpResponse:
    study, signer = protocol.study, signing.Signer(salt=f"join {protocol.study_id}")
    people = study.participants.filter(stage=protocol.stage)
    prolific = {n: v for n in PROLIFIC_IDS if (v := request.GET.get(n, "")[:100]).isalnum()}
    context: dict[str, object] = {"study": study, "protocol": protocol}
    own_id = prolific.get("PROLIFIC_PID")
    if own_id and (known := people.filter(prolific__PROLIFIC_PID=own_id).first()):
        # Researchers know people's Prolific ids, so it takes the session's id to get back in.
        if "SESSION_ID" in prolific and known.prolific == prolific:
            return redirect(personal_url(known))
        return render(request, "portal/closed.html", context | {"joined": True}, status=409)
    remembered = people.filter(token=request.COOKIES.get(cookie_name(study), "")).first()
    if not enrolment.has_room(study, protocol.stage):
        return render(request, "portal/closed.html", context | {"returning": remembered})
    try:
        token = signer.unsign(request.POST.get("ticket", ""))
    except signing.BadSignature:
        context |= {"ticket": signer.sign(new_token()), "returning": remembered}
        return render(request, "portal/welcome.html", context)
    if not ENROLMENTS.allows(masked_address(request)):
        return render(request, "portal/busy.html", context, status=429)
    return _enter(
        request, enrolment.begin(protocol, token=token, language=language, prolific=prolific)
    )


def _enter(request: HttpRequest, person: Participant) -> HttpResponse:
    """The cookie lets the open link offer to continue an unfinished visit in this browser."""
    response = redirect(personal_url(person))
    safely = {"httponly": True, "secure": request.is_secure(), "max_age": REMEMBERED_S}
    response.set_cookie(cookie_name(person.study), person.token, samesite="Lax", **safely)  # type: ignore[arg-type]
    return response
