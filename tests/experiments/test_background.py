"""The check that warns a recruiting study of rooms that follow its label."""

import numpy as np
import pytest

from analysis.audio.synthesis import Voice, speak
from studies.experiments.background import overview_warning
from studies.experiments.jobs.background import sweep_backgrounds
from studies.jobs.models import Job
from studies.recordings.extraction import ensure_inputs
from studies.recordings.models import Recording
from tests.factories import make_member, make_recording, make_study, make_visit, wav


def record(study, number, *, hum):
    rng = np.random.default_rng(number)
    samples = np.pad(speak(Voice(), seconds=1, rng=rng).samples, 8000)
    room = rng.normal(0, 1e-3, len(samples)) + hum * 0.005 * np.sin(np.arange(len(samples)) / 20)
    visit = make_visit(study, f"p{number}", scores={"phq9": 20 * (number % 2)})
    make_recording(visit, wav(samples + room))


@pytest.mark.stack
def test_the_overview_warns_once_the_rooms_follow_the_label(db, drain, client):
    def check(study, numbers, hum):
        for number in numbers:
            record(study, number, hum=hum(number))
        ensure_inputs(Recording.objects.all())
        drain()
        sweep_backgrounds()
        drain()
        return overview_warning(study)

    mixed, apart = make_study("mixed"), make_study("apart")
    assert not check(mixed, range(16), lambda number: number // 2 % 2)
    assert not check(apart, range(6), lambda number: number % 2)
    assert "background" in check(apart, range(6, 16), lambda number: number % 2)
    client.force_login(make_member(apart, "coordinator"))
    assert "The background sound predicts the label" in client.get("/staff/apart/overview/").text
    jobs = Job.objects.count()
    sweep_backgrounds()
    assert Job.objects.count() == jobs
