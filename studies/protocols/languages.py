"""What a study has to translate. We ship no translation of a questionnaire."""

from typing import TYPE_CHECKING

from django.conf.global_settings import LANGUAGES

from studies.protocols.questionnaires import QUESTIONNAIRES

if TYPE_CHECKING:
    from studies.protocols.definition import Definition

NAMES = dict(LANGUAGES)


def language_name(code: str) -> str:
    return NAMES.get(code, code)


def to_translate(definition: "Definition", language: str) -> list[str]:
    """Each text that a participant would otherwise read in another language, once."""
    texts = [] if language == definition.language else list(definition.own_texts())
    if language.partition("-")[0] != "en":
        texts += (
            text for name in definition.questionnaires for text in QUESTIONNAIRES[name].texts()
        )
    return list(dict.fromkeys(filter(None, texts)))


def progress(definition: "Definition") -> list[tuple[str, str, int, int]]:
    """For each language with something to translate: its code, its name, texts done and due."""
    rows = []
    for code in definition.languages:
        if texts := to_translate(definition, code):
            known = definition.translations.get(code, {})
            done = sum(bool(known.get(text)) for text in texts)
            rows.append((code, language_name(code), done, len(texts)))
    return rows
