"""What can be tested. Light enough for commands and forms to import."""

from analysis.errors import Refused
from analysis.features import EXTRACTORS

DURATIONS = "durations"


def set_names() -> list[str]:
    return [DURATIONS, *EXTRACTORS]


def need_of(name: str) -> str:
    """The input that a set's features come from."""
    from analysis.features.inputs import MARKS

    return MARKS if name == DURATIONS else name


def check_set(name: str, *, pooled: bool) -> None:
    if name not in set_names():
        raise Refused(f"There is no feature set “{name}”. Choose from {', '.join(set_names())}.")
    if pooled and name != DURATIONS:
        raise Refused(f"The pooled test is for the set “{DURATIONS}”, not “{name}”.")
