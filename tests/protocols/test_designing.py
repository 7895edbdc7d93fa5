from django.contrib.auth.models import User

from studies.access.models import Study
from studies.protocols.drafts import draft_of, save_draft
from studies.protocols.models import latest
from studies.protocols.starter import STARTER
from tests.factories import make_definition


def test_from_a_new_study_to_a_published_one(live_server, open_page):
    User.objects.create_superuser("lead", password="a long password")
    page = open_page()
    page.set_default_timeout(15_000)

    def follow(name):
        page.get_by_role("link", name=name, exact=True).click()

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    page.goto(f"{live_server.url}/staff/")
    page.get_by_label("Username").fill("lead")
    page.get_by_label("Password").fill("a long password")
    press("Log in")
    follow("Add a study")
    page.get_by_label("Name:", exact=True).fill("Winter mood")
    page.get_by_label("Short name").fill("winter")
    press("Create the study")

    page.get_by_role("link", name="write a safety plan").click()
    page.get_by_label("Safety plan").fill("Call them.\nThen tell the lead.")
    press("Save to the draft")

    follow("Speaking tasks")
    page.get_by_role("button", name="Remove").nth(1).click()
    press("Free speech")
    added = page.locator(".row").last
    added.get_by_label("Prompt").last.fill("Describe your kitchen.")
    added.get_by_label("Prompt").last.fill("Describe your street.")
    added.get_by_label("Maximum length").fill("999")
    added.get_by_role("button", name="Move up").click()
    press("Save to the draft")
    faulty = page.locator(".row", has_text="Enter 300 or less.")
    faulty.get_by_label("Maximum length").fill("90")
    press("Save to the draft")

    follow("Your own scored questionnaires")
    follow("Add a questionnaire")
    page.get_by_label("Title").fill("Sleep check")
    page.get_by_label("Choices", exact=True).fill("No\nYes")
    page.get_by_label("Wording").fill("I lie awake.")
    press("Add an item")
    page.get_by_label("Wording").last.fill("I wake rested.")
    page.get_by_label("Scored in reverse").last.check()
    press("Save to the draft")

    follow("Consent")
    press("Save to the draft")
    with page.expect_popup() as preview:
        press("Preview as a participant")
    preview.value.get_by_text(STARTER.welcome).wait_for()

    follow("Publish…")
    press("Publish")
    page.get_by_role("img", name="QR code").wait_for()
    page.get_by_role("link", name="/join/").click()
    page.get_by_text(STARTER.welcome).wait_for()

    published = latest(Study.objects.get()).definition
    assert Study.objects.get().memberships.get().role == "owner"
    names = ["vowel", "rainbow", "sentences", "free_speech", "free_speech_2", "stroop"]
    assert [task.name for task in published.tasks] == names
    assert published.tasks[4].prompts[1:] == ("Describe your kitchen.", "Describe your street.")
    assert published.safety.plan == "Call them.\nThen tell the lead."
    assert published.consent == STARTER.consent
    assert published.asked["sleep_check"].total({"1": 1, "2": 0}) == 2


def test_a_right_to_left_language_is_translated_on_the_page(
    live_server, study, owner, at, open_page
):
    save_draft(study, make_definition(translations={"ar": {"Welcome": "مرحبا"}}))
    page = open_page()
    session = {"name": "sessionid", "value": owner.cookies["sessionid"].value}
    page.context.add_cookies([session | {"url": live_server.url}])
    page.goto(live_server.url + at("section", "languages/ar"))
    page.get_by_label("Show only the texts that lack").check()
    assert page.get_by_label("Welcome", exact=True).is_hidden()
    box = page.get_by_label("Step %(position)s of %(steps)s")
    box.fill("%(position)s من %(steps)s")  # its first letter is Latin
    assert box.evaluate("box => getComputedStyle(box).direction") == "rtl"
    page.get_by_role("button", name="Save to the draft").click()
    page.get_by_text("Saved to the draft").wait_for()
    assert len(draft_of(study).translations["ar"]) == 2
