"""The mail server that the environment names. Imports no Django."""

import os
from dataclasses import dataclass, field
from email.utils import parseaddr
from urllib.parse import unquote, urlsplit

from analysis.errors import Refused
from pataka import installation

PORTS = {"smtp": 25, "smtp+tls": 587, "smtps": 465}


@dataclass(frozen=True, slots=True)
class MailServer:
    scheme: str
    host: str
    port: int
    sender: str
    user: str
    password: str = field(repr=False)


def mail_server(public_url: str) -> MailServer | None:
    url = installation.address("PATAKA_EMAIL_URL", *PORTS)
    if url is None:
        return None
    if not url.hostname or url.path.strip("/") or url.query or url.fragment:
        raise Refused("PATAKA_EMAIL_URL must end in a host, as in smtp+tls://mail.example.org:587.")
    if not public_url:
        raise Refused("Emails hold links, so PATAKA_EMAIL_URL needs PATAKA_URL as well.")
    sender = os.environ.get("PATAKA_EMAIL_FROM", "").strip()
    if sender and ("@" not in parseaddr(sender)[1] or not sender.isprintable()):
        raise Refused("PATAKA_EMAIL_FROM must be an address, as in Voice <voice@example.org>.")
    return MailServer(
        scheme=url.scheme,
        host=url.hostname,
        port=url.port or PORTS[url.scheme],
        sender=sender or f"no-reply@{urlsplit(public_url).hostname}",
        user=unquote(url.username or ""),
        password=unquote(url.password or ""),
    )
