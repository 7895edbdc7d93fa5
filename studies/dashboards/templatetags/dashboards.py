from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from django import template
from django.urls import reverse

from studies.access.models import studies_of
from studies.dashboards.menu import Entry, entry_at, menu_for
from studies.participants.models import Visit
from studies.protocols.scales import scales_of

register = template.Library()


def _menu(context: Any) -> tuple[list[Entry], Entry | None]:
    """The menu and the page's own entry. The request keeps it for the second tag that asks."""
    request, rights = context["request"], context.get("rights")
    if not hasattr(request, "menu"):
        request.menu = menu_for(context["study"], rights) if rights else []
    return request.menu, entry_at(request.menu, request.path)


@register.inclusion_tag("dashboards/navigation.html", takes_context=True)
def navigation(context: Any) -> dict[str, Any]:
    """The user's studies, and the menu of the one that this page belongs to."""
    entries, here = _menu(context)
    return {
        "studies": studies_of(context["request"].user),
        "current": context.get("study"),
        "perms": context.get("perms"),
        "is_superuser": context["request"].user.is_superuser,
        "entries": entries,
        "here": here,
    }


@register.inclusion_tag("dashboards/breadcrumbs.html", takes_context=True)
def breadcrumbs(context: Any) -> dict[str, Any]:
    entries, here = _menu(context)
    trail = [("Home", reverse("admin:index"))]
    if entries:
        trail.append((context["study"], entries[0].url))
    if here and here.url != context["request"].path:
        trail.append((here.title, here.url))
    return {"trail": trail, "title": context["title"]}


@register.inclusion_tag("dashboards/history.html", takes_context=True)
def score_history(context: Any, visits: Iterable[Visit]) -> dict[str, Any]:
    """A line for each scale scored twice or more. Places are percentages of the picture."""
    visits = list(visits)
    charts = []
    for name, scale in scales_of(context["study"]).items():
        points = [
            {
                "visit": visit,
                "score": visit.scores[name],
                "x": round(100 * (place + 0.5) / len(visits)),
                "y": round(
                    80 - 65 * (visit.scores[name] - scale.lowest) / (scale.highest - scale.lowest)
                ),
            }
            for place, visit in enumerate(visits)
            if name in visit.scores
        ]
        if len(points) > 1:
            lines = list(pairwise(points))
            charts.append({"scale": scale, "points": points, "lines": lines})
    return {"charts": charts}
