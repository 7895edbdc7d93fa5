"""Choose the language of a page for someone who has not chosen one yet."""

from contextlib import AbstractContextManager

from django.http import HttpRequest
from django.utils.translation import check_for_language
from django.utils.translation.trans_real import parse_accept_lang_header

from studies.protocols.catalogue import WORDS
from studies.protocols.models import Protocol
from studies.protocols.translator import speaking, word

MOST_LANGUAGES = 6  # of a browser's list
MOST_VERSIONS = 5


def chosen_language(request: HttpRequest, protocol: Protocol, invited_in: str = "") -> str:
    """The language in the address, or else of the invitation, the browser or the protocol.

    An invitation in the protocol's own language does not count, as that is the form's default.
    """
    offered = protocol.definition.languages
    invitation = invited_in if invited_in != offered[0] else ""
    wanted = [request.GET.get("language"), invitation, *_browser_languages(request)]
    return next((language for language in wanted if language in offered), offered[0])


def speaking_to_stranger(request: HttpRequest, key: str) -> AbstractContextManager[None]:
    """Use the browser's first language into which any published study translates this text.

    It is for pages that have no protocol, such as that of a broken link.
    """
    published = Protocol.objects.filter(stage=Protocol.Stage.PUBLISHED).order_by("-pk")
    for language in _browser_languages(request)[:MOST_LANGUAGES]:
        if language.partition("-")[0] == "en":
            break
        versions = list(published.filter(document__translations__has_key=language)[:MOST_VERSIONS])
        if versions or check_for_language(language):
            with speaking(language, versions):
                if word(key) != WORDS[key]:
                    return speaking(language, versions)
    return speaking("en", [])


def _browser_languages(request: HttpRequest) -> list[str]:
    """In order of preference, each followed by its base language."""
    accepted = parse_accept_lang_header(request.headers.get("Accept-Language", ""))
    return list(dict.fromkeys(each for code, _ in accepted for each in (code, code.split("-")[0])))
