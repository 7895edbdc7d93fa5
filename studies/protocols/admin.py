from django.contrib import admin

from studies.access.scoping import ReadOnlyStudyAdmin
from studies.protocols.models import ConsentText, Protocol


@admin.register(ConsentText, Protocol)
class VersionAdmin(ReadOnlyStudyAdmin):
    list_display = ["__str__", "study", "published_at"]
