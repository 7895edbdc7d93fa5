from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from studies.access.scoping import ReadOnlyStudyAdmin
from studies.protocols.models import ConsentText, Protocol

KEPT = [Protocol.Stage.PILOT, Protocol.Stage.PUBLISHED]  # a preview is of no lasting interest


@admin.register(Protocol)
class ProtocolAdmin(ReadOnlyStudyAdmin):
    list_display = ["__str__", "study", "consent", "published_at"]
    change_form_template = "protocols/version.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).filter(stage__in=KEPT)

    def get_urls(self) -> list[Any]:
        from studies.protocols import views  # pydantic is slow to import

        return [*views.urls(), *super().get_urls()]


@admin.register(ConsentText)
class ConsentTextAdmin(ReadOnlyStudyAdmin):
    list_display = ["__str__", "study", "published_at"]
    change_form_template = "protocols/consent.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        in_use = Protocol.objects.filter(stage__in=KEPT).values("consent")
        return super().get_queryset(request).filter(pk__in=in_use)
