"""The microphone check and the speaking tasks as steps of a visit, and skipping them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from django.db import transaction

from studies.participants.models import Visit
from studies.portal.capture.faults import LIMITS
from studies.portal.steps import Step
from studies.recordings.models import RETAKE

if TYPE_CHECKING:
    from studies.portal.capture.reports import RoomCheck
    from studies.protocols.definition import Task

Slot = tuple[str, int]  # a task's name, and which of its prompts


def tasks_of(visit: Visit) -> tuple[Task, ...]:
    return visit.protocol.definition.tasks if visit.protocol else ()


def task_steps(visit: Visit) -> Iterator[Step]:
    """The microphone and room check, then one step for each prompt of each task."""
    if not (tasks := tasks_of(visit)):
        return
    settled = _stored(visit) | _skipped(visit)
    retakes = {(each.task, each.slot): each for each in visit.retakes.all()}
    shared = {"limits": LIMITS, "room_dbfs": room_check(visit).level_dbfs}
    yield Step("microphone", "portal/capture/check.html", bool(visit.room), shared)
    for task in tasks:
        for slot, prompt in enumerate(task.prompts):
            retake = retakes.get((task.name, slot))
            context = shared | {"task": task, "slot": slot, "prompt": prompt, "retake": retake}
            template = f"portal/capture/{task.kind}.html"
            yield Step(f"{task.name}-{slot}", template, (task.name, slot) in settled, context)


def room_check(visit: Visit) -> RoomCheck:
    from studies.portal.capture.reports import RoomCheck  # pydantic is slow to import

    return RoomCheck.load(visit.room)


def slots_of(*tasks: Task) -> set[Slot]:
    return {(task.name, slot) for task in tasks for slot in range(len(task.prompts))}


def skipped_tasks(visit: Visit) -> list[Task]:
    skipped = _skipped(visit)
    return [task for task in tasks_of(visit) if slots_of(task) & skipped]


@transaction.atomic
def skip(visit: Visit, slots: set[Slot]) -> None:
    """Let the person go on without those of these takes that are not stored."""
    visit = Visit.objects.select_for_update().get(pk=visit.pk)
    visit.skipped = sorted((slots | _skipped(visit)) - _stored(visit))
    visit.save(update_fields=["skipped"])


@transaction.atomic
def skip_all(visit: Visit) -> None:
    """Skip every task that is left, and the microphone check if it was not made."""
    skip(visit, slots_of(*tasks_of(visit)))
    skipped = room_check(visit).model_copy(update={"skipped": True})
    Visit.objects.filter(pk=visit.pk, room={}).update(room=skipped.dump())


@transaction.atomic
def unskip(visit: Visit, slots: set[Slot]) -> None:
    """Ask again for these takes if they were skipped, and for a skipped microphone check."""
    visit = Visit.objects.select_for_update().get(pk=visit.pk)
    if slots & _skipped(visit):
        visit.skipped, visit.completed_at = sorted(_skipped(visit) - slots), None
        visit.room = {} if room_check(visit).skipped else visit.room
        visit.save(update_fields=["skipped", "completed_at", "room"])


def _skipped(visit: Visit) -> set[Slot]:
    return {(task, slot) for task, slot in visit.skipped}


def _stored(visit: Visit) -> set[Slot]:
    return set(visit.recordings.exclude(excluded=RETAKE).values_list("task", "slot"))
