"""Who may know who a participant is, and who may see a safety case."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from studies.access.models import Membership, Study, studies_of
from studies.participants.models import Case
from studies.protocols.models import SafetyTeam

COORDINATING = (Membership.Role.OWNER, Membership.Role.COORDINATOR)


def coordinated_by(user: Any) -> QuerySet[Study]:
    owned, coordinated = (studies_of(user, role=role) for role in COORDINATING)
    return owned | coordinated


def coordinates(user: Any, study: Study) -> bool:
    return coordinated_by(user).filter(pk=study.pk).exists()


def watched_by(user: Any) -> QuerySet[Study]:
    """The studies whose cases a user sees. The safety team need not be members."""
    teams = SafetyTeam.objects.filter(Q(owner=user.pk) | Q(escalate_to=user.pk))
    return coordinated_by(user) | Study.objects.filter(pk__in=teams.values("study"))


def cases_of(user: Any) -> QuerySet[Case]:
    return Case.objects.filter(study__in=watched_by(user))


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
