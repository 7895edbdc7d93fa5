"""A visit's totals, and entering those that staff rate."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from analysis.errors import Refused
from studies.access.models import Study
from studies.participants.models import Assessment, Participant, Visit
from studies.protocols.scales import Scale, staff_rated_scales

DIAGNOSIS = "diagnosis"
DIAGNOSES = {1: "depressed", 0: "not depressed"}
EARLIEST_DATE = date(1960, 1, 1)  # the year of the oldest built-in scale, the HAM-D
RATING_MARGIN = timedelta(days=7)  # how far from its visit a rating may lie


@dataclass(frozen=True, slots=True)
class Total:
    title: str
    value: str
    band: str = ""
    prorated: bool = False

    def __str__(self) -> str:
        notes = ", ".join(filter(None, [self.band, "prorated" if self.prorated else ""]))
        return f"{self.title}: {self.value}" + (f" ({notes})" if notes else "")


def title_of(name: str, scales: Mapping[str, Scale]) -> str:
    return scales[name].title if name in scales else "Diagnosis" if name == DIAGNOSIS else name


def total(name: str, value: float, scales: Mapping[str, Scale], *, prorated: bool = False) -> Total:
    """A score as staff read it."""
    words = DIAGNOSES.get(value) if name == DIAGNOSIS else None  # type: ignore[call-overload]
    band = scales[name].band(value) if name in scales else ""
    return Total(title_of(name, scales), words or f"{value:g}", band, prorated)


def totals(visit: Visit, scales: Mapping[str, Scale]) -> list[Total]:
    prorated = {
        name
        for each in visit.responses.all()
        if each.prorated and (instrument := each.instrument)
        for name in instrument.prorated_scales(each.answers)
    }
    return [
        total(name, value, scales, prorated=name in prorated)
        for name, value in sorted(visit.scores.items())
    ]


def enterable_scales(study: Study) -> dict[str, Scale]:
    return staff_rated_scales(study) | {DIAGNOSIS: Scale("Diagnosis", max(DIAGNOSES))}


def why_not_rateable(visit: Visit) -> str:
    """The reason why no score can be entered for a visit, or an empty string."""
    if visit.participant.status == Participant.Status.WITHDRAWN:
        return f"{visit.participant} has withdrawn, so no score can be added."
    if visit.opens_at and timezone.now() < visit.opens_at:
        return f"This visit opens on {visit.opens_at:%Y-%m-%d}, so it has no scores yet."
    return ""


def check_rating_date(visit: Visit, day: date) -> None:
    """Refuse a date that is impossible, or too far from the visit to go with its speech."""
    if day > timezone.localdate() + timedelta(days=1):  # it is tomorrow in some time zones
        raise Refused("This date is in the future.")
    if day < EARLIEST_DATE:
        raise Refused(f"Check the year: {day.year} is too long ago.")
    first = visit.opens_at.date() if visit.opens_at else visit.date
    last = visit.closes_at.date() if visit.closes_at else visit.date
    if first and last and not first - RATING_MARGIN <= day <= last + RATING_MARGIN:
        when = f"on {first}" if first == last else f"from {first} to {last}"
        raise Refused(
            f"This is more than {RATING_MARGIN.days} days from the visit, which is {when}."
        )


@transaction.atomic
def enter(
    visit: Visit, values: Mapping[str, float], *, rater: str, rated_on: date, by: User
) -> None:
    """Add scores to the visit's history, and make them the ones that analyses use."""
    visit = Visit.objects.select_for_update().get(pk=visit.pk)
    if reason := why_not_rateable(visit):
        raise Refused(reason)
    check_rating_date(visit, rated_on)
    scales = enterable_scales(visit.participant.study)
    for name, value in values.items():
        if not (scale := scales.get(name)):
            raise Refused(f"This study has no scale “{name}” for staff to enter.")
        if not scale.lowest <= value <= scale.highest:
            raise Refused(f"{scale.title} runs from {scale.lowest} to {scale.highest}.")
        history = visit.assessments.filter(scale=name)
        if name in visit.scores and getattr(history.last(), "value", None) != visit.scores[name]:
            visit.assessments.create(scale=name, value=visit.scores[name])  # it was imported
        visit.assessments.create(
            scale=name, value=value, rater=rater, rated_on=rated_on, entered_by=by
        )
    visit.scores |= values
    visit.save(update_fields=["scores"])


@transaction.atomic
def take_back(entry: Assessment, *, by: User) -> None:
    """Remove an entered score from its visit, unless a newer entry has replaced it."""
    visit = Visit.objects.select_for_update().get(pk=entry.visit_id)
    if entry.value is None or visit.assessments.filter(scale=entry.scale).last() != entry:
        raise Refused("That score has since been replaced or removed, so nothing was done.")
    visit.assessments.create(scale=entry.scale, value=None, entered_by=by)
    visit.scores.pop(entry.scale, None)
    visit.save(update_fields=["scores"])
