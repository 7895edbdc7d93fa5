from collections.abc import Mapping

from django.db import transaction
from django.utils import timezone

from studies.participants.models import Response, Visit
from studies.protocols.questionnaires import Questionnaire


@transaction.atomic
def save_answers(
    visit: Visit, questionnaire: Questionnaire, answers: Mapping[str, int], *, submit: bool
) -> Response:
    """Keep a draft or, with `submit`, the final answers and their total.

    A report of self-harm is kept whenever it arrives, even if the answer is changed afterwards.
    """
    total = questionnaire.total(answers)
    visit = Visit.objects.select_for_update().get(pk=visit.pk)
    response, _ = visit.responses.get_or_create(questionnaire=questionnaire.name)
    if questionnaire.reports_self_harm(answers) and not response.self_harm_at:
        response.self_harm_at = timezone.now()
    if not response.submitted_at:
        response.answers = dict(answers)
        response.submitted_at = timezone.now() if submit else None
        if submit and total is not None:
            visit.scores[questionnaire.name] = total
            visit.save(update_fields=["scores"])
    response.save()
    return response
