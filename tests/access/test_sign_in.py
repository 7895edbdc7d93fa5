import io
import re

import pytest
from axes.models import AccessAttempt
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client
from playwright.sync_api import expect

from studies.access.models import AuditEntry
from tests.access.authenticator import code_for, set_up_two_factor
from tests.access.forms import fields_of
from tests.factories import make_member, make_study

PASSWORD = "a long password"
STEP = "/staff/two-factor/"


@pytest.fixture
def ann(db):
    return User.objects.create_user("ann", password=PASSWORD, is_staff=True)


def sign_in(name="ann", password=PASSWORD, address="10.0.0.1"):
    client = Client(REMOTE_ADDR=address)
    client.reply = client.post("/staff/login/", {"username": name, "password": password})
    return client


def is_in(client):
    return client.get("/staff/").status_code == 200


def enrol(client):
    key = client.get(STEP).context["key"]
    return key, client.post(STEP, {"code": code_for(key)}).context["codes"]


def test_production_needs_a_second_factor_whose_secret_no_other_session_saw(ann, settings):
    settings.PATAKA_REQUIRES_TWO_FACTOR = True
    peeked = sign_in().get(STEP).context["key"]
    client = sign_in()
    assert not is_in(client)
    assert enrol(client)[0] != peeked
    assert is_in(client)


def test_once_enrolled_a_code_is_needed_and_works_once(ann, settings):
    settings.OTP_TOTP_THROTTLE_FACTOR = settings.OTP_STATIC_THROTTLE_FACTOR = 0
    key, recovery = enrol(sign_in())
    for code in (code_for(key, steps_ahead=1), f" {recovery[0].upper()} "):
        for works in (True, False):
            client = sign_in()
            assert key not in client.post(STEP, {"renew": ""}).text
            assert not is_in(client)
            reply = client.post(f"{STEP}?next=//elsewhere.example/", {"code": code})
            assert (is_in(client), reply.get("Location")) == (works, "/staff/" if works else None)
    assert AuditEntry.objects.filter(username="ann", detail="wrong code").count() == 2
    call_command("reset_sign_in", "ann", stdout=io.StringIO())
    assert is_in(sign_in())


def test_a_reset_signs_out_the_lost_phone_and_nobody_else(ann):
    User.objects.create_user("bob", password=PASSWORD, is_staff=True)
    phone, colleague = sign_in(), sign_in("bob")
    enrol(phone)
    call_command("reset_sign_in", "ann", stdout=io.StringIO())
    assert (phone.get(STEP).status_code, is_in(colleague)) == (302, True)


def test_guessing_codes_is_slowed(ann, settings):
    settings.OTP_TOTP_THROTTLE_FACTOR = 600
    key, _ = enrol(sign_in())
    client = sign_in()
    client.post(STEP, {"code": "wrong"})
    assert "Too many" in client.post(STEP, {"code": code_for(key, steps_ahead=1)}).text
    assert not is_in(client)


def test_lockout_holds_one_name_at_one_address_and_keeps_no_address(ann):
    User.objects.create_user("bob", password=PASSWORD, is_staff=True)
    for _ in range(5):
        sign_in(password="a guess")
    sign_in("my secret password", "x")
    locked = sign_in()
    assert (locked.reply.status_code, is_in(locked)) == (429, False)
    assert is_in(sign_in("bob"))
    assert is_in(sign_in(address="10.0.0.2"))
    assert not re.search(r"10\.0\.0|a guess", str(list(AccessAttempt.objects.values())))
    assert "secret" not in str(list(AuditEntry.objects.values()))
    assert AuditEntry.objects.filter(username="ann", action="failed to sign in").count() >= 5


def test_an_owner_cannot_take_over_an_account_or_leave_a_study_ownerless(db, client):
    study, other = make_study(), make_member(make_study("other"))
    owner = make_member(study)
    client.force_login(owner)
    url = "/staff/mood/team/"
    added = {"do": "add", "username": other.username, "role": "analyst"}
    assert "different email address" in client.post(url, added | {"email": "a@example.org"}).text
    assert "/welcome/" not in client.post(url, added, follow=True).text
    member = study.memberships.get(user=other)
    assert (
        "Only an administrator"
        in client.post(url, {"do": "link", "member": member.pk}, follow=True).text
    )
    own = fields_of(client.get(url), f'aria-label="{owner}"') | {"do": "save", "role": "analyst"}
    assert "needs an owner" in client.post(url, own, follow=True).text
    leaving = f"{url}{owner.memberships.get().pk}/remove/"
    assert "needs an owner" in client.post(leaving, follow=True).text
    client.post(f"{url}{other.memberships.exclude(study=study).get().pk}/remove/")
    assert "will lose access" in client.get(f"{url}{member.pk}/remove/").text
    assert study.memberships.count() == 2
    client.post(f"{url}{member.pk}/remove/")
    assert [each.study.slug for each in other.memberships.all()] == ["other"]
    assert owner.memberships.get().role == "owner"


def test_a_new_colleague_from_link_to_study(live_server, open_page, settings, tmp_path):
    settings.PATAKA_REQUIRES_TWO_FACTOR = True
    study = make_study()
    owner = make_member(study)
    owner.set_password(PASSWORD)
    owner.save()
    page = open_page()
    page.goto(f"{live_server.url}/staff/mood/team/")
    page.get_by_label("Username").fill(owner.username)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.get_by_role("img")).to_be_visible()
    page.screenshot(path=tmp_path / "set-up.png")
    set_up_two_factor(page)
    form = page.get_by_role("form", name="Add someone")
    form.get_by_label("Username").fill("nia")
    form.get_by_label("Email").fill("nia@example.org")
    form.get_by_label("Hears audio").check()
    form.get_by_role("button").click()
    link = page.locator("#welcome").inner_text()
    page.screenshot(path=tmp_path / "staff.png", full_page=True)
    page.goto(f"{live_server.url}/staff/mood/audit-trail/")
    expect(page.locator("#result_list")).to_contain_text("nia (analyst), audio")
    expect(page.locator("#result_list")).to_contain_text("signed in")

    page.context.clear_cookies()
    page.goto(link)
    page.get_by_label("New password:").fill(PASSWORD)
    page.get_by_label("confirmation").fill(PASSWORD)
    page.keyboard.press("Enter")
    set_up_two_factor(page)
    expect(page.get_by_role("link", name="Mood").first).to_be_visible()
    page.goto(link)
    expect(page.get_by_role("heading")).to_have_text("This link no longer works")
