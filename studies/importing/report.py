"""A plan, or what was stored of it, as the document that pages and commands show."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import BaseModel

from analysis.documents import Document
from analysis.tables.people import shown
from analysis.tables.wording import counted, some
from studies.importing.changes import PARTICIPANT, RECORDING, VARIES, VISIT, Change, Kind
from studies.importing.comparison import Comparison
from studies.importing.planning import Plan

SHOWN_ORDERS = 10
REMEDIES = (
    "If these are other people with the same ids, give the table's ids a prefix (--prefix B-). "
    "If the table corrects the study, apply the differences (--update)."
)


class Counts(BaseModel):
    participants: int = 0
    visits: int = 0
    recordings: int = 0
    scores: int = 0
    facts: int = 0  # filled in for people, visits and recordings that were there
    corrections: int = 0
    already_there: int = 0


class Entry(BaseModel):
    """What the plan holds for one visit or, without a visit, for the person."""

    participant: str
    visit: str
    status: str  # new, same, added to or different
    new_recordings: int
    already_there: int
    facts: list[str]


def _from_format_1(old: dict[str, Any]) -> dict[str, Any]:
    kept = {name: old[name] for name in ("layout", "notes", "conflicts") if name in old}
    columns = {name: name for name in old.get("header", [])}
    return kept | {"counts": old, "left_out": old["problems"], "columns": columns}


class Report(Document):
    noun = "import report"
    upgrades = (_from_format_1,)

    layout: str = "manifest"
    counts: Counts = Counts()
    entries: list[Entry] = []
    orders: list[str] = []  # each order of visits, with who has it
    notes: list[str] = []
    left_out: list[str] = []
    broken: list[str] = []
    conflicts: list[str] = []
    differences: list[str] = []
    columns: dict[str, str] = {}  # what each of the table's columns was read as
    titles: list[str] = []  # of a REDCap export's columns
    events: list[str] = []  # that it has
    codes: list[str] | None = None  # of everyone whom the table lists, if that is known
    steps: list[str] | None = None  # a digest of each change, to tell a later plan from this one

    @property
    def has_rows(self) -> bool:
        return any(self.counts.model_dump().values()) or bool(self.entries)

    def refusal(self) -> list[str]:
        """Every reason why the import cannot go on as it is, and every other problem."""
        verdict = "is in doubt" if self.conflicts else "differs from the study"
        remedies = f" {REMEDIES}" if self.differences else ""
        reasons = [*self.left_out, *self.broken, *self.conflicts, *self.differences]
        return [*reasons, f"Nothing was imported, as the table {verdict}.{remedies}"]

    def outcome(self) -> str:
        """What was stored, in a line."""
        made = self.counts.corrections
        return f"Added {self.additions()}" + (
            f", and made {counted(made, 'correction')}" * bool(made)
        )

    def additions(self) -> str:
        """
        >>> Report(counts=Counts(participants=1, visits=2, recordings=2)).additions()
        '1 participant, 2 visits and 2 recordings'
        """
        counts = self.counts
        each = {"participant": counts.participants, "visit": counts.visits}
        each |= {"recording": counts.recordings, "score": counts.scores, "other fact": counts.facts}
        *most, last = [counted(n, noun) for noun, n in each.items() if n] or ["nothing"]
        return f"{', '.join(most)} and {last}" if most else last


def describe(plan: Plan, people: Sequence[Comparison] | None = None) -> Report:
    """The report of a plan or, given the comparisons that were stored, of its outcome."""
    people = plan.people if people is None else people
    report = Report(
        layout=plan.manifest.layout,
        orders=list(_orders(people)),
        notes=[*plan.notes, *_varying(people)],
        left_out=sorted(plan.left_out, key=_line_number),
        broken=plan.broken,
        conflicts=plan.conflicts,
        columns=plan.manifest.columns,
        codes=sorted({row.participant for row in plan.manifest.rows}),
        steps=sorted(step for one in people for step in steps_of(one)),
    )
    for one in people:
        _add_person(report, one)
    return report


def steps_of(one: Comparison) -> set[str]:
    """A digest of each change, the same wherever and whenever that change is planned."""
    steps = (repr((one.listed.code, change)).encode() for change in one.changes)
    return {hashlib.blake2b(step, digest_size=8).hexdigest() for step in steps}


def _add_person(report: Report, one: Comparison) -> None:
    code, counts, by_visit = one.listed.code, report.counts, defaultdict(list)
    for change in _without_echoes(one.changes):
        by_visit[change.visit].append(change)
    for visit in ["", *(visit.name for visit in one.visits)]:
        changes = by_visit[visit]
        made = Counter(c.fact for c in changes if _is_creation(c))
        facts = [change for change in changes if not _is_creation(change)]
        differences = [change for change in facts if change.kind != Kind.NEW]
        is_new = made[PARTICIPANT] + made[VISIT] > 0
        counts.participants += made[PARTICIPANT]
        counts.visits += made[VISIT]
        counts.recordings += made[RECORDING]
        counts.scores += sum(c.kind == Kind.NEW and c.is_score for c in facts)
        counts.facts += sum(c.kind == Kind.NEW and not (c.is_score or is_new) for c in facts)
        counts.corrections += sum(change.kind == Kind.DIFFERENT for change in facts)
        counts.already_there += one.already_there[visit]
        who = f"Participant {code!r}" + (f", visit {visit!r}," if visit else "")
        report.differences += [f"{who} differs in {change}" for change in differences]
        status = "different" if differences else "new" if is_new else "added to"
        if facts or made[RECORDING] or one.already_there[visit]:
            entry = Entry(
                participant=code,
                visit=visit,
                status=status if changes else "same",
                new_recordings=made[RECORDING],
                already_there=one.already_there[visit],
                facts=[str(change) for change in facts],
            )
            report.entries.append(entry)


def _is_creation(change: Change) -> bool:
    return change.kind == Kind.NEW and change.fact in (PARTICIPANT, VISIT, RECORDING)


def _without_echoes(changes: Sequence[Change]) -> Iterator[Change]:
    """A covariate changes for a recording, its visit and its person at once. Give it once."""

    def said(change: Change) -> tuple[str, str, str]:
        return change.fact, shown(change.old), shown(change.new)

    wider = {(c.visit, said(c)) for c in changes if not (c.recording or _is_creation(c))}
    for change in changes:
        places = {"", change.visit} if change.recording else {""} - {change.visit}
        if _is_creation(change) or not any((place, said(change)) in wider for place in places):
            yield change


def _orders(people: Sequence[Comparison]) -> Iterator[str]:
    who = defaultdict(list)
    for one in people:
        if len(one.visits) > 1 and any(field == "order" for _, field in one.edited):
            who[some(visit.name for visit in one.visits)].append(one.listed.code)
    commonest = sorted(who.items(), key=lambda order: -len(order[1]))
    for names, codes in commonest[:SHOWN_ORDERS]:
        yield f"{names} ({codes[0] if len(codes) == 1 else counted(len(codes), 'participant')})"
    if more := len(commonest[SHOWN_ORDERS:]):
        yield f"and {counted(more, 'other order')}"


def _varying(people: Sequence[Comparison]) -> Iterator[str]:
    who: dict[str, dict[str, None]] = defaultdict(dict)
    for one in people:
        for change in one.changes:
            if change.new is VARIES and change.kind == Kind.NEW:
                who[change.fact][one.listed.code] = None
    for name, codes in who.items():
        yield (
            f"{name!r} no longer has one value for {some(codes)}, so it is kept with each of "
            "their visits or recordings instead."
        )


def _line_number(problem: str) -> int:
    number = problem.removeprefix("line ").partition(":")[0]
    return int(number) if number.isdecimal() else 0
