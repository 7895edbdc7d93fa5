from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils import timezone

from studies.access.rights import Right, may
from studies.access.scoping import ReadOnlyStudyAdmin
from studies.participants import scores, staff
from studies.participants.admin.forms import ScoresForm
from studies.participants.admin.pages import PagedAdmin, attempt, pairs
from studies.participants.models import Assessment, Response, Visit
from studies.participants.templatetags.participants import state
from studies.protocols.models import Protocol


@admin.register(Visit)
class VisitAdmin(PagedAdmin):
    study_path = "participant__study"
    list_display: Any = ["__str__", "state", "label", "totals", "device", "completed_at"]
    list_select_related = ["participant"]
    search_fields = ["participant__code"]
    ordering = ["-pk"]
    readonly_fields = ["participant", "name", "state", "protocol", "totals", "background"]
    readonly_fields += ["device", "browser", "opens_at", "closes_at", "completed_at"]
    fields = [*readonly_fields, "label"]
    change_form_template = "participants/visit.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        visits = super().get_queryset(request).prefetch_related("responses")
        return visits.exclude(participant__stage=Protocol.Stage.PREVIEW)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return obj is not None and may(request.user, self.study_of(obj), Right.COORDINATE)

    def save_model(self, request: HttpRequest, obj: Visit, form: Any, change: bool) -> None:
        obj.save(update_fields=["label"])  # the participant may be filling in the rest

    def render_change_form(self, request: HttpRequest, context: Any, *args: Any, **kw: Any) -> Any:
        visit = context["original"]
        context["coordinates"] = staff.coordinates(request.user, self.study_of(visit))
        context["entered"] = _history(visit)
        return super().render_change_form(request, context, *args, **kw)

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.enter_scores)
        return [path("<int:pk>/scores/", view, name="participants_scores"), *super().get_urls()]

    def enter_scores(self, request: HttpRequest, pk: int) -> HttpResponse:
        visit = self.coordinated_row(request, pk)
        user: Any = request.user
        today = timezone.localdate()

        def enter(given: dict[str, Any], scales: list[str]) -> None:
            rating = {"rater": given["rater"], "rated_on": given["rated_on"], "entered_by": user}
            scores.enter(
                *(Assessment(visit=visit, scale=s, value=given.get(s), **rating) for s in scales)
            )

        def enter_filled(given: dict[str, Any]) -> None:
            enter(given, [name for name in Assessment.Scale.values if given[name] is not None])

        form = ScoresForm(request.POST or None, initial={"rated_on": today})
        if (wrong := request.POST.get("take_back")) in Assessment.Scale.values:
            enter({"rater": "", "rated_on": today}, [str(wrong)])
        elif not attempt(form, enter_filled):
            title = f"Scores of {visit}"
            return self.page(request, "scores", title=title, study=self.study_of(visit), form=form)
        self.audit(request, "edited", visit, detail="scores")
        self.message_user(request, "The visit's scores are updated.")
        return redirect("admin:participants_visit_change", pk)

    @admin.display(description="state")
    def state(self, visit: Visit) -> str:
        return state(visit)

    @admin.display(description="scores")
    def totals(self, visit: Visit) -> str:
        return "; ".join(map(str, scores.totals(visit))) or "-"

    @admin.display(description="other answers")
    def background(self, visit: Visit) -> str:
        return pairs(visit.covariates)


def _history(visit: Visit) -> list[tuple[Assessment, scores.Total | None, bool]]:
    """What staff entered, newest first: each row, its total and whether it still counts."""
    rows = list(visit.assessments.select_related("entered_by"))
    newest = {row.scale: row for row in rows}
    return [
        (
            row,
            None if row.value is None else scores.total(row.scale, row.value),
            newest[row.scale] == row,
        )
        for row in reversed(rows)
    ]


@admin.register(Response)
class ResponseAdmin(ReadOnlyStudyAdmin):
    right = Right.COORDINATE  # single answers include the one on self-harm
    study_path = "visit__participant__study"
    list_display: Any = ["visit", "questionnaire", "total", "submitted_at", "self_harm_at"]
    list_filter = [("self_harm_at", admin.EmptyFieldListFilter)]
    list_select_related = ["visit__participant"]
    fields = [*list_display, "answers_by_item"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        responses = super().get_queryset(request)
        return responses.exclude(visit__participant__stage=Protocol.Stage.PREVIEW)

    def total(self, response: Response) -> str:
        name = response.questionnaire
        value = response.visit.scores.get(name)
        return "-" if value is None else str(scores.total(name, value, prorated=response.prorated))

    def answers_by_item(self, response: Response) -> str:
        return pairs(response.answers)
