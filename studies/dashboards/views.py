from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.defaultfilters import pluralize
from django.urls import reverse

from analysis.errors import Refused
from studies.access import audit
from studies.access.models import Study
from studies.access.rights import Right, may, require
from studies.dashboards import audio, progress, reviewing, sample, worklist
from studies.experiments.background import overview_warning
from studies.participants.enrolment import has_room
from studies.participants.safety import listed_cases
from studies.protocols.catalogue import RETAKE_REASONS
from studies.protocols.models import Protocol
from studies.recordings import display
from studies.staff.forms import require_seen
from studies.staff.pages import staff_page

PAGE_ROWS = 20
FEWEST_FOR_AN_EXPERIMENT = 10  # before the overview suggests one


def _page(request: HttpRequest, name: str, **context: Any) -> HttpResponse:
    return staff_page(request, f"dashboards/{name}.html", name.capitalize(), **context)


def overview(request: HttpRequest, study: Study) -> HttpResponse:
    people = sample.people_of(study)
    scales = sample.scales_in_use(study, people)
    leading = next(iter(scales), None)
    exclusions = audio.exclusions(study, scales)
    takes = sum(bar.of for bar in exclusions)
    return _page(
        request,
        "overview",
        has_enough_people=len(people) >= FEWEST_FOR_AN_EXPERIMENT,
        is_full=study.recruiting and not has_room(study, Protocol.Stage.PUBLISHED),
        background=overview_warning(study),
        statuses=dict(progress.counted(study).values_list("status").annotate(Count("pk"))),
        funnel=progress.funnel(study),
        tasks=progress.by_task(study),
        visits=progress.by_visit(study),
        browsers=progress.by_browser(study),
        distributions=[sample.distribution(people, *each) for each in scales.items()],
        classes=sample.classes(people),
        balance=sample.balance(people, leading),
        scale=scales.get(leading or ""),
        takes=takes,
        exclusions=exclusions,
        clarity=audio.clarity(study),
        newest=audio.NEWEST,
        backlog=audio.backlog(study),
        runs=dict(study.runs.values_list("status").annotate(Count("pk")).order_by()),
        **audio.troubles(study, takes),
    )


def retry(request: HttpRequest, study: Study) -> HttpResponse:
    if not may(request.user, study, Right.ANALYSE):
        require(request.user, study, Right.COORDINATE)
    count = audio.retry(study)
    messages.success(request, f"{count} recording{pluralize(count)} queued again.")
    return redirect(study)


def work_to_do(request: HttpRequest, study: Study) -> HttpResponse:
    lists: dict[str, Any] = {
        "cases": listed_cases(study).filter(closed_at=None).order_by("deadline", "pk"),
        "behind": worklist.behind(study),
        "suspicions": worklist.suspicions(study),
    }
    pages = {
        n: Paginator(rows, PAGE_ROWS).get_page(request.GET.get(n)) for n, rows in lists.items()
    }
    takes = reviewing.unreviewed(study).aggregate(
        all=Count("pk"), flagged=Count("pk", filter=reviewing.FLAGGED)
    )
    return _page(request, "worklist", takes=takes, **pages)


def review(request: HttpRequest, study: Study, pk: int | None = None) -> HttpResponse:
    """One take: the one that is named, or else the one at `?place=` in the queue."""
    queue = Paginator(reviewing.unreviewed(study).values_list("pk", flat=True), 1)
    place = queue.get_page(request.GET.get("place"))
    context = {"place": place, "last": request.session.get(f"reviewed:{study.pk}")}
    if not (shown := pk or next(iter(place), None)):
        return _page(request, "review", **context)
    take = get_object_or_404(reviewing.reviewable(study), pk=shown)
    if pk and request.method == "POST":
        verdict, reason = request.POST.get("verdict", ""), request.POST.get("reason", "")
        try:
            with transaction.atomic():
                take = reviewing.reviewable(study).select_for_update(of=["self"]).get(pk=pk)
                require_seen(request, take.excluded, take.reviewed_at)
                reviewing.decide(take, verdict, reason)
                audit.record(request.user, reviewing.VERDICTS[verdict], study=study, about=take)
        except Refused as refusal:
            messages.error(request, str(refusal))
            context["typed"] = {verdict: reason}
        else:
            request.session[f"reviewed:{study.pk}"] = pk
            onward = reverse("dashboards:review", args=[study.slug], query={"place": place.number})
            return redirect(onward)
    return _page(
        request,
        "review",
        take=take,
        faults=[display.FAULTS.get(name, name) for name in take.faults],
        quality=display.quality_rows(take),
        reasons=reviewing.REASONS,
        retake_reasons=RETAKE_REASONS,
        can_retake=reviewing.can_retake(take),
        **context,
    )
