import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.errors import Refused
from studies.protocols.drafts import save_draft
from studies.protocols.publishing import freeze, obstacles
from studies.protocols.questionnaires import PHQ9
from studies.protocols.scales import SCALES
from tests.factories import make_definition, make_enrolled, make_member, make_study


@given(st.dictionaries(st.sampled_from("123456789"), st.integers(0, 3), max_size=6))
def test_three_skipped_items_give_no_total(answers):
    assert PHQ9.total(answers) is None


@given(st.sets(st.sampled_from("123456789"), min_size=7), st.integers(0, 3))
def test_a_skipped_item_is_never_zero(items, answer):
    assert PHQ9.total(dict.fromkeys(items, answer)) == 9 * answer


@pytest.mark.parametrize(
    ("scale", "starts"), [("phq9", [5, 10, 15, 20]), ("gad7", [5, 10, 15]), ("bdi2", [14, 20, 29])]
)
def test_bands_change_at_the_published_totals(scale, starts):
    band, totals = SCALES[scale].band, range(1, SCALES[scale].highest + 1)
    assert [total for total in totals if band(total) != band(total - 1)] == starts


def test_published_versions_cannot_change(study):
    protocol = freeze(study, make_definition())
    for version in (protocol, protocol.consent):
        with pytest.raises(Refused, match="cannot change"):
            version.save()


@pytest.mark.parametrize("stage", ["pilot", "published"])
@pytest.mark.parametrize(
    ("safety", "lack"), [({"plan": "Call."}, "crisis resources"), ({"resources": "988"}, "plan")]
)
def test_item_nine_needs_a_plan_and_resources(study, stage, safety, lack):
    with pytest.raises(Refused, match=lack):
        freeze(study, make_definition(safety=safety), stage)


def test_the_safety_plan_stays_while_anyone_is_still_asked_item_nine(study):
    freeze(study, make_definition())
    person, without = make_enrolled(study), make_definition(questionnaires=["phq8"], safety={})
    with pytest.raises(Refused, match="still asked about self-harm"):
        freeze(study, without)
    person.visits.update(completed_at=person.enrolled_at)
    assert freeze(study, without).number == 2


def test_each_language_needs_its_consent_text_and_crisis_resources(study):
    english = make_definition()
    german = {english.consent: "Einwilligung", english.safety.resources: "Hilfe"}
    found = obstacles(study, make_definition(translations={"de": german, "fr": {}}))
    assert list(found) == [
        ("languages/fr", "Translate the consent text into French."),
        ("languages/fr", "Translate the crisis resources into French."),
    ]


def test_publishing_warns_of_a_missing_contact_and_the_sample_consent(db, client):
    study = make_study()
    client.force_login(make_member(study))
    own = {"contact": "Ring the lab.", "consent": "Our own terms."}
    for changes, warned in [({}, True), (own, False)]:
        save_draft(study, make_definition(**changes))
        page = client.get("/staff/mood/protocol/publish/").text
        assert ("no contact text" in page, "still the sample" in page) == (warned, warned)
