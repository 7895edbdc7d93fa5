import secrets

from django.db import transaction

from studies.participants.models import Participant
from studies.protocols.models import ConsentText


@transaction.atomic
def enrol(consent_text: ConsentText, *, token: str) -> Participant:
    """Enrol someone who agreed to this text, with a first visit. A token enrols only once."""
    study = consent_text.study
    participant, is_new = study.participants.get_or_create(
        token=token, defaults={"code": f"P-{secrets.token_hex(5).upper()}"}
    )
    if is_new:
        participant.consents.create(text=consent_text)
        participant.visits.create(protocol=study.protocol_set.latest())
    return participant
