"""People whom a coordinator should look at. Pilots are real people, so they are included."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from studies.access.models import Study
from studies.participants.models import Message, Participant, Visit
from studies.protocols.models import Protocol
from studies.recordings.models import RETAKE, Recording

STUCK_AFTER = timedelta(hours=2)
DUE_WITHIN = timedelta(days=2)
MISSED_FOR = timedelta(days=14)
ANSWER_S = 1


@dataclass(frozen=True, slots=True)
class Suspicion:
    reason: str
    people: list[tuple[int, str]]  # each one's key and code


def enrolled(study: Study) -> QuerySet[Participant]:
    people = study.participants.filter(status=Participant.Status.ENROLLED)
    return people.exclude(stage=Protocol.Stage.PREVIEW)


def behind(study: Study) -> QuerySet[Visit]:
    """Unfinished visits that stalled, close soon or closed lately. Those still open come first."""
    now = timezone.now()
    retakes = Recording.objects.filter(visit=OuterRef("pk"), excluded=RETAKE)
    visits = Visit.objects.filter(
        participant__in=enrolled(study),
        completed_at=None,
        opens_at__lte=now,
        closes_at__gt=now - MISSED_FOR,
    ).annotate(retake=Exists(retakes), closed=Q(closes_at__lte=now))
    stalled = Q(started_at__lt=now - STUCK_AFTER)
    due = Q(closes_at__lt=now + DUE_WITHIN, opens_at__lt=now - STUCK_AFTER)
    late = visits.filter(stalled | due | Q(retake=True))
    return late.select_related("participant").order_by("closed", "closes_at", "pk")


def suspicions(study: Study) -> list[Suspicion]:
    return [
        *_same_audio(study),
        *_same_prolific_id(study),
        *_same_address(study),
        *_too_fast(study),
    ]


def _same_audio(study: Study) -> list[Suspicion]:
    """Different stretches of one file, such as two sides of an interview, are not the same."""
    takes = Recording.objects.filter(visit__participant__in=enrolled(study))
    repeated = takes.values("sha256").annotate(n=Count("pk")).filter(n__gt=1).values("sha256")
    columns = ("visit__participant", "visit__participant__code", "sha256", "start_s")
    return _sharing("The same audio", takes.filter(sha256__in=repeated).values_list(*columns))


def _same_prolific_id(study: Study) -> list[Suspicion]:
    people = enrolled(study).filter(prolific__has_key="PROLIFIC_PID")
    rows = people.values_list("pk", "code", "prolific__PROLIFIC_PID")
    return _sharing("The same Prolific ID", rows)


def _same_address(study: Study) -> list[Suspicion]:
    """Addresses are encrypted, but each mail that was queued has a hash of its address."""
    mails = Message.objects.filter(participant__in=enrolled(study))
    rows = mails.values_list("participant", "participant__code", "address_digest")
    return _sharing("The same email address", rows)


def _sharing(reason: str, rows: Iterable[tuple[Any, ...]]) -> list[Suspicion]:
    """Each group of people whose rows are the same after the person's key and code."""
    holders = defaultdict(set)
    for row in rows:
        holders[row[2:]].add(row[:2])
    groups = {tuple(sorted(people)) for people in holders.values() if len(people) > 1}
    return [Suspicion(reason, list(people)) for people in sorted(groups)]


def _too_fast(study: Study) -> list[Suspicion]:
    """Visits with nothing skipped that took less than their shortest takes and answers would."""
    hurried = Q(pk__in=[])
    for protocol in study.protocol_set.exclude(stage=Protocol.Stage.PREVIEW):
        least_s = sum(task.shortest_s * len(task.prompts) for task in protocol.definition.tasks)
        least_s += ANSWER_S * sum(len(each.items) for each in protocol.definition.asked.values())
        hurried |= Q(protocol=protocol, took__lt=timedelta(seconds=least_s))
    visits = Visit.objects.filter(participant__in=enrolled(study), skipped=[])
    timed = visits.annotate(took=F("completed_at") - F("started_at")).filter(hurried)
    rows = timed.order_by("pk").values_list("name", "took", "participant", "participant__code")
    return [
        Suspicion(f"Visit {name} took only {took.total_seconds():.0f} s", [(pk, code)])
        for name, took, pk, code in rows
    ]
