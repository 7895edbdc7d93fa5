"""Publishing adds a version. The newest one is what a new participant gets."""

from collections.abc import Sequence
from dataclasses import asdict

from analysis.errors import Refused
from studies.access.models import Study
from studies.protocols.models import DEFINITION_FORMAT, ConsentText, Protocol, Task
from studies.protocols.questionnaires import QUESTIONNAIRES


def publish_protocol(
    study: Study, *, tasks: Sequence[Task], questionnaires: Sequence[str], crisis_resources: str
) -> Protocol:
    for name in questionnaires:
        if name not in QUESTIONNAIRES:
            raise Refused(f"There is no questionnaire called {name!r}.")
        if QUESTIONNAIRES[name].self_harm_item and not crisis_resources.strip():
            raise Refused(f"{name} asks about self-harm, so the protocol needs crisis resources.")
    definition = {
        "format": DEFINITION_FORMAT,
        "tasks": [asdict(task) for task in tasks],
        "questionnaires": list(questionnaires),
        "crisis_resources": crisis_resources,
    }
    return study.protocol_set.create(number=study.protocol_set.count() + 1, definition=definition)


def publish_consent(study: Study, text: str) -> ConsentText:
    return study.consenttext_set.create(number=study.consenttext_set.count() + 1, text=text)


def is_open(study: Study) -> bool:
    return study.protocol_set.exists() and study.consenttext_set.exists()
