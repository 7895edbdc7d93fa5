import re
from html import unescape

import pytest
from django.utils.html import strip_tags

from studies.portal.templatetags.portal import with_calls
from studies.protocols.starter import RESOURCES


@pytest.mark.parametrize(
    ("text", "dialled"),
    [
        (RESOURCES, ["988", "116123", "131114"]),
        ("Call 988 24 hours a day, 365 days a year, or 111 24/7.", ["988", "111"]),
        ("Call 116 123 (24 hours) or 0300 123 3393 9am to 6pm.", ["116123", "03001233393"]),
        (
            "(800) 273-8255, 1-800-273-8255 or 800.273.8255",
            ["8002738255", "18002738255", "8002738255"],
        ),
        ("+44 (0)20 7946 0000, open 09:00-17:30", ["+442079460000"]),
        ("0800/111 0 111 (Mo-Fr 9.30-17.00), 112/110, 9-17 Uhr", ["08001110111", "112", "110"]),
        ("3114 24h/24 ou 01 45 39 40 24 ou 01.45.39.40.00", ["3114", "0145394024", "0145394000"]),
        ("\u0627\u062a\u0635\u0644 \u0661\u0661\u0666 \u0661\u0662\u0663", ["116123"]),
        ("请拨打12356。", ["12356"]),
        ("112\n999", ["112", "999"]),
        ("112 999 or 988\u00a0911 or 13 11 14 000", ["112", "999", "988", "911", "131114", "000"]),
        ("999 116 123 0800 689 5652", ["999", "116123", "08006895652"]),
        ("988 1-800-273-8255 (800) 799-4889", ["988", "18002738255", "8007994889"]),
        ("0800 111 0 111 0800 111 0 222 112", ["08001110111", "08001110222", "112"]),
        ("+44 20 7946 0000 999", ["+442079460000", "999"]),
        ("911 385 385, 116 111 or +49 800 111 0 111", ["911385385", "116111", "+498001110111"]),
        ("1-800-273-TALK, room B123, https://988lifeline.org/123 and help123@example.org", []),
        ('It\'s <b>15</b> & "more"', []),
    ],
)
def test_numbers_dial_what_is_written_and_nothing_else_changes(text, dialled):
    html = with_calls(text)
    assert re.findall(r'href="tel:([^"]*)"', html) == dialled
    assert unescape(strip_tags(html.replace("<br>", " "))).split() == text.split()


def test_an_address_without_a_scheme_is_linked_over_https():
    assert 'href="https://www.example.org"' in with_calls("See www.example.org for help.")
