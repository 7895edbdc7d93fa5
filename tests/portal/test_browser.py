"""The journey in Chromium at the size of a small phone."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from studies.participants.models import Participant, Response
from studies.portal.links import join_url, personal_url
from studies.protocols.starter import STARTER
from studies.recordings.models import Recording
from tests.factories import make_enrolled, make_open_study, speech_wav
from tests.portal.phone import ONLY_PHQ9, PHONE, choose, press, soon


def test_a_whole_visit_is_light_accessible_and_ends_with_its_code(
    live_server, monitored, open_page, photograph, tmp_path
):
    study, safety = monitored
    timed = ("vowel", "pataka", "stroop")  # these end by themselves
    tasks = [
        task.model_dump()
        | {"shortest_s": 0, "prompts": task.prompts[:1]}
        | ({"longest_s": 2} if task.kind in timed else {})
        for task in STARTER.tasks
    ]
    windows = [{"name": "week 0", "day": 0}, {"name": "week 2", "day": 14}]
    make_open_study(study, safety=safety, tasks=tasks, windows=windows, completion_code="C0DE")
    (tmp_path / "speech.wav").write_bytes(speech_wav(seconds=6))
    page = open_page(microphone=tmp_path / "speech.wav", viewport=PHONE)
    page.on("pageerror", lambda error: pytest.fail(str(error)))

    def inspect(heading):
        expect(page.get_by_role("heading", level=1)).to_contain_text(heading)
        page.wait_for_load_state()
        found = Axe().run(page).response["violations"]
        assert [
            (v["id"], v["nodes"]) for v in found if v["impact"] in ("serious", "critical")
        ] == []
        loaded = page.evaluate("performance.getEntries().map(e => [e.name, e.decodedBodySize])")
        fetched = [(url, size) for url, size in loaded if url.startswith("http")]
        assert all(url.startswith(live_server.url) for url, _ in fetched)
        assert 0 < sum(size for _, size in fetched) < 150_000
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE[0]
        expect(page.get_by_role("link", name="Get help")).to_be_visible()
        photograph(page)

    page.goto(live_server.url + join_url(study))
    inspect("Welcome")
    press(page, "Start")
    inspect("Is this study for you?")
    choose(page, "Yes")
    inspect("Before you begin")
    page.get_by_label("used again").check()
    page.get_by_label("I agree").check()
    press(page, "Take part")
    inspect("How can we reach you?")
    page.get_by_label("Email address").fill("p@example.org")
    page.get_by_label("Email me").check()
    press(page, "Continue")
    inspect("About you")
    page.get_by_role("spinbutton").fill("34")
    page.keyboard.press("Enter")
    choose(page, "Female")
    press(page, "Prefer not to say")
    choose(page, "Never")
    inspect("About today")
    choose(page, "No", "Yes")
    inspect("How you have been")
    choose(page, *["Several days"] * 8)
    page.get_by_role("radio", name="Several days").check()
    inspect("How you have been")
    press(page, "Continue")
    expect(page.get_by_role("button", name="Check the microphone")).to_be_visible()
    inspect("")
    press(page, "Check the microphone")
    press(page, "Continue")
    for task in STARTER.tasks:
        inspect(task.title)
        assert "C0DE" not in page.content()
        press(page, "Start recording")
        expect(page.locator("[role=timer]")).not_to_have_text("0:00")
        if task.kind not in timed:
            press(page, "Stop recording")
        expect(page.get_by_role("button", name="Record again")).to_be_visible(timeout=20_000)
        inspect(task.title)
        page.get_by_role("button", name=re.compile("Use this recording")).click()
    expect(page.get_by_text("C0DE")).to_be_visible(timeout=20_000)
    inspect("Thank you")
    visit = Participant.objects.get(age=34, sex="F", reminders=True).visits.get(name="week 0")
    assert visit.completed_at
    assert (visit.scores, visit.covariates) == ({"phq9": 9}, {"medication": "No", "cold": "Yes"})
    assert {take.task for take in Recording.objects.all()} == {task.name for task in STARTER.tasks}
    page.get_by_role("link", name="Leave the study").click()
    inspect("Leave the study?")
    page.get_by_label("Keep them").check()
    press(page, "Yes, leave the study")
    inspect("You have left the study")


def test_the_open_link_continues_at_the_same_question(live_server, open_page):
    study = make_open_study(eligibility=(), **ONLY_PHQ9)
    page = open_page(viewport=PHONE)
    page.goto(live_server.url + join_url(study))
    press(page, "Start")
    page.get_by_label("I agree").check()
    press(page, "Take part")
    expect(page.get_by_role("radio")).to_have_count(4)
    page.get_by_role("radio", name="Not at all").focus()
    page.keyboard.press("ArrowDown")
    soon(Response.objects.filter(answers={"1": 1}).exists, page)
    page.goto(live_server.url + join_url(study))
    page.get_by_role("link", name="Continue where you stopped").click()
    expect(page.get_by_text("Question 2 of 9")).to_be_visible()
    page.evaluate("addEventListener('click', (event) => event.preventDefault())")  # no unfolding
    page.get_by_role("link", name="Get help").click()
    expect(page.locator("#help")).to_be_visible()


def test_one_link_reaches_nothing_of_another_participant(live_server, open_page):
    from studies.portal.capture.urls import urlpatterns

    study = make_open_study()
    mine, theirs = make_enrolled(study), make_enrolled(study)
    page, visit = open_page(), theirs.visits.get()
    page.goto(link := live_server.url + personal_url(mine))
    assert theirs.code not in page.content() + page.request.get(link + "consent/").text()
    values = {"visit_id": visit.pk, "name": "vowel", "task": "vowel", "slot": 0, "sha256": "a" * 64}
    routes = [f"{visit.pk}/answers/phq9/"] + [
        re.sub(r"<(?:\w+:)?(\w+)>", lambda found: str(values[found[1]]), str(each.pattern))
        for each in urlpatterns
    ]
    for route in routes:
        tried = [page.request.fetch(link + route, method=m).status for m in ("GET", "POST", "PUT")]
        assert 404 in tried
        assert set(tried) <= {404, 405}
    assert page.goto(link[:-2] + "/").status == 404
    assert not visit.responses.exists()
