"""Makes a staff form act once, however often a double click or a reload sends it.

Django masks the CSRF token anew for each page, so a token and the fields beside it identify one
submission. Its outcome is encrypted with a key made from the same, which only a repeat can bring.
"""

import base64
import hashlib
import json
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from cryptography.fernet import Fernet
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.crypto import salted_hmac

from studies.staff.models import Submission
from studies.staff.pages import go_back

REPLAYED_FOR_S = 60  # later, the first answer may no longer be true
LONGEST_WAIT_S = 20
KEPT_FOR = timedelta(days=1)  # longer than a session
ALREADY_SENT = "This form was already sent, so nothing was done again."
STILL_AT_WORK = "This form was already sent, and is still being handled. Reload in a moment."


def acted[Response: HttpResponse](response: Response) -> Response:
    """Mark a page that answers a form which did act, such as one that shows a new secret.

    A redirect needs no mark: it counts as having acted unless it comes with an error message.
    """
    response.acted = True  # type: ignore[attr-defined]
    return response


def submit_once(request: HttpRequest, view: Callable[[], HttpResponseBase]) -> HttpResponseBase:
    """Call the view, unless the same form has acted already. Then answer as it did."""
    key = _key(request)
    digest, cipher = hashlib.sha256(key).hexdigest(), Fernet(base64.urlsafe_b64encode(key))
    deadline = time.monotonic() + LONGEST_WAIT_S
    while time.monotonic() < deadline:
        submission, is_new = Submission.objects.get_or_create(digest=digest)
        if is_new:
            return _first_time(request, view, submission, cipher)
        if submission.outcome:
            return _repeat(request, submission, cipher)
        time.sleep(0.1)
    messages.warning(request, STILL_AT_WORK)
    return go_back(request)


def _key(request: HttpRequest) -> bytes:
    files = [(file.name, _digest(file)) for _, sent in request.FILES.lists() for file in sent]
    form = [request.user.pk, request.get_full_path(), list(request.POST.lists()), files]
    return salted_hmac("submission", json.dumps(form), algorithm="sha256").digest()


def _digest(file: Any) -> str:
    digest = hashlib.file_digest(file.file, "sha256").hexdigest()
    file.seek(0)
    return digest


def _first_time(
    request: HttpRequest, view: Callable[[], Any], submission: Submission, cipher: Fernet
) -> HttpResponseBase:
    Submission.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
    row, outcome = Submission.objects.filter(pk=submission.pk), None
    earlier = len(messages.get_messages(request))
    try:
        response = view()
        outcome = _outcome(request, response, earlier)
    finally:
        if outcome:
            row.update(outcome=cipher.encrypt(json.dumps(outcome).encode()).decode())
        else:
            row.delete()
    return response


def _outcome(request: HttpRequest, response: Any, earlier: int) -> dict[str, Any] | None:
    """What a repeat should be told, or None if the form did not act and may be tried again."""
    if getattr(response, "acted", False):
        return {"page": getattr(response, "render", lambda: response)().text}
    if "Location" not in response:
        return None
    said = _take_messages(request)
    for level, text in said:
        messages.add_message(request, level, text)
    if any(level == messages.ERROR for level, _ in said[earlier:]):
        return None
    return {"location": response["Location"], "messages": said[earlier:]}


def _take_messages(request: HttpRequest) -> list[tuple[int, str]]:
    return [(each.level, each.message) for each in messages.get_messages(request)]


def _repeat(request: HttpRequest, submission: Submission, cipher: Fernet) -> HttpResponse:
    outcome = json.loads(cipher.decrypt(submission.outcome))
    _take_messages(request)  # the first answer's, if the browser kept them
    if time.time() - cipher.extract_timestamp(submission.outcome) > REPLAYED_FOR_S:
        messages.info(request, ALREADY_SENT)
    elif "page" in outcome:
        return HttpResponse(outcome["page"], headers={"Cache-Control": "no-store"})
    else:
        for level, text in outcome["messages"]:
            messages.add_message(request, level, text)
    return redirect(outcome.get("location", request.get_full_path()))
