from typing import Any

from django.contrib import admin
from django.contrib.auth.models import Group
from django.db.models import Count, QuerySet
from django.http import HttpRequest
from django.shortcuts import redirect

from studies.access.models import Membership, Study
from studies.access.scoping import StudyAdmin

admin.site.site_header = admin.site.site_title = "Pataka"
admin.site.index_title = "Your studies"
admin.site.site_url = None
admin.site.unregister(Group)  # access comes from membership of a study


class Staff(admin.TabularInline):
    model = Membership
    extra = 0


@admin.register(Study)
class StudiesAdmin(StudyAdmin):
    study_path = ""
    list_display = ["name", "slug", "people", "synthetic", "created_at"]
    fields = ["name", "slug", "recruiting", "quota", "synthetic"]
    readonly_fields = ["synthetic"]
    prepopulated_fields = {"slug": ["name"]}
    inlines = [Staff]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).annotate(people=Count("participants"))

    def get_prepopulated_fields(self, request: HttpRequest, obj: Study | None = None) -> Any:
        return {} if obj else self.prepopulated_fields

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        if not change:
            owner = {"role": Membership.Role.OWNER}
            form.instance.memberships.get_or_create(user=request.user, defaults=owner)

    def response_add(self, request: HttpRequest, obj: Study, *args: Any, **kwargs: Any) -> Any:
        response = super().response_add(request, obj, *args, **kwargs)
        return redirect("admin:design_overview", obj.pk) if "_save" in request.POST else response

    @admin.display(description="participants", ordering="people")
    def people(self, study: Any) -> int:
        return study.people
