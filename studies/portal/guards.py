"""Decorators that check the token in a participant's address, and the frame of their pages."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from studies.participants.languages import speaking_to
from studies.participants.models import Participant, Visit
from studies.portal.languages import speaking_to_stranger
from studies.portal.links import Link, find_link, was_erased

View = Callable[..., Any]


class Withdrawn(Exception):
    """The person has left the study, so their browser must delete what it has not sent."""


def participant_view(view: View) -> View:
    """Pass the view the `Link` that its `token` names, and use that person's language.

    No cookie carries any authority here, so there is no request to forge, and a take can still be
    sent after a phone has dropped its cookies.
    """

    @wraps(view)
    def guarded(request: HttpRequest, token: str, **kwargs: Any) -> HttpResponse:
        link = find_link(token)
        if link is None and was_erased(token):
            is_page = not kwargs or _wants_page(request)
            return unknown_link(request, erased_token=token) if is_page else _withdrawn()
        if link is None or link.person.governing is None:
            return unknown_link(request)
        try:
            with speaking_to(link.person):
                return view(request, link, **kwargs)
        except Withdrawn:
            return redirect(link.url) if _wants_page(request) else _withdrawn()

    return csrf_exempt(never_cache(guarded))


def personal_view(view: View) -> View:
    """Like `participant_view`, for a page that a visit link may not open."""

    @wraps(view)
    def guarded(request: HttpRequest, link: Link) -> HttpResponse:
        return view(request, link) if link.is_personal else unknown_link(request)

    return participant_view(guarded)


def visit_of(link: Link, visit_id: int) -> Visit:
    """An opened visit that this link reaches. It may have closed, so that nothing late is lost."""
    if link.person.status == Participant.Status.WITHDRAWN:
        raise Withdrawn
    is_other_visit = link.only_visit is not None and link.only_visit.pk != visit_id
    if link.person.status != Participant.Status.ENROLLED or is_other_visit:
        raise Http404
    return get_object_or_404(link.person.visits, pk=visit_id, opens_at__lte=timezone.now())


def unknown_link(request: HttpRequest, **context: Any) -> HttpResponse:
    with speaking_to_stranger(request, "unknown"):
        return render(request, "portal/unknown.html", context, status=404)


def page(request: HttpRequest, link: Link, template: str, **context: Any) -> HttpResponse:
    """Render a template with what its header and footer need."""
    person = link.person
    reported = person.visits.filter(responses__self_harm_at__isnull=False)
    common = {
        "link": link,
        "address": request.build_absolute_uri(link.url),
        "participant": person,
        "study": person.study,
        "protocol": person.governing,
        "has_choices": person.consents.exclude(choices={}).exists,
        "needs_support": link.is_personal and reported.exists(),
    }
    return render(request, template, common | context)


def _wants_page(request: HttpRequest) -> bool:
    """Whether the browser will show the answer, as it does for a form but not for a script."""
    return "text/html" in request.headers.get("Accept", "")


def _withdrawn() -> JsonResponse:
    return JsonResponse({"withdrawn": True}, status=404)
