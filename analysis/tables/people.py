"""Groups rows into people and visits, and names the rows that contradict each other."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import pairwise
from typing import Any

from analysis.tables.rows import Row
from analysis.tables.wording import some

PERSON_FACTS = ("sex", "site", "split")
MOST_YEARS_BETWEEN_VISITS = 5  # where no dates say otherwise


@dataclass
class ListedVisit:
    """A visit as a table has it."""

    name: str
    rows: list[Row]

    def first(self, fact: str) -> Any:
        """The first value that its rows know, or None."""
        return first_known(getattr(row, fact) for row in self.rows)

    @cached_property
    def date(self) -> datetime | None:
        """That of its earliest recording."""
        return min((row.date for row in self.rows if row.date), default=None)

    @property
    def scores(self) -> dict[str, float]:
        return {scale: score for row in self.rows for scale, score in row.scores.items()}

    @property
    def covariates(self) -> dict[str, str]:
        return agreed(row.covariates for row in self.rows)


@dataclass
class ListedPerson:
    """A person as a table has them. `visit_order.put_in_order` sorts their visits."""

    code: str
    visits: list[ListedVisit]

    @property
    def rows(self) -> list[Row]:
        return [row for visit in self.visits for row in visit.rows]

    def first(self, fact: str) -> Any:
        """The value at the earliest visit that knows one, or None."""
        return first_known(visit.first(fact) for visit in self.visits)

    @property
    def covariates(self) -> dict[str, str]:
        """Those that every visit has, with one value."""
        each = [visit.covariates for visit in self.visits]
        return {name: v for name, v in agreed(each).items() if all(name in own for own in each)}


def grouped(rows: Iterable[Row]) -> list[ListedPerson]:
    """People and their visits, in the order of the rows."""
    people: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        people[row.participant][row.visit].append(row)
    return [
        ListedPerson(code, [ListedVisit(*visit) for visit in visits.items()])
        for code, visits in people.items()
    ]


def first_known(values: Iterable[Any]) -> Any:
    return next((value for value in values if value not in (None, "")), None)


def agreed(covariates: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """The covariates that have one value wherever they are given."""
    values: dict[str, list[Any]] = defaultdict(list)
    for own in covariates:
        for name, value in own.items():
            values[name].append(value)
    return {
        name: first
        for name, (first, *others) in sorted(values.items())
        if all(alike(first, other) for other in others)
    }


def alike(one: Any, other: Any) -> bool:
    """Whether two values are the same, however a spreadsheet wrote a number or a truth.

    >>> alike("1.50", 1.5), alike("TRUE", "true"), alike("1", "one")
    (True, True, False)
    """
    if one == other or str(one).casefold() == str(other).casefold():
        return True
    try:
        return float(one) == float(other) and abs(float(one)) < 2**53
    except TypeError, ValueError:
        return False


def could_age(years: float, since: Any, until: Any, *, visits: int = 1) -> bool:
    """Whether someone can grow so much older between two dates, or else over so many visits."""
    if since and until:
        return 0 <= years <= (until - since).days / 365 + 1
    return 0 <= years <= MOST_YEARS_BETWEEN_VISITS * visits


def contradictions(person: ListedPerson) -> Iterator[str]:
    """A person has one sex, site and split, and a visit one label, age and total on each scale."""
    who = f"Participant {person.code!r}"
    for fact in PERSON_FACTS:
        yield from _several(who, fact, ((getattr(row, fact), row) for row in person.rows))
    for visit in person.visits:
        whose = f"{who}, visit {visit.name!r},"
        for fact in ("label", "age", "visit_order"):
            yield from _several(whose, fact, ((getattr(row, fact), row) for row in visit.rows))
        for scale in visit.scores:
            yield from _several(whose, scale, ((row.scores.get(scale), row) for row in visit.rows))


def impossible_ages(person: ListedPerson) -> Iterator[str]:
    """Age may grow from visit to visit, by as much as time allows. The visits must be in order."""
    aged = [
        (at, v, age) for at, v in enumerate(person.visits) if (age := v.first("age")) is not None
    ]
    for (i, earlier, was), (j, later, now) in pairwise(aged):
        if now != was and not could_age(now - was, earlier.date, later.date, visits=j - i):
            yield (
                f"Participant {person.code!r} has the age {was:g} at visit {earlier.name!r} "
                f"({earlier.rows[0].where}), but {now:g} at the later visit {later.name!r} "
                f"({later.rows[0].where}). Give two people two ids, or add a date column if that "
                "much time passed."
            )


def _several(who: str, fact: str, claims: Iterable[tuple[Any, Row]]) -> Iterator[str]:
    places: dict[Any, list[str]] = defaultdict(list)
    for value, row in claims:
        if value not in (None, ""):
            places[value].append(row.where)
    if len(places) > 1:
        each = (f"{shown(value)} in {some(lines)}" for value, lines in places.items())
        yield f"{who} has more than one {fact}: {'; '.join(each)}"


def shown(value: Any) -> str:
    """
    >>> shown(12.0), shown(None), shown(["baseline", "week 2"])
    ('12', 'nothing', 'baseline, week 2')
    """
    if isinstance(value, float):
        return f"{value:.10g}"
    if isinstance(value, Sequence) and not isinstance(value, str):
        return ", ".join(map(shown, value))
    return "nothing" if value in (None, "") else str(value)
