import io
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.errors import Refused
from studies.participants.answers import save_answers
from studies.participants.scales import add_scale
from studies.protocols import files
from studies.protocols.drafts import draft_of, save_draft
from studies.protocols.publishing import freeze, obstacles
from studies.protocols.questionnaires import QUESTIONNAIRES, Questionnaire
from studies.protocols.scales import SCALES, Scale, scales_of
from tests.factories import make_definition, make_enrolled

NEW = "instruments/new-questionnaire"
MOOD = {
    "name": "mood",
    "title": "Mood check",
    "choices": ["Never", "Sometimes", "Often", "Always"],
    "points": [1, 2, 3, 4],
    "items": [
        {"text": "I feel low.", "subscales": ["sad"]},
        {"text": "I feel glad.", "reversed": True, "subscales": ["sad"]},
        {"text": "I feel tense.", "subscales": ["tense"]},
        {"text": "I think of harm.", "choices": ["Often", "Rarely", "Never"], "points": [6, 3, 0]},
    ],
    "bands": [{"lowest": 10, "name": "high"}, {"lowest": 5, "name": "sad", "subscale": "sad"}],
    "most_skipped": 1,
}
MOOD["items"][3]["self_harm"] = True
TYPED = {
    "title": "Mood check",
    "name": "mood",
    "choices": "1 = Never\r\n2=Sometimes\r\n3 = Often\r\n4 = Always",
    "bands": "10 = high\r\nSad: 5 = sad",
    "most_skipped": 1,
    "row": ["a", "b", "c", "d"],
    **{"a-text": "I feel low.", "a-subscales": "Sad"},
    **{"b-text": "I feel glad.", "b-subscales": "sad", "b-reversed": "on"},
    **{"c-text": "I feel tense.", "c-subscales": "tense, "},
    **{"d-text": "I think of harm.", "d-self_harm": "on"},
    "d-choices": "6 = Often\n3 = Rarely\n0 = Never",
}


def with_mood(safety=None, **changes):
    more = {} if safety is None else {"safety": safety}
    return make_definition(questionnaires=[], instruments=[MOOD | changes], **more)


def test_scores_follow_points_reversals_and_subscales():
    mood = Questionnaire(**MOOD)
    assert mood.scores({"1": 3, "2": 0, "3": 1, "4": 1}) == {
        "mood": 13,
        "mood_sad": 8,
        "mood_tense": 2,
    }
    # The answered items earn 7 of their 9 points above the floor, and so 11.7 of all 15.
    assert mood.scores({"1": 3, "2": 0, "3": 1}) == {"mood": 15, "mood_sad": 8, "mood_tense": 2}
    assert mood.scores({"1": 0, "3": 0, "4": 2}) == {"mood": 3, "mood_tense": 1}
    assert mood.scores({"1": 0, "2": 3}) == {"mood_sad": 2}
    assert mood.scales()["mood"] == Scale("Mood check", 18, {10: "high"}, lowest=3)
    assert [mood.self_harm_level(answer) for answer in (0, 1, 2, None)] == [6, 3, 0, 0]
    with pytest.raises(Refused, match="no answer 3 to item '4'"):
        mood.scores({"4": 3})


@given(st.dictionaries(st.sampled_from("1234"), st.integers(0, 2)))
def test_every_score_lies_on_its_scale(answers):
    mood = Questionnaire(**MOOD)
    for name, score in mood.scores(answers).items():
        assert mood.scales()[name].lowest <= score <= mood.scales()[name].highest


def test_the_built_in_questionnaires_are_data_of_the_same_kind():
    for name, questionnaire in QUESTIONNAIRES.items():
        assert Questionnaire(**questionnaire.model_dump()).scales() == {name: SCALES[name]}


def test_a_questionnaire_is_typed_saved_untouched_filed_and_removed(study, owner, at, edit):
    assert edit(NEW, TYPED).status_code == 302
    draft = draft_of(study)
    assert draft.instruments == (Questionnaire(**MOOD),)
    for section in ("instruments/mood", "instruments"):
        assert edit(section, {}).status_code == 302
        assert draft_of(study) == draft
    assert files.load(io.BytesIO(owner.get(at("save")).content)) == draft
    assert "<bdi>Never</bdi> (4)" in owner.get(at("read")).text
    assert "self-harm: <strong>Often · Rarely</strong>" in owner.get(at("overview")).text
    edit("instruments", {"row": []})
    assert not draft_of(study).instruments


def test_a_mistake_in_a_questionnaire_is_shown_beside_its_field(study, edit):
    for field, typed, message in [
        ("choices", "Never", "at least two choices"),
        ("choices", "1 = Never\nOften", "for every choice, or for none"),
        ("d-choices", "No\nYes\nNo", "listed twice"),
        ("d-self_harm", "on", "Item 1 is the self-harm item already"),
        ("a-subscales", "2nd", "starting with a letter"),
        ("bands", "19 = high", "above the highest total, 18"),
        ("bands", "worry 2 = high", "No item is in the subscale “worry”"),
        ("name", "phq9", "is taken"),
        ("name", "age", "is taken"),
        ("most_skipped", 4, "at least one answered item"),
    ]:
        also = {"a-self_harm": "on"} if "self_harm" in field else {}
        form = edit(NEW, TYPED | {field: typed} | also).context["form"]
        errors = {
            each.add_prefix(name): each.errors[name]
            for each in (form, *form.rows)
            for name in each.errors
        }
        assert list(errors) == [field] and message in errors[field][0]
    assert not draft_of(study).instruments


def test_the_need_for_a_safety_plan_follows_the_self_harm_item(study):
    harmless = with_mood(safety={}, items=MOOD["items"][:3])
    assert not list(obstacles(study, harmless))
    with pytest.raises(Refused, match=r"Mood check asks about self-harm: write a safety plan\."):
        freeze(study, with_mood(safety={}))
    freeze(study, with_mood())
    make_enrolled(study)
    with pytest.raises(Refused, match="still asked about self-harm"):
        freeze(study, make_definition(questionnaires=["phq8"], safety={}))


@pytest.mark.stack
def test_a_short_name_keeps_its_scoring_once_people_have_enrolled(study):
    rescored = with_mood(points=[0, 1, 2, 3])
    freeze(study, rescored, "pilot")
    freeze(study, with_mood())
    assert scales_of(study)["mood"].highest == 18
    make_enrolled(study)
    with pytest.raises(Refused, match="different scoring under that short name"):
        freeze(study, rescored)
    freeze(study, with_mood(stem="Lately:", bands=[]))
    add_scale(study, "other_sad", Scale("A clinician's", 9))
    with pytest.raises(Refused, match="Another scale of this study"):
        freeze(study, with_mood(name="other"))


def test_a_studys_own_item_opens_a_case_and_its_scores_reach_staff(study, owner, edit, mailbox):
    user = study.memberships.get().user
    user.email = "owner@example.org"
    user.save()
    save_draft(study, with_mood())
    edit("safety", {"monitored": "on", "owner": user.pk, "escalate_to": user.pk})
    freeze(study, draft_of(study))
    visit = make_enrolled(study).visits.get()
    save_answers(visit, "mood", {"4": 2}, submit=False)
    assert not study.cases.exists()
    save_answers(visit, "mood", {"4": 0}, submit=False)
    save_answers(visit, "mood", {"1": 3, "2": 0, "4": 1}, submit=True)
    page = owner.get(f"/staff/mood/cases/{study.cases.get().pk}/").text
    assert '"answer">Often<' in page and "<strong>Rarely</strong>" in page
    assert "Mood check: 14 (high, prorated); Mood check sad: 8 (sad)" in page


def test_the_manuals_example_scores_as_it_reads():
    manual = (Path(__file__).parents[2] / "docs" / "scales.md").read_bytes()
    (rest,) = files.load(
        io.BytesIO(manual.partition(b"```json")[2].partition(b"```")[0])
    ).instruments
    assert rest.scores({"1": 2, "2": 0, "3": 0}) == {"rest": 7, "rest_night": 6}
