"""Listening to takes, and deciding on each."""

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from analysis.errors import Refused
from studies.access.models import Study
from studies.dashboards.worklist import enrolled
from studies.participants import retakes
from studies.participants.enrolment import latest_visit
from studies.participants.models import Visit
from studies.participants.retakes import LONGEST_REASON
from studies.portal.journey import complete_if_done
from studies.recordings.models import RETAKE, Recording

FLAGGED = ~Q(faults=[])
REASONS = ("Background noise", "Another voice", "Wrong task", "Too quiet", "Distorted")
VERDICTS = {
    "accept": "accepted a recording",
    "exclude": "excluded a recording",
    "retake": "asked for a retake",
}


def reviewable(study: Study) -> QuerySet[Recording]:
    takes = Recording.objects.filter(visit__participant__in=enrolled(study))
    return takes.exclude(status=Recording.Status.PENDING)


def unreviewed(study: Study) -> QuerySet[Recording]:
    """Flagged takes first, and then the oldest."""
    takes = reviewable(study).filter(reviewed_at=None, excluded="")
    return takes.alias(flagged=FLAGGED).order_by("-flagged", "pk")


def can_retake(take: Recording) -> bool:
    """Only in the visit's window: later speech would no longer go with the visit's scores."""
    visit = take.visit
    is_open = visit.closes_at is not None and timezone.now() < visit.closes_at
    return take.captured and is_open and latest_visit(visit.participant) == visit


@transaction.atomic
def decide(take: Recording, verdict: str, reason: str = "") -> None:
    """Accept a take, exclude it or ask for a retake. A later verdict replaces an earlier one."""
    visit = Visit.objects.select_for_update().get(pk=take.visit_id)
    reason = " ".join(reason.replace("\0", "").split())
    outcomes = {"accept": "", "exclude": reason, "retake": RETAKE}
    if verdict not in outcomes:
        raise Refused("Choose to accept the recording, exclude it or ask for a retake.")
    if verdict == "exclude" and (reason in ("", RETAKE) or len(reason) > LONGEST_REASON):
        raise Refused(f"Give a reason, in up to {LONGEST_REASON} characters.")
    if verdict == "retake" and not can_retake(take):
        raise Refused("This visit is not open, so the participant cannot record again.")
    slot = visit.recordings.filter(task=take.task, slot=take.slot, captured=True)
    if take.captured and slot.exclude(pk=take.pk).exclude(excluded=RETAKE).exists():
        raise Refused("A retake has replaced this recording.")
    visit.recordings.filter(pk=take.pk).update(
        excluded=outcomes[verdict], reviewed_at=timezone.now()
    )
    if verdict == "retake":
        retakes.request(visit, task=take.task, slot=take.slot, reason=reason)
        visit.completed_at = None
        visit.save(update_fields=["completed_at"])
    elif take.excluded == RETAKE:
        retakes.cancel(visit, task=take.task, slot=take.slot)
        complete_if_done(visit)
