"""Sending a row of mail once, however many processes try."""

import logging
import re
import smtplib
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from enum import Enum, auto

from django.conf import settings
from django.core.mail import EmailMessage, mailers
from django.core.mail.backends.base import BaseEmailBackend
from django.urls import reverse
from django.utils import timezone

from analysis.errors import Refused
from studies.participants.models import Mail

log = logging.getLogger(__name__)

LEASE = timedelta(minutes=5)  # longer than an exchange whose every step takes the mailer's timeout
FIRST_WAIT_S = 15
LONGEST_WAIT_S = 300
NO_EMAIL = "Email is not set up. Ask the administrator to set PATAKA_EMAIL_URL."


class InvalidAddress(Refused):
    """The recipient cannot be written in a mail's header."""


class RefusingBackend(BaseEmailBackend):
    """The mailer of an installation that has no mail server."""

    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        raise Refused(NO_EMAIL)


class Delivery(Enum):
    SENT = auto()
    SKIPPED = auto()  # sent already, claimed by another sender, or waiting for its next try
    DEFERRED = auto()  # this mail failed, and may pass later
    REJECTED = auto()  # its address is refused for good
    SERVER_DOWN = auto()  # any other mail would fail in the same way


def link(view: str, *args: object) -> str:
    """The full address of a page, for a mail."""
    return settings.PATAKA_URL + reverse(view, args=args)


def send(mail: Mail, message: EmailMessage) -> Delivery:
    """Claim the row and send its message. A failure is stored on the row, with the next try."""
    now = timezone.now()
    row = type(mail)._default_manager.filter(pk=mail.pk, sent_at=None)
    if not row.filter(try_at__lte=now).update(try_at=now + LEASE, attempts=mail.attempts + 1):
        return Delivery.SKIPPED
    try:
        _deliver(message)
    except (Refused, OSError, ValueError) as error:  # smtplib's errors are OSErrors
        reason = _describe(error, message)
        log.warning("%s is not sent: %s", mail, reason)
        wait = timedelta(seconds=min(FIRST_WAIT_S * 2**mail.attempts, LONGEST_WAIT_S))
        row.update(try_at=timezone.now() + wait, error=reason[:300])
        return _classify(error)
    row.update(sent_at=timezone.now(), error="")
    return Delivery.SENT


def _deliver(message: EmailMessage) -> None:
    if not settings.PATAKA_SENDS_EMAIL:
        raise Refused(NO_EMAIL)
    if not message.recipients():
        raise Refused("There is no email address to send it to.")
    message.extra_headers["Auto-Submitted"] = "auto-generated"
    server = mailers.default
    try:
        server.open()
        _send_over(server, message)
    finally:
        with suppress(OSError):  # a failed goodbye must not have accepted mail sent again
            server.close()


def _send_over(server: BaseEmailBackend, message: EmailMessage) -> None:
    try:
        server.send_messages([message])
    except ValueError as error:
        raise InvalidAddress("The email address is not valid.") from error


def _reply(error: Exception) -> tuple[int, bytes | str] | None:
    """The code and the text with which the server refused, if it answered."""
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        return next(iter(error.recipients.values()))
    if isinstance(error, smtplib.SMTPResponseException):
        return error.smtp_code, error.smtp_error
    return None


def _classify(error: Exception) -> Delivery:
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        code, _ = next(iter(error.recipients.values()))
        return Delivery.REJECTED if code >= 500 else Delivery.DEFERRED
    if isinstance(error, InvalidAddress):
        return Delivery.REJECTED
    if isinstance(error, Refused | smtplib.SMTPDataError):
        return Delivery.DEFERRED
    return Delivery.SERVER_DOWN


def _describe(error: Exception, message: EmailMessage) -> str:
    """The reason for staff and the log, without the addresses and links that a server may quote."""
    if isinstance(error, Refused):
        return str(error)
    if isinstance(error, UnicodeError):
        return "The user or password in PATAKA_EMAIL_URL has a letter that is not ASCII."
    if reply := _reply(error):
        code, text = reply
        text = text.decode(errors="replace") if isinstance(text, bytes) else text
        reason = f"The mail server refused it: {code} {text}"
    elif isinstance(error, TimeoutError) or isinstance(error.__context__, TimeoutError):
        timeout_s = settings.MAILERS["default"]["OPTIONS"]["timeout"]
        reason = f"The mail server did not answer within {timeout_s:g} s."
    else:
        reason = f"The mail server could not be used: {getattr(error, 'strerror', '') or error}"
    names = (re.escape(address.partition("@")[0]) for address in message.recipients())
    private = rf"[^\s<]*@[^\s>]*|\S*/visit/\S*|(?<!\w)(?:{'|'.join(names)})(?!\w)"
    printable = "".join(letter if letter.isprintable() else " " for letter in reason[:1000])
    return re.sub(private, "…", " ".join(printable.split()), flags=re.IGNORECASE)
