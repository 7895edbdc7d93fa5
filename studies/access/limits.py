"""Rate limits. Each web process counts in its own memory, so they need no other service."""

import ipaddress
import time
from dataclasses import dataclass

from django.core.cache.backends.locmem import LocMemCache
from django.http import HttpRequest
from django.utils.crypto import salted_hmac

_counts = LocMemCache("limits", {"OPTIONS": {"MAX_ENTRIES": 50_000}})


@dataclass(frozen=True)
class Limit:
    name: str
    most: int
    window_s: int

    def allows(self, who: str) -> bool:
        """Count one more request, and say whether it is within the limit."""
        key = f"{self.name}:{who}:{time.time() // self.window_s}"
        _counts.add(key, 0, 2 * self.window_s)
        return _counts.incr(key) <= self.most


ENROLMENTS = Limit("enrolments", most=1000, window_s=3600)  # from one address
LOST_LINKS = Limit("lost-links", most=30, window_s=3600)  # from one address
UPLOADS = Limit("uploads", most=2000, window_s=600)  # requests of one participant: 500 MiB


def masked_address(request: HttpRequest) -> str:
    """A keyed hash of the client's address, in the form of an IPv6 address.

    The web server takes the address from a proxy's header only where PATAKA_URL is https.
    """
    try:
        address = ipaddress.ip_address(request.META.get("REMOTE_ADDR", ""))
    except ValueError:  # a proxy may say "unknown"
        address = ipaddress.IPv4Address(0)
    address = getattr(address, "ipv4_mapped", None) or address
    network = address.packed[:8]  # one IPv6 subscriber holds a whole /64
    digest = salted_hmac("client address", network, algorithm="sha256").digest()
    return str(ipaddress.IPv6Address(b"\xfd" + digest[:15]))
