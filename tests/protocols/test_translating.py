import csv
import html
import io
import re

import openpyxl
import pytest

from studies.protocols.catalogue import PLACEHOLDER, WORDS
from studies.protocols.drafts import draft_of, save_draft
from studies.protocols.languages import progress, to_translate
from studies.protocols.publishing import freeze
from studies.protocols.starter import STARTER
from tests.access.forms import fields_of
from tests.factories import make_definition, make_enrolled

SITE_TEXTS = set(WORDS.values())
GERMAN = "languages/de"


@pytest.fixture(autouse=True)
def draft(study):
    save_draft(study, make_definition(welcome="=1-2", translations={"de": {"Start": "Los"}}))


@pytest.fixture
def load(owner, at):
    def load_file(data):
        headers = {"Referer": at("section", GERMAN)}
        return owner.post(
            at("texts", "de"), {"file": io.BytesIO(data)}, headers=headers, follow=True
        )

    return load_file


def box(form, original):
    """The name of the box beside an original."""
    name = next(key for key, sent in form.items() if "original" in key and sent == [original])
    return name.replace("original", "translation")


def in_greek(text):
    """The same text without a Latin letter, apart from its placeholders."""
    letters = {code: 0x3B1 + code % 32 for code in range(128) if chr(code).isalpha()}
    parts = PLACEHOLDER.split(text)
    return "".join(f"%({p})s" if n % 2 else p.translate(letters) for n, p in enumerate(parts))


def as_table(rows, delimiter=",", encoding="utf-8"):
    if encoding == "xlsx":
        book, file = openpyxl.Workbook(), io.BytesIO()
        for row in rows:
            book.active.append(row)
        book.save(file)
        return file.getvalue()
    file = io.StringIO(newline="")
    csv.writer(file, delimiter=delimiter).writerows(rows)
    return file.getvalue().encode(encoding)


def test_a_language_is_complete_only_with_every_word_of_the_site(study):
    draft = draft_of(study)
    texts = to_translate(study, draft, "de")
    assert {*SITE_TEXTS, study.name, draft.consent, "Several days"} <= set(texts)
    own = {text: "x" for text in texts if text not in SITE_TEXTS}
    (german,) = progress(study, make_definition(welcome="=1-2", translations={"de": own}))
    assert german.total - german.done == len(SITE_TEXTS)
    written_in_german = to_translate(study, make_definition(language="de"), "de")
    assert WORDS["agree"] in written_in_german and STARTER.consent not in written_in_german


@pytest.mark.parametrize(("delimiter", "encoding"), [(";", "utf-8-sig"), ("", "xlsx")])
def test_a_translators_file_leaves_no_english_on_the_consent_page(
    study, owner, at, load, delimiter, encoding
):
    header, *rows = csv.reader(
        io.StringIO(owner.get(at("texts", "de")).content.decode("utf-8-sig"))
    )
    assert ["'=1-2", ""] in [row[2:] for row in rows] and ["Start", "Los"] in [r[2:] for r in rows]
    filled = [[key, where, "mangled", in_greek(text)] for key, where, text, _ in reversed(rows)]
    page = load(as_table([header, *filled], delimiter, encoding))
    assert 'It replaces: <bdi class="written">Los<' in page.text
    assert draft_of(study).translations == {"de": {"Start": "Los"}}

    saved = owner.post(at("section", GERMAN), fields_of(page, "data-editor"), follow=True)
    assert f"{len(rows)} of {len(rows)} translated" in saved.text
    for text in ("=1-2", STARTER.consent):
        assert draft_of(study).translations["de"][text] == in_greek(text)
    freeze(study, draft_of(study))
    person = make_enrolled(study, language="de")
    person.consents.all().delete()
    shown = html.unescape(re.sub(r"<[^>]*>", " ", owner.get(f"/visit/{person.token}/").text))
    assert in_greek(WORDS["agree"]) in shown
    assert not re.findall(r"[A-Za-z]{2,}", re.sub(r"http\S+", "", shown))


def test_a_bad_file_is_explained_and_changes_nothing(study, load):
    header = ["id", "where", "original", "translation (de)"]
    for data, message in [
        (as_table([header, ["", "", "Yes", "Grüß"]], encoding="cp1252"), "Save it as “CSV UTF-8”"),
        (b"Hallo", "The file needs to be a table"),
        (as_table([[*header[:3], "translation (fr)"]]), "another language"),
        (as_table([header, ["", "", "Yes", "Ja", " bitte"]]), "Line 2 has more cells"),
        (as_table([header, ["", "", "Yes", "Ja"], ["", "", "Yes", "Jo"]]), "Line 3 gives a text a"),
        (
            as_table([header]) + b',,Yes,"Ja\n,,No,Nein',
            "The file, line 2: check its quotation marks",
        ),
        (as_table([header, ["", "", "Start", "Los"], [], ["x"]]), "no new or changed translations"),
        (b" " * (5 * 2**20 + 1), "5 MB"),
    ]:
        assert message in load(data).text
    assert draft_of(study).translations == {"de": {"Start": "Los"}}


def test_a_translation_must_keep_its_placeholders_and_four_colours(study, fill, edit):
    form = fill(GERMAN)
    for original, typed, message in [
        (WORDS["progress"], "Schritt %(position)s", "Keep %(steps)s as it is"),
        (WORDS["your_code"], "%(code)s %(name)s", "Remove %(name)s"),
        (STARTER.tasks[5].prompts[0], "rot, grün, blau", "Give four different words"),
    ]:
        page = edit(GERMAN, {box(form, original): typed})
        (row,) = (row for row in page.context["form"].rows if row.errors)
        assert row["original"].value() == original and message in row.errors["translation"][0]


def test_two_translators_keep_each_others_work_and_are_told_of_a_clash(
    study, owner, at, fill, edit
):
    late = fill(GERMAN)
    start, yes, no = (box(late, text) for text in ("Start", "Yes", "No"))
    edit(GERMAN, {start: "Beginnen", yes: "Ja"})
    page = owner.post(at("section", GERMAN), late | {yes: "Jawohl", no: "Nein"})
    assert "Someone changed this to “Ja”" in page.text
    assert draft_of(study).translations["de"] == {"Start": "Beginnen", "Yes": "Ja"}
    owner.post(at("section", GERMAN), fields_of(page, "data-editor"))
    assert draft_of(study).translations["de"] == {
        "Start": "Beginnen",
        "Yes": "Jawohl",
        "No": "Nein",
    }


def test_an_old_page_does_not_remove_translations_that_it_did_not_count(
    study, owner, at, fill, edit
):
    old = fill("languages")
    edit(GERMAN, {box(fill(GERMAN), "Yes"): "Ja"})
    assert "(2 translated)" in owner.post(at("section", "languages"), old | {"remove": "de"}).text
    assert "de" in draft_of(study).translations


def test_a_language_that_was_removed_meanwhile_can_be_saved_back_whole(
    study, owner, at, fill, edit
):
    late = fill(GERMAN)
    edit("languages", {"remove": "de"})
    page = owner.post(at("section", GERMAN), late | {box(late, "Yes"): "Ja"})
    assert "Someone removed this language" in page.text
    owner.post(at("section", GERMAN), fields_of(page, "data-editor"))
    assert draft_of(study).translations == {"de": {"Start": "Los", "Yes": "Ja"}}
