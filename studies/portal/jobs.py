from datetime import timedelta

from django.core.files.storage import default_storage
from django.utils import timezone

from studies.jobs.queue import every
from studies.participants.models import Participant
from studies.protocols.models import Protocol
from studies.recordings.models import Recording


@every(seconds=600)
def forget_previews() -> None:
    """What staff said and answered while previewing is kept for a day."""
    yesterday = timezone.now() - timedelta(days=1)
    old = Participant.objects.filter(stage=Protocol.Stage.PREVIEW, created_at__lt=yesterday)
    for name in Recording.objects.filter(visit__participant__in=old).values_list(
        "audio", flat=True
    ):
        default_storage.delete(name)
    old.delete()
