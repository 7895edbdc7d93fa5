"""A visit as a list of steps. Where someone stands is read from what is stored, not a session."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from studies.participants.models import Visit
from studies.portal.forms import QuestionnaireForm
from studies.protocols.models import Protocol
from studies.protocols.questionnaires import QUESTIONNAIRES


@dataclass(frozen=True, slots=True)
class Step:
    template: str
    done: bool
    context: dict[str, Any]


def questionnaire_steps(visit: Visit, protocol: Protocol) -> Iterator[Step]:
    responses = {response.questionnaire: response for response in visit.responses.all()}
    for name in protocol.questionnaires:
        response = responses.get(name)
        form = QuestionnaireForm(QUESTIONNAIRES[name], initial=response.answers if response else {})
        done = bool(response and response.submitted_at)
        yield Step("portal/questionnaire.html", done, {"form": form})


def task_steps(visit: Visit, protocol: Protocol) -> Iterator[Step]:
    recorded = set(visit.recordings.values_list("task", flat=True))
    for task in protocol.tasks:
        yield Step("portal/task.html", task.name in recorded, {"task": task})


STAGES = [questionnaire_steps, task_steps]


def steps_of(visit: Visit, protocol: Protocol) -> list[Step]:
    return [step for stage in STAGES for step in stage(visit, protocol)]
