from typing import Any

from django.contrib import admin
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpRequest
from django.utils.html import format_html

from studies.access.scoping import ReadOnlyStudyAdmin
from studies.participants.admin import pairs
from studies.recordings.extraction import current_landmarks, load_features
from studies.recordings.models import Recording

BADGES = {"ready": "badge-good", "pending": "badge-warn", "unusable": "badge-bad"}


@admin.register(Recording)
class RecordingAdmin(ReadOnlyStudyAdmin):
    study_path = "visit__participant__study"
    list_display: Any = ["name", "visit", "task", "state", "seconds", "landmarks", "problem"]
    list_filter = ["status"]
    list_select_related = ["visit__participant"]
    search_fields = ["name", "task", "visit__participant__code"]
    fields = [
        *list_display[1:],
        *("prompt", "found_on_arrival", "excluded", "start_s", "end_s"),
        *("device", "details", "sha256", "created_at"),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        counts = current_landmarks().filter(recording=OuterRef("pk")).values("count")
        return super().get_queryset(request).annotate(landmark_count=Subquery(counts))

    def lookup_allowed(self, lookup: str, value: str, request: Any = None) -> bool:
        return lookup == "visit__participant" or super().lookup_allowed(lookup, value, request)

    def render_change_form(self, request: HttpRequest, context: Any, *args: Any, **kw: Any) -> Any:
        pk = context["original"].pk
        quality = load_features([pk], "quality").get(pk, {})
        context["quality"] = [
            (name, f"{value:.5g}".replace("nan", "undefined"))
            for name, value in sorted(quality.items())
        ]
        return super().render_change_form(request, context, *args, **kw)

    @admin.display(description="status", ordering="status")
    def state(self, recording: Recording) -> str:
        return format_html(
            '<span class="badge {}">{}</span>', BADGES[recording.status], recording.status
        )

    @admin.display(ordering="duration_s")
    def seconds(self, recording: Recording) -> str:
        return "-" if recording.duration_s is None else f"{recording.duration_s:.1f}"

    @admin.display(ordering="landmark_count")
    def landmarks(self, recording: Any) -> int | str:
        return "-" if recording.landmark_count is None else recording.landmark_count

    def found_on_arrival(self, recording: Recording) -> str:
        return ", ".join(recording.faults).replace("_", " ") or "-"

    def details(self, recording: Recording) -> str:
        return pairs(recording.covariates | recording.capture)
