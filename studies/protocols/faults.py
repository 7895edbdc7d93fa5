"""What is wrong with a definition, in a researcher's words."""

from collections.abc import Iterator

from pydantic import ValidationError

from studies.protocols.definition import CODE, LANGUAGE, LINE, NAME, TEXT

Place = tuple[str | int, ...]

BY_TYPE = {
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
    "extra_forbidden": "A protocol has no such part.",
    "tuple_type": "This must be a list.",
    "model_type": "This must be a group of named parts.",
}
BY_PATTERN = {
    NAME: "Use up to 40 small letters, digits and underscores, starting with a letter.",
    LINE: "Keep this to one line.",
    TEXT: "Remove the null character.",
    LANGUAGE: "Use a language code in small letters, such as de or pt-br.",
    CODE: "Use up to 40 letters, digits and hyphens.",
}


def faults(error: ValidationError) -> Iterator[tuple[Place, str]]:
    """Each fault's place, such as ("tasks", 2, "title"), and a sentence about it."""
    found = error.errors()
    above_a_fault = {each["loc"][:depth] for each in found for depth in range(len(each["loc"]))}
    for each in found:
        if each["type"] == "too_short" and each["loc"] in above_a_fault:
            continue  # the list is short only because its faulty items were not counted
        facts = each.get("ctx", {})
        sentence = BY_TYPE.get(each["type"], "").format(**facts)
        place = (*each["loc"], *facts.get("place", ()))
        yield place, sentence or BY_PATTERN.get(facts.get("pattern", ""), each["msg"])


def describe(place: Place) -> str:
    """A place as a person counts it.

    >>> describe(("tasks", 2, "title"))
    'tasks, number 3, title'
    """
    return ", ".join(f"number {at + 1}" if isinstance(at, int) else at[:60] for at in place)
