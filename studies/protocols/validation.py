"""Checking a new protocol, for the editor, files and publishing alike, with readable messages."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from pydantic import ValidationError

from studies.protocols.catalogue import placeholders
from studies.protocols.definition import STROOP_COLOURS, Definition, colour_words
from studies.protocols.scales import RESERVED_NAMES, SCALES
from studies.protocols.schema import CODE, LANGUAGE, LINE, NAME, TEXT

Location = tuple[str | int, ...]

MESSAGES_BY_TYPE = {
    "missing": "This is required.",
    "string_too_short": "This is required.",
    "string_too_long": "Use at most {max_length:,} characters.",
    "string_type": "This must be text.",
    "too_short": "Give at least {min_length}.",
    "too_long": "Give at most {max_length}.",
    "int_type": "Enter a whole number.",
    "int_parsing": "Enter a whole number.",
    "greater_than_equal": "Enter {ge} or more.",
    "less_than_equal": "Enter {le} or less.",
    "literal_error": "This must be {expected}.",
    "extra_forbidden": "This is not a field of a protocol.",
    "tuple_type": "This must be a list.",
    "model_type": "This must be an object with named fields.",
}
MESSAGES_BY_PATTERN = {
    NAME: "Use up to 40 lower-case letters, digits and underscores, starting with a letter.",
    LINE: "Keep this to one line.",
    TEXT: "Remove the null character.",
    LANGUAGE: "Use a language code in lower-case letters, such as de or pt-br.",
    CODE: "Use up to 40 letters, digits and hyphens.",
}
FOUR_COLOURS = "Give four different words, with commas: for red, green, blue and yellow, in order."


class Error(NamedTuple):
    location: Location  # such as ("tasks", 2, "title")
    message: str

    def __str__(self) -> str:
        """The message after its location, counted from 1.

        >>> str(Error(("tasks", 2, "title"), "This is required."))
        'In tasks, number 3, title: This is required.'
        """
        steps = (f"number {at + 1}" if isinstance(at, int) else at[:60] for at in self.location)
        return f"In {', '.join(steps)}: {self.message}"


def validate(fields: Mapping[str, Any]) -> tuple[Definition | None, list[Error]]:
    """The definition, if the fields pass its schema, and every error in them."""
    try:
        definition = Definition.model_validate(fields)
    except ValidationError as error:
        return None, list(_schema_errors(error))
    return definition, rule_errors(definition)


def rule_errors(definition: Definition) -> list[Error]:
    """What a new protocol may not hold, although a version that is already frozen can."""
    rules = (_task_errors, _question_errors, _questionnaire_errors, _translation_errors)
    return [error for rule in rules for error in rule(definition)]


def _schema_errors(error: ValidationError) -> Iterator[Error]:
    found = error.errors()
    parents = {each["loc"][:depth] for each in found for depth in range(len(each["loc"]))}
    for each in found:
        if each["type"] == "too_short" and each["loc"] in parents:
            continue  # the list is short only because its faulty items were not counted
        context = each.get("ctx", {})
        message = MESSAGES_BY_TYPE.get(each["type"], "").format(**context)
        message = message or MESSAGES_BY_PATTERN.get(context.get("pattern", ""), each["msg"])
        yield Error((*each["loc"], *context.get("location", ())), message)


def _names_four_colours(prompt: str) -> bool:
    words = colour_words(prompt)
    return len(words) == len({word.casefold() for word in words}) == len(STROOP_COLOURS)


def _task_errors(definition: Definition) -> Iterator[Error]:
    for index, task in enumerate(definition.tasks):
        if not all(task.prompts):
            yield Error(("tasks", index, "prompts"), "A prompt is empty.")
        elif task.kind == "stroop" and not all(map(_names_four_colours, task.prompts)):
            yield Error(("tasks", index, "prompts"), FOUR_COLOURS)


def _question_errors(definition: Definition) -> Iterator[Error]:
    for key in ("background", "questions"):
        for index, question in enumerate(getattr(definition, key)):
            if len(set(question.choices)) < len(question.choices):
                yield Error((key, index, "choices"), "A choice is listed twice.")
            for sex in ("female", "male"):
                if getattr(question, sex) not in ("", *question.choices):
                    yield Error((key, index, sex), "Copy one of the choices exactly.")


def _questionnaire_errors(definition: Definition) -> Iterator[Error]:
    if {"phq9", "phq8"} <= set(definition.questionnaires):
        yield Error(("questionnaires",), "The PHQ-9 contains the PHQ-8. Choose one of them.")
    keys: set[str] = set()
    for index, instrument in enumerate(definition.instruments):
        for key in instrument.scales():
            if key in keys or key in SCALES or key in RESERVED_NAMES:
                yield Error(("instruments", index, "name"), f"The name “{key}” is taken.")
            else:
                keys.add(key)
    for part in ("background", "questions"):
        for index, question in enumerate(getattr(definition, part)):
            if question.name in keys:
                message = f"A questionnaire's score is named “{question.name}” too."
                yield Error((part, index, "name"), message)


def _translation_errors(definition: Definition) -> Iterator[Error]:
    stroop = {text for task in definition.tasks if task.kind == "stroop" for text in task.prompts}
    for language, translations in definition.translations.items():
        for source, translation in translations.items():
            location = ("translations", language, source)
            if translation and source in stroop and not _names_four_colours(translation):
                yield Error(location, FOUR_COLOURS)
            wanted, given = (
                {f"%({name})s" for name in placeholders(text)} for text in (source, translation)
            )
            if translation and (missing := wanted - given):
                names = " and ".join(sorted(missing))
                yield Error(location, f"Keep {names} as it is: Pataka puts a value there.")
            elif wanted and (unknown := given - wanted):
                yield Error(location, f"Remove {' and '.join(sorted(unknown))}: it has no value.")
