"""The unit and the meaning of each feature. Each set declares its own, beside its code."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from analysis.features import EXTRACTORS, Extractor, versions

DERIVATIVES = ("", "_d", "_dd")  # the suffixes of a column, by order
RATIO = "ratio"  # the unit of a number that has no dimension
LOG_POWER = "ln power"


class Definition(NamedTuple):
    """A column's unit, and one line that says what it measures, without a full stop."""

    unit: str
    text: str


STATISTICS = {
    "mean": "mean",
    "median": "median",
    "min": "minimum",
    "max": "maximum",
    "std": "standard deviation",
    **{f"q{percent}": f"{percent}th percentile" for percent in range(10, 100, 10)},
    "q40-60": "range from the 40th to the 60th percentile",
    "q20-80": "range from the 20th to the 80th percentile",
    "skewness": "skewness",
    "kurtosis": "excess kurtosis",
}


def of_statistic(measure: Definition, statistic: str) -> Definition:
    """The definition of one of the `STATISTICS` of a measure.

    >>> of_statistic(Definition("s", "Length of a pause"), "std")
    Definition(unit='s', text='Length of a pause: standard deviation')
    """
    unit = RATIO if statistic in ("skewness", "kurtosis") else measure.unit
    return Definition(unit, f"{measure.text}: {STATISTICS[statistic]}")


def of_derivative(measure: Definition, order: int) -> Definition:
    """The definition of a measure's first or second derivative from frame to frame, or its own."""
    per, named = [("", ""), ("/frame", ", first derivative"), ("/frame²", ", second derivative")][
        order
    ]
    return Definition(measure.unit + per, measure.text + named)


def define(
    column: str, set_name: str | None = None, version: int | None = None
) -> Definition | None:
    """A column's definition, in the newest version that has it unless `version` is given.

    Columns that no registered set defines, such as imported ones, give None.

    >>> define("duration_s"), define("no_such_column")
    (Definition(unit='s', text='Length of the recording'), None)
    """
    sets = {name: each for name, each in EXTRACTORS.items() if set_name in (None, name)}
    names = [name for name, each in sets.items() if column.startswith(each.prefix)]
    found = (
        _definitions(each).get(column)
        for name in sorted(names, key=lambda name: not column.startswith(name))
        for number, each in reversed(versions(name).items())
        if version in (None, number)
    )
    return next(filter(None, found), None)


@cache
def _definitions(extractor: Extractor) -> Mapping[str, Definition]:
    return extractor.definitions()
