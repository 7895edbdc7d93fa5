"""Who may know who a participant is, and who may see a safety case."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from studies.access.models import Membership, Study
from studies.access.rights import Right, may, studies_with
from studies.participants.models import Case
from studies.protocols.models import SafetyTeam

COORDINATING = (Membership.Role.OWNER, Membership.Role.COORDINATOR)


def coordinated_by(user: Any) -> QuerySet[Study]:
    return studies_with(user, Right.COORDINATE)


def coordinates(user: Any, study: Study) -> bool:
    return may(user, study, Right.COORDINATE)


def watched_by(user: Any) -> QuerySet[Study]:
    """The studies whose cases a user sees. The safety team need not be members."""
    teams = SafetyTeam.objects.filter(Q(owner=user.pk) | Q(escalate_to=user.pk))
    return coordinated_by(user) | Study.objects.filter(pk__in=teams.values("study"))


def cases_of(user: Any) -> QuerySet[Case]:
    return Case.objects.filter(study__in=watched_by(user))


def may_reach(user: Any, case: Case) -> bool:
    """Whoever answers for a case needs the contact details, with or without that permission."""
    team = SafetyTeam.objects.filter(Q(owner=user.pk) | Q(escalate_to=user.pk), study=case.study)
    answers_for_it = case.owner_id == user.pk or team.exists()
    return (answers_for_it and not case.closed_at) or may(user, case.study, Right.CONTACTS)


def responders(study: Study) -> QuerySet[User]:
    """Those who can be given a case: they can sign in, see it and be mailed."""
    team = SafetyTeam.objects.filter(study=study)
    return (
        User.objects.filter(is_active=True, is_staff=True)
        .filter(
            Q(pk__in=study.memberships.filter(role__in=COORDINATING).values("user"))
            | Q(pk__in=team.values("owner"))
            | Q(pk__in=team.values("escalate_to"))
        )
        .exclude(email="")
        .order_by("username")
    )
