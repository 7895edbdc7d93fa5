"""People whom a coordinator should look at. Pilots are real people, so they are included."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from studies.access.models import Study
from studies.participants.models import Participant, Visit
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
    return [*_same_audio(study), *_same_prolific_id(study), *_too_fast(study)]


def _same_audio(study: Study) -> list[Suspicion]:
    """Different stretches of one file, such as two sides of an interview, are not the same."""
    takes = Recording.objects.filter(visit__participant__in=enrolled(study))
    repeated = takes.values("sha256").annotate(n=Count("pk")).filter(n__gt=1).values("sha256")
    columns = ("sha256", "start_s", "visit__participant", "visit__participant__code")
    owners = defaultdict(set)
    for sha256, start_s, pk, code in takes.filter(sha256__in=repeated).values_list(*columns):
        owners[sha256, start_s].add((pk, code))
    groups = {tuple(sorted(people)) for people in owners.values() if len(people) > 1}
    return [Suspicion("The same audio", list(people)) for people in sorted(groups)]


def _same_prolific_id(study: Study) -> list[Suspicion]:
    holders = defaultdict(list)
    people = enrolled(study).filter(prolific__has_key="PROLIFIC_PID").order_by("pk")
    for own_id, pk, code in people.values_list("prolific__PROLIFIC_PID", "pk", "code"):
        holders[own_id].append((pk, code))
    return [Suspicion("The same Prolific ID", each) for each in holders.values() if len(each) > 1]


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
