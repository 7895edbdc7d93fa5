"""Form fields for a participant's contact details."""

import re
import unicodedata
from typing import Any
from zoneinfo import available_timezones

from django import forms

from studies.protocols.translator import current_language, word

PHONE = re.compile(r"(?P<number>\(?\+?[\d ()./-]+?)( ?(x|ext\.?|#) ?\d{1,6})?", re.I | re.ASCII)
FEWEST_DIGITS, MOST_DIGITS = 6, 17  # E.164's 15, after a prefix such as 00


def normalise_phone(typed: str) -> str:
    """Write a number with ASCII digits and hyphens, without the marks that pasting brings along.

    >>> normalise_phone("\N{LEFT-TO-RIGHT EMBEDDING}+\N{ARABIC-INDIC DIGIT NINE}1\N{EN DASH}23")
    '+91-23'
    """
    replacements = {"Cf": "", "Pd": "-"}
    letters = (
        replacements.get(unicodedata.category(letter), str(unicodedata.decimal(letter, letter)))
        for letter in unicodedata.normalize("NFKC", typed)
    )
    return " ".join("".join(letters).split())


def dial_string(phone: str) -> str:
    """What a `tel:` link dials, or an empty string if the text is no phone number.

    >>> dial_string("+44 (0)20 7946 0000 ext. 12"), dial_string("ask my mum")
    ('+442079460000', '')
    """
    if not (found := PHONE.fullmatch(phone)):
        return ""
    number = found["number"].replace("(0)", "") if "+" in phone else found["number"]
    dialled = re.sub(r"[^\d+]", "", number)
    return dialled if FEWEST_DIGITS <= len(dialled.lstrip("+")) <= MOST_DIGITS else ""


class PhoneField(forms.CharField):
    widget = forms.TelInput

    def __init__(self, *, max_length: int = 50, **options: Any) -> None:
        super().__init__(max_length=max_length, **options)

    def to_python(self, value: Any) -> str:
        phone = normalise_phone(super().to_python(value) or "")
        if phone and (len(phone) > (self.max_length or 0) or not dial_string(phone)):
            raise forms.ValidationError(word("bad_phone"), code="invalid")
        return phone


class TimeZoneField(forms.ChoiceField):
    """Lists zones by country and city, and also the one that is `stored`. It takes any zone."""

    def __init__(self, stored: str, *, empty_label: str = "") -> None:
        from studies.protocols.time_zones import zone_choices  # Babel is slow to import

        choices = {"": empty_label} | dict(zone_choices(current_language()))
        choices.setdefault(stored, stored)
        super().__init__(choices=choices, required=False)

    def valid_value(self, value: str) -> bool:
        return super().valid_value(value) or value in available_timezones()
