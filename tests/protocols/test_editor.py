import pytest
from django.urls import reverse

from studies.protocols.definition import Definition
from studies.protocols.drafts import draft_of, save_draft
from studies.protocols.models import Draft, SafetyTeam, latest
from studies.protocols.publishing import freeze
from studies.protocols.sections import SECTIONS
from studies.protocols.starter import STARTER
from tests.access.forms import fields_of
from tests.factories import make_definition, make_member, make_study


def test_every_part_of_a_protocol_has_exactly_one_section():
    parts = [part for section in SECTIONS.values() for part in section.parts]
    assert sorted(parts) == sorted(Definition.model_fields)


def test_saving_every_section_untouched_changes_nothing(study, edit):
    passage = STARTER.tasks[2].model_dump() | {"prompts": ["One.\n\nTwo.", "Three."]}
    before = make_definition(
        tasks=[passage, STARTER.tasks[0]],
        questionnaires=["gad7", "phq9"],
        translations={"zu": {STARTER.consent: "Imvume\n\nyami", "Gone": "Kuhambile"}},
    )
    save_draft(study, before)
    for name in [*SECTIONS, "languages/zu"]:
        assert edit(name, {}).status_code == 302, name
        assert draft_of(study) == before, name


def test_rows_are_added_removed_and_ordered_as_they_stand(study, edit):
    new = {"n-kind": "vowel", "n-title": "Again", "n-prompts": ["eee", ""]}
    edit("tasks", new | {"n-shortest_s": 1, "n-longest_s": 5, "row": ["r5", "n", "r0"]})
    tasks = draft_of(study).tasks
    assert [task.name for task in tasks] == ["stroop", "vowel_2", "vowel"]
    assert tasks[1].prompts == ("eee",)


@pytest.mark.parametrize(
    ("section", "row", "field", "typed", "message"),
    [
        ("tasks", 1, "title", "", "This is required."),
        ("tasks", 1, "shortest_s", "200", "The minimum length is above the maximum."),
        ("tasks", 1, "longest_s", "301", "Enter 300 or less."),
        ("tasks", 1, "longest_s", "soon", "Enter a whole number."),
        ("tasks", 1, "prompts", "", "Give at least 1."),
        ("tasks", 3, "name", "vowel", "The name “vowel” is used twice."),
        ("tasks", 5, "prompts", "rot, grün, blau", "Give four different words"),
        ("background", 1, "female", "Woman", "Copy one of the choices"),
        ("background", 0, "name", "My age", "Use up to 40 lower-case letters"),
        ("background", 0, "name", "cold", "The name “cold” is used twice."),
        ("questionnaires", 0, "name", "age", "The name “age” is used twice."),
        ("background", 1, "choices", "Only", "Give at least two different choices."),
        ("visits", 0, "day", "3", "The first visit must be on day 0."),
        ("consent", None, "reuse", "x" * 501, "Use at most 500 characters."),
        ("safety", None, "deadline_hours", "0", "Enter 1 or more."),
        ("completion", None, "completion_code", "A B", "Use up to 40 letters"),
        ("languages", None, "code", "Zulu!", "Use a language code"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_fault_is_shown_beside_its_field_with_what_was_typed(
    edit, section, row, field, typed, message
):
    page = edit(section, {field if row is None else f"r{row}-{field}": typed})
    forms = [*page.context["form"].rows, page.context["form"]]
    faulty = forms[-1 if row is None else row]
    assert [(form, list(form.errors)) for form in forms if form.errors] == [(faulty, [field])]
    assert message in page.text
    assert typed in page.text
    assert not Draft.objects.exists()


def test_two_people_in_different_sections_keep_both_changes(study, owner, at, fill):
    first, second = fill("welcome"), fill("consent")
    owner.post(at("section", "welcome"), first | {"welcome": "Hello"})
    owner.post(at("section", "consent"), second | {"consent": "Agree"})
    assert (draft_of(study).welcome, draft_of(study).consent) == ("Hello", "Agree")


def test_the_second_person_in_one_section_is_told_before_replacing(study, owner, at, fill, edit):
    late = fill("welcome") | {"welcome": "Second"}
    edit("welcome", {"welcome": "First"})
    page = owner.post(at("section", "welcome"), late)
    assert "Someone else changed" in page.text
    assert ">First</dd>" in page.text and "Second</textarea>" in page.text
    assert draft_of(study).welcome == "First"
    owner.post(at("section", "welcome"), late | {"seen": page.context["form"].seen()})
    assert draft_of(study).welcome == "Second"


def test_a_translation_stays_with_the_text_that_it_was_typed_beside(study, owner, at, fill, edit):
    edit("languages", {"add": "de"})
    data = fill("languages/de")
    assert ["Trouble relaxing"] not in data.values()
    assert ["Poor appetite or overeating"] in data.values()
    edit("welcome", {"welcome": "Hello"})
    owner.post(at("section", "languages/de"), data | {"r1-translation": "Danke"})
    assert draft_of(study).translations == {"de": {STARTER.welcome: "Danke"}}
    assert "No longer used" in owner.get(at("section", "languages/de")).text


def test_the_longest_list_of_questions_can_be_saved(study, edit):
    questions = [{"name": f"q{n}", "text": "Why?", "kind": "text"} for n in range(200)]
    save_draft(study, make_definition(background=questions))
    assert edit("background", {"r199-text": "How?"}).status_code == 302
    assert draft_of(study).background[199].text == "How?"


def test_the_safety_team_is_own_staff_with_an_email_address(study, edit):
    reachable, silent = make_member(study, "coordinator"), make_member(study, "analyst")
    outsider = make_member(make_study("other"))
    for user, email in ((reachable, "a@example.org"), (outsider, "b@example.org"), (silent, "")):
        user.email = email
        user.save()
    for unfit in (silent.pk, outsider.pk, ""):
        page = edit("safety", {"owner": reachable.pk, "escalate_to": unfit})
        assert list(page.context["form"].errors) == ["escalate_to"]
    edit("safety", {"owner": reachable.pk, "escalate_to": reachable.pk})
    assert SafetyTeam.objects.get(study=study).owner == reachable
    assert edit("safety", {"owner": "", "escalate_to": ""}).context["form"].errors


def publish(client, url):
    return client.post(url, {"seen": client.get(url).context["seen"]}, follow=True)


def test_the_starter_can_be_previewed_but_not_opened_without_a_plan(study, owner, at, send):
    assert f'href="{at("section", "safety")}">The PHQ-9' in owner.get(at("overview")).text
    assert "safety plan" in publish(owner, at("publish")).text
    assert "safety plan" in send(at("overview"), to=at("pilot")).text
    assert owner.get(at("preview")).status_code == 405
    assert not study.protocol_set.exists()
    preview = owner.post(at("preview"))
    assert preview.url == reverse("portal:join", args=[latest(study, "preview").token])


def test_publishing_says_beforehand_whether_consent_is_asked_again(study, owner, at, edit):
    freeze(study, make_definition())
    assert "The draft is the same" in owner.get(at("overview")).text
    for section, again in (("welcome", False), ("consent", True)):
        before = latest(study)
        edit(section, {section: "New words"})
        assert "Unpublished changes" in owner.get(at("overview")).text
        assert ("consent version will change" in owner.get(at("publish")).text) == again
        publish(owner, at("publish"))
        assert latest(study).number == before.number + 1
        assert (latest(study).consent != before.consent) == again


def test_only_the_draft_that_was_checked_is_published(study, owner, at, edit):
    save_draft(study, make_definition())
    seen = owner.get(at("publish")).context["seen"]
    edit("consent", {"consent": "Half written"})
    assert "Nothing was published" in owner.post(at("publish"), {"seen": seen}, follow=True).text
    assert latest(study) is None


def test_links_and_recruitment(study, owner, at, send, settings):
    settings.PATAKA_URL = "https://voice.example.org"
    assert owner.get(at("qr", "published")).status_code == 404
    freeze(study, make_definition())
    send(at("overview"), to=at("pilot"))
    links = owner.get(at("links")).context["links"]
    assert [link["url"] for link in links] == [
        f"https://voice.example.org/join/{token}/"
        for token in (study.join_token, latest(study, "pilot").token)
    ]
    assert links[0]["prolific"].startswith(links[0]["url"] + "?PROLIFIC_PID={{%PROLIFIC_PID%}}&")
    assert owner.get(at("qr", "pilot")).text == links[1]["qr"] != links[0]["qr"]
    owner.post(at("links"), {"quota": 40})
    study.refresh_from_db()
    assert (study.recruiting, study.quota) == (False, 40)


@pytest.mark.parametrize(
    ("role", "look", "change"), [(None, 404, 404), ("coordinator", 200, 403), ("analyst", 200, 403)]
)
def test_members_may_look_and_only_owners_may_change(study, client, at, role, look, change):
    version = freeze(study, make_definition())
    client.force_login(make_member(study, role) if role else make_member(make_study("other")))
    pages = [*map(at, ("overview", "read", "links", "save")), at("save_version", version.pk)]
    for url in [*pages, at("qr", "published")]:
        assert client.get(url).status_code == look, url
    for url in [
        at("section", "consent"),
        *map(at, ("preview", "pilot", "publish", "load", "links")),
    ]:
        assert client.post(url).status_code == change, url


def test_a_version_of_another_study_cannot_be_saved(owner, at):
    theirs = freeze(make_study("other"), make_definition())
    assert owner.get(at("save_version", theirs.pk)).status_code == 404


def test_frozen_versions_read_as_text(study, owner, at):
    version = freeze(study, make_definition(consent="<b>Agree</b>"))
    for url in (at("version", version.pk), at("consent", version.consent_id)):
        page = owner.get(url)
        assert "&lt;b&gt;Agree&lt;/b&gt;" in page.text
        assert STARTER.consent_choices["reuse"] in page.text


def test_the_starters_consent_mentions_self_harm_only_if_it_is_asked(study, edit):
    for scale, mentioned in (("phq8", False), ("phq9", True)):
        edit("questionnaires", {"questionnaires": [scale]})
        assert ("self-harm" in draft_of(study).consent) == mentioned
    edit("consent", {"consent": "Our own words on self-harm."})
    edit("questionnaires", {"questionnaires": ["phq8"]})
    assert draft_of(study).consent == "Our own words on self-harm."


def test_publish_sent_twice_or_from_two_tabs_says_one_true_thing(study, owner, at):
    save_draft(study, make_definition())
    first, other_tab = (fields_of(owner.get(at("publish"))) for _ in range(2))
    owner.post(at("publish"), first)
    for form, said in (
        (first, "Published version 1 is now in use."),
        (other_tab, "published already"),
    ):
        (message,) = owner.post(at("publish"), form, follow=True).context["messages"]
        assert said in str(message)
    assert study.protocol_set.count() == 1


def test_a_pilot_opens_only_the_draft_that_the_page_showed(study, owner, at, edit):
    save_draft(study, make_definition())
    form = fields_of(owner.get(at("overview")))
    edit("consent", {"consent": "Half written"})
    owner.post(at("pilot"), form)
    assert latest(study, "pilot") is None


def test_previewing_again_from_the_same_page_shows_the_new_draft(study, owner, at, edit):
    form = fields_of(owner.get(at("overview")))
    for welcome in ("First words", "Second words"):
        edit("welcome", {"welcome": welcome})
        assert welcome in owner.post(at("preview"), form, follow=True).text


def test_an_old_recruitment_form_does_not_reopen_the_study(study, owner, at, send):
    old = fields_of(owner.get(at("links")), "quota")
    send(at("links"), {"recruiting": []}, "quota")
    owner.post(at("links"), old | {"quota": 40})
    study.refresh_from_db()
    assert (study.recruiting, study.quota) == (False, 40)


def test_waves_are_registered_checked_and_removed(study, owner, at, send):
    freeze(study, make_definition())
    wave = {"prolific_id": " 65f1a2 ", "visit": "1", "completion_code": "C0DE"}
    for change, said in [
        ({"prolific_id": "https://app.example.org/65f1a2"}, "Enter only the ID"),
        ({"completion_code": "a b"}, "Use up to 40 letters"),
        ({"visit": "9"}, "Select a valid choice"),
        ({}, "Registered the Prolific wave for visit 1."),
        ({"completion_code": "OTHER"}, "This wave is registered"),
    ]:
        assert said in send(at("links"), wave | change, "prolific_id").text
    stored = study.waves.get()
    assert (stored.prolific_id, stored.completion_code) == ("65f1a2", "C0DE")
    owner.post(at("remove_wave", stored.pk))
    assert not study.waves.exists()


def test_words_for_the_sexes_are_recognised_or_asked_for(study, owner, at, edit):
    save_draft(study, make_definition())
    for choices, meant in [("Weiblich\nMännlich\nDivers", ["F", "M", ""]), ("H\nM", ["", "M"])]:
        edit("background", {"r1-choices": choices})
        assert [draft_of(study).sex_of(each) for each in choices.split()] == meant
        assert ("which choice means female" in owner.get(at("overview")).text) == ("H" in choices)
    edit("background", {"r1-female": "M", "r1-male": "H"})
    assert list(map(freeze(study, draft_of(study)).definition.sex_of, "HM")) == ["M", "F"]


def test_a_field_that_the_page_hides_can_hold_no_error(study, edit):
    typed = {"r0-low": "1.5", "r0-kind": "choice", "r0-choices": "Under 40\nOlder"}
    assert edit("background", typed).status_code == 302
    assert draft_of(study).background[0].low is None
