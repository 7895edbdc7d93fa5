"""Who is in the study: enrolled people, each at their first visit."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import Any, NamedTuple

from studies.access.models import Study
from studies.dashboards.bars import Bar
from studies.participants.enrolment import analysed
from studies.participants.models import Participant, Visit
from studies.protocols.scales import Scale, scales_of

UNKNOWN = "Not known"
MOST_GROUPS, MOST_COLUMNS = 10, 101


class Person(NamedTuple):
    sex: str
    age: float | None
    device: str
    scores: dict[str, float]
    label: int | None


def people_of(study: Study) -> list[Person]:
    visits = Visit.objects.filter(
        participant__in=analysed(study),
        order=0,
    )
    columns = ("participant__sex", "participant__age", "device", "scores", "label")
    return list(map(Person._make, visits.values_list(*columns)))


def scales_in_use(study: Study, people: list[Person]) -> dict[str, Scale]:
    """The scales that anyone has a score on, starting with the one that most people have."""
    used, known = Counter(name for person in people for name in person.scores), scales_of(study)
    return {name: known[name] for name in sorted(known, key=lambda n: -used[n]) if used[name]}


def distribution(people: list[Person], name: str, scale: Scale) -> dict[str, Any]:
    """A histogram of the totals, and a bar for each severity band."""
    values = [person.scores[name] for person in people if name in person.scores]
    bands = Counter(map(scale.band, values))
    return {
        "scale": scale,
        "people": len(values),
        "mean": fmean(values),
        "columns": _histogram(values, scale),
        "bands": [
            Bar(band.capitalize(), bands[band], len(values)) for band in scale.bands.values()
        ],
    }


def _histogram(values: list[float], scale: Scale) -> list[Bar]:
    """A column for each total or, on a wide scale, for each range of totals."""
    width = math.ceil((scale.highest - scale.lowest + 1) / MOST_COLUMNS)
    counts = Counter((value - scale.lowest) // width for value in values)
    tallest, columns = max(counts.values()), []
    for place, low in enumerate(range(scale.lowest, scale.highest + 1, width)):
        high = min(low + width - 1, scale.highest)
        columns.append(Bar(f"{low} to {high}" if high > low else str(low), counts[place], tallest))
    return columns


def classes(people: list[Person]) -> list[Bar]:
    counts = Counter(person.label for person in people if person.label is not None)
    return [Bar(f"Class {label}", counts[label], counts.total()) for label in sorted(counts)]


def balance(people: list[Person], scale: str | None) -> dict[str, list[Bar]]:
    """Each group's size and mean score. Where means differ, a model can learn the group instead."""
    if not people:
        return {}
    sexes = dict(Participant.Sex.choices)
    common = dict(Counter(person.device for person in people).most_common(MOST_GROUPS))
    scores = [person.scores.get(scale or "") for person in people]
    return {
        "Sex": _groups((sexes.get(person.sex, UNKNOWN) for person in people), scores),
        "Age": _groups((_decade(person.age) for person in people), scores),
        "Device": _groups(
            ((p.device or UNKNOWN) if p.device in common else "Other" for p in people), scores
        ),
    }


def _decade(age: float | None) -> str:
    if age is None:
        return UNKNOWN
    start = min(int(age // 10) * 10, 80)
    return "80 and over" if start == 80 else f"{start} to {start + 9}"


def _groups(labels: Iterable[str], scores: list[float | None]) -> list[Bar]:
    members = defaultdict(list)
    for label, score in zip(labels, scores, strict=True):
        members[label].append(score)
    bars = []
    for label in sorted(members, key=lambda label: (label == UNKNOWN, label.casefold())):
        known = [score for score in members[label] if score is not None]
        note = f"mean {fmean(known):.1f}" if known else ""
        bars.append(Bar(label, len(members[label]), len(scores), note))
    return bars
