from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from analysis.features import STANDARD_SETS
from studies.access.models import Study
from studies.jobs.queue import enqueue
from studies.participants.answers import save_answers
from studies.participants.enrolment import enrol
from studies.participants.models import Visit
from studies.portal.forms import ConsentForm, QuestionnaireForm, TakeForm
from studies.portal.links import personal_url
from studies.portal.steps import Step, steps_of
from studies.protocols.models import Protocol
from studies.protocols.publishing import is_open
from studies.protocols.questionnaires import QUESTIONNAIRES
from studies.recordings.intake import add_recording
from studies.recordings.jobs import analyse


def current_visit(token: str) -> tuple[Visit, Protocol]:
    visit = Visit.objects.filter(participant__token=token).order_by("order").last()
    if visit is None or visit.protocol is None:
        raise Http404
    return visit, visit.protocol


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def join(request: HttpRequest, token: str) -> HttpResponse:
    study = get_object_or_404(Study, join_token=token)
    if not is_open(study):
        return render(request, "portal/closed.html", {"study": study}, status=404)
    text = study.consenttext_set.latest()
    form = ConsentForm(text, request.POST or None)
    if form.is_valid():
        return redirect(personal_url(enrol(text, token=form.cleaned_data["ticket"])))
    changed = form.has_error("ticket")
    context = {
        "study": study,
        "protocol": study.protocol_set.latest(),
        "consent": text,
        "changed": changed,
        "form": ConsentForm(text) if changed else form,
    }
    return render(request, "portal/consent.html", context)


@never_cache
@require_safe
def resume(request: HttpRequest, token: str) -> HttpResponse:
    visit, protocol = current_visit(token)
    steps = steps_of(visit, protocol)
    step = next((step for step in steps if not step.done), Step("portal/done.html", True, {}))
    context = {
        "study": protocol.study,
        "protocol": protocol,
        "participant": visit.participant,
        "position": None if step.done else steps.index(step) + 1,
        "steps": len(steps),
        "needs_support": visit.responses.filter(self_harm_at__isnull=False).exists(),
    }
    return render(request, step.template, context | step.context)


@require_POST
def answer(request: HttpRequest, token: str, name: str) -> HttpResponse:
    visit, protocol = current_visit(token)
    if name not in protocol.questionnaires:
        raise Http404
    form = QuestionnaireForm(QUESTIONNAIRES[name], request.POST)
    if not form.is_valid():
        return refusal(_("That is not one of the answers."))
    is_draft = "draft" in request.POST
    save_answers(visit, form.questionnaire, form.answers, submit=not is_draft)
    return HttpResponse(status=204) if is_draft else redirect(personal_url(visit.participant))


@require_POST
def upload(request: HttpRequest, token: str, name: str) -> HttpResponse:
    visit, protocol = current_visit(token)
    if name not in [task.name for task in protocol.tasks]:
        raise Http404
    form = TakeForm(request.POST, request.FILES)
    if not form.is_valid():
        return refusal(" ".join(str(error) for errors in form.errors.values() for error in errors))
    capture = dict(form.cleaned_data, browser=request.headers.get("User-Agent", "")[:500])
    audio = form.cleaned_data["audio"]
    del capture["audio"]
    with transaction.atomic():
        recording, is_new = add_recording(
            visit,
            audio,
            name=f"{name}.wav",
            task=name,
            device=capture["microphone"],
            capture=capture,
        )
        if is_new:
            enqueue(analyse, recording.pk, list(STANDARD_SETS))
    return JsonResponse({"sha256": recording.sha256})


def refusal(message: str) -> JsonResponse:
    return JsonResponse({"problem": message}, status=400)
