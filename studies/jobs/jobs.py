"""The sweep, which makes up for lost messages and dead workers."""

from datetime import timedelta

from django.utils import timezone

from studies.jobs import broker, lifecycle
from studies.jobs.models import Job
from studies.jobs.registry import QUEUES, every

RESEND_AFTER_S = 10
RESEND_AT_ONCE = 500


@every(seconds=2)
def sweep() -> None:
    lifecycle.recover(Job.objects.all())
    for queue in QUEUES:
        _resend(queue)


def _resend(queue: str) -> None:
    """Only into an empty queue: while messages wait, an old job is more likely late than lost."""
    now = timezone.now()
    stale = Job.objects.filter(
        status=Job.Status.QUEUED,
        queue=queue,
        offered_at__lte=now - timedelta(seconds=RESEND_AFTER_S),
    )
    jobs = list(stale.order_by("pk")[:RESEND_AT_ONCE])
    if jobs and broker.backlog(queue) == 0:
        stale.filter(pk__in=[job.pk for job in jobs]).update(offered_at=now)
        broker.announce(jobs)
        broker.flush()
