"""Which screen comes next for someone."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from studies.participants.answers import BACKGROUND, QUESTIONS
from studies.participants.models import Participant, Response, Visit
from studies.portal.capture.steps import task_steps
from studies.portal.forms import (
    AnswersForm,
    ConsentForm,
    ContactForm,
    EligibilityForm,
    QuestionnaireForm,
    QuestionsForm,
)
from studies.portal.steps import Step
from studies.protocols.models import Protocol
from studies.protocols.questionnaires import QUESTIONNAIRES

Status = Participant.Status
ENDED: dict[str, str] = {
    Status.WITHDRAWN: "portal/withdrawn.html",
    Status.INELIGIBLE: "portal/ineligible.html",
}


def before_visits(person: Participant, protocol: Protocol, data: Any = None) -> Step | None:
    """What stands between someone and their visit. Its form is bound to `data`, if given."""
    definition, action = protocol.definition, reverse("portal:resume", args=[person.token])
    if person.status in ENDED:
        return Step("ended", ENDED[person.status], False)
    if person.status == Status.INVITED:
        return Step("welcome", "portal/welcome.html", False)
    if person.status == Status.STARTED and definition.eligibility and not person.eligible:
        form = EligibilityForm(definition.eligibility, data)
        context = {"form": form, "action": action, "heading": _("Is this study for you?")}
        return Step("eligibility", "portal/questions.html", False, context)
    consents = list(person.consents.all())
    if not (consent := next((c for c in consents if c.text_id == protocol.consent_id), None)):
        context = {"form": ConsentForm(protocol.consent, data), "again": bool(consents)}
        return Step("consent", "portal/consent.html", False, context)
    reasons = {"monitored": definition.safety.monitored, "repeated": person.visits.count() > 1}
    recontact = consent.choices.get("recontact")
    if not person.contact_asked and (recontact or any(reasons.values())):
        context = {"form": ContactForm(data, **reasons), "recontact": recontact, **reasons}
        return Step("contact", "portal/contact.html", False, context)
    return None


def forms_of(visit: Visit) -> dict[str, Callable[..., AnswersForm]]:
    """A visit's sets of questions, in order. The background is asked until it is once answered."""
    assert visit.protocol
    definition = visit.protocol.definition
    forms: dict[str, Callable[..., AnswersForm]] = {}
    answered = Response.objects.filter(
        visit__participant=visit.participant_id,
        questionnaire=BACKGROUND,
        submitted_at__isnull=False,
    )
    if definition.background and not answered.exclude(visit=visit).exists():
        forms[BACKGROUND] = partial(QuestionsForm, definition.background)
    if definition.questions:
        forms[QUESTIONS] = partial(QuestionsForm, definition.questions)
    for name in definition.questionnaires:
        forms[name] = partial(QuestionnaireForm, QUESTIONNAIRES[name])
    return forms


def question_step(visit: Visit, name: str, form: AnswersForm, *, done: bool = False) -> Step:
    headings = {BACKGROUND: _("About you"), QUESTIONS: _("About today")}
    context = {
        "form": form,
        "heading": headings.get(name, _("How you have been")),
        "action": reverse("portal:answer", args=[visit.participant.token, visit.pk, name]),
        "drafts": True,
    }
    return Step(name, "portal/questions.html", done, context)


def steps_of(visit: Visit) -> Iterator[Step]:
    responses = {response.questionnaire: response for response in visit.responses.all()}
    for name, form in forms_of(visit).items():
        response = responses.get(name, Response())
        yield question_step(
            visit, name, form(initial=response.answers), done=bool(response.submitted_at)
        )
    yield from task_steps(visit)


def complete(visit: Visit) -> None:
    """Completion follows from what is stored, never from what a phone claims."""
    visit.completed_at = visit.completed_at or timezone.now()
    visit.save(update_fields=["completed_at"])
