"""Django's SMTP backend, naming the site where it would name the machine."""

import ipaddress
import smtplib
from collections.abc import Sequence
from email.utils import make_msgid
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.backends import smtp
from django.utils.encoding import punycode


def greeting_name(url: str) -> str:
    """A site's host as SMTP writes it (RFC 5321, 4.1.3).

    >>> [greeting_name(url) for url in ("https://voice.example.org:8443", "http://[::1]")]
    ['voice.example.org', '[IPv6:::1]']
    """
    host = urlsplit(url).hostname or "localhost"
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return punycode(host)
    return f"[{address}]" if address.version == 4 else f"[IPv6:{address}]"


class EmailBackend(smtp.EmailBackend):
    """A container's own name is a random id, and strict relays refuse a greeting with that."""

    @property
    def connection_class(self) -> Any:
        connect = smtplib.SMTP_SSL if self.use_ssl else smtplib.SMTP
        name: dict[str, Any] = {"local_hostname": greeting_name(settings.PATAKA_URL)}
        return lambda *address, **options: connect(*address, **options | name)

    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        for message in email_messages:
            message_id = make_msgid(domain=greeting_name(settings.PATAKA_URL))
            message.extra_headers.setdefault("Message-ID", message_id)
        return super().send_messages(email_messages)
