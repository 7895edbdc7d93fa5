from django.contrib.auth.models import User

from studies.access.models import Study
from studies.protocols.models import latest
from studies.protocols.starter import STARTER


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
    page.get_by_label("Name").fill("Winter mood")
    page.get_by_label("Slug").fill("winter")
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
    added.get_by_label("Longest take").fill("999")
    added.get_by_role("button", name="Move up").click()
    press("Save to the draft")
    faulty = page.locator(".row", has_text="Enter 300 or less.")
    faulty.get_by_label("Longest take").fill("90")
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
