from django import template

from studies.access.models import Study
from studies.portal.links import join_url
from studies.protocols.publishing import is_open

register = template.Library()


@register.simple_tag(takes_context=True)
def open_link(context: template.RequestContext, study: Study) -> str:
    """The study's full link for participants, or nothing if it cannot be joined."""
    return context.request.build_absolute_uri(join_url(study)) if is_open(study) else ""
