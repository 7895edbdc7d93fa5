"""Dates as people write them. A whole column decides whether the day or the month comes first."""

import re
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache

from dateutil import parser

from analysis.errors import Refused
from analysis.tables.reading import Line

DAY_FIRST, MONTH_FIRST = DATE_ORDERS = ("day-first", "month-first")
YEAR_LAST = re.compile(r"(\d\d?) ?([-/. ]) ?(\d\d?) ?[-/. ] ?(\d{4}|\d\d)(?!\d)")
YEAR_FIRST = re.compile(r"(\d{4})\s*[.年년]\s*(\d\d?)\s*[.月월]\s*(\d\d?)[.日일]?")
WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? *", re.IGNORECASE)
DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 3)  # they show through where a part is missing


def date_order(lines: Iterable[Line], column: str) -> str:
    """Whether dates such as 03/04/2026 have the day or the month first, as the others show."""
    shown, open_to_both, short, year_is_last = {}, [], [], False
    for line in lines:
        cell = line.text(column)
        if parts := YEAR_LAST.match(WEEKDAY.sub("", cell)):
            first, second, where = int(parts[1]), int(parts[3]), f"{cell} (line {line.number})"
            if len(parts[4]) == 2 and second <= 12 and 1 <= int(parts[4]) <= 31:
                short.append((first, int(parts[4]), where))
            else:
                year_is_last = True
            if (first > 12) != (second > 12):
                shown[DAY_FIRST if first > 12 else MONTH_FIRST] = where
            elif first != second and parts[2] != ".":  # with dots, the day comes first
                open_to_both.append(where)
    if short and not year_is_last:
        firsts, lasts, places = zip(*short, strict=True)
        if max(lasts) - min(lasts) > max(firsts) - min(firsts) + 1:  # days vary more than years
            raise Refused(
                f"The date {places[0]} is ambiguous: the year may come first. Write dates as "
                "2026-03-04 or, if the year is last, say whether the day or the month is first "
                "(--dates day-first or --dates month-first)."
            )
    if len(shown) > 1:
        raise Refused(
            f"The date {shown[DAY_FIRST]} has the day first, but {shown[MONTH_FIRST]} the month. "
            "Write all dates alike, best as 2026-03-04."
        )
    if open_to_both and not shown:
        raise Refused(
            f"The date {open_to_both[0]} is ambiguous: the day or the month may come first. Say "
            "which (--dates day-first or --dates month-first), or write dates as 2026-03-04."
        )
    return next(iter(shown), DAY_FIRST)


@lru_cache(maxsize=4096)
def parse_date(cell: str, order: str = DAY_FIRST) -> datetime:
    """A whole date with any time of day, on the writer's own clock.

    >>> {parse_date(cell).date().isoformat() for cell in ("4/3/26", "4 March 2026", "04MAR2026")}
    {'2026-03-04'}
    """
    text = YEAR_FIRST.sub(r"\1-\2-\3", WEEKDAY.sub("", cell))
    if parts := YEAR_LAST.match(text):
        day, month = (parts[1], parts[3]) if order == DAY_FIRST else (parts[3], parts[1])
        year = parts[4] if len(parts[4]) == 4 else parser.parserinfo().convertyear(int(parts[4]))
        text = f"{year}-{month}-{day}{text[parts.end() :]}"
    if re.fullmatch(r"\d{1,7}([.,]\d*)?", text):
        raise Refused(f"date is the number {cell}. Format the column as dates, such as 2026-03-04")
    try:
        if (iso := re.match(r"\d{4}[-/](\d\d?)[-/]", text)) and int(iso[1]) > 12:
            raise ValueError  # dateutil would swap the day and the month
        one, other = (parser.parse(text[:100], default=d, ignoretz=True) for d in DEFAULTS)
    except ValueError, ArithmeticError:
        raise Refused(f"date is {cell!r}, not a date such as 2026-03-04") from None
    if one != other or not 1900 <= one.year <= 2200:
        raise Refused(f"date is {cell!r}, which needs a day, a month and a year")
    return one
