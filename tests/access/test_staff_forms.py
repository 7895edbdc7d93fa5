"""What every staff form does when it is sent twice, from an old page or after signing out."""

import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.template import engines
from django.test import Client
from playwright.sync_api import expect

from studies.access.models import AuditEntry
from studies.staff import submissions, team
from studies.staff.models import Submission
from studies.staff.pages import staff_page
from tests.access.forms import fields_of
from tests.factories import make_member, make_study

SETTINGS, TEAM = "/staff/mood/settings/", "/staff/mood/team/"
NEWCOMER = {"do": "add", "username": "new", "email": "new@example.org", "role": "analyst"}


@pytest.fixture
def study(db, client):
    study = make_study()
    client.force_login(make_member(study))
    return study


def said(page):
    return [str(message) for message in page.context["messages"]]


def link_in(page):
    return re.search(r'id="welcome">(.*?)<', page.text)[1]


def test_a_form_sent_twice_acts_once_and_says_so_once(study, client):
    form = fields_of(client.get(SETTINGS)) | {"quota": "5"}
    client.post(SETTINGS, form)
    assert said(client.post(SETTINGS, form, follow=True)) == ["The settings are saved."]
    assert AuditEntry.objects.filter(action="changed settings").count() == 1


def test_a_late_repeat_says_that_nothing_was_done(study, client, monkeypatch):
    form = fields_of(client.get(TEAM), "Add someone") | NEWCOMER
    link = link_in(client.post(TEAM, form))
    assert link_in(client.post(TEAM, form)) == link
    assert link not in Submission.objects.get().outcome
    monkeypatch.setattr(submissions, "REPLAYED_FOR_S", -1)
    page = client.post(TEAM, form, follow=True)
    assert (said(page), link in page.text) == ([submissions.ALREADY_SENT], False)


@pytest.mark.stack
def test_clicks_that_overlap_act_once(transactional_db, client, monkeypatch):
    owner = make_member(make_study())
    client.force_login(owner)
    form = fields_of(client.get(TEAM), "Add someone") | NEWCOMER
    save = User.save
    monkeypatch.setattr(User, "save", lambda *a, **k: (time.sleep(0.1), save(*a, **k)))

    def click(_):
        tab = Client()
        tab.cookies = client.cookies
        try:
            return link_in(tab.post(TEAM, form))
        finally:
            connection.close()

    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(click, range(3)))) == 1
    assert AuditEntry.objects.filter(action="added staff").count() == 1


@pytest.mark.stack
def test_a_refused_form_may_be_sent_again(study, client):
    form = fields_of(client.get(TEAM), 'name="member"')
    form |= {"do": "save", "role": "analyst"}
    assert "needs an owner" in said(client.post(TEAM, form, follow=True))[0]
    study.memberships.create(user=User.objects.create(username="second"), role="owner")
    assert "Saved the role" in said(client.post(TEAM, form, follow=True))[0]


@pytest.mark.stack
def test_an_old_page_saves_only_what_its_user_changed(study, client):
    old = fields_of(client.get(SETTINGS))
    closing = fields_of(client.get(SETTINGS)) | {"quota": "7"}
    del closing["recruiting"]
    client.post(SETTINGS, closing)
    client.post(SETTINGS, old | {"name": "Renamed"})
    study.refresh_from_db()
    assert (study.name, study.quota, study.recruiting) == ("Renamed", 7, False)


def test_a_clash_names_the_other_value_and_keeps_what_was_typed(study, client):
    old = fields_of(client.get(SETTINGS))
    client.post(SETTINGS, fields_of(client.get(SETTINGS)) | {"quota": "7", "name": "Theirs"})
    page = client.post(SETTINGS, old | {"quota": "9"})
    study.refresh_from_db()
    assert ("changed this to “7”" in page.text, study.quota) == (True, 7)
    client.post(SETTINGS, fields_of(page))
    study.refresh_from_db()
    assert (study.quota, study.name) == (9, "Theirs")


def test_an_old_page_does_not_give_back_a_right_that_was_taken(study, client):
    member = study.memberships.create(user=User.objects.create(username="ana"), audio=True)
    old = fields_of(client.get(TEAM), 'aria-label="ana"') | {"do": "save", "export": "on"}
    study.memberships.filter(pk=member.pk).update(audio=False)
    assert "nothing was done" in said(client.post(TEAM, old, follow=True))[0]
    assert not study.memberships.get(pk=member.pk).audio


def test_an_old_account_page_does_not_reactivate_the_account(admin_client):
    user = User.objects.create(username="left", is_staff=True)
    url = f"/staff/auth/user/{user.pk}/change/"
    old = fields_of(admin_client.get(url))
    User.objects.filter(pk=user.pk).update(is_active=False)
    admin_client.post(url, old | {"email": "left@example.org"})
    user.refresh_from_db()
    assert (user.email, user.is_active) == ("left@example.org", False)


def test_what_was_typed_comes_back_when_the_session_has_ended(study, client):
    form = fields_of(client.get(SETTINGS)) | {"name": "A <long> name"}
    client.logout()
    page = client.post(SETTINGS, form)
    assert ("Nothing was saved" in page.text, "A &lt;long&gt; name" in page.text) == (True, True)


def test_what_was_typed_comes_back_after_signing_in_again_in_another_tab(study):
    client = Client(enforce_csrf_checks=True)
    client.force_login(User.objects.get())
    form = fields_of(client.get(SETTINGS)) | {"name": "A <long> name"}
    client.cookies["csrftoken"] = "x" * 32  # as signing in does
    assert "A &lt;long&gt; name" in client.post(SETTINGS, form).text
    foreign = client.post(SETTINGS, form, headers={"Sec-Fetch-Site": "cross-site"}).text
    assert ("Nothing was saved" in foreign, "long" in foreign) == (True, False)
    assert "hunter2" not in client.post("/staff/login/", {"password": "hunter2"}).text


def test_a_new_set_password_link_ends_the_old_one(study, client):
    old = link_in(client.post(TEAM, NEWCOMER))
    member = study.memberships.get(user__username="new")
    new = link_in(client.post(TEAM, {"do": "link", "member": member.pk}))
    assert [Client().get(link).status_code for link in (old, new)] == [200, 302]


FOLDED = """{% extends "staff/base.html" %}{% block content %}
<form method="post">{% csrf_token %}
  <label>Scheme <select name="scheme"><option>cv</option><option>holdout</option></select></label>
  <div data-when="scheme cv"><label>Folds <input type="number" name="folds" min="2"></label></div>
  <details><summary>More</summary>
    <label>Seed <input type="number" name="seed" min="0"></label></details>
  <details><summary>Rest</summary><ul class="errorlist"><li>Too few</li></ul></details>
  <button>Draw</button>
</form>
<form method="post">{% csrf_token %}<label>Note <textarea name="note"></textarea></label></form>
{% endblock %}"""


def test_no_error_is_hidden_and_no_text_is_dropped(live_server, client, open_page, monkeypatch):
    client.force_login(make_member(make_study()))
    template = engines["django"].from_string(FOLDED)
    monkeypatch.setattr(
        team, "_page", lambda request, *a, **k: staff_page(request, template, "Form")
    )
    page, asked = open_page(), []
    page.on("dialog", lambda dialog: (asked.append(dialog.message), dialog.accept()))
    session = client.cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    page.goto(live_server.url + TEAM)
    expect(page.get_by_text("Too few")).to_be_visible()

    page.get_by_label("Folds").fill("1")
    page.get_by_label("Scheme").select_option("holdout")
    page.get_by_text("More").click()
    page.get_by_label("Seed").fill("-1")
    page.get_by_text("More").click()
    page.get_by_role("button", name="Draw").click()
    expect(page.get_by_label("Seed")).to_be_focused()

    page.get_by_label("Seed").fill("3")
    page.get_by_label("Note").fill("Called twice")
    with page.expect_request(lambda request: request.method == "POST") as sent:
        page.get_by_role("button", name="Draw").click()
    assert sent.value.post_data.endswith("scheme=holdout&seed=3")
    assert asked == [
        "What you typed in “Note” is not saved by this button, and will be lost. Continue?"
    ]
