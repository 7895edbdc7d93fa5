"""The quality of a study's takes, and how far their analysis has come."""

from bisect import bisect
from collections import Counter
from typing import Any

from django.db import transaction
from django.db.models import Count, Min, Q, QuerySet

from studies.access.models import Study
from studies.dashboards.bars import Bar
from studies.participants.enrolment import analysed
from studies.protocols.scales import Scale
from studies.recordings.display import FAULTS
from studies.recordings.extraction import ensure_inputs
from studies.recordings.models import Recording
from studies.recordings.stores import latest_features

NEWEST = 1000
SNR_EDGES_DB = (10, 20, 30)
SNR_BANDS = ("Under 10 dB", "10 to 20 dB", "20 to 30 dB", "30 dB and over")
UNUSABLE = Q(status=Recording.Status.UNUSABLE)
LEFT_OUT = UNUSABLE | ~Q(excluded="")


def takes_of(study: Study) -> QuerySet[Recording]:
    return Recording.objects.filter(visit__participant__study=study)


def _counted(study: Study) -> QuerySet[Recording]:
    return Recording.objects.filter(visit__participant__in=analysed(study))


def exclusions(study: Study, scales: dict[str, Scale]) -> list[Bar]:
    """Takes left out in each severity band of the first scale, or else in each imported class."""
    name, scale = next(iter(scales.items()), ("", None))
    bands = scale.bands if scale else {}
    lost: Counter[str] = Counter()
    takes = Counter(dict.fromkeys(bands.values(), 0))
    rows = _counted(study).values_list("visit__scores" if bands else "visit__label")
    for value, out, count in rows.annotate(out=Count("pk", filter=LEFT_OUT), n=Count("pk")):
        if scale and bands:
            band = (scale.band(value[name]) or "no band") if name in value else "no score"
        else:
            band = "no class" if value is None else f"class {value}"
        lost[band] += out
        takes[band] += count
    return [Bar(band.capitalize(), lost[band], count) for band, count in takes.items() if count]


def troubles(study: Study, takes: int) -> dict[str, list[Bar]]:
    """The faults found on arrival, and the commonest reasons for leaving a take out."""
    faults: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    rows = _counted(study).filter(LEFT_OUT | ~Q(faults=[]))
    for found, status, why, count in rows.values_list("faults", "status", "excluded").annotate(
        Count("pk")
    ):
        faults.update({FAULTS.get(name, name): count for name in found})
        reasons["Unusable audio" if status == Recording.Status.UNUSABLE else why] += count
    del reasons[""]
    return {
        "faults": [Bar(name, count, takes) for name, count in faults.most_common()],
        "reasons": [Bar(why, count, takes) for why, count in reasons.most_common(8)],
    }


def clarity(study: Study) -> list[Bar]:
    """The signal-to-noise ratios of the newest takes."""
    newest = _counted(study).order_by("-pk").values("pk")[:NEWEST]
    rows = latest_features("quality").filter(recording__in=newest)
    ratios_db = [db for db in rows.values_list("values__snr_db", flat=True) if db is not None]
    counts = Counter(bisect(SNR_EDGES_DB, db) for db in ratios_db)
    return [Bar(name, counts[n], len(ratios_db)) for n, name in enumerate(SNR_BANDS) if ratios_db]


def _pending(study: Study) -> QuerySet[Recording]:
    return takes_of(study).filter(status=Recording.Status.PENDING)


def backlog(study: Study) -> dict[str, Any]:
    """Pilots count here: their takes wait for the same workers."""
    waiting = Q(problem="")
    counts = _pending(study).aggregate(
        waiting=Count("pk", filter=waiting),
        since=Min("created_at", filter=waiting),
        failed=Count("pk", filter=~waiting),
    )
    return counts | {"failures": _pending(study).exclude(waiting).order_by("-pk")[:5]}


@transaction.atomic
def retry(study: Study) -> int:
    """Queue again each take whose analysis failed."""
    failed = _pending(study).exclude(problem="")
    ids = list(failed.values_list("pk", flat=True))
    failed.update(problem="")
    ensure_inputs(ids, group=f"retry:{study.pk}", retry=True)
    return len(ids)
