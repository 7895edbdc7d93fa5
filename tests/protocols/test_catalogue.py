"""The catalogue holds every word that a participant can see, and nothing else."""

import re
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import polib
import pytest

from studies.participants.contacts import TimeZoneField
from studies.participants.models import Reminder
from studies.protocols.catalogue import BY_PLACE, RETAKE_REASONS, WORDS, placeholders
from studies.protocols.translator import moment, speaking, word
from tests.factories import make_definition

ROOT = Path(__file__).resolve().parents[2]
TEMPLATES = sorted((ROOT / "templates/portal").rglob("*.html"))


def version(**texts):
    german = {WORDS[key]: text for key, text in texts.items()}
    return SimpleNamespace(definition=make_definition(translations={"de": german}))


@pytest.mark.parametrize("path", TEMPLATES, ids=lambda path: path.name)
def test_a_template_has_no_words_of_its_own(path):
    source = re.sub(
        r"\{% block look %\}\w+|\{% block (body|data) %\}.*?endblock %\}", "", path.read_text()
    )
    html = re.sub(r"\{%.*?%\}|\{\{.*?\}\}", "", source)
    labels = re.findall(r'(?:aria-label|placeholder|title|alt)="([^"]*)"', html)
    assert not re.findall(r"[A-Za-z]+", " ".join([re.sub(r"<[^>]*>", " ", html), *labels]))


def test_scripts_write_no_words_of_their_own():
    for path in (ROOT / "static/portal").rglob("*.js"):
        assert not re.findall(
            r"""(?:(?:textContent|innerHTML) = |(?:alert|confirm)\()["'`][A-Za-z]""",
            path.read_text(),
        )


def test_each_key_is_defined_once_and_used():
    assert len(WORDS) == sum(map(len, BY_PLACE.values()))
    code = [*(ROOT / "studies/portal").rglob("*.py"), *(ROOT / "studies/participants").glob("*.py")]
    source = "".join(path.read_text() for path in [*TEMPLATES, *code])
    assert set(re.findall(r"""\bword[( ]["'](\w+)""", source)) <= set(WORDS)
    quoted = set(re.findall(r"""["'](\w+)["']""", source))
    by_kind = [WORDS[f"mail_{kind}_subject"] for kind in Reminder.Kind]
    unused = {key for key in WORDS if key.removesuffix("_one") not in quoted}
    assert {WORDS[key] for key in unused} == {*RETAKE_REASONS, *by_kind}
    for key in WORDS:
        assert placeholders(WORDS[key]) == placeholders(WORDS[key.removesuffix("_one")])


def test_the_version_joined_wins_and_the_newest_fills_its_gaps():
    with speaking("de", [version(back="Zurück"), version(back="Retour", start="Los")]):
        assert (word("back"), word("start")) == ("Zurück", "Los")


def test_a_translation_may_reorder_placeholders_and_use_a_percent_sign():
    with speaking("de", [version(progress="100% von %(steps)s: %(position)s")]):
        assert word("progress", position=1, steps=9) == "100% von 9: 1"


def test_a_gettext_catalogue_made_for_the_first_release_still_serves(settings, tmp_path):
    catalogue = polib.POFile()
    catalogue.metadata = {"Content-Type": "text/plain; charset=UTF-8"}
    one, many = (f"The recording stops by itself after %(seconds)s second{s}." for s in ("", "s"))
    forms = {0: "%(seconds)s Sekunde", 1: "%(seconds)s Sekunden"}
    catalogue.append(polib.POEntry(msgid=one, msgid_plural=many, msgstr_plural=forms))
    (tmp_path / "de/LC_MESSAGES").mkdir(parents=True)
    catalogue.save_as_mofile(str(tmp_path / "de/LC_MESSAGES/django.mo"))
    settings.LOCALE_PATHS = [tmp_path]
    with speaking("de", []):
        assert [word("stops_after", seconds=n) for n in (1, 6)] == ["1 Sekunde", "6 Sekunden"]


@pytest.mark.parametrize(
    ("language", "shown"),
    [
        ("en", "July 1, 2027, 6:30 p.m. (Vienna)"),
        ("de-at", "1. Juli 2027 18:30 (Wien)"),
        ("zu", "2027-07-01 18:30 (i-Vienna)"),
        ("qqq-x1", "2027-07-01 18:30 (Vienna)"),
    ],
)
def test_a_moment_has_its_hour_and_zone_and_no_foreign_month(language, shown):
    with speaking(language, []):
        when = moment(datetime(2027, 7, 1, 16, 30, tzinfo=UTC), ZoneInfo("Europe/Vienna"))
    assert when == shown


def test_time_zones_are_listed_by_country_and_city_in_the_participants_language():
    with speaking("de", []):
        field = TimeZoneField("US/Eastern")
    labels = dict(field.choices)
    assert labels["Europe/Vienna"] == "Österreich: Wien"
    assert list(labels).index("Europe/Vienna") < list(labels).index("Europe/Warsaw")
    assert "US/Eastern" in labels and "Asia/Calcutta" not in labels
    assert field.clean("Asia/Calcutta") and not field.valid_value("Mars/Olympus")
