"""The names of time zones in a participant's language, from the Unicode CLDR.

A zone is named by its city. Babel's names such as "Irish Standard Time" can be an hour out.
"""

import unicodedata
from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from babel import Locale, UnknownLocaleError
from babel.core import get_global
from babel.dates import get_timezone_location

NO_COUNTRY = ("001", "ZZ")


def zone_name(when: datetime, zone: ZoneInfo, language: str) -> str:
    """The zone's city or, if it has none, its offset at that time.

    >>> zones = map(ZoneInfo, ["Europe/Vienna", "Asia/Calcutta", "Etc/GMT+5", "UTC"])
    >>> [zone_name(datetime.fromisoformat("2027-07-01T12Z"), each, "de") for each in zones]
    ['Wien', 'Kalkutta', 'UTC-05:00', 'UTC']
    """
    if get_global("zone_aliases").get(zone.key, zone.key) in _countries():
        return get_timezone_location(zone, _locale(language), return_city=True)
    offset = when.astimezone(zone).strftime("%z")
    return "UTC" if offset == "+0000" else f"UTC{offset[:3]}:{offset[3:]}"


@cache
def zone_choices(language: str) -> tuple[tuple[str, str], ...]:
    """Each inhabited zone's key with its country and city, in alphabetical order."""
    locale = _locale(language)
    labels = {
        key: f"{locale.territories.get(country, country)}: "
        f"{get_timezone_location(ZoneInfo(key), locale, return_city=True)}"
        for key, country in _countries().items()
    }
    return tuple(sorted(labels.items(), key=lambda pair: _sort_key(pair[1])))


@cache
def _countries() -> dict[str, str]:
    """Each zone's country code, without the aliases and zones that this machine lacks."""
    known = available_timezones()
    return {
        key: str(country)
        for key, country in get_global("zone_territories").items()
        if key in known and country not in NO_COUNTRY
    }


@cache
def _locale(language: str) -> Locale:
    for code in (language, language.partition("-")[0]):
        try:
            return Locale.parse(code, sep="-")
        except UnknownLocaleError, ValueError:
            continue
    return Locale("en")


def _sort_key(label: str) -> str:
    letters = unicodedata.normalize("NFD", label.casefold())
    return "".join(each for each in letters if not unicodedata.combining(each))
