"""What the recording screens send: the room's measures, takes, and skips."""

import re
from typing import TYPE_CHECKING

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods, require_POST

from analysis.errors import Refused
from studies.access.limits import UPLOADS
from studies.participants.models import Participant, Visit
from studies.portal import journey
from studies.portal.capture import steps, uploads
from studies.portal.guards import participant_view, visit_of
from studies.portal.links import Link

if TYPE_CHECKING:
    from studies.protocols.definition import Task


@participant_view
@require_POST
def room(request: HttpRequest, link: Link, visit_id: int) -> HttpResponse:
    """Store the measures of the room check. Its sound never leaves the phone."""
    from studies.portal.capture.reports import RoomReport  # pydantic is slow to import

    visit = visit_of(link, visit_id)
    try:
        report = RoomReport.parse(request.body)
    except Refused as reason:
        return _refusal(str(reason))
    Visit.objects.filter(pk=visit.pk, room={}).update(room=report.dump())
    journey.complete_if_done(visit)
    return JsonResponse({})


@participant_view
@require_POST
def skip(request: HttpRequest, link: Link, visit_id: int, name: str | None = None) -> HttpResponse:
    """Skip what is left of one task or, for someone with no microphone, of all."""
    if visit := _open_visit(link, visit_id):
        if name:
            steps.skip(visit, steps.slots_of(_task(visit, name)))
        else:
            steps.skip_all(visit)
        journey.complete_if_done(visit)
    return redirect(link.url)


@participant_view
@require_POST
def unskip(
    request: HttpRequest, link: Link, visit_id: int, name: str | None = None
) -> HttpResponse:
    if visit := _open_visit(link, visit_id):
        tasks = [_task(visit, name)] if name else steps.tasks_of(visit)
        steps.unskip(visit, steps.slots_of(*tasks))
    return redirect(link.url)


@participant_view
@require_http_methods(["GET", "PUT", "POST"])
def take(request: HttpRequest, link: Link, visit_id: int, name: str, slot: int) -> HttpResponse:
    """For the take with `?sha256=`: GET says how far it is, PUT adds a chunk, POST ends it."""
    visit = visit_of(link, visit_id)
    if not UPLOADS.allows(link.person.token):  # not JSON, so the phone keeps the take and retries
        return HttpResponse("Too many requests.", "text/plain", status=429)
    task = _task(visit, name)
    sha256 = request.GET.get("sha256", "")
    if slot >= len(task.prompts) or not re.fullmatch("[0-9a-f]{64}", sha256):
        raise Http404
    upload = uploads.Upload(visit, task, slot, sha256)
    try:
        if request.method == "POST":
            return JsonResponse({"stored": _finish(request, upload)})
        if request.method == "PUT":
            uploads.add_chunk(upload, _offset(request), request.read(uploads.CHUNK_BYTES + 1))
    except uploads.HashMismatch:
        return JsonResponse({"received": 0}, status=409)
    except Refused as reason:
        return _refusal(str(reason))
    return JsonResponse(
        {
            "stored": uploads.stored_hash(upload),
            "received": uploads.received_bytes(upload),
            "chunk_bytes": uploads.CHUNK_BYTES,
        }
    )


def _finish(request: HttpRequest, upload: uploads.Upload) -> str:
    from studies.portal.capture.reports import TakeReport  # pydantic is slow to import

    browser = request.headers.get("User-Agent", "")[:500]
    stored = uploads.finish(upload, TakeReport.parse(request.body), browser=browser)
    journey.complete_if_done(upload.visit)
    return stored


def _open_visit(link: Link, visit_id: int) -> Visit | None:
    """None for a form from an old page, sent after the visit closed or the person left."""
    if link.person.status == Participant.Status.WITHDRAWN:
        return None
    visit = visit_of(link, visit_id)
    return visit if journey.is_open(visit) else None


def _offset(request: HttpRequest) -> int:
    try:
        return int(request.GET.get("offset", ""))
    except ValueError as error:
        raise Refused("a chunk needs its offset in bytes") from error


def _task(visit: Visit, name: str) -> Task:
    for task in steps.tasks_of(visit):
        if task.name == name:
            return task
    raise Http404


def _refusal(problem: str) -> JsonResponse:
    return JsonResponse({"problem": problem}, status=400)
