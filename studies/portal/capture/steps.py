from collections.abc import Iterator

from studies.participants.models import Visit
from studies.portal.steps import Step
from studies.recordings.models import Recording

RETAKE = "retake requested"


def task_steps(visit: Visit) -> Iterator[Step]:
    """The microphone and room check, then one step for each prompt of each task."""
    tasks = visit.protocol.definition.tasks if visit.protocol else ()
    if not tasks:
        return
    takes = Recording.objects.filter(visit=visit).exclude(excluded=RETAKE)
    settled = {*takes.values_list("task", "slot"), *map(tuple, visit.skipped)}
    yield Step("microphone", "portal/capture/check.html", bool(visit.room))
    for task in tasks:
        for slot, prompt in enumerate(task.prompts):
            yield Step(
                f"{task.name}-{slot}",
                f"portal/capture/{task.kind}.html",
                (task.name, slot) in settled,
                {"task": task, "slot": slot, "prompt": prompt},
            )
