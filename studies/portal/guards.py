"""What every participant's address checks first. The token in it is their only credential."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from studies.participants.models import Participant, Visit
from studies.portal.languages import speaking
from studies.protocols.models import Protocol

View = Callable[..., Any]


def participant_view(view: View) -> View:
    """Turns the address's `token` into its participant, and speaks their language.

    No cookie carries any authority here, so there is no request to forge, and a take can still be
    sent after a phone has dropped its cookies.
    """

    @wraps(view)
    def guarded(request: HttpRequest, token: str, **kwargs: Any) -> HttpResponse:
        person = Participant.objects.select_related("study").filter(token=token).first()
        if person is None or person.governing is None:
            return unknown_link(request)
        enrolled_under = Protocol.objects.filter(pk__in=person.visits.values("protocol"))
        older = enrolled_under.exclude(pk=person.governing.pk)
        language = person.language or person.governing.definition.language
        with speaking(language, [*older, person.governing]):
            return view(request, person, **kwargs)

    return csrf_exempt(never_cache(guarded))


def visit_of(participant: Participant, visit_id: int) -> Visit:
    """An opened visit of their own. It may have closed, so that a late take is not lost."""
    if participant.status != Participant.Status.ENROLLED:
        raise Http404
    return get_object_or_404(participant.visits, pk=visit_id, opens_at__lte=timezone.now())


def unknown_link(request: HttpRequest) -> HttpResponse:
    return render(request, "portal/unknown.html", status=404)


def page(request: HttpRequest, person: Participant, template: str, **context: Any) -> HttpResponse:
    """A page with all that its frame needs: the help, and the way out of the study."""
    reported = person.visits.filter(responses__self_harm_at__isnull=False)
    common = {"participant": person, "study": person.study, "protocol": person.governing}
    return render(request, template, {**common, "needs_support": reported.exists(), **context})
