"""Which jobs a worker claims at once, for a function that can do several `together`.

A batch is sized by how long the last one took in this process: long enough to spread the cost of
its queries, and short enough that all workers share the work.
"""

from collections.abc import Sequence

from studies.jobs import registry
from studies.jobs.models import Job

BATCH_S, LARGEST = 0.5, 32

_sizes: dict[str, int] = {}  # of the next batch of the kind that ran last


def companions(first: Job) -> list[Job]:
    """Lock the next jobs of its kind. A second attempt has none, so a crash finds its one cause."""
    if (size := _sizes.get(_kind(first), 1)) == 1 or first.attempts:
        return []
    later = Job.objects.filter(group=first.group, status=Job.Status.QUEUED, pk__gt=first.pk)
    nearest = later.order_by("pk").select_for_update(skip_locked=True)[: size - 1]
    return [job for job in nearest if _kind(job) == _kind(first) and not job.attempts]


def note_time(jobs: Sequence[Job], took_s: float) -> None:
    definition = registry.JOBS.get(jobs[0].function)
    if definition and definition.together and jobs[0].group:
        fitting = int(len(jobs) * BATCH_S / max(took_s, 1e-3))
        _sizes.clear()
        _sizes[_kind(jobs[0])] = max(1, min(fitting, 2 * len(jobs), LARGEST))


def _kind(job: Job) -> str:
    return repr((job.function, job.args[1:], job.group, job.queue))
