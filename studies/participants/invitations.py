"""Making participants in advance, each with a personal link to hand out or to mail."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.utils import timezone

from analysis.errors import Refused
from studies.access.models import Study, new_token
from studies.participants import enrolment
from studies.participants.contacts import dial_string
from studies.participants.messages import new_message
from studies.participants.models import Message, Participant
from studies.participants.outbox import NO_EMAIL
from studies.protocols.models import latest

MOST_AT_ONCE = 500
LONGEST_CODE, LONGEST_ADDRESS = 200, 254
NAMED_IN_A_MESSAGE = 10
BETWEEN_WORDS = re.compile(r'[\s,;<>"()\[\]\u200b-\u200f\ufeff]+|mailto:')
DOMAIN_ENDING = re.compile(r"\w\.[a-z]{2,}$")


def parse_addresses(pasted: str) -> list[str]:
    """The addresses in text from a mail program or a spreadsheet, without names or a header.

    >>> parse_addresses('Name\\tEmail\\n"Doe, J." <j@example.org>; k@example.org')
    ['j@example.org', 'k@example.org']
    """
    addresses: list[str] = []
    bad: list[str] = []
    for number, line in enumerate(filter(str.strip, pasted.splitlines())):
        words = [word.strip("'") for word in BETWEEN_WORDS.split(line)]
        found = [word for word in words if "@" in word]
        if not found and not (number == 0 and "mail" in line.lower() and "." not in line):
            bad.append(line.strip())
        elif "<" not in line:  # before <…> stands a name, which may look like anything
            bad += [word for word in words if "@" not in word and DOMAIN_ENDING.search(word)]
        bad += [word for word in found if not _is_address(word)]
        addresses += dict.fromkeys(found)
    if bad:
        raise Refused(f"Not an email address: {_listed(bad)}.")
    return addresses


@transaction.atomic
def invite(
    study: Study,
    codes: Sequence[str] = (),
    *,
    stage: str,
    addresses: Sequence[str] = (),
    language: str = "",
    note: str = "",
) -> list[Participant]:
    """Make a participant for each code or address, in order, and queue the mails.

    An address that the study has already is left out. Anything unusable refuses the whole list.
    """
    if not (protocol := latest(study, stage)):
        raise Refused(f"{study} has no {stage} protocol yet, so nobody can be invited.")
    if max(len(codes), len(addresses)) > MOST_AT_ONCE:
        raise Refused(f"Invite at most {MOST_AT_ONCE} people at once.")
    if language and language not in protocol.definition.languages:
        raise Refused(f"The {stage} protocol is not offered in that language.")
    study = Study.objects.select_for_update().get(pk=study.pk)
    _check_codes(study, codes)
    pairs = (
        _new_recipients(study, stage, codes, addresses) if addresses else [(c, "") for c in codes]
    )
    common = {"stage": stage, "status": Participant.Status.INVITED, "language": language}
    people = Participant.objects.bulk_create(
        Participant(study=study, code=code or enrolment.new_code(), email=address, **common)
        for code, address in pairs
    )
    Message.objects.bulk_create(
        new_message(person, Message.Kind.INVITATION, note=note) for person in people if person.email
    )
    return people


def revoke_mailed_link(person: Participant) -> bool:
    """Give a new link to an invited person whose unused one was mailed. Returns whether it was."""
    sent = person.messages.filter(sent_at__isnull=False)
    invited = Participant.objects.filter(pk=person.pk, status=Participant.Status.INVITED)
    if not (sent.exists() and invited.update(token=new_token())):
        return False
    sent.update(sent_at=None, failed_at=timezone.now(), error="It was sent to the old address.")
    return True


def _check_codes(study: Study, codes: Sequence[str]) -> None:
    if any(len(code) > LONGEST_CODE for code in codes):
        raise Refused(f"A code has at most {LONGEST_CODE} characters. Put each on its own line.")
    if contacts := [code for code in codes if _is_contact_detail(code)]:
        raise Refused(
            f"Analysts see codes, so none may be an address or phone number: {_listed(contacts)}."
        )
    counts = Counter(code.casefold() for code in codes)
    if twice := [code for code in dict.fromkeys(codes) if counts[code.casefold()] > 1]:
        raise Refused(f"Listed twice: {_listed(twice)}.")
    stored = study.participants.values_list("code", flat=True)
    if taken := sorted(code for code in stored if code.casefold() in counts):
        raise Refused(f"Already in this study: {_listed(taken)}.")


def _new_recipients(
    study: Study, stage: str, codes: Sequence[str], addresses: Sequence[str]
) -> list[tuple[str, str]]:
    """Each address that is new at this stage, after its code if codes were given."""
    if not settings.PATAKA_SENDS_EMAIL:
        raise Refused(NO_EMAIL)
    if not enrolment.has_room(study, stage):
        raise Refused("The study is not taking new participants, so they could not join.")
    if codes and len(codes) != len(addresses):
        raise Refused(f"Give a code for each of the {len(addresses)} addresses, or none.")
    stored = study.participants.filter(stage=stage).exclude(email="")
    known = {address.lower() for address in stored.values_list("email", flat=True)}
    pairs = []
    for code, address in zip_longest(codes, addresses, fillvalue=""):
        if address.lower() not in known:
            pairs.append((code, address))
        known.add(address.lower())
    if not pairs:
        raise Refused("Everyone on the list is in this study already, so no email was sent.")
    return pairs


def _is_address(text: str) -> bool:
    try:
        validate_email(text)
    except ValidationError:
        return False
    return len(text) <= LONGEST_ADDRESS


def _is_contact_detail(code: str) -> bool:
    return "@" in code or (code.startswith("+") and bool(dial_string(code)))


def _listed(texts: Sequence[str]) -> str:
    more = len(texts) - NAMED_IN_A_MESSAGE
    shown = ", ".join(text[:80] for text in texts[:NAMED_IN_A_MESSAGE])
    return f"{shown} and {more} more" if more > 0 else shown
