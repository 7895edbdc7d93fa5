"""One-off mail to participants: invitations, personal links and requests for a retake.

Others may see a person's inbox, so Pataka's own wording names neither the study nor its subject.
"""

from collections.abc import Iterable
from datetime import timedelta
from email.policy import default as default_policy
from typing import Any

from django.conf import settings
from django.core.mail import EmailMessage
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.encoding import iri_to_uri

from analysis.errors import Refused
from studies.access.models import Study
from studies.participants import outbox
from studies.participants.languages import speaking_to
from studies.participants.models import Message, Participant, RetakeRequest
from studies.participants.outbox import Delivery
from studies.protocols.models import Protocol
from studies.protocols.translator import moment, translate, word

GIVE_UP_AFTER = timedelta(days=3)
MOST_ADDRESSES = 5  # or anyone with the open link could have any number of addresses mailed
MOST_LINKS_A_DAY = 3  # to someone who has lost theirs
MOST_SHARING_AN_ADDRESS = 5
REACHABLE = (Participant.Status.INVITED, Participant.Status.STARTED, Participant.Status.ENROLLED)


class ParticipantEmail(EmailMessage):
    """A mail that can offer to unsubscribe in one click (RFC 8058)."""

    unsubscribe_url = ""

    def message(self, *, policy: Any = default_policy) -> Any:
        # Folding would turn a long address into encoded words, which no mail program follows.
        message = super().message(policy=policy.clone(refold_source="none"))
        if self.unsubscribe_url:
            message.set_raw("List-Unsubscribe", f"<{iri_to_uri(self.unsubscribe_url)}>")
            message["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
        return message


def address_digest(address: str) -> str:
    return salted_hmac("participant address", address.lower(), algorithm="sha256").hexdigest()


def can_be_mailed(person: Participant) -> bool:
    is_real = person.stage != Protocol.Stage.PREVIEW and person.status in REACHABLE
    return is_real and bool(person.email) and settings.PATAKA_SENDS_EMAIL


def new_message(person: Participant, kind: Message.Kind, **fields: object) -> Message:
    """An unsaved row of mail to their present address. The scheduler sends it once it is saved."""
    digest = address_digest(person.email)
    return Message(participant=person, kind=kind, address_digest=digest, **fields)


@transaction.atomic
def send_link(person: Participant) -> None:
    """Queue a mail with their personal link, unless their present address has it already."""
    person = Participant.objects.select_for_update().get(pk=person.pk)
    earlier = person.messages.exclude(kind=Message.Kind.RETAKE)
    has_it = earlier.filter(address_digest=address_digest(person.email), failed_at=None).exists()
    addresses = earlier.values("address_digest").order_by().distinct().count()
    if can_be_mailed(person) and not has_it and addresses < MOST_ADDRESSES:
        new_message(person, Message.Kind.LINK).save()


def send_lost_link(study: Study, stage: str, address: str) -> None:
    """Queue the personal link of whoever has this address, unless they have just been sent it."""
    people = study.participants.filter(stage=stage, status__in=REACHABLE).exclude(email="")
    stored = people.values_list("pk", "email")  # encrypted, so the database cannot compare them
    found = [pk for pk, email in stored if email.lower() == address.lower()]
    if not found:
        return
    with transaction.atomic():
        for person in people.select_for_update().filter(pk__in=found[:MOST_SHARING_AN_ADDRESS]):
            links = person.messages.filter(kind=Message.Kind.LINK)
            today = links.filter(created_at__gt=timezone.now() - timedelta(days=1))
            is_waiting = links.filter(sent_at=None, failed_at=None).exists()
            if can_be_mailed(person) and not is_waiting and today.count() < MOST_LINKS_A_DAY:
                new_message(person, Message.Kind.LINK).save()


def send_link_again(person: Participant) -> None:
    """Queue their invitation or their personal link, because staff asked for it."""
    if not can_be_mailed(person):
        raise Refused(f"{person} has no email address or has left, or email is not set up.")
    is_invited = person.status == Participant.Status.INVITED
    kind = Message.Kind.INVITATION if is_invited else Message.Kind.LINK
    note = getattr(person.messages.filter(kind=kind).last(), "note", "")
    person.messages.filter(kind=kind, sent_at=None, failed_at=None).delete()
    new_message(person, kind, note=note).save()


def email_to(person: Participant, subject: str, paragraphs: Iterable[str]) -> ParticipantEmail:
    """A mail with a greeting. Call it inside `speaking_to`."""
    body = "\n\n".join([word("mail_hello"), *filter(None, paragraphs)]) + "\n"
    return ParticipantEmail(" ".join(subject.split()), body, to=[person.email])


def personal_link(person: Participant) -> str:
    return outbox.link("portal:resume", person.token)


def send_messages() -> None:
    """Send what is due, oldest first, and stop for this round if the server is down."""
    due = Message.objects.filter(sent_at=None, failed_at=None, try_at__lte=timezone.now())
    for pk in list(due.order_by("try_at", "pk").values_list("pk", flat=True)):
        # Read afresh, as they may have left while a slow server took the mail of others.
        message = due.filter(pk=pk).select_related("participant__study").first()
        if message and _send(message) is Delivery.SERVER_DOWN:
            return


def _send(message: Message) -> Delivery:
    person, row = message.participant, Message.objects.filter(pk=message.pk, sent_at=None)
    is_wanted = person.status in REACHABLE and bool(person.email)
    with speaking_to(person):
        email = _compose(message) if is_wanted else None
    if email is None:
        row.delete()
        return Delivery.SKIPPED
    delivery, now = outbox.send(message, email), timezone.now()
    is_too_old = delivery is not Delivery.SKIPPED and now - message.created_at > GIVE_UP_AFTER
    if delivery is Delivery.REJECTED or is_too_old:
        row.update(failed_at=now)
    return delivery


def _compose(message: Message) -> EmailMessage | None:
    """The mail, or None if it has nothing left to say."""
    person = message.participant
    ending = [personal_link(person), word("mail_no_reply")]
    if message.kind == Message.Kind.INVITATION:
        paragraphs = [message.note, word("mail_invitation"), *ending]
        return email_to(person, word("mail_invitation_subject"), paragraphs)
    if message.kind == Message.Kind.LINK:
        return email_to(person, word("mail_link_subject"), [word("mail_link"), *ending])
    retakes = RetakeRequest.objects.filter(
        visit__participant=person,
        visit__completed_at=None,
        visit__closes_at__gt=timezone.now(),
        asked_at__gte=message.created_at,
    )
    if not (first := retakes.first()) or not first.visit.closes_at:
        return None
    reasons = dict.fromkeys(translate(each.reason) for each in retakes if each.reason)
    paragraphs = [
        word("mail_retake", time=moment(first.visit.closes_at, person.zone)),
        personal_link(person),
        *(word("mail_reason", reason=reason) for reason in reasons),
        word("mail_no_reply"),
    ]
    return email_to(person, word("mail_retake_subject"), paragraphs)
