"""Sending a row of mail once, however many processes try."""

import logging
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.urls import reverse
from django.utils import timezone

from analysis.errors import Refused
from studies.participants.models import Mail

log = logging.getLogger(__name__)

LEASE = timedelta(minutes=5)  # longer than an exchange whose every step takes EMAIL_TIMEOUT
FIRST_WAIT_S = 15
LONGEST_WAIT_S = 300


def link(view: str, *args: object) -> str:
    return settings.PATAKA_URL + reverse(view, args=args)


def send(mail: Mail, message: EmailMessage) -> None:
    """Send it unless it is sent, waiting or claimed. A failure is kept on the row for a retry."""
    now = timezone.now()
    row = type(mail)._default_manager.filter(pk=mail.pk, sent_at=None)
    if not row.filter(try_at__lte=now).update(try_at=now + LEASE, attempts=mail.attempts + 1):
        return
    try:
        _hand_over(message)
    except (Refused, OSError, ValueError) as error:  # smtplib's errors are OSErrors
        cause = str(error) if isinstance(error, Refused) else _cause(error)
        log.warning("%s is not sent: %s", mail, cause)
        wait = timedelta(seconds=min(FIRST_WAIT_S * 2**mail.attempts, LONGEST_WAIT_S))
        row.update(try_at=timezone.now() + wait, error=cause)
    else:
        row.update(sent_at=timezone.now(), error="")


def _hand_over(message: EmailMessage) -> None:
    if not settings.PATAKA_SENDS_EMAIL:
        raise Refused("Email is not set up. Ask the administrator to set PATAKA_EMAIL_URL.")
    if not message.recipients():
        raise Refused("There is no email address to send it to.")
    message.extra_headers["Auto-Submitted"] = "auto-generated"
    server = get_connection()
    try:
        server.open()
        server.send_messages([message])
    finally:
        with suppress(OSError):  # a failed goodbye must not have accepted mail sent again
            server.close()


def _cause(error: Exception) -> str:
    """Without the server's own words, which may quote a participant's address."""
    detail = getattr(error, "smtp_code", None) or getattr(error, "strerror", None)
    name = type(error).__name__
    return f"The mail server did not take it ({f'{name}: {detail}' if detail else name})."[:300]
