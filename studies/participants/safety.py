"""The life of a safety case: opened by an answer, escalated by the clock, closed by staff."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from analysis.errors import Refused
from studies.participants.alerts import alert
from studies.participants.models import Case, CaseEntry, Response
from studies.participants.staff import responders
from studies.protocols.models import Protocol, SafetyTeam


@transaction.atomic
def report_self_harm(response: Response) -> Case | None:
    """The response's one case, opened and alerted if it is new; None where nobody monitors."""
    participant = response.visit.participant
    protocol = participant.governing
    if not protocol or participant.stage == Protocol.Stage.PREVIEW:
        return None
    safety = protocol.definition.safety
    if not safety.monitored:
        return None
    team = SafetyTeam.objects.filter(study=participant.study).first()
    now = timezone.now()
    case, is_new = Case.objects.get_or_create(
        response=response,
        defaults={
            "study": participant.study,
            "protocol": protocol,
            "owner": team.owner if team else None,
            "opened_at": now,
            "deadline": now + timedelta(hours=safety.deadline_hours),
        },
    )
    if is_new:
        alert(case, _recipients(case, case.owner))
    return case


def escalate_overdue() -> None:
    now = timezone.now()
    overdue = Case.objects.filter(closed_at=None, escalated_at=None, deadline__lte=now)
    for case in overdue.select_related("study"):
        with transaction.atomic():
            if overdue.filter(pk=case.pk).update(escalated_at=now):
                team = SafetyTeam.objects.filter(study=case.study).first()
                users = _recipients(case, team.escalate_to if team else None)
                names = ", ".join(map(str, users)) or "nobody, as no one can be mailed"
                text = f"The deadline passed. Escalated to {names}."
                case.log.create(kind=CaseEntry.Kind.ESCALATED, text=text)
                alert(case, users)


@transaction.atomic
def reassign(case: Case, *, owner: User, by: User) -> None:
    _change_open(case, owner=owner)
    case.log.create(kind=CaseEntry.Kind.REASSIGNED, text=f"Given to {owner}.", author=by)
    if owner != by:
        alert(case, [owner])


@transaction.atomic
def close(case: Case, *, outcome: str, summary: str, by: User) -> None:
    _change_open(case, outcome=outcome, closed_at=timezone.now())
    text = f"{Case.Outcome(outcome).label}. {summary}"
    case.log.create(kind=CaseEntry.Kind.CLOSED, text=text, author=by)


def _change_open(case: Case, **fields: object) -> None:
    if not Case.objects.filter(pk=case.pk, closed_at=None).update(**fields):
        raise Refused("This case is closed already.")


def _recipients(case: Case, first: User | None) -> list[User]:
    """That person or, if they have left or have no address, everyone else who could respond."""
    able = list(responders(case.study))
    if first is None:
        return able
    return [first] if first in able or not able else able
