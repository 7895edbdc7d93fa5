"""What the staff pages of this app share."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest
from django.template.response import TemplateResponse

from analysis.errors import Refused
from studies.access.responses import staff_page
from studies.access.scoping import ReadOnlyStudyAdmin
from studies.participants.staff import coordinates


def pairs(values: dict) -> str:
    return ", ".join(f"{name}: {value}" for name, value in sorted(values.items())) or "-"


def attempt(form: forms.BaseForm, action: Callable[[dict[str, Any]], object]) -> bool:
    """Whether the form was valid and the action took its data. A refusal shows on the form."""
    if form.is_valid():
        try:
            action(form.cleaned_data)
        except Refused as refusal:
            form.add_error(None, str(refusal))
    return form.is_valid()


class PagedAdmin(ReadOnlyStudyAdmin):
    def row(self, request: HttpRequest, pk: object) -> Any:
        if (found := self.get_object(request, str(pk))) is None:
            raise Http404
        return found

    def coordinated_row(self, request: HttpRequest, pk: object) -> Any:
        found = self.row(request, pk)
        if not coordinates(request.user, self.study_of(found)):
            raise PermissionDenied
        return found

    def page(self, request: HttpRequest, name: str, **context: Any) -> TemplateResponse:
        return staff_page(request, f"participants/{name}.html", {"opts": self.opts} | context)
