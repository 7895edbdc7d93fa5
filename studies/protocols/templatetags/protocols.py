from collections.abc import Iterator
from typing import TYPE_CHECKING

from django import forms, template

from studies.access.models import Study
from studies.protocols import languages
from studies.protocols.links import join_link
from studies.protocols.models import Protocol
from studies.protocols.scales import SCALES

if TYPE_CHECKING:
    from studies.protocols.questionnaires import Item, Questionnaire

register = template.Library()
register.filter("language_title", languages.language_name)


@register.simple_tag(takes_context=True)
def published_link(context: template.RequestContext, study: Study) -> str:
    return join_link(context.request, study, Protocol.Stage.PUBLISHED)


@register.filter
def scale_title(name: str) -> str:
    return SCALES[name].title


@register.filter
def scored_items(instrument: Questionnaire) -> Iterator[tuple[Item, list[tuple[str, int]]]]:
    """Each item, with its choices and the points that they earn."""
    for number, item in zip(instrument.numbered, instrument.items, strict=True):
        yield (
            item,
            list(zip(instrument.choices_of(number), instrument.points_of(number), strict=True)),
        )


@register.filter
def filled_fields(form: forms.Form) -> Iterator[tuple[str, str]]:
    """The label and the value, as text, of each visible field that has one."""
    for field in form.visible_fields():
        if (value := field.value()) in (None, "", []) or value is False:
            continue
        labels = {str(key): label for key, label in getattr(field.field, "choices", ())}
        values = value if isinstance(value, list) else ["Yes" if value is True else value]
        yield str(field.label), "\n".join(labels.get(str(each), str(each)) for each in values)
