import io

import pytest
import soundfile
from django.core.files import File
from django.core.management import call_command
from django.urls import reverse

from analysis.errors import Refused
from studies.access.models import Study
from studies.experiments import running
from studies.experiments.models import Run
from studies.jobs.models import Job
from studies.participants.models import Visit
from studies.recordings.extraction import open_audio
from studies.recordings.intake import add_recording
from studies.recordings.models import Recording


@pytest.fixture
def finished(voiced_study, drain):
    def finish(**options):
        run = running.start(Run(study=voiced_study, system="landmark-ngrams", repeats=1, **options))
        drain()
        return Run.objects.get(pk=run.pk)

    return finish


def test_the_command_and_the_staff_site_give_the_same_files(finished, admin_client, tmp_path):
    run = finished()
    call_command("experiment", study="voices", system=run.system, repeats=1, out=tmp_path)
    for name in ("report.html", "predictions.csv", "result.json"):
        page = admin_client.get(reverse("admin:experiments_run_file", args=[run.pk, name]))
        assert page.content == (tmp_path / name).read_bytes()


def test_a_second_experiment_extracts_nothing(finished):
    finished()
    assert not Job.objects.filter(group=finished().group, function__endswith="analyse").exists()


def test_what_is_left_out_is_accounted_for(finished):
    first, second, third = Visit.objects.order_by("pk")[:3]
    audio, copy = open_audio(first.recordings.first()), io.BytesIO()
    soundfile.write(copy, audio.samples, audio.rate, format="FLAC")
    add_recording(second, File(copy), name="copy.flac")
    Visit.objects.filter(pk=third.pk).update(scores={})
    result = finished().result
    assert sorted((row["participant"][-1], row["reason"][:14]) for row in result["exclusions"]) == [
        ("1", "the same audio"),
        ("2", "the same audio"),
        ("3", "its visit has "),
        ("3", "its visit has "),
    ]
    assert result["counts"]["recordings"] == Recording.objects.count() - 4


def test_a_run_that_cannot_work_is_refused_before_any_is_done(finished, voiced_study):
    with pytest.raises(Refused, match="0 training and 0 test"):
        finished(split="given")
    Visit.objects.update(scores={"phq9": 3})
    with pytest.raises(Refused, match="24 with PHQ-9 < 10 and 0 with PHQ-9 ≥ 10"):
        finished()
    with pytest.raises(Refused, match="None of the study's 0 recordings"):
        running.start(Run(study=Study.objects.create(slug="empty"), system="landmark-ngrams"))
    assert not (Run.objects.exists() or Job.objects.exists())


def test_a_crash_in_a_fold_ends_the_run_with_a_reason(finished, monkeypatch):
    monkeypatch.setattr(running, "run_fold", lambda *args: 1 / 0)
    run = finished()
    assert run.status == Run.Status.FAILED
    assert "ZeroDivisionError" in run.error


def test_cancelling_stops_the_work(voiced_study, admin_client, drain):
    run = running.start(Run(study=voiced_study, system="landmark-ngrams"))
    admin_client.post(reverse("admin:experiments_run_cancel", args=[run.pk]))
    drain()
    assert Run.objects.get().status == Run.Status.CANCELLED
    assert not Job.objects.filter(status=Job.Status.DONE).exists()


def test_staff_of_another_study_reach_nothing(finished, client, django_user_model):
    run, outsider = finished(), django_user_model.objects.create(username="x", is_staff=True)
    Study.objects.create(slug="other").memberships.create(user=outsider, role="owner")
    client.force_login(outsider)
    for page in ("change/", "progress/", "files/result.json"):
        assert client.get(f"/staff/experiments/run/{run.pk}/{page}").status_code == 404
    form = {"study": run.study_id, "system": run.system, "split": "cv", "seed": 0}
    client.post(reverse("admin:experiments_run_add"), form)
    assert Run.objects.count() == 1
