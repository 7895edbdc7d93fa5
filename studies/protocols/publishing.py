"""Freezing a definition as a version. The newest published one is what a new participant gets."""

from collections.abc import Iterator

from django.conf import settings
from django.db import transaction
from django.db.models import Max, QuerySet

from analysis.errors import Refused
from studies.access.models import Study
from studies.protocols.definition import Definition
from studies.protocols.models import ConsentText, Protocol, SafetyTeam, latest


def obstacles(study: Study, definition: Definition) -> Iterator[str]:
    """Why real people may not be given this protocol."""
    safety = definition.safety
    if not definition.consent:
        yield "Write the consent text."
    if not (definition.tasks or definition.questionnaires):
        yield "Add a task or a questionnaire."
    if "phq9" in definition.questionnaires:
        if not safety.plan:
            yield "The PHQ-9 asks about self-harm: write a safety plan, or use the PHQ-8."
        if not safety.resources:
            yield "The PHQ-9 asks about self-harm: give crisis resources, or use the PHQ-8."
    if safety.monitored and not SafetyTeam.objects.filter(study=study).exists():
        yield "A monitored study needs a safety team."
    if (safety.monitored or len(definition.windows) > 1) and not settings.PATAKA_SENDS_EMAIL:
        yield "Safety alerts and reminders need email. Ask the administrator to set PATAKA_EMAIL_URL."


@transaction.atomic
def freeze(study: Study, definition: Definition, stage: str = Protocol.Stage.PUBLISHED) -> Protocol:
    """A version at this stage. Freezing the same definition again gives the same version."""
    if stage != Protocol.Stage.PREVIEW and (found := list(obstacles(study, definition))):
        raise Refused(" ".join(found))
    Study.objects.select_for_update().get(pk=study.pk)
    document, newest = definition.model_dump(mode="json"), latest(study, stage)
    if newest and newest.document == document:
        return newest
    versions = study.protocol_set.filter(stage=stage)
    consent = _consent(study, definition)
    return versions.create(
        study=study, stage=stage, number=_next(versions), document=document, consent=consent
    )


def _consent(study: Study, definition: Definition) -> ConsentText:
    texts = (definition.consent, *definition.consent_choices.values())
    translations = {
        language: {text: known[text] for text in texts if known.get(text)}
        for language, known in definition.translations.items()
    }
    content = {
        "text": definition.consent,
        "choices": definition.consent_choices,
        "monitoring_hours": definition.safety.deadline_hours
        if definition.safety.monitored
        else None,
        "translations": {language: known for language, known in translations.items() if known},
    }
    versions = study.consenttext_set.all()
    for version in versions:
        if all(getattr(version, name) == value for name, value in content.items()):
            return version
    return study.consenttext_set.create(number=_next(versions), **content)


def _next(versions: QuerySet) -> int:
    return (versions.aggregate(last=Max("number"))["last"] or 0) + 1
