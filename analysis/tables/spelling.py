"""Names that were typed now one way and now another."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from analysis.tables.paths import caseless
from analysis.tables.rows import Row

CATEGORIES = ("visit", "task", "device", "site")


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    """Alike for spellings of one category. Two numbers are never run together.

    >>> folded("Week 6") == folded("week_6") == folded("week6"), folded("1_1") == folded("11")
    (True, False)
    """
    words = re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name).casefold())
    return re.sub(r"(?<!\d) | (?!\d)|(?<=\w)\.$", "", words)


def unpadded(code: str) -> str:
    """Alike for ids that differ in capitals, or in the leading zeros that a spreadsheet drops.

    >>> unpadded("007"), unpadded("00"), unpadded("P01")
    ('7', '0', 'p01')
    """
    return (code.lstrip("0") or "0") if code.isdigit() else caseless(code)


def category_key(name: str) -> str:
    """Alike for a table's and a study's spellings of one visit, task, device or site."""
    return unpadded(folded(name))


def commonest(names: Iterable[str]) -> dict[str, str]:
    """The commonest spelling of each name, by its `folded` form."""
    return {folded(name): name for name, _ in reversed(Counter(names).most_common())}


def spelled_alike(rows: Sequence[Row]) -> list[Row]:
    """Each visit, task, device and site under its commonest spelling."""
    usual = {name: commonest(getattr(row, name) for row in rows) for name in CATEGORIES}

    def respelled(row: Row) -> Row:
        names: dict[str, Any] = {n: usual[n][folded(getattr(row, n))] for n in CATEGORIES}
        is_same = all(getattr(row, name) == text for name, text in names.items())
        return row if is_same else replace(row, **names)

    return [respelled(row) for row in rows]


def lookalike_ids(rows: Sequence[Row]) -> Iterator[str]:
    """A message for ids that differ only in capitals, where a guess could split or merge people."""
    spellings: dict[str, dict[str, str]] = defaultdict(dict)
    for row in rows:
        spellings[caseless(row.participant)].setdefault(row.participant, row.where)
    for places in spellings.values():
        if len(places) > 1:
            both = " and ".join(f"{code!r} ({where})" for code, where in places.items())
            yield (
                f"The participants {both} differ only in capitals. Write them alike if they are "
                "one person, and otherwise rename one."
            )
