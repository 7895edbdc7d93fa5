"""The life of a safety case: opened by an answer, escalated by the clock, closed by staff."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from analysis.errors import Refused
from studies.access.models import Study
from studies.access.rights import Right, may
from studies.participants.alerts import alert
from studies.participants.models import Alert, Case, CaseEntry, Response
from studies.participants.staff import responders
from studies.protocols.models import Protocol, SafetyTeam


@transaction.atomic
def report_self_harm(response: Response) -> Case | None:
    """Open the response's one case, or reopen it, and send the alert. None where nobody monitors.

    Call it for the first report and for each higher answer. An open case stays as it is.
    """
    participant = response.visit.participant
    protocol = participant.governing
    if not protocol or participant.stage == Protocol.Stage.PREVIEW:
        return None
    safety = protocol.definition.safety
    if not safety.monitored:
        return None
    team = SafetyTeam.objects.filter(study=participant.study).first()
    now = timezone.now()
    opening = {
        "protocol": protocol,
        "owner": _default_owner(participant.study) or (team and team.owner),
        "deadline": now + timedelta(hours=safety.deadline_hours),
    }
    case, is_new = Case.objects.select_for_update().get_or_create(
        response=response, defaults={"study": participant.study, "opened_at": now, **opening}
    )
    if case.closed_at:
        reopened = {"closed_at": None, "outcome": "", "escalated_at": None, **opening}
        Case.objects.filter(pk=case.pk).update(**reopened)
        case.refresh_from_db()
        text = "They gave a higher answer after the case was closed, so it is open again."
        case.log.create(kind=CaseEntry.Kind.NOTE, text=text)
    elif not is_new:
        return case
    alert(case, _recipients(case, team.owner if team else None))
    return case


def listed_cases(study: Study) -> QuerySet[Case]:
    """A study's cases as lists show them. `unsent` says whether an alert has yet to go out."""
    unsent = Exists(Alert.objects.filter(case=OuterRef("pk"), sent_at=None))
    cases = study.cases.annotate(unsent=unsent)
    return cases.select_related("response__visit__participant", "owner")


def escalate_overdue() -> None:
    now = timezone.now()
    overdue = Case.objects.filter(closed_at=None, escalated_at=None, deadline__lte=now)
    for case in overdue.select_related("study"):
        with transaction.atomic():
            if overdue.filter(pk=case.pk).update(escalated_at=now):
                team = SafetyTeam.objects.filter(study=case.study).first()
                users = _recipients(case, team.escalate_to if team else None)
                names = ", ".join(map(str, users)) or "nobody, as no one can be emailed"
                text = f"The deadline passed. Escalated to {names}."
                case.log.create(kind=CaseEntry.Kind.ESCALATED, text=text)
                alert(case, users)


def reassign_orphaned_cases() -> None:
    """Hand on each open case whose owner has left the study or can no longer sign in."""
    cases = Case.objects.filter(closed_at=None, owner__isnull=False)
    for case in cases.select_related("study", "owner"):
        former = case.owner
        if former and former.is_staff and may(former, case.study, Right.SAFETY):
            continue
        owner = _default_owner(case.study)
        with transaction.atomic():
            if cases.filter(pk=case.pk, owner=former).update(owner=owner):
                text = f"{former} can no longer open this case. Given to {owner or 'nobody'}."
                case.log.create(kind=CaseEntry.Kind.REASSIGNED, text=text)
                case.alerts.filter(to=former, sent_at=None).delete()
                alert(case, _recipients(case, owner))


@transaction.atomic
def reassign(case: Case, *, owner: User, by: User) -> None:
    _change_open(case, owner=owner)
    text = f"Taken by {owner}." if owner == by else f"Given to {owner}."
    case.log.create(kind=CaseEntry.Kind.REASSIGNED, text=text, author=by)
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


def _default_owner(study: Study) -> User | None:
    """The first who can respond: of the safety team, or else of the owners and coordinators."""
    able = list(responders(study))
    team = SafetyTeam.objects.filter(study=study).first()
    preferred = [team.owner, team.escalate_to] if team else []
    return next((user for user in (*preferred, *able) if user in able), None)


def _recipients(case: Case, first: User | None) -> list[User]:
    """That person or, if they have left or have no address, everyone else who could respond."""
    able = list(responders(case.study))
    if first is None:
        return able
    return [first] if first in able or not able else able
