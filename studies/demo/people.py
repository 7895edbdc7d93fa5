"""Fills a study with made-up people: most finish, some drop out and a few come back."""

from datetime import datetime, timedelta
from itertools import count

import numpy as np
from django.utils import timezone

from studies.access.models import Study
from studies.demo import voices
from studies.participants.models import Participant, Visit
from studies.protocols.models import Protocol
from studies.recordings.models import Recording

Status = Participant.Status
RETURNED, STALLED = 3, 9
NOT_ENROLLED = [Status.STARTED] * 11 + [Status.INELIGIBLE] * 6 + [Status.INVITED] * 4
BROWSERS = dict(zip(voices.DEVICES, ("Chrome Mobile", "Mobile Safari", "Firefox"), strict=True))


def populate(protocol: Protocol) -> None:
    study, rng, now = protocol.study, np.random.default_rng(1), timezone.now()
    voices.populate(study, too_loud=range(5, voices.PEOPLE, 11))
    numbers = count(voices.PEOPLE + 1)
    for _ in range(STALLED):
        voices.new_visit(study, next(numbers), rng)
    for place, person in enumerate(study.participants.order_by("pk")):
        first, returns = person.visits.get(), place < RETURNED
        person.enrolled_at = now - timedelta(days=30 if returns else rng.uniform(1, 12))
        person.save()
        _took_place(first, protocol, person.enrolled_at)
        for order in (1, 2) if returns else ():
            scores = {"phq9": round(first.scores["phq9"] * rng.uniform(0.4, 1))}
            visit = person.visits.create(
                name=str(order + 1), order=order, scores=scores, device=first.device
            )
            voices.record(visit, rng)
            _took_place(visit, protocol, person.enrolled_at + timedelta(weeks=2 * order))
    for status in NOT_ENROLLED:
        study.participants.create(code=f"synthetic-{next(numbers)}", status=status)


def review_some(study: Study) -> None:
    """Exclude every other clipped take, and leave the rest for the visitor."""
    takes = Recording.objects.filter(visit__participant__study=study, faults=["clipped"])
    chosen = list(takes.order_by("pk").values_list("pk", flat=True))[::2]
    takes.filter(pk__in=chosen).update(excluded="Distorted", reviewed_at=timezone.now())


def _took_place(visit: Visit, protocol: Protocol, when: datetime) -> None:
    """Make it a visit on the study's own pages, which was finished if it has takes."""
    visit.protocol, visit.browser = protocol, BROWSERS[visit.device]
    visit.opens_at = visit.started_at = when
    visit.closes_at = when + timedelta(weeks=1)
    if visit.recordings.update(captured=True):
        visit.completed_at = when + timedelta(minutes=5)
    visit.save()
    visit.responses.create(questionnaire="phq9", submitted_at=when)
