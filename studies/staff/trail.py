"""The audit trail's lists: one for each study, and the whole of it for administrators."""

from typing import Any

from django.apps import apps
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from studies.access.audit import ACCOUNT_ACTIONS, REMOVED_STAFF
from studies.access.models import AuditEntry, Study
from studies.staff.lists import StudyList


def entries_of(study: Study) -> QuerySet[AuditEntry]:
    """What happened in a study, and to its staff's accounts up to the day that they left it."""
    staff = Q(username__in=study.memberships.values("user__username"))
    removals = AuditEntry.objects.filter(study=study, action=REMOVED_STAFF)
    for detail, at in removals.values_list("detail", "at"):
        staff |= Q(username=detail.partition(" ")[0], at__lte=at)
    return AuditEntry.objects.filter(Q(study=study) | Q(staff, action__in=ACCOUNT_ACTIONS))


class Trail(admin.ModelAdmin):
    list_display: Any = ["time", "username", "what", "about", "detail"]
    list_display_links = None
    list_filter = ["action"]
    search_fields = ["username", "action", "=key"]
    show_full_result_count = False

    @admin.display(description="time (UTC)", ordering="at")
    def time(self, entry: AuditEntry) -> str:
        return f"{entry.at:%Y-%m-%d %H:%M:%S}"

    @admin.display(description="action", ordering="action")
    def what(self, entry: AuditEntry) -> str:
        return entry.action.replace("_", " ")  # as 0.1.0 wrote some, and entries never change

    def about(self, entry: AuditEntry) -> str:
        try:
            noun = apps.get_model(entry.model)._meta.verbose_name
        except LookupError, ValueError:  # it is about nothing, or about a model since renamed
            noun = entry.model.partition(".")[2]
        return f"{noun} {entry.key}"


class StudyTrail(StudyList, Trail):
    model = AuditEntry

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return entries_of(self.study)
