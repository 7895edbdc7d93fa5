"""What a study has to translate, and how far it has come."""

from typing import TYPE_CHECKING, NamedTuple

from django.conf.global_settings import LANGUAGES

from studies.access.models import Study
from studies.protocols.catalogue import BY_PLACE

if TYPE_CHECKING:
    from studies.protocols.definition import Definition

NAMES = dict(LANGUAGES)


class Progress(NamedTuple):
    code: str
    done: int
    total: int

    @property
    def name(self) -> str:
        return language_name(self.code)


def language_name(code: str) -> str:
    return NAMES.get(code, code)


def to_translate(study: Study, definition: Definition, language: str) -> dict[str, str]:
    """Each text that a participant would otherwise read in another language, and where it is.

    Pataka's own words and the built-in questionnaires are in English, whatever the protocol's is.
    """
    places: dict[str, list[str]] = {}
    if language != definition.language:
        places |= {"The study's name": [study.name]} | definition.own_texts()
    if language.partition("-")[0] != "en":
        built_in = (definition.asked[name] for name in definition.questionnaires)
        places |= {f"{each.title}: use a validated version": [*each.texts()] for each in built_in}
        places |= {f"Pataka's texts: {place}": [*by.values()] for place, by in BY_PLACE.items()}
    found: dict[str, str] = {}
    for place, texts in places.items():
        for text in filter(None, texts):
            found.setdefault(text, place)
    return found


def progress(study: Study, definition: Definition) -> list[Progress]:
    """How many texts are translated, for each language that has any to translate."""
    rows = []
    for code in definition.languages:
        if texts := to_translate(study, definition, code):
            known = definition.translations.get(code, {})
            rows.append(Progress(code, sum(bool(known.get(text)) for text in texts), len(texts)))
    return rows
