"""Adding, changing and removing the scales that a study's staff rate."""

import math
import re
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from analysis.errors import Refused
from studies.access.models import Study
from studies.participants.models import Assessment, Visit
from studies.protocols.models import StudyScale
from studies.protocols.scales import RESERVED_NAMES, Scale, scales_of

NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")
CODES_SHOWN = 5


@transaction.atomic
def add_scale(study: Study, name: str, scale: Scale) -> int:
    """Add a scale, and turn the covariates of that name into its scores. Returns their number."""
    Study.objects.select_for_update().get(pk=study.pk)
    if not NAME.fullmatch(name):
        raise Refused(
            f"“{name}” cannot name a scale. Use up to 40 lower-case letters, digits and "
            "underscores, starting with a letter."
        )
    if name in RESERVED_NAMES or name in scales_of(study):
        raise Refused(f"The short name “{name}” is taken.")
    if _names_a_question(study, name):
        raise Refused(f"A question in the protocol has the short name “{name}”.")
    study.scales.create(name=name, **StudyScale.columns(scale))
    moved = _move_covariates(study, name)
    _check_scores(study, name, scale)
    return moved


@transaction.atomic
def change_scale(row: StudyScale, scale: Scale) -> None:
    _check_scores(row.study, row.name, scale)
    StudyScale.objects.filter(pk=row.pk).update(**StudyScale.columns(scale))


@transaction.atomic
def remove_scale(row: StudyScale) -> None:
    """Remove a scale that has never held a score."""
    Study.objects.select_for_update().get(pk=row.study_id)
    entered = Assessment.objects.filter(visit__participant__study=row.study, scale=row.name)
    if entered.exists() or scored_visits(row.study, row.name).exists():
        raise Refused(f"{row.title} has scores, so it cannot be removed.")
    row.delete()


def scored_visits(study: Study, name: str) -> QuerySet[Visit]:
    return Visit.objects.filter(participant__study=study, scores__has_key=name)


def _names_a_question(study: Study, name: str) -> bool:
    """Whether participants' answers are stored as a covariate of that name."""
    documents = study.protocol_set.exclude(stage="preview").values_list("document", flat=True)
    return any(
        question["name"] == name
        for document in documents
        for question in (*document["background"], *document["questions"])
    )


def _check_scores(study: Study, name: str, scale: Scale) -> None:
    visits = scored_visits(study, name).select_related("participant")
    outside = [
        f"{visit} has {visit.scores[name]:g}"
        for visit in visits
        if not scale.lowest <= visit.scores[name] <= scale.highest
    ]
    if outside:
        raise Refused(
            f"{scale.title} would run from {scale.lowest} to {scale.highest}, but "
            f"{'; '.join(outside[:CODES_SHOWN])}."
        )


def _move_covariates(study: Study, name: str) -> int:
    """An import keeps a column on each recording, and on the visit and person if it is constant."""
    visits: Any = Visit.objects.filter(participant__study=study).select_related("participant")
    moved = 0
    for visit in visits.select_for_update(of=["self"]).prefetch_related("recordings"):
        values = _pop(visit, name)
        for take in visit.recordings.all():
            if found := _pop(take, name):
                values += found
                take.save(update_fields=["covariates"])
        if not (values := values or _pop(visit.participant, name)):
            continue
        numbers = {_number(value, visit, name) for value in values} - {None}
        numbers |= {visit.scores[name]} if name in visit.scores else set()
        if len(numbers) > 1:
            raise Refused(
                f"{visit} has more than one value of “{name}”, so it cannot become a score."
            )
        if numbers:
            visit.scores[name] = numbers.pop()
            moved += 1
        visit.save(update_fields=["scores", "covariates"])
    for person in study.participants.select_for_update():
        if _pop(person, name):
            person.save(update_fields=["covariates"])
    return moved


def _pop(row: Any, name: str) -> list[Any]:
    """Take a covariate out of a row, however its name is capitalised or spaced."""
    keys = [key for key in row.covariates if re.sub(r"[\s-]+", "_", key.lower()) == name]
    return [row.covariates.pop(key) for key in keys]


def _number(value: Any, visit: Visit, name: str) -> float | None:
    text = str(value).strip().lower()
    if text in ("", "na", "n/a", "nan", "none"):
        return None
    try:
        number = float({"yes": "1", "true": "1", "no": "0", "false": "0"}.get(text, text))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise Refused(f"{visit} has “{value}” in the column “{name}”, which is not a number.")
    return number
