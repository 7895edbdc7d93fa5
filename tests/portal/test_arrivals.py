"""Arriving in Chromium: from Prolific, at a full study, at a preview and in another language."""

import re
from itertools import chain

from django.urls import reverse
from django.utils import timezone
from playwright.sync_api import expect

from studies.participants.consent import change_choices, standing_choices
from studies.participants.models import Participant, Visit
from studies.portal.links import join_url, personal_url
from studies.protocols.catalogue import PLACEHOLDER, WORDS, site_texts
from studies.protocols.definition import Task
from studies.protocols.publishing import freeze
from studies.protocols.questionnaires import PHQ9
from tests.factories import make_definition, make_enrolled, make_open_study
from tests.portal.phone import ONLY_PHQ9, PHONE, choose, press

WEEKS = [{"name": "week 0", "day": 0}, {"name": "week 2", "day": 14}]
PROLIFIC = "?PROLIFIC_PID=abc&STUDY_ID={0}&SESSION_ID=session{0}"


def consent(page):
    press(page, "Start")
    page.get_by_label("I agree").check()
    press(page, "Take part")


def test_each_prolific_wave_completes_its_visit_and_gets_its_code(live_server, open_page, mailbox):
    study = make_open_study(**ONLY_PHQ9, eligibility=(), windows=WEEKS, completion_code="ONE")
    study.waves.create(prolific_id="w2", visit="week 2", completion_code="TWO")
    page, url = open_page(timezone_id="Asia/Kolkata"), live_server.url + join_url(study)
    page.goto(url + PROLIFIC.format("w1"))
    consent(page)
    page.get_by_label("Email address").fill("p@example.org")
    press(page, "Continue")
    choose(page, *["Several days"] * 9)
    expect(page.get_by_text("ONE", exact=True)).to_be_visible()
    person, later = Participant.objects.get(), Visit.objects.filter(name="week 2")
    later.update(opens_at="2099-03-01T09:30Z")
    page.goto(url + PROLIFIC.format("w2"))
    expect(page.get_by_text("March 1, 2099, 3 p.m. (Kolkata)")).to_be_visible()
    later.update(opens_at=timezone.now())
    page.reload()
    choose(page, *["Not at all"] * 9)
    back = page.get_by_role("link", name="Return to Prolific")
    expect(back).to_have_attribute("href", re.compile("cc=TWO$"))
    assert later.get().scores == {"phq9": 0}
    assert not [
        each for each in (person.token, person.email, person.code) if each in page.content()
    ]
    expect(page.locator("details[open]")).to_have_count(0)  # which would show an earlier item 9


def test_someone_screened_out_gets_a_code_and_the_way_back(live_server, open_page):
    page = open_page()
    study = make_open_study(completion_code="DONE", screened_out_code="OUT")
    page.goto(live_server.url + join_url(study) + PROLIFIC.format("w1"))
    press(page, "Start")
    choose(page, "No")
    back = page.get_by_role("link", name="Return to Prolific")
    expect(back).to_have_attribute("href", re.compile("cc=OUT$"))
    assert "DONE" not in page.content()


def test_an_invited_person_learns_of_a_full_quota_before_anything_else(live_server, open_page):
    study = make_open_study()
    make_enrolled(study)
    study.quota = 1
    study.save()
    page = open_page()
    page.goto(live_server.url + personal_url(study.participants.create(code="A", status="invited")))
    expect(page.get_by_text("not taking new people")).to_be_visible()
    expect(page.get_by_role("button")).to_have_count(0)


def test_a_second_preview_shows_the_new_draft(live_server, open_page):
    study, page = make_open_study(), open_page()
    for text in ("Old question?", "New question?"):
        question = {"name": "q", "text": text, "kind": "text"}
        draft = freeze(study, make_definition(eligibility=(), background=[question]), "preview")
        page.goto(live_server.url + reverse("portal:join", args=[draft.token]))
        consent(page)
        expect(page.get_by_text(text)).to_be_visible()


def test_publishing_a_translation_changes_no_question_or_prompt_in_mid_visit(
    live_server, open_page
):
    task = Task(name="say", kind="sentences", title="Say", instructions="", prompts=["Hello"])

    def publish(mark, study=None):
        parts = ONLY_PHQ9 | {"tasks": [task]}
        source = make_definition(**parts)
        texts = [*PHQ9.texts(), "Hello", WORDS["questionnaire"], source.safety.resources]
        german = {text: f"{mark} {text}" for text in texts} | {source.consent: "Einwilligung"}
        german |= {"Say": "Sprich"} if study else {}
        return make_open_study(study, **parts, translations={"de": german})

    person, page = make_enrolled(publish("ALT"), language="de"), open_page()
    publish("NEU", person.study)
    Visit.objects.update(room={"level_dbfs": -70})
    page.goto(live_server.url + personal_url(person))
    assert "NEU" in page.locator("#help").text_content()  # crisis resources must be up to date
    assert "NEU" not in page.locator("main").inner_text()
    expect(page.get_by_text("ALT Little interest")).to_be_visible()
    page.request.post(live_server.url + page.locator("#questions").get_attribute("action"))
    page.reload()
    expect(page.get_by_text("ALT Hello")).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_have_text("Say")


def test_weiblich_fills_the_persons_sex(live_server, open_page):
    sex = {"name": "sex", "text": "Geschlecht?", "choices": ["Weiblich", "Männlich"]}
    page = open_page()
    page.goto(live_server.url + personal_url(make_enrolled(make_open_study(background=[sex]))))
    choose(page, "Weiblich")
    expect(page.get_by_text("About today")).to_be_visible()
    assert Participant.objects.get().sex == "F"


def arabic(text):
    """The text in Arabic letters, with its placeholders and commas as they were."""
    letters = "".join(map(chr, [*range(0x628, 0x63B), *range(0x641, 0x648)]))
    return re.sub(
        f"{PLACEHOLDER.pattern}|[A-Za-z]",
        lambda found: found[0] if found[1] else letters[ord(found[0].lower()) - ord("a")],
        text,
    )


def test_a_study_translated_by_its_staff_shows_no_english_and_reads_from_the_right(
    live_server, monitored, open_page, photograph
):
    study, safety = monitored
    stroop = make_definition().tasks[-1]
    parts = {"safety": safety | {"resources": "Call 116 123."}, "windows": WEEKS, "tasks": [stroop]}
    parts |= {"questions": (), "background": make_definition().background[:1]}
    own = make_definition(**parts).own_texts().values()
    texts = chain(*own, PHQ9.texts(), site_texts(), [study.name])
    make_open_study(study, **parts, translations={"ar": {t: arabic(t) for t in texts if t}})
    page = open_page(viewport=PHONE, locale="ar-EG")

    def inspect_and_press(heading, key):
        """Hidden text counts too: it holds every message that the page can show."""
        expect(page.get_by_role("heading", level=1)).to_have_text(
            arabic(WORDS.get(heading, heading))
        )
        text = page.evaluate("""() => {
          const copy = document.body.cloneNode(true);
          copy.querySelectorAll("script, noscript, .languages").forEach((e) => e.remove());
          return [document.title, copy.textContent,
            ...[...copy.querySelectorAll("[aria-label]")].map((e) => e.ariaLabel)].join(" ");
        }""")
        assert not re.findall("[A-Za-z]+", re.sub(r"http\S+|P-\w+|UTC", "", text))
        assert page.evaluate("[document.dir, document.body.scrollWidth <= innerWidth]") == [
            "rtl",
            True,
        ]
        photograph(page)
        if key:
            press(page, arabic(WORDS[key]))

    page.goto(live_server.url + join_url(study))
    inspect_and_press("welcome", "start")
    page.get_by_role("radio").first.check()
    inspect_and_press("eligibility", "continue")
    inspect_and_press("consent", "take_part")
    expect(page.get_by_role("alert")).to_have_text(arabic(WORDS["agree_required"]))
    page.locator("[name=agree]").check()
    inspect_and_press("consent", "take_part")
    page.locator("[name=email]").fill("x")
    page.locator("[name=phone]").fill("x")
    inspect_and_press("contact", "continue")
    expect(page.get_by_role("alert")).to_have_count(2)
    page.locator("[name=email]").fill("")
    page.locator("[name=phone]").fill("")
    inspect_and_press("contact", "continue")
    page.get_by_role("spinbutton").fill("7")
    inspect_and_press("background", "continue")
    expect(page.get_by_role("alert")).to_contain_text("120")
    inspect_and_press("background", "skip_question")
    choose(page, *[arabic("Several days")] * 8, label=arabic("Continue"))
    page.get_by_role("radio").last.check()
    expect(page.locator("#support a").first).to_have_css("direction", "ltr")  # or it reads 123 116
    inspect_and_press("questionnaire", "continue")
    inspect_and_press("room", None)
    Visit.objects.update(room={"level_dbfs": -70})
    page.reload()
    inspect_and_press(stroop.title, "skip_task")
    inspect_and_press("thanks", None)
    link = page.url
    for path, heading in [("choices/", "choices_link"), ("reminders/", "reminders_off")]:
        page.goto(link + path)
        inspect_and_press(heading, None)
    page.goto(link + "withdraw/")
    page.get_by_role("radio").last.check()
    inspect_and_press("leave_heading", "leave_confirm")
    inspect_and_press("left_heading", None)


def test_details_and_choices_can_be_corrected_and_an_old_page_undoes_nothing(
    live_server, monitored, open_page
):
    study, safety = monitored
    person = make_enrolled(make_open_study(study, safety=safety), phone="555 0100")
    page = open_page()
    page.goto(live_server.url + personal_url(person))
    page.get_by_role("link", name="Your contact details").click()
    page.get_by_label("Phone number").fill("ask my mum")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Enter a phone number")
    Participant.objects.update(email="by-staff@example.org")
    page.get_by_label("Phone number").fill("+44 20 7946 0000")
    press(page, "Save")
    expect(page.get_by_text("Your changes are saved")).to_be_visible()
    person.refresh_from_db()
    assert (person.phone, person.email) == ("+44 20 7946 0000", "by-staff@example.org")
    page.get_by_role("link", name="Your choices").click()
    change_choices(person, {"share_audio": True})
    page.get_by_label("used again").check()
    press(page, "Save")
    expect(page.get_by_text("Your changes are saved")).to_be_visible()
    assert standing_choices(person) == {"share_audio": True, "reuse": True, "recontact": False}
