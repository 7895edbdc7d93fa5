"""The base of every staff page: it shows a user's own studies and nothing else."""

from functools import reduce
from typing import Any

from django.contrib import admin
from django.db.models import ForeignKey, Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from studies.access import audit
from studies.access.models import Study
from studies.access.rights import Right, studies_with


class StudyFilter(admin.SimpleListFilter):
    title = "study"
    parameter_name = "study"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        self.study_path = model_admin.study_path
        return list(studies_with(request.user, model_admin.right).values_list("slug", "name"))

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        if not self.value():
            return queryset
        return queryset.filter(**{f"{self.study_path}__slug": self.value()})


class StudyAdmin(admin.ModelAdmin):
    """Members with `right` may view a study's rows. Changing them needs more."""

    right = Right.VIEW
    study_path = "study"  # the lookup from this model to its study; empty for Study itself

    def study_of(self, row: Any) -> Study:
        return reduce(getattr, filter(None, self.study_path.split("__")), row)

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        own = {f"{self.study_path or 'pk'}__in": studies_with(request.user, self.right)}
        return super().get_queryset(request).filter(**own)

    def get_list_display(self, request: HttpRequest) -> Any:
        columns = super().get_list_display(request)
        return [name for name in columns if name != "study" or not request.GET.get("study")]

    def get_list_filter(self, request: HttpRequest) -> Any:
        return [*([StudyFilter] if self.study_path else []), *super().get_list_filter(request)]

    def formfield_for_foreignkey(
        self, db_field: ForeignKey, request: HttpRequest, **kwargs: Any
    ) -> Any:
        related: Any = db_field.related_model
        if self.admin_site.is_registered(related):
            related_admin = self.admin_site.get_model_admin(related)
            kwargs.setdefault("queryset", related_admin.get_queryset(request))
        return super().formfield_for_foreignkey(db_field, request, **kwargs)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        if not (request.user.is_active and request.user.is_staff):
            return False
        return self.right is Right.VIEW or studies_with(request.user, self.right).exists()

    def audit(self, request: HttpRequest, action: str, row: Model, **more: Any) -> None:
        audit.record(request.user, action, study=self.study_of(row), about=row, **more)

    def log_addition(self, request: HttpRequest, obj: Model, message: Any) -> Any:
        self.audit(request, "added", obj)
        return super().log_addition(request, obj, message)

    def log_change(self, request: HttpRequest, obj: Model, message: Any) -> Any:
        entry = super().log_change(request, obj, message)
        self.audit(request, "edited", obj, detail=entry.get_change_message())  # names, no values
        return entry

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        title = {"title": str(self.opts.verbose_name_plural).capitalize()}
        response = super().changelist_view(request, title | (extra_context or {}))
        context = getattr(response, "context_data", None) or {}
        if "cl" in context:
            listed = context["cl"].queryset.order_by().values(self.study_path or "pk")
            context["synthetic_studies"] = Study.objects.filter(synthetic=True, pk__in=listed)
            chosen = studies_with(request.user, self.right).filter(slug=request.GET.get("study"))
            context.setdefault("study", chosen.first())
        return response

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> Any:
        return self._in_study(super().change_view(request, object_id, *args, **kwargs))

    def history_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> Any:
        return self._in_study(super().history_view(request, object_id, *args, **kwargs))

    def _in_study(self, response: HttpResponse) -> HttpResponse:
        if isinstance(response, TemplateResponse) and (context := response.context_data):
            row = context.get("original") or context.get("object")
            if row is not None:
                context.setdefault("study", self.study_of(row))
        return response

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        # Deleting rows alone would leave the audio behind while seeming to erase it.
        return False


class ReadOnlyStudyAdmin(StudyAdmin):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> Any:
        response = super().change_view(request, object_id, *args, **kwargs)
        if context := getattr(response, "context_data", None):
            context["title"] = str(self.opts.verbose_name).capitalize()
        return response
