from django.urls import reverse

from studies.access.models import Study
from studies.participants.models import Participant


def join_url(study: Study) -> str:
    """The path at which anyone may join. Put the site's address before it."""
    return reverse("portal:join", args=[study.join_token])


def personal_url(participant: Participant) -> str:
    """The path at which one person carries on where they stopped."""
    return reverse("portal:resume", args=[participant.token])
