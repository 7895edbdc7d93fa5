"""What a member of staff may do in a study. Every page asks here."""

from enum import Enum
from functools import cache, partial
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import Http404

from studies.access.models import Membership, Study, studies_of


class Right(Enum):
    """An owner has them all. The last three are granted to others one by one."""

    VIEW = "see this study"
    MANAGE = "manage this study"
    COORDINATE = "manage this study's participants"
    ANALYSE = "analyse this study"
    SAFETY = "see this study's safety cases"
    CONTACTS = "see contact details"
    AUDIO = "hear audio"
    EXPORT = "export data"


HOLDERS = {
    Right.VIEW: Q(role__in=Membership.Role.values),
    Right.MANAGE: Q(),
    Right.COORDINATE: Q(role=Membership.Role.COORDINATOR),
    Right.SAFETY: Q(role=Membership.Role.COORDINATOR),
    Right.ANALYSE: Q(role=Membership.Role.ANALYST),
    Right.CONTACTS: Q(contacts=True),
    Right.AUDIO: Q(audio=True),
    Right.EXPORT: Q(export=True),
}


def studies_with(user: Any, right: Right) -> QuerySet[Study]:
    if user.is_superuser or not user.is_active:
        return studies_of(user)
    holding = Q(role=Membership.Role.OWNER) | HOLDERS[right]
    held = Q(pk__in=user.memberships.filter(holding).values("study"))
    if right is Right.SAFETY:  # whoever is sent an alert can open it, member or not
        held |= Q(safety_team__owner=user) | Q(safety_team__escalate_to=user)
    return Study.objects.filter(held)


def may(user: Any, study: Study, right: Right) -> bool:
    return studies_with(user, right).filter(pk=study.pk).exists()


class Rights:
    """One user's rights in one study, each looked up once. A template reads `rights.AUDIO`."""

    def __init__(self, user: Any, study: Study) -> None:
        self._may = cache(partial(may, user, study))

    def __contains__(self, right: Right) -> bool:
        return self._may(right)

    def __getitem__(self, name: str) -> bool:
        return Right[name] in self


def require(user: Any, study: Study, right: Right) -> None:
    """Refuse with 403 a member who lacks the right, and with 404 anyone else."""
    if may(user, study, right):
        return
    if may(user, study, Right.VIEW):
        raise PermissionDenied(
            f"You do not have permission to {right.value}. Ask an owner of the study."
        )
    raise Http404
