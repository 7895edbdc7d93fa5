"""Freezing a definition as a version. The newest published one is what a new participant gets."""

from collections.abc import Iterator
from typing import Any, Self

from django.conf import settings
from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from analysis.errors import Refused
from studies.access.models import Study
from studies.protocols.definition import Definition
from studies.protocols.languages import language_name
from studies.protocols.models import ConsentText, Protocol, SafetyTeam, latest


class Obstacle(str):
    """A sentence that knows the section of the editor where it is put right."""

    section: str

    def __new__(cls, section: str, sentence: str) -> Self:
        obstacle = super().__new__(cls, sentence)
        obstacle.section = section
        return obstacle


def obstacles(study: Study, definition: Definition) -> Iterator[Obstacle]:
    """Why real people may not be given this protocol."""
    safety = definition.safety
    if not definition.consent:
        yield Obstacle("consent", "Write the consent text.")
    if not (definition.tasks or definition.questionnaires):
        yield Obstacle("tasks", "Add a task or a questionnaire.")
    if "phq9" in definition.questionnaires:
        needs = "The PHQ-9 asks about self-harm: {}, or use the PHQ-8."
        if not safety.plan:
            yield Obstacle("safety", needs.format("write a safety plan"))
        if not safety.resources:
            yield Obstacle("safety", needs.format("give crisis resources"))
    elif not (safety.plan and safety.resources) and _still_asks_item_nine(study):
        yield Obstacle(
            "safety",
            "People who joined earlier are still asked about self-harm: keep the safety plan and "
            "the crisis resources.",
        )
    if safety.monitored and not SafetyTeam.objects.filter(study=study).exists():
        yield Obstacle("safety", "A monitored study needs a safety team.")
    if (safety.monitored or len(definition.windows) > 1) and not settings.PATAKA_SENDS_EMAIL:
        yield Obstacle(
            "safety" if safety.monitored else "visits",
            "Safety alerts and reminders need email. Ask the administrator to set "
            "PATAKA_EMAIL_URL.",
        )
    essential = {"consent text": definition.consent, "crisis resources": safety.resources}
    for language in definition.languages[1:]:
        for what, text in essential.items():
            if text and not definition.translations[language].get(text):
                sentence = f"Translate the {what} into {language_name(language)}."
                yield Obstacle(f"languages/{language}", sentence)


def _still_asks_item_nine(study: Study) -> bool:
    """Visits keep the version that they were planned with, but get the newest safety plan."""
    versions = study.protocol_set.exclude(stage=Protocol.Stage.PREVIEW)
    due = versions.filter(visit__completed_at=None, visit__closes_at__gt=timezone.now())
    in_use = versions.filter(pk__in=due.values("pk"))
    return any("phq9" in version.definition.questionnaires for version in in_use)


def asks_consent_again(study: Study, definition: Definition) -> bool:
    """Whether publishing this would change the consent version of the published study."""
    published = latest(study)
    return published is not None and not _says(published.consent, _agreement(definition))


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


def _agreement(definition: Definition) -> dict[str, Any]:
    texts = (definition.consent, *definition.consent_choices.values())
    translations = {
        language: {text: known[text] for text in texts if known.get(text)}
        for language, known in definition.translations.items()
    }
    return {
        "text": definition.consent,
        "choices": definition.consent_choices,
        "monitoring_hours": definition.safety.deadline_hours
        if definition.safety.monitored
        else None,
        "translations": {language: known for language, known in translations.items() if known},
    }


def _says(version: ConsentText, content: dict[str, Any]) -> bool:
    return all(getattr(version, name) == value for name, value in content.items())


def _consent(study: Study, definition: Definition) -> ConsentText:
    content, versions = _agreement(definition), study.consenttext_set.all()
    for version in versions:
        if _says(version, content):
            return version
    return study.consenttext_set.create(number=_next(versions), **content)


def _next(versions: QuerySet) -> int:
    return (versions.aggregate(last=Max("number"))["last"] or 0) + 1
