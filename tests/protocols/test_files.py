import io
import json
from pathlib import Path

import pytest
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

from studies.protocols import files
from studies.protocols.drafts import draft_of
from studies.protocols.models import Draft
from studies.protocols.publishing import freeze
from tests.access.forms import fields_of
from tests.factories import make_definition, make_study


def with_task(kind, prompt, **translations):
    task = {"name": "a", "kind": kind, "title": "A", "instructions": "", "prompts": [prompt]}
    return json.dumps({"format": 1, "tasks": [task], "translations": translations}).encode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_version_loads_into_another_study(study, owner, at, send, encoding):
    other = make_study("other")
    other.memberships.create(user=study.memberships.get().user, role="analyst")
    version = freeze(other, make_definition(welcome="Grüß dich\n你好"))
    saved = owner.get(reverse("protocols:save_version", args=[other.slug, version.pk])).text
    send(at("load"), {"file": io.BytesIO(saved.replace("\n", "\r\n").encode(encoding))})
    assert draft_of(study) == version.definition


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_any_text_keeps_its_translation_through_a_file(text):
    definition = make_definition(welcome=text, translations={"de": {text: "Hallo"}})
    loaded = files.load(io.BytesIO(files.dump(definition).encode()))
    assert loaded == definition
    assert loaded.translate(loaded.welcome, "de") == "Hallo"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "line 1, column 1"),
        (b'{"format": 1,\n  oops}', "line 2, column 3"),
        (b"{}", "not a protocol"),
        (b"[1]", "not a protocol"),
        (b'{"format": 2}', "made by a newer Pataka"),
        ('{"format": 1, "welcome": "Grüß"}'.encode("cp1252"), "not text in UTF-8"),
        (b"[" * 500_000, "nested too deeply"),
        (b" " * (5 * 2**20 + 1), "5 MB"),
        (b'{"format": 1, "windows": [{"name": "a"}, {}]}', "In windows, number 2, name: This is"),
        (b'{"format": 1, "welcom": ""}', "In welcom: This is not a field of a protocol."),
        (b'{"format": 1, "welcome": "\\u0000"}', "In welcome: Remove the null"),
        (b'{"format": 1, "welcome": "\\ud800"}', "In welcome"),
        (b'{"format": 1, "questionnaires": ["phq9", "phq8"]}', "The PHQ-9 contains the PHQ-8"),
        (with_task("stroop", "rot, grün"), "In tasks, number 1, prompts: Give four"),
        (with_task("stroop", "rot, Rot, blau, gelb"), "Give four different words"),
        (with_task("vowel", " "), "A prompt is empty"),
        (
            with_task("stroop", "a b c d", de={"a b c d": "rot grün"}),
            "In translations, de, a b c d",
        ),
        (b'{"format": 1, "\\ud800": 1}', "The draft was not changed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_explained_and_changes_nothing(owner, at, data, message):
    assert message in owner.post(at("load"), {"file": io.BytesIO(data)}).text
    assert not Draft.objects.exists()


def test_the_manuals_example_can_be_published(study):
    manual = (Path(__file__).parents[2] / "docs" / "running-a-study.md").read_bytes()
    example = manual.partition(b"```json")[2].partition(b"```")[0]
    assert freeze(study, files.load(io.BytesIO(example))).definition.languages == ["en", "de"]


def test_a_file_never_replaces_a_draft_that_its_sender_did_not_see(study, owner, at, edit):
    form = fields_of(owner.get(at("load")))
    edit("welcome", {"welcome": "A colleague's work"})
    page = owner.post(at("load"), form | {"file": io.BytesIO(b'{"format": 1}')})
    assert "Someone changed the draft" in page.text
    assert draft_of(study).welcome == "A colleague's work"


def test_what_an_earlier_release_let_through_still_opens_and_can_be_mended(study, owner, at, edit):
    stroop = json.loads(with_task("stroop", "rot, grün"))
    Draft.objects.create(study=study, document=stroop | {"questionnaires": ["phq8", "phq9"]})
    assert edit("consent", {"consent": "I agree."}).status_code == 302
    assert f'href="{at("section", "tasks")}">In tasks' in owner.get(at("overview")).text
    edit("tasks", {"r0-prompts": "rot, grün, blau, gelb"})
    edit("questionnaires", {"questionnaires": "phq8"})
    assert freeze(study, draft_of(study)).number == 1
