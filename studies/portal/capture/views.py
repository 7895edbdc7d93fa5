import re
from typing import TYPE_CHECKING

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods, require_POST

from analysis.errors import Refused
from studies.access.limits import UPLOADS
from studies.participants.models import Participant, Visit
from studies.portal.capture import steps, uploads
from studies.portal.guards import participant_view, visit_of
from studies.portal.links import personal_url

if TYPE_CHECKING:
    from studies.protocols.definition import Task


@participant_view
@require_POST
def room(request: HttpRequest, participant: Participant, visit_id: int) -> HttpResponse:
    """Keep the measures of the room check. Its sound never leaves the phone."""
    from pydantic import ValidationError  # slow to import

    from studies.portal.capture.reports import RoomReport

    visit = visit_of(participant, visit_id)
    try:
        report = RoomReport.model_validate_json(request.body)
    except ValidationError:
        return _refusal("the room's measures are not valid")
    Visit.objects.filter(pk=visit.pk, room={}).update(room=report.model_dump())
    return JsonResponse({})


@participant_view
@require_POST
def skip(
    request: HttpRequest, participant: Participant, visit_id: int, name: str | None = None
) -> HttpResponse:
    """Skip what is left of one task or, for someone with no microphone, of all."""
    visit = visit_of(participant, visit_id)
    steps.skip(visit, steps.slots_of(*([_task(visit, name)] if name else steps.tasks_of(visit))))
    if not name:
        Visit.objects.filter(pk=visit.pk, room={}).update(room={"format": 1, "skipped": True})
    return redirect(personal_url(participant))


@participant_view
@require_http_methods(["GET", "PUT", "POST"])
def take(
    request: HttpRequest, participant: Participant, visit_id: int, name: str, slot: int
) -> HttpResponse:
    """For the take with `?sha256=`: GET says how far it is, PUT adds a chunk, POST ends it."""
    if participant.status == Participant.Status.WITHDRAWN:  # so the phone deletes its copy
        return JsonResponse({"withdrawn": True}, status=404)
    if not UPLOADS.allows(participant.token):  # not JSON, so the phone keeps the take and retries
        return HttpResponse("Too many requests.", "text/plain", status=429)
    visit = visit_of(participant, visit_id)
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
    except uploads.Damaged:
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
    from pydantic import ValidationError  # slow to import

    from studies.portal.capture.reports import TakeReport

    try:
        report = TakeReport.model_validate_json(request.body)
    except ValidationError as error:
        raise Refused("the recording's details are not valid") from error
    return uploads.finish(upload, report, browser=request.headers.get("User-Agent", "")[:500])


def _offset(request: HttpRequest) -> int:
    try:
        return int(request.GET.get("offset", ""))
    except ValueError as error:
        raise Refused("a chunk needs its offset in bytes") from error


def _task(visit: Visit, name: str) -> "Task":
    for task in steps.tasks_of(visit):
        if task.name == name:
            return task
    raise Http404


def _refusal(problem: str) -> JsonResponse:
    return JsonResponse({"problem": problem}, status=400)
