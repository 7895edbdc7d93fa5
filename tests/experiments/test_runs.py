import io
import json
import shlex

import numpy as np
import pandas as pd
import pytest
import soundfile
from django.core.files import File
from django.core.management import call_command
from django.urls import reverse

from analysis.errors import Refused
from analysis.evaluation.cohorts import NO_SPEECH
from analysis.evaluation.engine import Experiment
from analysis.notebook import experiment
from studies.access.models import Study
from studies.demo import voices
from studies.experiments import running, steps
from studies.experiments.documents import PartitionFolds
from studies.experiments.erasure import erase_covariate
from studies.experiments.models import Partition, Run
from studies.experiments.partitions import draw
from studies.experiments.tables import recordings_table
from studies.jobs.models import Job
from studies.participants.models import Visit
from studies.recordings.computing import open_audio
from studies.recordings.intake import add_recording
from studies.recordings.models import Recording
from tests.factories import make_recording, make_visit, speech_wav, wav


def test_the_command_and_the_staff_site_give_the_same_files(finished, admin_client, tmp_path):
    run = finished()
    call_command("experiment", study="voices", system=run.system, repeats=1, out=tmp_path)
    for name in ("report.html", "predictions.csv", "result.json"):
        page = admin_client.get(f"{run.get_absolute_url()}files/{name}")
        assert page.content == (tmp_path / name).read_bytes()


def test_a_second_experiment_extracts_nothing_and_a_covariate_can_be_erased(finished):
    Visit.objects.update(covariates={"email": "someone@example.org"})
    first = finished()
    before = steps.predictions(first)
    erase_covariate(first.study, "email")
    first.refresh_from_db()
    assert "example.org" not in str(first.plan) and steps.predictions(first).equals(before)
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
        ("3", "the label rule"),
        ("3", "the label rule"),
    ]
    assert result["counts"]["recordings"] == Recording.objects.count() - 4


def test_a_recording_with_no_speech_is_left_out_of_runs_and_partitions(finished, voiced_study):
    hiss = wav(np.random.default_rng(0).normal(0, 0.01, 32000))
    make_recording(make_visit(voiced_study, "mute", scores={"phq9": 20}), hiss, task="rainbow")
    result = finished().result
    assert [(r["participant"], r["reason"]) for r in result["exclusions"]] == [("mute", NO_SPEECH)]
    assert result["counts"]["participants"] == 24
    drawn = draw(Partition(study=voiced_study, name="mine", scheme="holdout"))
    assert len(PartitionFolds.load(drawn.folds).participants) == 24


def test_a_run_that_cannot_work_is_refused_before_any_is_done(finished, voiced_study):
    with pytest.raises(Refused, match="0 training and 0 test"):
        finished(split="given")
    Visit.objects.update(scores={"phq9": 3})
    with pytest.raises(Refused, match="24 with PHQ-9 < 10 and 0 with PHQ-9 ≥ 10"):
        finished()
    with pytest.raises(Refused, match="has no recordings yet"):
        running.start(Run(study=Study.objects.create(slug="empty"), system="landmark-ngrams"))
    assert not (Run.objects.exists() or Job.objects.exists())


def test_a_crash_in_a_fold_ends_the_run_with_a_reason(finished, monkeypatch):
    monkeypatch.setattr(Experiment, "step", lambda *args: 1 / 0)
    run = finished()
    assert run.status == Run.Status.FAILED
    assert "ZeroDivisionError" in run.error


def test_cancelling_stops_the_work(voiced_study, admin_client, drain):
    run = running.start(Run(study=voiced_study, system="landmark-ngrams"))
    admin_client.post(run.get_absolute_url(), {"cancel": ""})
    drain()
    assert Run.objects.get().status == Run.Status.CANCELLED
    assert not Job.objects.filter(status=Job.Status.DONE).exists()


def test_staff_of_another_study_reach_nothing(finished, client, django_user_model):
    run, outsider = finished(), django_user_model.objects.create(username="x", is_staff=True)
    Study.objects.create(slug="other").memberships.create(user=outsider, role="owner")
    client.force_login(outsider)
    for page in ("", "?progress", "files/result.json"):
        for slug in ("voices", "other"):
            assert client.get(f"/staff/{slug}/runs/{run.pk}/{page}").status_code == 404
    assert client.get(reverse("experiments:leaderboard", args=["voices"])).status_code == 404
    assert client.post(reverse("experiments:new_run", args=["voices"])).status_code == 404


def test_the_notebook_gives_the_platforms_predictions(finished, voiced_study, tmp_path):
    table = recordings_table(voiced_study).rename(columns={"score:phq9": "phq9"})
    table["path"] = [tmp_path / f"{pk}.wav" for pk in table["recording_id"]]
    for recording in Recording.objects.all():
        (tmp_path / f"{recording.pk}.wav").write_bytes(recording.audio.read())
    theirs = experiment(
        table[["path", "participant", "task", "sex", "phq9"]], "landmark-ngrams", repeats=1
    )
    assert theirs.predictions["score"].tolist() == steps.predictions(finished())["score"].tolist()


def test_the_command_in_a_report_gives_that_report_again(finished, tmp_path, monkeypatch):
    run = finished(options={"n": "1"}, where=["task=rainbow", "age>=19"], label="phq9>=8", seed=3)
    monkeypatch.chdir(tmp_path)
    call_command(*shlex.split(run.result["command"])[1:])
    assert json.loads((tmp_path / "report/result.json").read_text()) == run.result


@pytest.mark.stack
def test_people_who_join_later_move_nobody_across_a_frozen_partition(finished, voiced_study):
    draw(Partition(study=voiced_study, name="mine", scheme="holdout"))
    before = finished(split="mine")
    make_recording(make_visit(voiced_study, "a newcomer", scores={"phq9": 20}))
    after = finished(split="mine")
    assert steps.predictions(after).equals(steps.predictions(before))
    assert [row["participant"] for row in after.result["exclusions"]] == ["a newcomer"]
    assert (before.result["looks"], after.result["looks"]) == (1, 2)
    assert Partition.objects.get().frozen_at


def test_fusing_finished_runs_equals_running_their_fusion(finished, voiced_study, drain):
    parts = [finished(), finished(system="landmark-durations")]
    fused = running.start_fusion(Run(study=voiced_study, options={"weights": "tuned"}), parts)
    drain()
    fused = Run.objects.get(pk=fused.pk)
    direct = finished(system="landmark-fusion", options={"weights": "tuned"})
    assert steps.predictions(fused)["score"].tolist() == pytest.approx(
        steps.predictions(direct)["score"].tolist()
    )
    assert list(fused.result["parts"]) == [str(part) for part in parts]
    with pytest.raises(Refused, match="different folds"):
        running.start_fusion(Run(study=voiced_study), [parts[0], finished(seed=1)])


def test_long_recordings_give_a_curve_of_accuracy_against_length(db, monkeypatch, drain):
    monkeypatch.setattr(voices, "PEOPLE", 24)
    monkeypatch.setattr(voices, "TASKS_S", {"talk": 25})
    voices.populate(study := Study.objects.create(slug="long"))
    running.start(Run(study=study, system="landmark-ngrams", repeats=1))
    drain()
    first = steps.fold_results(Run.objects.get())[0]
    assert list(first.lengths) == ["10", "20"]
    assert first.lengths["10"] != first.lengths["20"] != first.scores


@pytest.mark.stack
def test_a_seed_gives_one_result_whatever_the_database_and_the_workers(pataka, tmp_path):
    """The notebook uses no database and one process. CI runs this on both stacks."""
    rows = [
        {"path": f"{n}.wav", "participant": f"{'aB'[n % 2]}{n}", "label": n % 3 % 2}
        for n in range(21)
    ]
    for seed, row in enumerate(rows):
        (tmp_path / row["path"]).write_bytes(speech_wav(seed))
    pd.DataFrame(rows).to_csv(tmp_path / "m.csv", index=False)
    pataka("import_corpus", "m.csv", "--study", "s", check=True)
    asked = ("--system", "landmark-fusion", "--repeats", 1, "--seed", 7, "--out", "out")
    pataka("experiment", "--study", "s", *asked, check=True)
    table = pd.DataFrame(rows).sort_values("participant")
    alone = experiment(table, "landmark-fusion", folder=tmp_path, repeats=1, seed=7).predictions
    assert pd.read_csv(tmp_path / "out/predictions.csv")["score"].tolist() == pytest.approx(
        alone["score"].tolist()
    )
