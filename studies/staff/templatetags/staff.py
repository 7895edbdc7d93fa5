from typing import Any

from django import template
from django.utils.html import format_html

from studies.jobs.heartbeat import stoppage
from studies.staff.forms import fingerprint

NOT_TYPED = ("csrfmiddlewaretoken", "seen", "initial-")

register = template.Library()
register.simple_tag(stoppage)


@register.simple_tag
def seen(*state: Any) -> str:
    """A hidden field for `require_seen`, which the view calls with the same values."""
    return format_html('<input type="hidden" name="seen" value="{}">', fingerprint(*state))


@register.inclusion_tag("staff/typed.html", takes_context=True)
def typed_text(context: Any) -> dict[str, Any]:
    """What was typed into a study's form that was refused, if one of our own pages sent it."""
    request = context["request"]
    is_study_form = request.resolver_match and hasattr(request.resolver_match.func, "rights")
    if not is_study_form or request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin":
        return {}
    fields = ((name, value) for name, values in request.POST.lists() for value in values)
    return {"typed": [(n, value) for n, value in fields if value and not n.startswith(NOT_TYPED)]}
