from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from django import template

from studies.access.models import studies_of
from studies.dashboards.menu import menu_for
from studies.participants.models import Visit
from studies.protocols.questionnaires import SCALES

register = template.Library()


@register.inclusion_tag("dashboards/navigation.html", takes_context=True)
def navigation(context: Any) -> dict[str, Any]:
    """The menu of the study that this page is about, or else of the last one opened."""
    request = context["request"]
    own = {study.slug: study for study in studies_of(request.user)}
    last = request.session.get("study")
    named = [getattr(context.get("study"), "slug", None), request.GET.get("study"), last, *own]
    current = next((own[slug] for slug in named if slug in own), None)
    shown = {"studies": own.values(), "current": current, "perms": context.get("perms")}
    if current is None:
        return shown
    if len(own) > 1 and current.slug != last:
        request.session["study"] = current.slug
    view = request.resolver_match.view_name
    groups = {
        name: [(entry.title, entry.url(current), entry.holds(view)) for entry in entries]
        for name, entries in menu_for(request.user, current).items()
    }
    return shown | {"groups": groups}


@register.inclusion_tag("dashboards/history.html")
def score_history(visits: Iterable[Visit]) -> dict[str, Any]:
    """A line for each scale scored twice or more. Places are percentages of the picture."""
    visits = list(visits)
    charts = []
    for name, scale in SCALES.items():
        points = [
            {
                "visit": visit,
                "score": visit.scores[name],
                "x": round(100 * (place + 0.5) / len(visits)),
                "y": round(80 - 65 * visit.scores[name] / scale.highest),
            }
            for place, visit in enumerate(visits)
            if name in visit.scores
        ]
        if len(points) > 1:
            lines = list(pairwise(points))
            charts.append({"scale": scale, "points": points, "lines": lines})
    return {"charts": charts}
