import time

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from studies.participants.models import Participant, Response, Visit
from studies.portal.links import join_url
from studies.protocols.publishing import publish_consent
from studies.protocols.starter import publish_starter
from studies.recordings.extraction import load_landmarks
from studies.recordings.models import Recording
from tests.factories import make_study, speech_wav, wav


@pytest.fixture
def study(db):
    study = make_study(synthetic=True)
    publish_starter(study)
    return study


def agreement(client, study):
    return {"ticket": client.get(join_url(study)).context["form"]["ticket"].value(), "agree": "on"}


@pytest.fixture
def link(client, study):
    return client.post(join_url(study), agreement(client, study)).url


def test_only_agreeing_enrols_and_only_once(client, study):
    form = agreement(client, study)
    client.post(join_url(study), {"ticket": form["ticket"]})
    assert not Participant.objects.exists()
    assert client.post(join_url(study), form).url == client.post(join_url(study), form).url
    assert Participant.objects.get().consents.count() == 1


def test_nobody_consents_to_a_text_that_they_did_not_see(client, study):
    form = agreement(client, study)
    publish_consent(study, "New terms")
    assert "has changed" in client.post(join_url(study), form).text
    assert not Participant.objects.exists()


def test_self_harm_is_kept_when_the_answer_changes_and_skips_give_no_total(client, link):
    client.post(f"{link}answers/phq9/", {"9": "1", "draft": "1"})
    page = client.post(f"{link}answers/phq9/", {"9": "0"}, follow=True)
    assert "face this alone" in page.text
    assert Response.objects.get().self_harm_at
    assert Visit.objects.get().scores == {}


def test_a_take_is_stored_once_and_a_bad_one_is_refused(client, link):
    def send(data):
        return client.post(f"{link}takes/rainbow/", {"audio": SimpleUploadedFile("t.wav", data)})

    assert "silent" in send(wav(np.zeros(8000))).json()["problem"]
    assert "cut off" in send(speech_wav()[:5000]).json()["problem"]
    assert send(speech_wav()).json() == send(speech_wav()).json()
    assert Recording.objects.get().audio.read() == speech_wav()


def test_speech_played_into_the_microphone_becomes_landmarks(
    live_server, worker, study, open_page, tmp_path
):
    (tmp_path / "speech.wav").write_bytes(speech_wav(seconds=4.0))
    page = open_page(microphone=tmp_path / "speech.wav", viewport=(360, 740))
    page.goto(live_server.url + join_url(study))
    page.get_by_label("I agree").check()
    page.get_by_role("button", name="Take part").click()
    for item in "12345678":
        page.check(f'[name="{item}"][value="1"]')
    assert page.locator("#support").is_hidden()
    page.check('[name="9"][value="2"]')
    assert page.locator("#support").is_visible()
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("button", name="Start recording").click()
    page.get_by_text("0:05").wait_for()
    page.get_by_role("button", name="Stop recording").click()
    page.get_by_role("button", name="Send recording").click()
    page.get_by_role("heading", name="Thank you").wait_for()
    assert page.get_by_text("voices are synthetic").is_visible()

    recording, deadline = Recording.objects.get(), time.monotonic() + 120
    while not (found := load_landmarks([recording.pk])) and time.monotonic() < deadline:
        time.sleep(0.2)
    assert len(found[recording.pk]) > 15
    assert recording.visit.scores == {"phq9": 10}
    for processing in ("echo_cancellation", "noise_suppression", "auto_gain_control"):
        assert recording.capture[processing] is False
