"""Look up texts in a participant's language.

A study's translations come first, then the installation's gettext catalogues, then English.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from django.conf import settings
from django.utils import formats, translation

from studies.protocols.catalogue import PLACEHOLDER, WORDS
from studies.protocols.models import Protocol

RTL_LANGUAGES = {*settings.LANGUAGES_BIDI, "dv", "ks", "prs", "ps", "sd", "syr", "yi"}

_language: ContextVar[str] = ContextVar("language", default="en")
_protocols: ContextVar[Sequence[Protocol]] = ContextVar("protocols", default=())


@contextmanager
def speaking(language: str, protocols: Sequence[Protocol]) -> Iterator[None]:
    """Use this language, with the translations of these versions, given oldest first."""
    with _language.set(language), _protocols.set(protocols), translation.override(language):
        yield


def current_language() -> str:
    return _language.get()


def word(key: str, **values: Any) -> str:
    """A text of the catalogue with its placeholders filled. The oldest translation of it wins."""
    text = WORDS[key]
    if singular := WORDS.get(f"{key}_one"):
        (count,) = values.values()
        fallback = translation.ngettext(singular, text, count)
        text = singular if count == 1 else text
    else:
        fallback = translation.gettext(text)
    text = _lookup(text, _protocols.get()) or fallback
    return PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), text)


def translate(text: str, protocol: Protocol | None = None) -> str:
    """A study's text as this one version translates it or, without one, as the newest does."""
    return _lookup(text, [protocol] if protocol else _protocols.get()[::-1]) or text


def moment(when: datetime, zone: ZoneInfo) -> str:
    """The date, time and zone. In digits, for a language whose months Django cannot name."""
    from studies.protocols.time_zones import zone_name  # Babel is slow to import

    is_known = translation.check_for_language(current_language())
    pattern = "DATETIME_FORMAT" if is_known else "Y-m-d H:i"
    time = formats.date_format(when.astimezone(zone), pattern)
    return f"{time} ({zone_name(when, zone, current_language())})"


def is_rtl(language: str) -> bool:
    """Whether a language is written from right to left.

    >>> is_rtl("ar-eg"), is_rtl("pa-arab"), is_rtl("ks-deva"), is_rtl("de")
    (True, True, False, False)
    """
    base, _, variant = language.partition("-")
    is_script = len(variant) == 4
    return variant in ("arab", "hebr") if is_script else base in RTL_LANGUAGES


def native_name(language: str) -> str:
    try:
        return translation.get_language_info(language)["name_local"].capitalize()
    except KeyError:
        return language


def _lookup(text: str, protocols: Sequence[Protocol]) -> str:
    tables = (each.definition.translations.get(current_language(), {}) for each in protocols)
    return next((table[text] for table in tables if table.get(text)), "")
