"""Answers in Chromium: offline, from old tabs, with double taps and on a shared device."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from studies.participants.models import Case, Participant, Response, Visit
from studies.portal.links import join_url, personal_url
from tests.factories import make_enrolled, make_open_study
from tests.portal.phone import ONLY_PHQ9, button, centre, choose, press, reopen, soon

NEVER, SOME, HALF, DAILY = (
    "Not at all",
    "Several days",
    "More than half the days",
    "Nearly every day",
)
PROMISE, NOT_SENT = "aim to contact you", "has not reached the study"


@pytest.fixture
def page(live_server, monitored, open_page):
    """A phone at the first question of the PHQ-9, in a monitored study."""
    study, safety = monitored
    person = make_enrolled(make_open_study(study, safety=safety, **ONLY_PHQ9), phone="555 0100")
    phone = open_page(viewport=(390, 844))
    phone.context.on("weberror", lambda error: pytest.fail(str(error.error)))
    phone.goto(live_server.url + personal_url(person))
    return phone


def stored():
    return getattr(Response.objects.first(), "answers", {})


def radio(page, name):
    return page.get_by_role("radio", name=name, exact=True)


def at_question(page, number):
    expect(page.get_by_text(f"Question {number} of")).to_be_visible()


@pytest.mark.parametrize("online_first", [True, False])
def test_answers_given_offline_are_kept_and_sent(page, online_first):
    choose(page, *[SOME] * 3)
    soon(lambda: len(stored()) == 3, page)
    page.context.set_offline(True)
    choose(page, *[HALF] * 4)
    press(page, "Prefer not to say")
    expect(page.get_by_text("could not reach the study")).to_be_visible()
    if online_first:
        page.context.set_offline(False)
        expect(page.get_by_text("could not reach the study")).to_be_hidden()
    page = reopen(page)
    at_question(page, 9)
    soon(lambda: page.evaluate("localStorage.length") == 0, page)
    assert stored() == dict.fromkeys("123", 1) | dict.fromkeys("4567", 2)


def test_nothing_can_be_answered_before_the_script_that_saves_it_has_loaded(page):
    page.route("**/questions.js", lambda route: route.abort())
    page.reload()
    expect(page.get_by_role("heading", level=1)).to_be_visible()
    expect(page.get_by_role("radio")).to_have_count(0)


def test_a_sign_in_page_is_not_taken_for_the_server(page):
    page.route("**/answers/**", lambda route: route.fulfill(body="<p>Welcome to the hotel</p>"))
    choose(page, SOME)
    expect(page.get_by_text("could not reach the study")).to_be_visible()
    page.unroute_all()
    soon(lambda: stored() == {"1": 1}, page)


def test_a_browser_without_storage_says_to_keep_the_page_open(page):
    page.evaluate("Storage.prototype.setItem = () => { throw new Error('full') }; null")
    page.context.set_offline(True)
    choose(page, SOME)
    expect(page.get_by_text("leave this page open")).to_be_visible()
    page.context.set_offline(False)
    soon(lambda: stored() == {"1": 1}, page)


def test_an_old_tab_overwrites_nothing_that_it_did_not_show(page):
    choose(page, SOME)
    newer = page.context.new_page()
    newer.goto(page.url)
    press(newer, "Back")
    choose(newer, DAILY, HALF, HALF, HALF)
    soon(lambda: len(stored()) == 4, page)
    choose(page, NEVER)
    soon(lambda: stored() == {"1": 3, "2": 0, "3": 2, "4": 2}, page)
    expect(radio(page, HALF)).to_be_checked()  # it has caught up


def test_a_late_draft_from_another_device_loses_to_a_newer_answer(page, open_page):
    page.context.set_offline(True)
    choose(page, SOME, SOME)
    other = open_page()
    other.clock.set_system_time("2001-01-01")
    other.goto(page.url)
    choose(other, DAILY)
    soon(stored, other)
    page.context.set_offline(False)
    soon(lambda: stored() == {"1": 3, "2": 1}, page)


def test_item_nine_given_offline_comes_back_with_its_panel_and_counts(page):
    choose(page, *[SOME] * 8)
    page.context.set_offline(True)
    radio(page, DAILY).check()
    expect(page.get_by_text(NOT_SENT)).to_be_visible()
    expect(page.get_by_text(PROMISE)).to_be_hidden()
    expect(page.locator("#support").get_by_role("link", name="988")).to_have_attribute(
        "href", "tel:988"
    )
    page = reopen(page)
    expect(radio(page, DAILY)).to_be_checked()
    expect(page.get_by_text(PROMISE)).to_be_visible()
    expect(page.get_by_text(NOT_SENT)).to_be_hidden()
    assert Case.objects.exists()
    press(page, "Continue")
    expect(page.get_by_role("heading", name="Thank you")).to_be_visible()
    assert Visit.objects.get().scores == {"phq9": 11}


def test_a_report_in_an_earlier_visit_promises_nothing_for_one_that_is_unsent(page):
    earlier = Participant.objects.get().visits.create(name="earlier")
    earlier.responses.create(questionnaire="phq9", self_harm_at="2020-01-01T00:00Z")
    page.reload()
    choose(page, *[SOME] * 8)
    soon(lambda: page.evaluate("localStorage.length") == 0, page)
    page.context.set_offline(True)
    radio(page, DAILY).check()
    expect(page.get_by_text(NOT_SENT)).to_be_visible()
    expect(page.get_by_text(PROMISE)).to_be_hidden()
    page.context.set_offline(False)
    expect(page.get_by_text(PROMISE)).to_be_visible()


def test_answering_item_nine_and_closing_the_tab_leaves_a_case_and_an_alert(page, mailbox):
    choose(page, *[NEVER] * 8)
    other = page.context.new_page()
    radio(page, SOME).check()
    expect(page.locator("#support")).to_contain_text("988")
    page.close()
    soon(lambda: mailbox.messages, other)
    assert Case.objects.get().response.self_harm_answer == 1
    assert "owner@example.org" in mailbox.messages[0]["To"]


def test_an_answer_given_offline_and_then_changed_is_still_reported(page):
    choose(page, *[NEVER] * 8)
    page.context.set_offline(True)
    radio(page, DAILY).check()
    expect(page.locator("#support")).to_be_visible()
    choose(page, NEVER)
    expect(page.get_by_text("could not reach the study")).to_be_visible()
    assert not Case.objects.exists()
    expect(reopen(page).get_by_role("heading", name="Thank you")).to_be_visible()
    assert Case.objects.get().response.self_harm_answer == 3
    assert Visit.objects.get().scores == {"phq9": 0}


def test_a_report_that_the_first_release_left_on_the_phone_is_sent(page):
    url = page.locator("#questions").get_attribute("action") + "?draft"
    unsent = json.dumps({"url": url, "body": "highest=2&1=1&9=0"})
    page.evaluate("(unsent) => localStorage.setItem('pataka-unsent', unsent)", unsent)
    page.reload()
    soon(lambda: stored() == {"1": 1, "9": 0}, page)
    assert Case.objects.get().response.self_harm_answer == 2


def test_only_prefer_not_to_say_skips_and_only_once_for_a_double_tap(page):
    def tap_twice(target):
        spot = centre(target)
        page.mouse.click(*spot)
        page.wait_for_timeout(100)
        page.mouse.click(*spot)

    press(page, "Continue")
    expect(page.get_by_text("Please answer, or choose")).to_be_visible()
    at_question(page, 1)
    tap_twice(button(page, "Prefer not to say"))
    for number in range(2, 10):
        at_question(page, number)
        expect(page.get_by_role("radio", checked=True)).to_have_count(0)
        tap_twice(radio(page, SOME))  # at item 9 the page then scrolls
        tap_twice(button(page, "Continue"))
    expect(page.get_by_role("heading", name="Thank you")).to_be_visible()
    assert stored() == dict.fromkeys("23456789", 1)


def test_the_open_link_continues_weeks_later_and_shows_nothing_given_before(
    live_server, open_page, monitored
):
    study, safety = monitored
    make_open_study(study, safety=safety, eligibility=(), **ONLY_PHQ9)
    page = open_page(viewport=(390, 844))
    page.goto(live_server.url + join_url(study))
    press(page, "Start")
    page.get_by_label("I agree").check()
    press(page, "Take part")
    own_link = live_server.url + personal_url(person := Participant.objects.get())
    expect(page.get_by_role("link", name=own_link)).to_be_in_viewport()
    page.get_by_label("Email address").fill("p@example.org")
    press(page, "Continue")
    choose(page, *[HALF] * 8)
    radio(page, DAILY).check()
    soon(lambda: len(stored()) == 9, page)
    assert person.messages.get().kind == "link"
    (cookie,) = page.context.cookies()
    assert cookie["expires"] > person.visits.get().closes_at.timestamp()

    page = reopen(page, live_server.url + join_url(study))
    assert person.token not in page.content()
    page.get_by_role("link", name="Continue where you stopped").click()
    at_question(page, 9)
    expect(page.get_by_text(PROMISE)).to_be_hidden()
    press(page, "Back")
    expect(page.locator("fieldset:visible")).to_contain_text("answered this already")
    expect(page.locator("input:checked")).to_have_count(0)
    assert person.token not in page.content() + page.url
    press(page, "Continue", "Continue")
    expect(page.get_by_role("heading", name="Thank you")).to_be_visible()
    assert Visit.objects.get().scores == {"phq9": 19}
    assert Participant.objects.count() == 1


def test_a_studys_own_instrument_has_its_own_choices_and_self_harm_item(
    live_server, open_page, monitored
):
    items = [
        {"text": "I sleep well", "reversed": True},
        {"text": "I want to live", "choices": ["No", "Yes"], "reversed": True, "self_harm": True},
        {"text": "I am tired", "subscales": ["body"]},
    ]
    own = {"name": "own", "title": "Own", "choices": ["Never", "Often", "Always"], "items": items}
    study, safety = monitored
    make_open_study(study, safety=safety, questionnaires=(), instruments=[own], **ONLY_PHQ9)
    page = open_page()
    page.goto(live_server.url + personal_url(make_enrolled(study)))
    choose(page, "Never")
    radio(page, "Yes").check()
    expect(page.locator("#support")).to_be_hidden()
    radio(page, "No").check()
    expect(page.get_by_text("no way to reach you")).to_be_visible()
    choose(page, "No", "Often")
    expect(page.get_by_role("heading", name="Thank you")).to_be_visible()
    assert Visit.objects.get().scores == {"own": 4, "own_body": 1}
    assert Case.objects.get().response.self_harm_answer == 1


def test_a_tab_left_open_past_its_visit_takes_no_more_answers(page):
    choose(page, SOME)
    soon(lambda: stored() == {"1": 1}, page)
    closes_at = Visit.objects.get().closes_at
    page.clock.set_fixed_time(closes_at + timedelta(minutes=30))
    choose(page, HALF)
    soon(lambda: stored() == {"1": 1, "2": 2}, page)
    page.clock.set_fixed_time(closes_at + timedelta(days=7))
    Visit.objects.update(closes_at=timezone.now())
    radio(page, DAILY).click()
    expect(page.get_by_text("The time for your last visit has passed")).to_be_visible()
    assert stored() == {"1": 1, "2": 2}
