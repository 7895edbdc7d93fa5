import time

from playwright.sync_api import expect

from studies.access.models import Study
from studies.portal.links import join_url
from studies.protocols.starter import publish_starter
from studies.recordings.models import LandmarkRow
from tests.factories import speech_wav


def test_speech_into_the_microphone_ends_as_landmarks(live_server, worker, open_page, tmp_path):
    study = Study.objects.create(slug="s", name="S")
    publish_starter(study)
    (tmp_path / "speech.wav").write_bytes(speech_wav(5))
    page = open_page(microphone=tmp_path / "speech.wav", viewport=(360, 740))
    page.goto(live_server.url + join_url(study))
    page.get_by_role("checkbox").check()
    page.get_by_role("button", name="Take part").click()
    expect(page.get_by_label("Several days")).to_have_count(9)
    for answer in page.get_by_label("Several days").all():
        answer.check()
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("button", name="Start recording").click()
    expect(page.get_by_role("timer")).to_have_text("0:03", timeout=15_000)
    page.get_by_role("button", name="Stop recording").click()
    page.get_by_role("button", name="Send recording").click()
    deadline = time.monotonic() + 90
    while not LandmarkRow.objects.exists() and time.monotonic() < deadline:
        page.wait_for_timeout(200)
    row = LandmarkRow.objects.get()
    assert row.count > 15
    assert row.recording.visit.scores == {"phq9": 9}
