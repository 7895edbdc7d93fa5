"""The mail server that the environment names. Imports no Django."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from email.errors import HeaderParseError
from email.headerregistry import Address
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
    return MailServer(
        scheme=url.scheme,
        host=url.hostname,
        port=url.port or PORTS[url.scheme],
        sender=_sender(sender) if sender else f"no-reply@{urlsplit(public_url).hostname}",
        user=unquote(url.username or ""),
        password=unquote(url.password or ""),
    )


def _sender(typed: str) -> str:
    """A sender as a header needs it: Django refuses a name with a full stop unless it is quoted."""
    name, address = parseaddr(typed)
    local_part, _, domain = address.rpartition("@")
    if local_part and domain and local_part.isascii() and typed.isprintable():
        with suppress(ValueError, HeaderParseError):
            return str(Address(name, addr_spec=address))
    raise Refused("PATAKA_EMAIL_FROM must be an address, as in Voice <voice@example.org>.")
