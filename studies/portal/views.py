"""A participant's link: show their next screen, and take the forms that precede a visit."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_http_methods

from studies.participants import enrolment
from studies.participants.consent import standing_choices
from studies.participants.models import Participant, Visit
from studies.portal import journey, prolific, returning
from studies.portal.capture.steps import room_check, skipped_tasks
from studies.portal.devices import record_start
from studies.portal.guards import page, participant_view
from studies.portal.languages import chosen_language
from studies.portal.links import Link
from studies.portal.steps import Step
from studies.protocols.models import Protocol
from studies.protocols.translator import speaking

Status = Participant.Status


@require_http_methods(["GET", "HEAD", "POST"])
@participant_view
def resume(request: HttpRequest, link: Link) -> HttpResponse:
    protocol = link.person.governing
    assert protocol
    step = journey.step_before_visits(link)
    if step is None:
        return redirect(link.url) if request.POST else _show_visit(request, link)
    if link.person.status == Status.INVITED:
        return _greet_invited(request, link, protocol, step)
    if request.POST.get("step") == step.name and "form" in step.context:
        return _submit(request, link, protocol, step)
    return _show(request, link, step)


def _show(request: HttpRequest, link: Link, step: Step, **context: Any) -> HttpResponse:
    return page(request, link, step.template, **{"step": step.name, **step.context, **context})


def _greet_invited(
    request: HttpRequest, link: Link, protocol: Protocol, step: Step
) -> HttpResponse:
    language = chosen_language(request, protocol, link.person.language)
    if request.method == "POST" and step.name == "welcome":
        enrolment.advance(link.person, was=Status.INVITED, status=Status.STARTED, language=language)
        return redirect(link.url)
    with speaking(language, [protocol]):
        return _show(request, link, step)


def _submit(request: HttpRequest, link: Link, protocol: Protocol, step: Step) -> HttpResponse:
    if step.name == "consent" and request.POST.get("version") != str(protocol.consent.number):
        return _show(request, link, step, changed=True)
    bound = journey.step_before_visits(link, request.POST)
    if bound is None or bound.name != step.name:  # another request got there first
        return redirect(link.url)
    form = bound.context["form"]
    if not form.is_valid():
        return _show(request, link, bound)
    if step.name == "eligibility":  # they have not consented yet, so only the verdict is kept
        eligible = form.answers == form.wanted
        status = Status.STARTED if eligible else Status.INELIGIBLE
        enrolment.advance(link.person, was=Status.STARTED, eligible=eligible, status=status)
    elif step.name == "contact":
        form.save()
    else:
        standing = [name for name, agreed in standing_choices(link.person).items() if agreed]
        chosen = form.cleaned_data["optional"] if link.is_personal else standing
        try:
            enrolment.give_consent(link.person, protocol.consent, chosen=chosen)
        except enrolment.Full:
            return page(request, link, "portal/closed.html")
    return redirect(link.url)


def _show_visit(request: HttpRequest, link: Link) -> HttpResponse:
    visit = link.only_visit or enrolment.latest_visit(link.person)
    if visit is None or (visit.opens_at and visit.opens_at > timezone.now()):
        return _show_end(request, link, None, is_finished=False)
    steps = list(journey.steps_of(visit))
    todo = [step for step in steps if not step.done]
    if not todo and not visit.completed_at:
        journey.complete_if_done(visit)
    if not todo or not journey.is_open(visit):
        return _show_end(request, link, visit, is_finished=not todo)
    if not visit.started_at:
        record_start(visit, request)
    step, position = todo[0], len(steps) - len(todo) + 1
    context = {
        "visit": visit,
        "position": position,
        "steps": len(steps),
        "closes_in_s": visit.closes_at and int((visit.closes_at - timezone.now()).total_seconds()),
        "offer_link": position == 1 and not visit.order and not link.person.contact_asked,
        "skipped": _undoable(link, visit)[-1:],
    }
    if response := step.context.get("response"):
        form = step.context["make_form"](initial=response.answers if link.is_personal else {})
        context |= journey.question_context(link, response, form)
    page_of_step = _show(request, link, step, **context)
    if link.is_personal:
        returning.remember(request, page_of_step, link.person)
    return page_of_step


def _show_end(
    request: HttpRequest, link: Link, visit: Visit | None, *, is_finished: bool
) -> HttpResponse:
    person = link.person
    following = person.visits.filter(opens_at__gt=timezone.now()).order_by("opens_at").first()
    context: dict[str, Any] = {"visit": visit, "finished": is_finished, "following": following}
    if visit and is_finished:
        context |= {
            "code": prolific.completion_code(visit, link.wave_id),
            "skipped": _undoable(link, visit),
        }
    response = page(request, link, "portal/done.html", **context)
    if is_finished and not following:
        returning.forget(request, response, person)
    return response


def _undoable(link: Link, visit: Visit) -> list[Any]:
    """The skipped tasks that can still be done. None stands for all of them."""
    if not journey.is_open(visit) or not visit.skipped:
        return []
    if room_check(visit).skipped:
        return [None]
    is_preview = link.person.stage == Protocol.Stage.PREVIEW  # whose takes count as skipped
    return [] if is_preview else skipped_tasks(visit)
