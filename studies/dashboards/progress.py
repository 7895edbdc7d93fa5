"""How far people get. Only those who came to the published study by a link are counted."""

from collections import Counter

from django.db.models import Count, Exists, Min, OuterRef, Q, QuerySet
from django.utils import timezone

from studies.access.models import Study
from studies.dashboards.bars import Bar
from studies.participants.enrolment import analysed
from studies.participants.models import Participant, Response, Visit
from studies.protocols.models import Protocol
from studies.recordings.models import RETAKE, Recording

Status = Participant.Status


def counted(study: Study) -> QuerySet[Participant]:
    return study.participants.filter(stage=Protocol.Stage.PUBLISHED)


def funnel(study: Study) -> list[Bar]:
    """People at each step, with those lost since the step before. Empty if nobody has come."""
    came = counted(study).filter(  # which leaves out those who were only imported or invited
        Q(enrolled_at__isnull=False)
        | Q(status__in=(Status.STARTED, Status.INELIGIBLE))
        | Q(withdrawn_by=Participant.THEMSELVES)
    )
    people = came.aggregate(
        came=Count("pk"),
        passed=Count("pk", filter=~Q(status=Status.INELIGIBLE)),
        consented=Count("enrolled_at"),
    )
    recorded = Exists(Recording.objects.filter(visit=OuterRef("pk")))
    visits = Visit.objects.filter(participant__in=came, order=0).aggregate(
        began=Count("started_at"),
        spoke=Count("started_at", filter=Q(completed_at__isnull=False) | Q(recorded)),
        finished=Count("completed_at"),
    )
    steps = {
        "Pressed Start": people["came"],
        "Not screened out": people["passed"],
        "Consented": people["consented"],
        "Started the first visit": visits["began"],
        "Finished the first recording": visits["spoke"],
        "Finished the first visit": visits["finished"],
    }
    before = [people["came"], *steps.values()]
    return [
        Bar(label, count, people["came"], _loss(earlier - count))
        for (label, count), earlier in zip(steps.items(), before, strict=False)
        if people["came"]
    ]


def _loss(people: int) -> str:
    return f"{people:,} dropped out" if people else "-"


def _begun(study: Study) -> QuerySet[Visit]:
    return Visit.objects.filter(
        participant__study=study,
        participant__stage=Protocol.Stage.PUBLISHED,
        protocol__isnull=False,
        started_at__isnull=False,
    )


def by_task(study: Study) -> list[Bar]:
    """Questionnaires sent and takes stored, out of those asked for in the visits begun."""
    visits = _begun(study)
    begun = dict(visits.values_list("protocol").annotate(Count("pk")))
    forms: Counter[str] = Counter()
    takes: Counter[str] = Counter()
    form_titles, titles = {}, {}
    for protocol in study.protocol_set.filter(pk__in=begun).order_by("number"):
        for name, questionnaire in protocol.definition.asked.items():
            forms[name] += begun[protocol.pk]
            form_titles[name] = questionnaire.title
        for task in protocol.definition.tasks:
            takes[task.name] += begun[protocol.pk] * len(task.prompts)
            titles[task.name] = task.title
    responses = Response.objects.filter(visit__in=visits, submitted_at__isnull=False)
    sent = dict(responses.values_list("questionnaire").annotate(Count("pk")))
    kept = Recording.objects.filter(visit__in=visits, captured=True).exclude(excluded=RETAKE)
    stored = dict(kept.values_list("task").annotate(Count("pk")))
    return [
        *(Bar(form_titles[name], sent.get(name, 0), asked) for name, asked in forms.items()),
        *(Bar(titles[name], stored.get(name, 0), asked) for name, asked in takes.items()),
    ]


def by_visit(study: Study) -> list[Bar]:
    """Visits finished, out of those that have opened for people who are still enrolled."""
    opened = Visit.objects.filter(participant__in=analysed(study), opens_at__lte=timezone.now())
    rows = opened.values_list("name").annotate(done=Count("completed_at"), n=Count("pk"))
    return [Bar(*row) for row in rows.alias(place=Min("order")).order_by("place", "name")]


def by_browser(study: Study) -> list[Bar]:
    """Visits finished, out of those begun."""
    rows = _begun(study).values_list("browser").annotate(done=Count("completed_at"), n=Count("pk"))
    return [Bar(name or "Unknown", done, n) for name, done, n in rows.order_by("-n", "browser")]
