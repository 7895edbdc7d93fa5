"""Corrections to what a study holds. Each takes a reason, and enters the audit trail.

Call them in a transaction, after `holdings.lock`. What participants answered is never changed.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction

from analysis.errors import Refused
from analysis.tables.manifest import tidy_name
from analysis.tables.people import agreed, alike
from analysis.tables.spelling import folded
from analysis.tables.wording import counted, some
from studies.access.models import Study
from studies.experiments.erasure import erase_covariate
from studies.importing import ordering, provenance
from studies.importing.changes import Change, Kind
from studies.importing.holdings import Holdings
from studies.importing.models import Correction, Import
from studies.participants.models import Participant, Visit
from studies.recordings.covariates import covariate_holders
from studies.recordings.models import ArrayRow, Recording
from studies.work.models import BackgroundWork

NOTHING_CHANGED = "That is how it is already, so nothing was changed."


@dataclass(frozen=True)
class Author:
    """Who makes a correction, and why."""

    user: Any
    study: Study
    reason: str

    def record(self, person: Participant | None, what: Iterable[object]) -> None:
        if not (said := "; ".join(map(str, what))):
            raise Refused(NOTHING_CHANGED)
        Correction.record(self.user, self.study, person, said, self.reason)


def correct_person(
    by: Author, person: Participant, facts: Mapping[str, Any], covariates: Mapping[str, str]
) -> None:
    """Set facts and covariates. An empty covariate is removed."""
    visits = list(person.visits.all())
    changes = [*_set_fields(person, facts), *_differences(person.covariates, covariates)]
    answered = provenance.answered_about_person(visits)
    _refuse_protected({c.fact: provenance.ANSWERED for c in changes if c.fact in answered})
    below = [*visits, *Recording.objects.filter(visit__participant=person)]
    _set_covariates([person, *below], _changed(person.covariates, covariates))
    person.save(update_fields=list(facts))
    by.record(person, changes)


def correct_visit(
    by: Author,
    visit: Visit,
    facts: Mapping[str, Any],
    scores: Mapping[str, float | None],
    covariates: Mapping[str, str],
) -> None:
    """Set a visit's name, date, label, scores and covariates. An empty value is removed."""
    person, was = visit.participant, visit.name
    if "name" in facts:
        facts = {**facts, "name": tidy_name(facts["name"])}
        if facts["name"] != was:
            _check_name(visit, facts["name"])
    changes = _set_fields(visit, facts) + _differences(visit.scores, scores)
    changes += _differences(visit.covariates, covariates)
    scores, covariates = _changed(visit.scores, scores), _changed(visit.covariates, covariates)
    answered = provenance.answered_about_visit(visit) & covariates.keys()
    _refuse_protected(dict.fromkeys(answered, provenance.ANSWERED))
    _refuse_protected({scale: provenance.score_origin(visit, scale) for scale in scores})
    visit.responses.filter(imported=True, questionnaire__in=scores).delete()  # no longer add up
    visit.scores = {k: v for k, v in (visit.scores | scores).items() if v is not None}
    visit.save(update_fields=[*facts, "scores"])
    _set_covariates([visit, *visit.recordings.all()], covariates)
    _settle_person(person, covariates)
    by.record(person, (f"visit {was}, {change}" for change in changes))


def rename_visits(by: Author, old: str, new: str) -> None:
    """Rename a visit for everyone who has it."""
    visits, new = Visit.objects.filter(participant__study=by.study, name=old), tidy_name(new)
    if new == old or not visits:
        raise Refused(NOTHING_CHANGED)
    for visit in visits:
        _check_name(visit, new)
    count = visits.update(name=new)
    by.record(None, [f"renamed the visit {old} to {new} for {counted(count, 'participant')}"])


def reorder_visits(by: Author, names: Sequence[str], person: Participant | None = None) -> None:
    """Put the visits of these names in this order, for one person or for everyone."""
    moved = 0
    people = by.study.participants.filter(**({"pk": person.pk} if person else {}))
    for one in people.prefetch_related("visits"):
        was = sorted(one.visits.all(), key=lambda visit: (visit.order, visit.pk))
        order = ordering.as_named(was, names)
        if [v for v in order if v.protocol_id] != [v for v in was if v.protocol_id]:
            raise Refused(f"The visits of {one} keep their order, as {provenance.SCHEDULED}.")
        if order != was:
            one.visits.update(imported_order=None)
            _number(order)
            moved += 1
    whose = "" if person else f" for {counted(moved, 'participant')}"
    by.record(person, [f"put visits in the order {', '.join(names)}{whose}"] * bool(moved))


def merge_visits(by: Author, source: Visit, target: Visit) -> None:
    """Move all that one visit holds into another of the same person, and delete it."""
    _check_imported(source, "merged into another")
    ours, theirs = (visit.scores | {"label": visit.label} for visit in (source, target))
    clashes = [
        f"{name} ({ours[name]:g} and {theirs[name]:g})"
        for name in ours
        if None not in (ours[name], theirs.get(name)) and ours[name] != theirs[name]
    ]
    if clashes:
        raise Refused(f"The two visits differ in {some(clashes)}. Correct one of them first.")
    repeats = [each for each in source.recordings.all() if _twin(each, target, each.task)]
    _delete_recordings(by.study, repeats)
    source.recordings.update(visit=target)
    source.assessments.update(visit=target)
    had = list(target.responses.values_list("questionnaire", flat=True))
    source.responses.exclude(questionnaire__in=[*had, *target.scores]).update(visit=target)
    answered = {name: target.covariates[name] for name in _answered_covariates(target)}
    target.covariates = agreed([source.covariates, target.covariates]) | answered
    target.scores = source.scores | target.scores
    target.label = source.label if target.label is None else target.label
    target.date, target.device = target.date or source.date, target.device or source.device
    target.save(update_fields=["covariates", "scores", "label", "date", "device"])
    _delete(source)
    by.record(target.participant, [f"merged the visit {source.name} into {target.name}"])


def delete_visit(by: Author, visit: Visit) -> None:
    """Delete a visit with its scores, its recordings and their audio."""
    _check_imported(visit, "deleted")
    recordings = list(visit.recordings.all())
    _delete_recordings(by.study, recordings)
    _delete(visit)
    said = f"deleted the visit {visit.name} with {counted(len(recordings), 'recording')}"
    by.record(visit.participant, [said])


def move_recording(by: Author, recording: Recording, visit_name: str, task: str) -> None:
    """Move a recording to another task, or to another visit of its speaker, which may be new."""
    source, person = recording.visit, recording.visit.participant
    visits, name = list(person.visits.order_by("order", "pk")), tidy_name(visit_name)
    spelled_alike = [visit for visit in visits if folded(visit.name) == folded(name)]
    target = min(spelled_alike, key=lambda visit: visit.name != name, default=None)
    target = target or person.visits.create(name=name, order=visits[-1].order + 1)
    task = Holdings(by.study).spelling("task", tidy_name(task), [recording.task])
    place = {"visit": target.name, "task": task}
    changes = _differences({"visit": source.name, "task": recording.task}, place)
    if changes and _twin(recording, target, task):
        raise Refused(f"{target} has this recording already, or another in its place.")
    if target != source:  # what held for the visit that it leaves does not go with it
        left = source.covariates.keys() - person.covariates.keys()
        recording.covariates = {k: v for k, v in recording.covariates.items() if k not in left}
    recording.visit, recording.task = target, task
    recording.save(update_fields=["visit", "task", "covariates"])
    by.record(person, (f"recording {recording.pk}, {change}" for change in changes))


def remove_covariate(by: Author, name: str) -> None:
    """Remove a covariate from every person, visit and recording, unless it holds their answer."""
    visits = Visit.objects.filter(participant__study=by.study).prefetch_related("responses")
    answered: set[tuple[type, int]] = set()
    for visit in visits.filter(responses__imported=False).distinct():
        if name in provenance.answered_about_visit(visit):
            answered.add((Visit, visit.pk))
        if name in provenance.answered_about_person([visit]):
            answered.add((Participant, visit.participant_id))
    holding = (rows.only("covariates") for rows in covariate_holders(by.study))
    rows = [r for r in chain(*holding) if name in r.covariates and (type(r), r.pk) not in answered]
    if answered and not rows:
        raise Refused(f"“{name}” stays, as participants answered it.")
    _refuse_while_working(by.study)
    _set_covariates(rows, {name: ""})
    erase_covariate(by.study, name)
    done = by.study.imports.filter(confirmed=True).exclude(status=Import.Status.RUNNING)
    for work in done.exclude(result=None) if rows else []:  # their reports show its values
        work.shorten_report("A covariate has been removed since, so only the counts are kept.")
    by.record(None, [f"removed the covariate {name}"] * bool(rows))


def _changed(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    def text(value: Any) -> str:
        return "" if value is None else str(value)

    return {k: v for k, v in new.items() if old.get(k) != v and text(old.get(k)) != text(v)}


def _differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[Change]:
    return [Change(Kind.DIFFERENT, k, old.get(k), v) for k, v in _changed(old, new).items()]


def _set_fields(row: Participant | Visit, facts: Mapping[str, Any]) -> list[Change]:
    changes = _differences({name: getattr(row, name) for name in facts}, facts)
    for change in changes:
        setattr(row, change.fact, change.new)
    return changes


def _set_covariates(rows: Sequence[Any], values: Mapping[str, str]) -> None:
    """Change or remove covariates in those of the rows that have them."""
    for row in rows:
        if held := {name: value for name, value in values.items() if name in row.covariates}:
            row.covariates = {k: v for k, v in (row.covariates | held).items() if v != ""}
            row.save(update_fields=["covariates"])


def _settle_person(person: Participant, names: Iterable[str]) -> None:
    """A person keeps a covariate only while all their recorded visits agree on it."""
    visits = list(person.visits.all())
    heard = [visit.covariates for visit in visits if visit.recordings.exists()]
    for name in set(names) - provenance.answered_about_person(visits):
        first, *others = [own.get(name, "") for own in heard] or [""]
        _set_covariates([person], {name: first if all(alike(first, o) for o in others) else ""})


def _answered_covariates(visit: Visit) -> set[str]:
    return provenance.answered_about_visit(visit) & visit.covariates.keys()


def _refuse_protected(reasons: Mapping[str, str]) -> None:
    for name, why in reasons.items():
        if why:
            raise Refused(f"{name} cannot be changed here, as {why}.")


def _check_imported(visit: Visit, verb: str) -> None:
    if visit.protocol_id or provenance.own_responses(visit):
        raise Refused(f"{visit} cannot be {verb}, as {provenance.SCHEDULED}.")


def _check_name(visit: Visit, name: str) -> None:
    _check_imported(visit, "renamed")
    others = visit.participant.visits.exclude(pk=visit.pk).values_list("name", flat=True)
    if taken := [other for other in others if folded(other) == folded(name)]:
        raise Refused(f"{visit.participant} has a visit {taken[0]} already. Merge the two instead.")


def _twin(recording: Recording, visit: Visit, task: str) -> bool:
    """Whether a visit has the same audio for this task, or another take in the same slot."""
    there = visit.recordings.filter(task=task, slot=recording.slot).exclude(pk=recording.pk)
    same = there.filter(sha256=recording.sha256, start_s=recording.start_s, end_s=recording.end_s)
    return same.exists() or (recording.captured and there.filter(captured=True).exists())


def _number(visits: Sequence[Visit]) -> None:
    for place, visit in enumerate(visits):
        visit.order = place
    Visit.objects.bulk_update(visits, ["order"])


def _delete(visit: Visit) -> None:
    Visit.objects.filter(pk=visit.pk).delete()
    _number(list(visit.participant.visits.order_by("order", "pk")))


def _refuse_while_working(study: Study) -> None:
    for relation in Study._meta.related_objects:
        kind: Any = relation.related_model
        if issubclass(kind, BackgroundWork) and (
            running := kind.objects.filter(study=study, status=kind.Status.RUNNING).first()
        ):
            raise Refused(f"{running} is running, and may need what would go. Wait for it.")


def _delete_recordings(study: Study, recordings: Sequence[Recording]) -> None:
    """Their files go once the rows have, except audio that another recording shares."""
    if not recordings:
        return
    _refuse_while_working(study)
    ids = [recording.pk for recording in recordings]
    cached = set(ArrayRow.objects.filter(recording__in=ids).values_list("file", flat=True))
    Recording.objects.filter(pk__in=ids).delete()
    kept = Recording.objects.filter(visit__participant=recordings[0].visit.participant_id)
    audio = {str(each.audio) for each in recordings} - set(kept.values_list("audio", flat=True))
    for name in cached | audio:
        transaction.on_commit(partial(default_storage.delete, name))
