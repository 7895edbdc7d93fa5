"""The language of a participant's page. Our words come from Django, a study's from its protocol."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.utils import translation

from studies.protocols.models import Protocol

_translations: ContextVar[dict[str, str]] = ContextVar("translations")


@contextmanager
def speaking(language: str, protocols: Iterable[Protocol]) -> Iterator[None]:
    """Where protocols translate one text differently, the last one wins."""
    each = (protocol.definition.translations.get(language, {}) for protocol in protocols)
    token = _translations.set({text: own for known in each for text, own in known.items() if own})
    try:
        with translation.override(language):
            yield
    finally:
        _translations.reset(token)


def own(text: str) -> str:
    """The study's translation of one of its texts, or the text itself."""
    return _translations.get({}).get(text, text)


def native_name(language: str) -> str:
    try:
        return translation.get_language_info(language)["name_local"].capitalize()
    except KeyError:
        return language
