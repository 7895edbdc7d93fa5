from typing import Any

from django import template
from django.conf import settings
from django.db.models import Count, Q
from django.urls import reverse
from django.utils import timezone

from studies.access.qr import qr_svg
from studies.participants import scores, staff
from studies.participants.models import Participant, Visit

register = template.Library()
register.filter(scores.totals)


@register.inclusion_tag("participants/open_cases.html")
def open_cases(user: Any) -> dict[str, int]:
    if not user.is_staff:
        return {}
    return (
        staff.cases_of(user)
        .filter(closed_at=None)
        .aggregate(
            open=Count("pk", distinct=True),
            overdue=Count("pk", distinct=True, filter=Q(deadline__lte=timezone.now())),
            unsent=Count("alerts", filter=Q(alerts__sent_at=None)),
        )
    )


@register.inclusion_tag("participants/personal_link.html", takes_context=True)
def personal_link(context: Any, participant: Participant) -> dict[str, object]:
    path = reverse("portal:resume", args=[participant.token])
    url = context["request"].build_absolute_uri(settings.PATAKA_URL + path)
    return {"url": url, "qr": qr_svg(url)}


@register.filter
def state(visit: Visit) -> str:
    now = timezone.now()
    if visit.completed_at:
        return "completed"
    if not (visit.opens_at and visit.closes_at):
        return "imported"
    if visit.closes_at <= now:
        return "unfinished" if visit.started_at else "missed"
    if visit.started_at:
        return "started"
    return "open" if visit.opens_at <= now else "not open yet"
