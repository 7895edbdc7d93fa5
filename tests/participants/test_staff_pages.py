import pytest
from django.urls import reverse

from studies.participants.answers import save_answers


def url(name, *args):
    return reverse(f"admin:participants_{name}", args=args)


def test_contact_details_and_links_are_for_owners_and_coordinators(lab, signed_in):
    page = url("participant_change", lab.person.pk)
    for user, allowed in ((lab.owner, True), (lab.coordinator, True), (lab.analyst, False)):
        text = signed_in(user).get(page).text
        assert "Consent version 1" in text
        for private in ("pat@example.org", "555 0199", lab.person.token):
            assert (private in text) == allowed
    assert signed_in(lab.outsider).get(page).status_code == 404
    listing, analyst = url("participant_changelist"), signed_in(lab.analyst)
    assert analyst.get(listing, {"email__startswith": "p"}).status_code == 400
    assert lab.person.code in analyst.get(listing, {"study": "mood", "status": "enrolled"}).text


def test_analysts_and_outsiders_change_nothing(lab, signed_in):
    visit = lab.person.visits.get()
    data = {"study": "mood", "stage": "published", "count": 1, "bdi2": 5}
    data |= {"rater": "A", "rated_on": "2020-01-01"}
    for client in map(signed_in, (lab.analyst, lab.outsider)):
        for page in (url("invite"), url("withdraw", lab.person.pk), url("scores", visit.pk)):
            client.post(page, data)
        assert client.get(url("invited", lab.person.pk, 10**6)).status_code in (403, 404)
    assert lab.study.participants.get().status == "enrolled"
    assert not visit.assessments.exists()


def test_previews_are_in_no_list(lab, signed_in):
    lab.answer(0)
    client = signed_in(lab.owner)
    for stage, listed in (("pilot", True), ("preview", False)):
        lab.study.participants.update(stage=stage)
        for model in ("participant", "visit", "response"):
            assert (lab.person.code in client.get(url(f"{model}_changelist")).text) == listed


@pytest.mark.parametrize("asked", [{"count": 2}, {"codes": " 007\r\n\r\nB 2 \r\n"}])
def test_an_invitation_gives_working_links_with_qr_codes(lab, signed_in, client, asked):
    data = {"study": "mood", "stage": "published", **asked}
    text = signed_in(lab.coordinator).post(url("invite"), data, follow=True).text
    invited = lab.study.participants.filter(status="invited").order_by("pk")
    assert len(invited) == text.count("<title>QR code") == 2
    assert "count" in asked or [each.code for each in invited] == ["007", "B 2"]
    for each in invited:
        link = reverse("portal:resume", args=[each.token])
        assert f"http://localhost{link}" in text
        assert client.get(link).status_code == 200


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({}, "Give a number"),
        ({"codes": "a\nb\na"}, "Listed twice: a"),
        ({"codes": "a\ntaken"}, "Already in this study: taken"),
        ({"codes": "a", "count": 2}, "the list has 1"),
        ({"codes": "a" * 201}, "at most 200"),
        ({"count": 1, "stage": "pilot"}, "no pilot protocol"),
    ],
)
def test_a_bad_invitation_makes_nobody(lab, signed_in, asked, message):
    lab.study.participants.update(code="taken")
    data = {"study": "mood", "stage": "published", **asked}
    assert message in signed_in(lab.owner).post(url("invite"), data).text
    assert lab.study.participants.count() == 1


def test_staff_withdraw_someone_only_on_confirming(lab, signed_in):
    client, page = signed_in(lab.coordinator), url("withdraw", lab.person.pk)
    client.get(page)
    assert lab.study.participants.get().status == "enrolled"
    client.post(page)
    assert lab.study.participants.get().status == "withdrawn"


def test_entered_scores_are_checked_kept_and_mirrored(lab, signed_in):
    visit, client = lab.person.visits.get(), signed_in(lab.coordinator)
    save_answers(visit, "phq9", dict.fromkeys("1234567", 2), submit=True)

    def enter(**data):
        rating = {"rater": "R1", "rated_on": "2020-01-31"}
        response = client.post(url("scores", visit.pk), rating | data, follow=True)
        visit.refresh_from_db()
        return response.text

    assert "less than or equal to 63" in enter(bdi2=64, hamd=3)
    assert "in the future" in enter(bdi2=6, rated_on="2999-01-01")
    assert "required" in enter(bdi2=6, rater="")
    assert "Enter a total" in enter()
    assert visit.scores == {"phq9": 18}
    enter(bdi2=2, hamd=0, diagnosis=0)
    text = enter(bdi2=20)
    assert visit.scores == {"phq9": 18, "bdi2": 20, "hamd": 0, "diagnosis": 0}
    assert "BDI-II: 20 (moderate)" in text and "PHQ-9: 18 (moderately severe, prorated)" in text
    enter(take_back="hamd")
    assert "hamd" not in visit.scores
    assert [row.value for row in visit.assessments.all()] == [2, 0, 0, 20, None]
