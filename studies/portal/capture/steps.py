import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from django.db import transaction
from django.utils.translation import gettext_lazy as _

from studies.participants.models import Visit
from studies.portal.capture.faults import LIMITS
from studies.portal.languages import own
from studies.portal.steps import Step
from studies.recordings.models import RETAKE

if TYPE_CHECKING:
    from studies.protocols.definition import Task

COLOURS = {"red": _("red"), "green": _("green"), "blue": _("blue"), "yellow": _("yellow")}


def tasks_of(visit: Visit) -> tuple["Task", ...]:
    return visit.protocol.definition.tasks if visit.protocol else ()


def task_steps(visit: Visit) -> Iterator[Step]:
    """The microphone and room check, then one step for each prompt of each task."""
    if not (tasks := tasks_of(visit)):
        return
    settled = _stored(visit) | set(map(tuple, visit.skipped))
    yield Step("microphone", "portal/capture/check.html", bool(visit.room), {"limits": LIMITS})
    for task in tasks:
        for slot, prompt in enumerate(task.prompts):
            context = {"task": task, "slot": slot, "prompt": prompt, "limits": LIMITS}
            if task.kind == "stroop":  # called by the template, in the participant's language
                context["colours"] = lambda prompt=prompt: colour_words(own(prompt))
            template = f"portal/capture/{task.kind}.html"
            yield Step(f"{task.name}-{slot}", template, (task.name, slot) in settled, context)


def colour_words(prompt: str) -> list[tuple[str, str]]:
    """Each colour with its word: those that the prompt lists, or ours if it does not list four."""
    words = re.findall(r"[^,;\n\N{FULLWIDTH COMMA}\N{IDEOGRAPHIC COMMA}\N{ARABIC COMMA}]+", prompt)
    words = words if len(words) > 1 else prompt.split()
    if len(words) != len(COLOURS):
        words = list(map(str, COLOURS.values()))
    return list(zip(COLOURS, map(str.strip, words), strict=True))


@transaction.atomic
def skip(visit: Visit, slots: set[tuple[str, int]]) -> None:
    """Let the person go on without those of these takes that are not stored."""
    visit = Visit.objects.select_for_update().get(pk=visit.pk)
    visit.skipped = sorted((slots | set(map(tuple, visit.skipped))) - _stored(visit))
    visit.save(update_fields=["skipped"])


def slots_of(*tasks: "Task") -> set[tuple[str, int]]:
    return {(task.name, slot) for task in tasks for slot in range(len(task.prompts))}


def _stored(visit: Visit) -> set[tuple[str, int]]:
    return set(visit.recordings.exclude(excluded=RETAKE).values_list("task", "slot"))
