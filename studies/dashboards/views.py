from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_POST

from analysis.errors import Refused
from studies.access import audit
from studies.access.models import Study
from studies.access.responses import staff_page
from studies.access.rights import Right, may, require, study_for
from studies.dashboards import audio, chasing, progress, reviewing, sample
from studies.participants.models import Alert
from studies.protocols.questionnaires import SCALES
from studies.recordings import display

PAGE_ROWS = 20


def _page(request: HttpRequest, study: Study, name: str, **context: Any) -> HttpResponse:
    common = {"study": study, "title": name.capitalize()}
    return staff_page(request, f"dashboards/{name}.html", common | context)


def overview(request: HttpRequest, slug: str) -> HttpResponse:
    study = study_for(request, slug)
    people = sample.people_of(study)
    scales = sample.scales_of(people)
    leading = next(iter(scales), None)
    exclusions = audio.exclusions(study, leading)
    takes = sum(bar.of for bar in exclusions)
    return _page(
        request,
        study,
        "overview",
        statuses=dict(progress.counted(study).values_list("status").annotate(Count("pk"))),
        funnel=progress.funnel(study),
        tasks=progress.by_task(study),
        browsers=progress.by_browser(study),
        distributions=[sample.distribution(people, name) for name in scales],
        classes=sample.classes(people),
        balance=sample.balance(people, leading),
        scale=SCALES.get(leading or ""),
        takes=takes,
        exclusions=exclusions,
        clarity=audio.clarity(study),
        newest=audio.NEWEST,
        backlog=audio.backlog(study),
        runs=dict(study.runs.values_list("status").annotate(Count("pk")).order_by()),
        coordinates=may(request.user, study, Right.COORDINATE),
        analyses=may(request.user, study, Right.ANALYSE),
        **audio.troubles(study, takes),
    )


@require_POST
def retry(request: HttpRequest, slug: str) -> HttpResponse:
    study = study_for(request, slug)
    if not may(request.user, study, Right.ANALYSE):
        require(request.user, study, Right.COORDINATE)
    count = audio.retry(study)
    messages.success(request, f"{count} take{pluralize(count)} queued again.")
    return redirect("dashboards:overview", slug)


def worklist(request: HttpRequest, slug: str) -> HttpResponse:
    study = study_for(request, slug, Right.COORDINATE)
    unsent = Exists(Alert.objects.filter(case=OuterRef("pk"), sent_at=None))
    cases = study.cases.filter(closed_at=None).annotate(unsent=unsent).order_by("deadline", "pk")
    lists: dict[str, Any] = {
        "cases": cases.select_related("response__visit__participant", "owner"),
        "behind": chasing.behind(study),
        "suspicions": chasing.suspicions(study),
    }
    pages = {
        n: Paginator(rows, PAGE_ROWS).get_page(request.GET.get(n)) for n, rows in lists.items()
    }
    takes = reviewing.unreviewed(study).aggregate(
        all=Count("pk"), flagged=Count("pk", filter=reviewing.FLAGGED)
    )
    hears = may(request.user, study, Right.AUDIO)
    return _page(request, study, "worklist", takes=takes, hears=hears, **pages)


def review(request: HttpRequest, slug: str, pk: int | None = None) -> HttpResponse:
    """One take: the one that is named, or else the one at `?place=` in the queue."""
    study = study_for(request, slug, Right.COORDINATE, Right.AUDIO)
    queue = Paginator(reviewing.unreviewed(study).values_list("pk", flat=True), 1)
    place = queue.get_page(request.GET.get("place"))
    context = {"place": place, "last": request.session.get(f"reviewed:{slug}")}
    if not (shown := pk or next(iter(place), None)):
        return _page(request, study, "review", **context)
    take = get_object_or_404(reviewing.reviewable(study), pk=shown)
    if pk and request.method == "POST":
        try:
            reviewing.decide(take, request.POST.get("verdict", ""), request.POST.get("reason", ""))
        except Refused as refusal:
            messages.error(request, str(refusal))
        else:
            audit.record(request.user, "edit", study=study, about=take)
            request.session[f"reviewed:{slug}"] = pk
            return redirect(f"{reverse('dashboards:review', args=[slug])}?place={place.number}")
    return _page(
        request,
        study,
        "review",
        take=take,
        faults=[display.FAULTS.get(name, name) for name in take.faults],
        quality=display.quality_rows(take),
        reasons=reviewing.REASONS,
        can_retake=reviewing.can_retake(take),
        **context,
    )
