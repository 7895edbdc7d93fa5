"""Plans any import: what is new, the same, different or left out, by person and visit."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

from analysis.errors import Refused, UnusableAudio
from analysis.isolation import map_isolated
from analysis.tables.manifest import Manifest
from analysis.tables.people import ListedPerson
from analysis.tables.rows import Row
from analysis.tables.spelling import CATEGORIES
from analysis.tables.visit_order import ASK, sort_key
from analysis.tables.wording import some
from studies.access.models import Study
from studies.importing.audio_check import check_audio
from studies.importing.changes import Kind
from studies.importing.comparison import Comparison, Evidence, is_usable
from studies.importing.covariates import Levels
from studies.importing.holdings import Holdings
from studies.importing.ordering import Precedents
from studies.participants.models import Participant
from studies.protocols.scales import Scale
from studies.recordings.intake import digest

Progress = Callable[[int], object]  # is told how many more rows are done
READERS, FILES_PER_TASK = 4, 8


@dataclass(frozen=True)
class Options:
    update: bool = False  # apply what differs from the study
    decode: bool = False  # each new file, to name the broken ones
    store_broken: bool = True  # such files are then listed as unusable
    new_scales: Mapping[str, Scale] = field(default_factory=dict)  # for columns that are outcomes


@dataclass
class Plan:
    study: Study
    manifest: Manifest
    options: Options
    evidence: Evidence
    people: list[Comparison] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    broken: list[str] = field(default_factory=list)  # files that will be listed as unusable
    conflicts: list[str] = field(default_factory=list)

    @property
    def differs(self) -> bool:
        return any(change.kind != Kind.NEW for one in self.people for change in one.changes)

    @property
    def is_refused(self) -> bool:
        return bool(self.conflicts) or (self.differs and not self.options.update)


def make_plan(
    study: Study, manifest: Manifest, options: Options, progress: Progress = lambda rows: None
) -> Plan:
    """Compare a manifest with a study, which may be unsaved. Nothing is written.

    A plan that is refused names every broken file too, so that one round of mending is enough.
    """
    holdings = Holdings(study)
    manifest = _in_the_studys_words(manifest, holdings)
    people, conflicts = manifest.people()
    stored = holdings.load([person.code for person in people])
    hashes: dict[str, str] = {}
    orders = [[visit.name for visit in person.visits] for person in people]
    evidence = Evidence(
        hashes,
        _levels(people, stored.values()),
        cache(lambda: Precedents([*orders, *holdings.visit_names.values()])),
        manifest.visit_order,
    )
    plan = Plan(study, manifest, options, evidence, conflicts=conflicts)
    plan.notes, plan.left_out = list(manifest.notes), list(manifest.problems)
    plan.notes += [f"{name!r} becomes an outcome of the study." for name in options.new_scales]
    admitted = []
    for person in people:
        if reason := holdings.barred(person.code, stored.get(person.code)):
            plan.left_out += [f"{row.where}: {person.code} {reason}" for row in person.rows]
        else:
            admitted.append(person)
    hashes |= _hashes([row for person in admitted for row in person.rows], plan.left_out)
    _compare(plan, admitted, stored)
    if not manifest.visit_order:
        plan.conflicts += [f"{doubt} {ASK}" for doubt in _doubts(plan, holdings)]
    if (options.decode or plan.is_refused) and _find_broken(plan, progress):
        _compare(plan, admitted, holdings.load(list(stored)))
    plan.notes += _shared_audio(plan, holdings)
    return plan


def _in_the_studys_words(manifest: Manifest, holdings: Holdings) -> Manifest:
    """With each id and category spelled as the study has it."""
    rows, conflicts, spellings = manifest.rows, list(manifest.conflicts), {}
    for name in ("participant", *CATEGORIES):
        listed = dict.fromkeys(getattr(row, name) for row in rows)
        for text in listed:
            try:
                if name != "participant":
                    spellings[name, text] = holdings.spelling(name, text, listed)
                else:
                    spellings[name, text] = holdings.code_for(text, listed)
            except Refused as reason:
                conflicts.append(str(reason))
    other = {key: spelling for key, spelling in spellings.items() if spelling != key[1]}
    notes = list(manifest.notes)
    if other:
        pairs = (f"{text!r} as {spelling!r}" for (_, text), spelling in other.items())
        notes.append(f"Read as the study spells them: {some(pairs)}.")
        names = {name for name, _ in other}

        def respelled(row: Row) -> dict[str, Any]:
            return {name: other.get((name, text := getattr(row, name)), text) for name in names}

        rows = [replace(row, **respelled(row)) for row in rows]
    return replace(manifest, rows=rows, notes=notes, conflicts=conflicts)


def _levels(listed: Iterable[ListedPerson], stored: Iterable[Participant]) -> Levels:
    levels = Levels()
    for person in listed:
        levels.observe([row.covariates for row in visit.rows] for visit in person.visits)
    for known in stored:
        visits = known.visits.all()
        levels.observe([each.covariates for each in visit.recordings.all()] for visit in visits)
    return levels


def _hashes(rows: Sequence[Row], left_out: list[str]) -> dict[str, str]:
    """The hash of each readable row's file, by `Row.where`. Excerpts of a file hash it once."""
    files = list(dict.fromkeys(row.file for row in rows if row.file))
    with ThreadPool(min(READERS, len(files) or 1)) as readers:
        found = dict(zip(files, readers.imap(_hash, files, FILES_PER_TASK), strict=True))
    hashes = {}
    for row in rows:
        if isinstance(own := row.file and found[row.file], Exception):
            left_out.append(f"{row.where}: {row.name}: {getattr(own, 'strerror', own)}")
        elif own:
            hashes[row.where] = own
    return hashes


def _hash(path: Path) -> str | Exception:
    try:
        if not path.is_file():
            return UnusableAudio("the file is missing")
        with path.open("rb") as file:
            return digest(file)
    except (UnusableAudio, OSError) as reason:
        return reason


def _compare(plan: Plan, people: Sequence[ListedPerson], stored: Mapping[str, Participant]) -> None:
    usable = (person for person in people if is_usable(person.rows, plan.evidence.hashes))
    plan.people = [Comparison(one, stored.get(one.code), plan.evidence) for one in usable]


def _doubts(plan: Plan, holdings: Holdings) -> Iterator[str]:
    """Where an order goes against that of the study's other people, or is only a guess."""
    who: dict[tuple[str, str], list[str]] = {}
    listed = [one for one in plan.people if len(one.listed.visits) > 1 and not sort_key(one.listed)]
    codes = {one.listed.code for one in plan.people}
    stored = holdings.visit_names if listed else {}
    others = Precedents(names for code, names in stored.items() if code not in codes)
    for one in listed:
        names = [visit.name for visit in one.listed.visits]
        if names != [name for name in stored.get(one.listed.code, []) if name in names]:
            one.doubts += [pair for pair in pairwise(names) if others.before(*pair) is False]
    for one in plan.people:
        for pair in one.doubts:
            who.setdefault(pair, []).append(one.listed.code)
    for (first, second), people in who.items():
        yield f"The visit {first!r} would precede {second!r} for {some(people)}, but seems later."


def _find_broken(plan: Plan, progress: Progress) -> bool:
    """Decode the new recordings, and say whether any is now left out."""
    rows = [row for one in plan.people for _, row in one.new_recordings]
    progress(len(plan.manifest.rows) - len(rows))
    keep, count = plan.options.store_broken or plan.manifest.is_export, len(plan.left_out)
    for row, refusal in zip(rows, map_isolated(check_audio, rows), strict=True):
        if refusal:
            (plan.broken if keep else plan.left_out).append(f"{row.where}: {row.name}: {refusal}")
            if not keep:
                del plan.evidence.hashes[row.where]
        progress(1)
    return len(plan.left_out) > count


def _shared_audio(plan: Plan, holdings: Holdings) -> list[str]:
    """The same speech under two ids would put one voice on both sides of a split."""
    new = [(each, one.listed.code) for one in plan.people for each, _ in one.new_recordings]
    stored = holdings.recordings if new else holdings.recordings.none()
    stored = stored.filter(sha256=new[0][0].sha256) if len(new) == 1 else stored
    fields = ("sha256", "start_s", "end_s", "visit__participant__code")
    owners = {tuple(excerpt): code for *excerpt, code in stored.values_list(*fields)}
    pairs = {
        f"{owner} and {code}": None
        for each, code in new
        if (owner := owners.setdefault((each.sha256, each.start_s, each.end_s), code)) != code
    }
    return [f"The same audio is listed for two people: {some(pairs)}."] if pairs else []
