"""Freezing a definition as a version. The newest published one is what a new participant gets."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.conf import settings
from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from analysis.errors import Refused
from studies.access.models import Study
from studies.protocols.definition import Definition
from studies.protocols.languages import language_name
from studies.protocols.models import ConsentText, Protocol, SafetyTeam, StudyScale, latest
from studies.protocols.starter import CONSENT, CONSENT_WITHOUT_SELF_HARM
from studies.protocols.validation import Location, rule_errors


class Obstacle(NamedTuple):
    """A reason not to publish, and the section of the editor where it is put right."""

    section: str
    message: str

    def __str__(self) -> str:
        return self.message


def obstacles(study: Study, definition: Definition) -> Iterator[Obstacle]:
    """Why real people may not be given this protocol."""
    if not definition.consent:
        yield Obstacle("consent", "Write the consent text.")
    if not (definition.tasks or definition.asked):
        yield Obstacle("tasks", "Add a task or a questionnaire.")
    for error in rule_errors(definition):
        yield Obstacle(_section_of(definition, error.location), str(error))
    if _has_unknown_sexes(definition):
        message = "In the question on sex, say which choice means female and which means male."
        yield Obstacle("background", message)
    yield from _safety_obstacles(study, definition)
    yield from _scale_obstacles(study, definition)
    needs_email = definition.safety.monitored or len(definition.windows) > 1
    if needs_email and not settings.PATAKA_SENDS_EMAIL:
        yield Obstacle(
            "safety" if definition.safety.monitored else "visits",
            "Safety alerts and reminders need email. Ask the administrator to set "
            "PATAKA_EMAIL_URL.",
        )
    essential = {
        "consent text": definition.consent,
        "crisis resources": definition.safety.resources,
    }
    for language in definition.languages[1:]:
        for what, text in essential.items():
            if text and not definition.translations[language].get(text):
                message = f"Translate the {what} into {language_name(language)}."
                yield Obstacle(f"languages/{language}", message)


def cautions(definition: Definition) -> Iterator[Obstacle]:
    """What staff have probably overlooked, although it does not prevent publishing."""
    if not definition.contact:
        message = "There is no contact text, so participants cannot reach the study's staff."
        yield Obstacle("welcome", message)
    if definition.consent in (CONSENT, CONSENT_WITHOUT_SELF_HARM):
        message = "The consent text is still the sample. Use the one your ethics board approved."
        yield Obstacle("consent", message)


def _section_of(definition: Definition, location: Location) -> str:
    match location:
        case ("translations", language, *_):
            return f"languages/{language}"
        case ("instruments", int(index), *_):
            return f"instruments/{definition.instruments[index].name}"
    return "questionnaires" if location[0] == "questions" else str(location[0])


def _has_unknown_sexes(definition: Definition) -> bool:
    return any(
        each.name == "sex"
        and each.kind == "choice"
        and not (each.female or each.male)
        and not {"F", "M"} <= set(map(definition.sex_of, each.choices))
        for each in definition.background
    )


def _safety_obstacles(study: Study, definition: Definition) -> Iterator[Obstacle]:
    safety = definition.safety
    if asking := [each for each in definition.asked.values() if each.self_harm_item]:
        reason = f"The {asking[0].title} asks about self-harm"
        remedy = ", or use the PHQ-8" if [each.name for each in asking] == ["phq9"] else ""
        if not safety.plan:
            yield Obstacle("safety", f"{reason}: write a safety plan{remedy}.")
        if not safety.resources:
            yield Obstacle("safety", f"{reason}: give crisis resources{remedy}.")
    elif not (safety.plan and safety.resources) and _still_asks_about_self_harm(study):
        yield Obstacle(
            "safety",
            "People who joined earlier are still asked about self-harm: keep the safety plan and "
            "the crisis resources.",
        )
    if safety.monitored and not SafetyTeam.objects.filter(study=study).exists():
        yield Obstacle("safety", "A monitored study needs a safety team.")


def _still_asks_about_self_harm(study: Study) -> bool:
    """Whether a visit that is still due follows a version with a self-harm item."""
    versions = study.protocol_set.exclude(stage=Protocol.Stage.PREVIEW)
    due = versions.filter(visit__completed_at=None, visit__closes_at__gt=timezone.now())
    in_use = versions.filter(pk__in=due.values("pk"))
    return any(version.definition.asks_about_self_harm for version in in_use)


def _scale_obstacles(study: Study, definition: Definition) -> Iterator[Obstacle]:
    """A short name is a column of the study's data, so it must keep one meaning."""
    sources = dict(study.scales.values_list("name", "questionnaire"))
    for section, part in (
        ("background", definition.background),
        ("questionnaires", definition.questions),
    ):
        for name in sorted(sources.keys() & {question.name for question in part}):
            yield Obstacle(
                section, f"“{name}” names a scale: give the question another short name."
            )
    if not definition.instruments:
        return
    published = study.protocol_set.filter(stage=Protocol.Stage.PUBLISHED)
    in_use = published.filter(pk__in=published.filter(visit__isnull=False).values("pk"))
    earlier = [each for version in in_use for each in version.definition.instruments]
    for new in definition.instruments:
        if any(sources.get(key, new.name) != new.name for key in new.scales()):
            reason = "Another scale of this study has that short name"
        elif any(old.name == new.name and not new.scores_like(old) for old in earlier):
            reason = "People have already enrolled with different scoring under that short name"
        else:
            continue
        yield Obstacle(f"instruments/{new.name}", f"{reason}: give {new.title} a new one.")


def asks_consent_again(study: Study, definition: Definition) -> bool:
    """Whether publishing this would change the consent version of the published study."""
    published = latest(study)
    return published is not None and not _has_content(
        published.consent, _consent_content(definition)
    )


@transaction.atomic
def freeze(study: Study, definition: Definition, stage: str = Protocol.Stage.PUBLISHED) -> Protocol:
    """A version at this stage. Freezing the same definition again gives the same version."""
    if stage != Protocol.Stage.PREVIEW and (found := list(obstacles(study, definition))):
        raise Refused(" ".join(map(str, found)))
    Study.objects.select_for_update().get(pk=study.pk)
    if (newest := latest(study, stage)) and newest.definition == definition:
        return newest
    if stage != Protocol.Stage.PREVIEW:
        _register_scales(study, definition, stage)
    versions = study.protocol_set.filter(stage=stage)
    document, consent = definition.dump(), _consent_version(study, definition)
    return versions.create(
        study=study, stage=stage, number=_next_number(versions), document=document, consent=consent
    )


def _register_scales(study: Study, definition: Definition, stage: str) -> None:
    """Store the scales of the study's own questionnaires. A pilot changes no published one."""
    published = latest(study) if stage == Protocol.Stage.PILOT else None
    fixed = published.definition.asked if published else {}
    for instrument in definition.instruments:
        store = (
            study.scales.get_or_create
            if instrument.name in fixed
            else study.scales.update_or_create
        )
        for name, scale in instrument.scales().items():
            store(
                name=name, defaults=StudyScale.columns(scale) | {"questionnaire": instrument.name}
            )


def _consent_content(definition: Definition) -> dict[str, Any]:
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


def _has_content(version: ConsentText, content: dict[str, Any]) -> bool:
    return all(getattr(version, name) == value for name, value in content.items())


def _consent_version(study: Study, definition: Definition) -> ConsentText:
    content, versions = _consent_content(definition), study.consenttext_set.all()
    for version in versions:
        if _has_content(version, content):
            return version
    return study.consenttext_set.create(number=_next_number(versions), **content)


def _next_number(versions: QuerySet) -> int:
    return (versions.aggregate(last=Max("number"))["last"] or 0) + 1
