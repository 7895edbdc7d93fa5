"""The order of a participant's screens, and when a visit is complete."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from django.db import transaction
from django.utils import timezone

from studies.participants import enrolment
from studies.participants.answers import BACKGROUND, QUESTIONS, now_ms
from studies.participants.models import Participant, Response, Visit
from studies.portal.capture.steps import task_steps
from studies.portal.forms import ConsentForm, ContactForm
from studies.portal.links import Link
from studies.portal.questions import AnswersForm, EligibilityForm, QuestionnaireForm, QuestionsForm
from studies.portal.steps import Step

Status = Participant.Status
ENDED: dict[str, str] = {
    Status.WITHDRAWN: "portal/withdrawn.html",
    Status.INELIGIBLE: "portal/ineligible.html",
}
HEADINGS = {BACKGROUND: "background", QUESTIONS: "today"}  # keys of the catalogue


def step_before_visits(link: Link, data: Any = None) -> Step | None:
    """The screen that must come before any visit, if one does. Its form is bound to `data`."""
    person, protocol = link.person, link.person.governing
    assert protocol
    if person.status in ENDED:
        return Step("ended", ENDED[person.status], False)
    if person.status != Status.ENROLLED and not enrolment.has_room(person.study, person.stage):
        return Step("closed", "portal/closed.html", False)
    if person.status == Status.INVITED:
        return Step("welcome", "portal/welcome.html", False)
    if person.status == Status.STARTED and protocol.definition.eligibility and not person.eligible:
        context = {"form": EligibilityForm(protocol, data), "heading": "eligibility"}
        return Step("eligibility", "portal/questions.html", False, context)
    agreed_to = list(person.consents.values_list("text", flat=True))
    if protocol.consent_id not in agreed_to:
        context = {"form": ConsentForm(protocol.consent, data), "again": bool(agreed_to)}
        return Step("consent", "portal/consent.html", False, context)
    may_ask = link.is_personal and not person.contact_asked
    if may_ask and (form := ContactForm(person, data)).is_needed:
        return Step("contact", "portal/contact.html", False, {"form": form, "offer_link": True})
    return None


def forms_of(visit: Visit) -> dict[str, Callable[..., AnswersForm]]:
    """A visit's sets of questions, in order. The background is asked until it is once answered."""
    assert visit.protocol
    protocol, definition = visit.protocol, visit.protocol.definition
    forms: dict[str, Callable[..., AnswersForm]] = {}
    answered = Response.objects.filter(
        visit__participant=visit.participant_id,
        questionnaire=BACKGROUND,
        submitted_at__isnull=False,
    )
    if definition.background and not answered.exclude(visit=visit).exists():
        forms[BACKGROUND] = partial(QuestionsForm, protocol, definition.background)
    if definition.questions:
        forms[QUESTIONS] = partial(QuestionsForm, protocol, definition.questions)
    for name, questionnaire in definition.asked.items():
        forms[name] = partial(QuestionnaireForm, protocol, questionnaire)
    return forms


def steps_of(visit: Visit) -> Iterator[Step]:
    responses = {response.questionnaire: response for response in visit.responses.all()}
    for name, make_form in forms_of(visit).items():
        response = responses.get(name, Response(questionnaire=name))
        context = {"make_form": make_form, "response": response}
        yield Step(name, "portal/questions.html", bool(response.submitted_at), context)
    yield from task_steps(visit)


def question_context(link: Link, response: Response, form: AnswersForm) -> dict[str, Any]:
    """What the page of a visit's questions needs."""
    return {
        "form": form,
        "name": response.questionnaire,
        "heading": HEADINGS.get(response.questionnaire, "questionnaire"),
        "draft": draft_state(link, response) | {"now": now_ms(), "levels": form.self_harm_levels},
    }


def draft_state(link: Link, response: Response) -> dict[str, Any]:
    """A response as the page's script reads it. A visit link learns only which items are done."""
    return {
        "answered_at": dict.fromkeys(response.answers, 0) | response.answered_at,
        "answers": response.answers if link.is_personal else None,
        "reported": link.is_personal and bool(response.self_harm_at),
        "submitted": bool(response.submitted_at),
    }


def is_open(visit: Visit) -> bool:
    return visit.closes_at is None or timezone.now() < visit.closes_at


@transaction.atomic
def complete_if_done(visit: Visit) -> None:
    """Mark a visit complete once every step is stored or skipped, whatever a phone claims."""
    visit = Visit.objects.select_for_update().get(pk=visit.pk)
    if not visit.completed_at and all(step.done for step in steps_of(visit)):
        visit.completed_at = timezone.now()
        visit.save(update_fields=["completed_at"])
