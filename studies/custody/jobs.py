from datetime import timedelta

from django.utils import timezone

from studies.custody import erasure
from studies.jobs.queue import every
from studies.participants.models import Participant
from studies.protocols.models import Protocol


@every(seconds=10)
def erase_those_who_asked() -> None:
    for person in erasure.requested():
        erasure.erase(person)


@every(seconds=600)
def forget_previews() -> None:
    """What staff answered while previewing is kept for a day."""
    yesterday = timezone.now() - timedelta(days=1)
    Participant.objects.filter(stage=Protocol.Stage.PREVIEW, created_at__lt=yesterday).delete()
