import json
import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.conf import settings
from django.utils import timezone
from playwright.sync_api import expect

from studies.access.models import Study
from studies.participants import safety


@pytest.fixture
def phone(live_server, open_page, signed_in):
    def open_as(user):
        page = open_page(viewport=(390, 844), has_touch=True)
        name = settings.SESSION_COOKIE_NAME
        session = signed_in(user).cookies[name].value
        page.context.add_cookies([{"name": name, "value": session, "url": live_server.url}])
        return page

    return open_as


def test_a_case_is_taken_noted_and_closed_on_a_phone_from_its_alert(
    live_server, lab, mailbox, phone
):
    case, page = lab.answer().case, phone(lab.coordinator)
    page.goto(mailbox.messages[0].get_content().split()[-1])
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.get_by_text("Not known").is_visible()
    for control in page.locator(".case :is(.btn, select, a.tap)").all():
        assert control.bounding_box()["height"] >= 40
    assert not Axe().run(page, "#content").response["violations"]

    page.get_by_role("button", name="Take this case").dblclick()
    page.get_by_text("Taken by mood-coordinator.").wait_for()
    page.get_by_label("What happened").fill("They are safe with a friend.")
    page.get_by_label("Outcome").select_option("referred")
    page.get_by_label("What was done").fill("Their doctor will ring.")
    page.get_by_role("button", name="Close the case").dblclick()
    page.get_by_text("The case is closed.").wait_for()
    page.reload()
    assert [entry.kind for entry in case.log.all()] == ["reassigned", "note", "closed"]
    assert page.get_by_text("They are safe with a friend.").is_visible()


def test_a_double_click_on_invite_makes_three_people(live_server, lab, phone, url):
    page = phone(lab.coordinator)
    page.goto(live_server.url + url("invite"))
    page.get_by_label("How many people").fill("3")
    page.get_by_role("button", name="Invite").dblclick()
    page.wait_for_url("**/cards/**")
    assert page.get_by_role("img", name="QR code").count() == 3
    assert lab.study.participants.filter(status="invited").count() == 3


def test_a_removed_member_s_case_moves_on(live_server, lab, phone, url):
    case, page = lab.answer().case, phone(lab.owner)
    safety.reassign(case, owner=lab.coordinator, by=lab.owner)
    page.goto(f"{live_server.url}/staff/mood/team/")
    page.get_by_role("form", name="mood-coordinator").get_by_role("link", name="Remove").click()
    page.get_by_role("button", name="Remove mood-coordinator").dblclick()
    expect(page.locator(".messagelist li")).to_have_text([re.compile("is no longer on")])
    page.goto(live_server.url + url("cases"))
    expect(page.locator(".case-line")).to_contain_text("nurse")


def test_contact_details_are_checked_and_corrected_and_a_withdrawal_is_signed(
    live_server, lab, phone, url
):
    page = phone(lab.coordinator)
    page.goto(live_server.url + url("participant", lab.person.pk))
    page.get_by_role("link", name="Change contact details").click()
    page.get_by_label("Phone").fill("ask my mum")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".errorlist")).to_be_visible()
    page.get_by_label("Phone").fill("+44 20 7946 0000")
    page.get_by_role("button", name="Save").click()
    number = page.get_by_role("link", name="+44 20 7946 0000")
    expect(number).to_have_attribute("href", "tel:+442079460000")

    page.get_by_role("link", name="Withdraw from the study").click()
    page.get_by_role("button", name="Withdraw").click()
    expect(page.get_by_text("by mood-coordinator")).to_be_visible()


def test_a_pasted_list_is_invited_and_an_address_is_no_code(live_server, lab, phone, url):
    Study.objects.update(quota=1)
    page = phone(lab.coordinator)
    page.goto(live_server.url + url("invite"))
    expect(page.get_by_text("quota of 1 is full")).to_be_visible()
    Study.objects.update(quota=None)
    page.get_by_label("Or your own codes").fill("ada@example.org")
    page.get_by_role("button", name="Invite").click()
    expect(page.locator(".errorlist")).to_be_visible()

    page.get_by_label("Or your own codes").fill("")
    page.get_by_label("Email addresses").fill("Ada <ada@example.org>; bo@example.org")
    page.get_by_role("button", name="Invite").click()
    for address in ("ada@example.org", "bo@example.org"):
        expect(page.get_by_role("row", name=address).locator(".badge")).to_be_visible()
    assert not lab.study.participants.filter(code__contains="@").exists()


def test_a_wave_is_registered_once(live_server, lab, phone):
    page = phone(lab.owner)
    page.goto(f"{live_server.url}/staff/mood/protocol/links/")
    page.get_by_label("STUDY_ID").fill("65f1a2")
    page.get_by_label("Visit").select_option("1")
    page.get_by_label("Completion code").fill("C0DE")
    page.get_by_role("button", name="Register the wave").dblclick()
    expect(page.get_by_role("row", name="65f1a2")).to_contain_text("C0DE")
    expect(page.locator(".messagelist li")).to_have_count(1)


def test_a_score_needs_a_likely_date_and_an_old_page_cannot_take_a_newer_one_back(
    live_server, lab, phone, url
):
    visit, mine, theirs = lab.person.visits.get(), phone(lab.coordinator), phone(lab.owner)

    def enter(page, total, day):
        page.goto(live_server.url + url("scores", visit.pk))
        page.get_by_label("HAM-D").fill(total)
        page.get_by_label("Rater").fill("AB")
        page.get_by_label("Date of rating").fill(day)
        page.get_by_role("button", name="Save").click()

    mine.on("dialog", lambda dialog: dialog.accept())
    enter(mine, "10", "1927-01-04")
    expect(mine.locator(".errorlist")).to_be_visible()
    for page, total in ((mine, "10"), (theirs, "17")):
        enter(page, total, timezone.localdate().isoformat())
        expect(page.get_by_role("button", name="Remove")).to_be_visible()
    mine.get_by_role("button", name="Remove").click()
    expect(mine.locator(".messagelist")).to_contain_text("been replaced")
    expect(mine.locator("section", has_text="History")).to_contain_text("mood-owner")
    visit.refresh_from_db()
    assert visit.scores == {"hamd": 17}


def test_a_stroop_prompt_needs_four_words_in_the_editor_and_in_a_file(live_server, lab, phone):
    page = phone(lab.owner)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{live_server.url}/staff/mood/protocol/edit/tasks/")
    page.locator("[name=r5-prompts]").first.fill("rot, grün, blau")
    page.get_by_role("button", name="Save to the draft").click()
    expect(page.get_by_text("Give four different words")).to_be_visible()

    protocol = page.request.get(f"{live_server.url}/staff/mood/protocol/save/").json()
    protocol["tasks"][5]["prompts"] = ["rot, grün, blau"]
    file = {
        "name": "p.json",
        "mimeType": "application/json",
        "buffer": json.dumps(protocol).encode(),
    }
    page.goto(f"{live_server.url}/staff/mood/protocol/load/")
    page.get_by_label("A protocol saved from Pataka").set_input_files(file)
    page.get_by_role("button", name="Replace the draft").click()
    expect(page.get_by_role("alert")).to_contain_text("Give four different words")


def test_a_list_keeps_the_sites_look_under_the_admins_styles(live_server, lab, phone, url):
    page = phone(lab.coordinator)
    page.set_viewport_size({"width": 1280, "height": 800})
    page.emulate_media(color_scheme="dark")
    page.goto(live_server.url + url("list"))
    invite, title = page.get_by_role("link", name="Invite", exact=True), page.locator("h1")
    expect(page.locator("html")).to_have_css("color-scheme", "light")
    expect(page.locator(".breadcrumbs")).to_have_css("padding-left", "40px")
    for link in (invite, page.locator(".menu a").first):
        expect(link).to_have_css("text-decoration-line", "none")
    assert invite.bounding_box()["x"] == title.bounding_box()["x"]
