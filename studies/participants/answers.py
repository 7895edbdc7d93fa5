"""Keeping answers as they are given, and what follows from the final ones."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.utils import timezone

from studies.participants.models import SEXES, Participant, Response, Visit
from studies.participants.safety import report_self_harm
from studies.protocols.questionnaires import QUESTIONNAIRES

BACKGROUND, QUESTIONS = "background", "questions"


@transaction.atomic
def save_answers(
    visit: Visit, name: str, answers: Mapping[str, Any], *, submit: bool, self_harm: int = 0
) -> Response:
    """Keep a draft or, with `submit`, the final answers. Skipped items are left out of `answers`.

    `self_harm` is the highest answer that the item has had on the page. A report of self-harm is
    kept whenever it arrives, even if the answer was changed or the form already sent.
    """
    visit = Visit.objects.select_for_update().get(pk=visit.pk)
    response, _ = visit.responses.get_or_create(questionnaire=name)
    if item := name in QUESTIONNAIRES and QUESTIONNAIRES[name].self_harm_item:
        response.self_harm_answer = max(response.self_harm_answer, answers.get(item, 0), self_harm)
    is_new_report = response.self_harm_answer and not response.self_harm_at
    if is_new_report:
        response.self_harm_at = timezone.now()
    if not response.submitted_at:
        response.answers = dict(answers)
        if submit:
            response.submitted_at = timezone.now()
            _conclude(visit, response)
    response.save()
    if is_new_report:
        report_self_harm(response)
    return response


def _conclude(visit: Visit, response: Response) -> None:
    name, answers = response.questionnaire, dict(response.answers)
    if name == BACKGROUND:
        _describe(visit.participant, answers)
    elif name == QUESTIONS:
        visit.covariates |= answers
    elif (total := QUESTIONNAIRES[name].total(answers)) is not None:
        visit.scores[name] = total
        response.prorated = len(answers) < len(QUESTIONNAIRES[name].items)
    visit.save(update_fields=["scores", "covariates"])


def _describe(person: Participant, answers: dict[str, Any]) -> None:
    """Questions called `age` and `sex` fill those fields. The rest become covariates."""
    if isinstance(answers.get("age"), int):
        person.age = answers.pop("age")
    if sex := answers.pop("sex", None):
        person.sex = SEXES.get(str(sex).lower(), "")
        answers |= {} if person.sex else {"sex_as_given": sex}
    person.covariates |= answers
    person.save(update_fields=["age", "sex", "covariates"])
