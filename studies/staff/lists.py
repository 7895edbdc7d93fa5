"""A study's rows as a list that can be searched, filtered, sorted and paged."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from studies.access.models import Study
from studies.access.rights import Right, may
from studies.staff.pages import study_context


class LinkedChangeList(ChangeList):
    model_admin: StudyList

    def url_for_result(self, result: Any) -> str:
        return reverse(self.model_admin.row_page, args=[self.model_admin.study.slug, result.pk])


class StudyList(admin.ModelAdmin):
    """A `ModelAdmin`'s list, for one study. Do not register it: give `view` to `study_path`."""

    study_lookup = "study"  # from this model to its study
    row_page = ""  # the name of the address that takes the study's slug and a row's key
    title = ""  # by default the model's plural name
    purpose = ""  # shown while the list is empty
    buttons: list[tuple[str, str, Right]] = []  # each one's text, address name and right
    change_list_template = "staff/list.html"
    actions = None
    show_facets = admin.ShowFacets.NEVER

    def __init__(self, study: Study) -> None:
        super().__init__(self.model, admin.site)
        self.study = study

    @classmethod
    def view(cls, request: HttpRequest, study: Study) -> HttpResponse:
        page = cls(study)
        context = {
            "title": page.title or str(page.opts.verbose_name_plural).capitalize(),
            "purpose": page.purpose,
            "buttons": [
                (text, reverse(name, args=[study.slug]))
                for text, name, right in page.buttons
                if may(request.user, study, right)
            ],
        }
        return page.changelist_view(request, study_context(request) | context | page.extra(request))

    def extra(self, request: HttpRequest) -> dict[str, Any]:
        """More context, for a template that extends staff/list.html."""
        return {}

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).filter(**{self.study_lookup: self.study})

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return LinkedChangeList

    def get_list_display_links(self, request: HttpRequest, list_display: Any) -> Any:
        return super().get_list_display_links(request, list_display) if self.row_page else None

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Allow the listed filters alone. Any other could spell out a hidden column."""
        field = lookup.removesuffix("__exact").removesuffix("__isnull")
        return field in self.list_filter

    def has_view_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return True  # `study_path` has checked

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False
