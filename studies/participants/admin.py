from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from studies.access.scoping import ReadOnlyStudyAdmin
from studies.participants.models import Participant, Response, Visit


def pairs(values: dict) -> str:
    return ", ".join(f"{name}: {value}" for name, value in sorted(values.items())) or "-"


@admin.register(Participant)
class ParticipantAdmin(ReadOnlyStudyAdmin):
    list_display: Any = ["code", "study", "sex", "age", "site", "split", "created_at"]
    list_filter = ["sex", "split"]
    search_fields = ["code"]
    ordering = ["study", "code"]
    fields = [*list_display, "other_columns", "consented", "recordings"]

    def other_columns(self, participant: Participant) -> str:
        return pairs(participant.covariates)

    def consented(self, participant: Participant) -> str:
        given = participant.consents.select_related("text")
        return "\n".join(f"{each.text}, {each.given_at:%Y-%m-%d}" for each in given) or "-"

    def recordings(self, participant: Participant) -> str:
        return format_html(
            '<a href="{}?visit__participant={}">List their recordings</a>',
            reverse("admin:recordings_recording_changelist"),
            participant.pk,
        )


@admin.register(Visit)
class VisitAdmin(ReadOnlyStudyAdmin):
    study_path = "participant__study"
    list_display: Any = ["__str__", "label", "totals", "device", "created_at"]
    list_select_related = ["participant"]
    search_fields = ["participant__code"]
    fields = ["participant", "name", "protocol", "label", "totals", "device", "created_at"]
    readonly_fields = ["participant", "name", "protocol", "totals", "device", "created_at"]

    def has_change_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return request.user.has_perm("participants.change_visit")

    @admin.display(description="scores")
    def totals(self, visit: Visit) -> str:
        return pairs(visit.scores)


@admin.register(Response)
class ResponseAdmin(ReadOnlyStudyAdmin):
    study_path = "visit__participant__study"
    list_display: Any = ["visit", "questionnaire", "submitted_at", "self_harm_at"]
    list_filter = [("self_harm_at", admin.EmptyFieldListFilter)]
    list_select_related = ["visit__participant"]
    fields = [*list_display, "answers_by_item"]

    def answers_by_item(self, response: Response) -> str:
        return pairs(response.answers)
