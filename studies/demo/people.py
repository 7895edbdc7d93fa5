"""Fills a study with made-up people: most finish, some drop out and a few come back."""

from datetime import timedelta

import numpy as np
from django.utils import timezone

from studies.access.models import Study
from studies.demo.voices import record
from studies.participants.models import Participant, Visit
from studies.protocols.models import Protocol
from studies.recordings.models import Recording

Status = Participant.Status
FINISHED, RETURNED, STALLED = 90, 3, 9
NOT_ENROLLED = [Status.STARTED] * 11 + [Status.INELIGIBLE] * 6 + [Status.INVITED] * 4
PHONES = (("Android", "Chrome Mobile"), ("iOS", "Mobile Safari"), ("Windows", "Firefox"))


def populate(protocol: Protocol) -> None:
    rng = np.random.default_rng(0)
    for number in range(1, FINISHED + STALLED + 1):
        returns = number <= RETURNED
        person = protocol.study.participants.create(
            code=f"synthetic-{number:02}",
            sex=str(rng.choice(["F", "M"])),
            age=int(rng.integers(18, 75)),
            enrolled_at=timezone.now() - timedelta(days=30 if returns else rng.uniform(1, 12)),
        )
        for order in range(3 if returns else 1):
            visit = _answered(person, protocol, order, rng)
            if number <= FINISHED:
                _finish(visit, rng)
    for number, status in enumerate(NOT_ENROLLED, FINISHED + STALLED + 1):
        protocol.study.participants.create(code=f"synthetic-{number}", status=status)


def review_some(study: Study) -> None:
    """Exclude every other clipped take, and leave the rest for the visitor."""
    takes = Recording.objects.filter(visit__participant__study=study, faults=["clipped"])
    chosen = list(takes.order_by("pk").values_list("pk", flat=True))[::2]
    takes.filter(pk__in=chosen).update(excluded="Distorted", reviewed_at=timezone.now())


def _answered(
    person: Participant, protocol: Protocol, order: int, rng: np.random.Generator
) -> Visit:
    assert person.enrolled_at
    opens_at = person.enrolled_at + timedelta(days=14 * order)
    device, browser = PHONES[rng.choice(len(PHONES), p=(0.5, 0.35, 0.15))]
    visit = person.visits.create(
        protocol=protocol,
        name=str(order + 1),
        order=order,
        scores={"phq9": min(round(rng.gamma(2, 4.5)), 27)},
        device=device,
        browser=browser,
        opens_at=opens_at,
        started_at=opens_at,
        closes_at=opens_at + timedelta(days=7),
    )
    visit.responses.create(questionnaire="phq9", submitted_at=opens_at)
    return visit


def _finish(visit: Visit, rng: np.random.Generator) -> None:
    assert visit.started_at
    record(visit, rng)
    visit.completed_at = visit.started_at + timedelta(seconds=rng.uniform(150, 500))
    visit.save(update_fields=["completed_at"])
