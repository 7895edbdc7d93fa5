"""A participant's own link: their next screen, and what they send from it."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST

from studies.participants import enrolment
from studies.participants.answers import save_answers
from studies.participants.models import Participant, Visit
from studies.portal import journey
from studies.portal.devices import note_start
from studies.portal.guards import page, participant_view, visit_of
from studies.portal.joining import chosen_language, cookie_name
from studies.portal.languages import speaking
from studies.portal.links import personal_url
from studies.portal.steps import Step
from studies.protocols.models import Protocol

Status = Participant.Status


@require_http_methods(["GET", "HEAD", "POST"])
@participant_view
def resume(request: HttpRequest, person: Participant) -> HttpResponse:
    protocol = person.governing
    assert protocol
    step = journey.before_visits(person, protocol)
    if step is None:
        return redirect(personal_url(person)) if request.POST else _visit(request, person)
    if step.name == "welcome":
        return _welcome(request, person, protocol)
    if request.POST.get("step") == step.name:
        return _submit(request, person, protocol, step)
    return _show(request, person, step)


def _show(request: HttpRequest, person: Participant, step: Step, **context: Any) -> HttpResponse:
    return page(request, person, step.template, **{"step": step.name, **context, **step.context})


def _welcome(request: HttpRequest, person: Participant, protocol: Protocol) -> HttpResponse:
    language = chosen_language(request, protocol)
    if request.method == "POST":
        enrolment.advance(person, was=Status.INVITED, status=Status.STARTED, language=language)
        return redirect(personal_url(person))
    with speaking(language, [protocol]):
        return page(request, person, "portal/welcome.html")


def _submit(
    request: HttpRequest, person: Participant, protocol: Protocol, step: Step
) -> HttpResponse:
    if step.name == "consent" and request.POST.get("version") != str(protocol.consent.number):
        return _show(request, person, step, changed=True)
    step = journey.before_visits(person, protocol, request.POST) or step
    form = step.context.get("form")
    if form is None or not form.is_valid():
        return _show(request, person, step)
    if step.name == "eligibility":  # they have not consented yet, so only the verdict is kept
        eligible = form.answers == form.wanted
        status = Status.STARTED if eligible else Status.INELIGIBLE
        enrolment.advance(person, was=Status.STARTED, eligible=eligible, status=status)
    elif step.name == "contact":
        enrolment.advance(person, was=Status.ENROLLED, contact_asked=True, **form.cleaned_data)
    else:
        try:
            enrolment.give_consent(person, protocol.consent, chosen=form.cleaned_data["optional"])
        except enrolment.Full:
            return page(request, person, "portal/closed.html")
    return redirect(personal_url(person))


def _visit(request: HttpRequest, person: Participant) -> HttpResponse:
    visit = enrolment.latest_visit(person)
    steps = list(journey.steps_of(visit)) if visit else []
    todo = [step for step in steps if not step.done]
    if visit and not todo:
        journey.complete(visit)
    if not (visit and todo and _is_open(visit)):
        return _rest(request, person, visit, finished=bool(visit) and not todo)
    if not visit.started_at:
        note_start(visit, request)
    progress = {"position": len(steps) - len(todo) + 1, "steps": len(steps)}
    return _show(request, person, todo[0], visit=visit, **progress)


def _is_open(visit: Visit) -> bool:
    return visit.closes_at is None or timezone.now() < visit.closes_at


def _rest(
    request: HttpRequest, person: Participant, visit: Visit | None, finished: bool
) -> HttpResponse:
    following = person.visits.filter(opens_at__gt=timezone.now()).order_by("opens_at").first()
    link = request.build_absolute_uri(personal_url(person))
    with timezone.override(person.time_zone):
        context = {"visit": visit, "finished": finished, "following": following, "link": link}
        response = page(request, person, "portal/done.html", **context)
    response.delete_cookie(cookie_name(person.study))  # the next person may share this device
    return response


@require_POST
@participant_view
def answer(request: HttpRequest, person: Participant, visit_id: int, name: str) -> HttpResponse:
    visit = visit_of(person, visit_id)
    if name not in (forms := journey.forms_of(visit)):
        raise Http404
    form, is_draft = forms[name](request.POST), "draft" in request.GET
    answers = form.answers
    highest = form.cleaned_data.get("highest", 0) if form.self_harm_item else 0
    save_answers(
        visit, name, answers, submit=form.is_valid() and not is_draft, self_harm=highest or 0
    )
    if is_draft:
        return HttpResponse(status=204)
    if form.errors:
        return _show(request, person, journey.question_step(visit, name, form), visit=visit)
    return redirect(personal_url(person))
