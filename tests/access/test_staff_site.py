import pytest
from django.contrib.auth.models import User

from studies.access import audit
from studies.access.models import AuditEntry, Study
from studies.jobs import heartbeat
from tests.factories import make_member, make_study


@pytest.fixture
def study(db, client):
    study = make_study()
    client.force_login(make_member(study))
    return study


def test_a_real_study_is_not_called_synthetic(study, client):
    assert "voices are synthetic" not in client.get("/staff/mood/overview/").text


def test_a_missing_page_leads_back_and_an_empty_list_leads_on(study, client):
    assert "Your studies" in client.get("/staff/nothing/", follow=True).text
    assert "New experiment" in client.get("/staff/mood/runs/").text


@pytest.mark.parametrize("slug", ["login", "auth", "welcome", "tokens", "participants", "assets"])
def test_a_study_may_be_named_like_a_page_of_the_site(db, client, slug):
    client.force_login(make_member(make_study(slug)))
    for page in ("overview", "participants", "participants/visits"):
        assert client.get(f"/staff/{slug}/{page}/").context["study"].slug == slug


def test_a_new_study_is_its_maker_s_and_needs_only_a_name(admin_client):
    page = admin_client.post("/staff/new-study/", {"name": "Winter Mood"}, follow=True)
    assert page.request["PATH_INFO"] == "/staff/winter-mood/protocol/"
    assert Study.objects.get().memberships.get().role == "owner"
    assert "already exists" in admin_client.post("/staff/new-study/", {"name": "Winter mood"}).text


def test_the_list_of_studies_counts_no_previews(study, client):
    for stage in ("published", "preview"):
        study.participants.create(code=stage, stage=stage)
    assert "1 participant<" in client.get("/staff/").text


def test_staff_are_told_when_background_work_has_stopped(study, client):
    assert "scheduler is not running" in client.get("/staff/").text
    heartbeat.beat(heartbeat.SCHEDULER, next_within_s=600)
    assert "scheduler is not running" not in client.get("/staff/").text


def test_the_trail_keeps_what_a_member_did_until_they_left(study, client):
    user = User.objects.create(username="ana")
    member = study.memberships.create(user=user)
    audit.record(user, audit.SIGNED_IN)
    audit.record(user, audit.MADE_TOKEN)
    client.post(f"/staff/mood/team/{member.pk}/remove/")
    audit.record(user, audit.REVOKED_TOKEN)
    shown = client.get("/staff/mood/audit-trail/", {"q": "ana"}).context["cl"].result_list
    assert [entry.action for entry in shown] == ["made a token", "signed in"]


def test_the_trail_names_what_an_entry_is_about_in_plain_words(study, client):
    audit.record(None, "edited", study=study, about=(member := study.memberships.get()))
    study_entry = {"study": study, "action": "edited", "key": "3"}
    AuditEntry.objects.create(model="gone.oldthing", **study_entry)
    page = client.get("/staff/mood/audit-trail/").text
    assert (f"staff member {member.pk}" in page, "oldthing 3" in page) == (True, True)
