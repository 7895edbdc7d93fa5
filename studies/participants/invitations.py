from collections import Counter
from collections.abc import Sequence

from django.db import transaction

from analysis.errors import Refused
from studies.access.models import Study
from studies.participants.models import Participant
from studies.protocols.models import latest

MOST_AT_ONCE = 500
LONGEST_CODE = 200


@transaction.atomic
def invite(study: Study, codes: Sequence[str], *, stage: str) -> list[Participant]:
    """A participant with a personal link for each code, or none at all if a code is unusable."""
    if not latest(study, stage):
        raise Refused(f"{study} has no {stage} protocol yet, so its links would lead nowhere.")
    if len(codes) > MOST_AT_ONCE:
        raise Refused(f"Invite at most {MOST_AT_ONCE} people at once.")
    if any(len(code) > LONGEST_CODE for code in codes):
        raise Refused(f"A code has at most {LONGEST_CODE} characters. Put each on its own line.")
    if twice := [code for code, count in Counter(codes).items() if count > 1]:
        raise Refused(f"Listed twice: {', '.join(twice)}.")
    Study.objects.select_for_update().get(pk=study.pk)
    if taken := study.participants.filter(code__in=codes).values_list("code", flat=True):
        raise Refused(f"Already in this study: {', '.join(sorted(taken))}.")
    return Participant.objects.bulk_create(
        Participant(study=study, code=code, stage=stage, status=Participant.Status.INVITED)
        for code in codes
    )
