"""Carries out a plan, one person at a time. Running it again adds only what is still missing."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Model

from analysis.errors import Refused
from studies.experiments.corrections import forget_scores
from studies.importing.changes import Kind
from studies.importing.comparison import Comparison
from studies.importing.holdings import Holdings, lock
from studies.importing.models import Correction
from studies.importing.planning import Plan, Progress
from studies.importing.report import Report, describe, steps_of
from studies.participants.models import Participant, Response, Visit
from studies.participants.scales import add_scale
from studies.protocols.scales import scales_of
from studies.recordings.intake import files_of, store
from studies.recordings.models import Recording

OnStored = Callable[[list[int]], object]  # is given the ids of each person's new recordings
WRITERS = 8
SAVING_ORDER = (Participant, Visit, Response, Recording)


def store_plan(
    plan: Plan,
    *,
    user: Any = None,
    progress: Progress = lambda rows: None,
    on_stored: OnStored = lambda ids: None,
) -> Report:
    """Store a plan of a saved study, and report what was really stored.

    Each person is compared again under a lock. Someone who has left meanwhile, or for whom that
    gives a step that the plan did not have, is left out and named.
    """
    if plan.is_refused:
        raise Refused("\n".join(describe(plan).refusal()))
    for name, scale in plan.options.new_scales.items():
        if name not in scales_of(plan.study):
            add_scale(plan.study, name, scale)
    stored, left_out = [], []
    for planned in plan.people:
        try:
            stored.append(_store_person(plan, planned, user))
        except Refused as reason:
            code = planned.listed.code
            left_out += [f"{row.where}: {code} {reason}" for row in planned.listed.rows]
        else:
            on_stored([new.pk for new, _ in stored[-1].new_recordings])
        progress(len(planned.listed.rows))
    report = describe(plan, stored)
    report.left_out += left_out
    return report


def _store_person(plan: Plan, planned: Comparison, user: Any) -> Comparison:
    if not (planned.changes or planned.edited):
        return planned
    holdings, code = Holdings(plan.study), planned.listed.code
    with _participant(plan, planned) as (pk, is_new), _files(planned, pk) as files:
        with transaction.atomic():
            lock(Participant.objects.filter(pk=pk))
            if (person := holdings.load([code]).get(code)) is None:
                raise Refused("was erased")
            if reason := holdings.barred(code, person):
                raise Refused(reason)
            now = Comparison(planned.listed, person, plan.evidence)
            if not steps_of(now) <= steps_of(planned):
                raise Refused("was changed by someone else meanwhile. Import their rows again")
            now.changes[:0] = planned.changes[:1] if is_new else []
            _save(now, files)
            if now.edited and not is_new:  # a fact that is filled in, such as sex, can move a score
                forget_scores(plan.study, person)
            if corrected := [c for c in now.changes if c.kind == Kind.DIFFERENT]:
                what = "; ".join(f"visit {c.visit}, {c}" if c.visit else str(c) for c in corrected)
                Correction.record(user, plan.study, person, what, "An import with updates")
        return now


@contextmanager
def _participant(plan: Plan, planned: Comparison) -> Iterator[tuple[int, bool]]:
    """The person's key, which the names of their files hold, and whether their row is new."""
    if planned.person.pk:
        yield planned.person.pk, False
        return
    person, is_new = plan.study.participants.get_or_create(code=planned.listed.code)
    try:
        yield person.pk, is_new
    except Exception:
        if is_new:
            Participant.objects.filter(pk=person.pk, visits=None).delete()
        raise


@contextmanager
def _files(planned: Comparison, person: int) -> Iterator[dict[str, str]]:
    """Store new audio side by side and outside any transaction, as the wait is for the disk.

    Gives the stored names by hash. Files that no recording uses in the end are removed again.
    """
    files, written = files_of(person) if planned.new_recordings else {}, []
    paths = {new.sha256: row.file for new, row in planned.new_recordings if new.sha256 not in files}

    def write(sha256: str) -> None:
        with paths[sha256].open("rb") as file:  # type: ignore[union-attr]
            files[sha256] = store(file, person, sha256)
        written.append(files[sha256])

    try:
        with ThreadPoolExecutor(WRITERS) as writers:
            list(writers.map(write, paths))
        yield files
    finally:
        if written:
            used = Recording.objects.filter(visit__participant=person).values_list("audio")
            for name in set(written) - {name for (name,) in used}:
                default_storage.delete(name)


def _save(comparison: Comparison, files: dict[str, str]) -> None:
    rows: dict[int, Model] = {id(visit): visit for visit in comparison.visits if not visit.pk}
    fields = defaultdict(set)
    for row, field in comparison.edited:
        rows[id(row)] = row
        fields[id(row)].add(field)
    for row in sorted(rows.values(), key=lambda row: SAVING_ORDER.index(type(row))):
        row.save(update_fields=fields[id(row)] if row.pk else None)
    for response in comparison.stale_responses:
        response.delete()
    for new, _ in comparison.new_recordings:
        new.audio = files[new.sha256]
    Recording.objects.bulk_create(new for new, _ in comparison.new_recordings)
