"""Retraining, promotion and scoring, through the staff site and the commands."""

import csv
import io
import signal
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from django.core.files import File
from django.core.management import call_command
from django.urls import reverse

from analysis.errors import Refused
from analysis.evaluation.cohorts import NO_SPEECH
from analysis.evaluation.dataset import Dataset
from analysis.systems import reserve
from pataka.cli import main
from pataka.storage import encrypted_storage
from studies.experiments import retraining, scoring, waiting
from studies.experiments.jobs.trained import sweep_scores
from studies.experiments.models import Run
from studies.experiments.models.trained import (
    Promotion,
    ReserveAssignment,
    TrainedModel,
    VisitScore,
)
from studies.importing import corrections
from studies.jobs.models import Job
from studies.participants.models import Participant
from studies.recordings.intake import add_recording
from studies.recordings.models import Recording
from tests.access.forms import fields_of
from tests.factories import make_recording, wav

ADD = "/staff/voices/models/new/"
SCORES = "/staff/voices/models/scores/"
QUICK = ["--system", "landmark-durations", "--option", "intervals=pair"]
FORM = {"name": "landmark-durations", "kind": "cutoff", "scale": "phq9", "cutoff": 8}


@pytest.fixture
def retrain(voiced_study, drain):
    def run(*args):
        call_command("retrain", "--study", "voices", *args, stdout=io.StringIO())
        drain()
        return TrainedModel.objects.latest("pk")

    return run


@pytest.fixture
def active(retrain):
    return retrain(*QUICK, "--label", "phq9>=8", "--promote")


def url(view, model):
    return reverse(f"experiments:{view}", args=["voices", model.pk])


def promote(client, model, **options):
    """Press the button on the model's page."""
    return client.post(
        url("promote", model), fields_of(client.get(url("trainedmodel", model))), **options
    )


def record(visit, source):
    with source.audio.open("rb") as file:
        return add_recording(visit, File(file), name="new.wav", task=source.task)


def test_the_reserve_is_a_stable_fifth_of_each_class_however_people_arrive():
    table = pd.DataFrame({"participant": range(100), "label": [n % 4 == 0 for n in range(100)]})
    sides = {}
    for count in range(20, 101):
        fold = reserve.divide(Dataset.of(table[:count], {}), sides)
        now = {person: person in fold.test for person in fold.train + fold.test}
        assert now.items() >= sides.items()
        sides = now
    assert table["label"][[int(p) for p in fold.test]].value_counts().tolist() == [15, 5]


@pytest.mark.stack
def test_from_the_button_to_a_comparison_and_back(voiced_study, admin_client, drain):
    assert "Retrain" in admin_client.get(ADD, follow=True).text
    assert "Cancel" in admin_client.post(ADD, FORM, follow=True).text
    admin_client.post(ADD, FORM)
    first = TrainedModel.objects.get()
    assert (
        admin_client.get(url("trainedmodel", first) + "?progress").json()["stage"]
        == "Measuring recordings"
    )
    drain()
    assert "Promote" in admin_client.get(url("trainedmodel", first)).text
    assert admin_client.get(url("promote", first)).status_code == 405
    assert "Scores" in promote(admin_client, first, follow=True).text

    admin_client.post(ADD)
    drain()
    first, second = TrainedModel.objects.order_by("pk")
    assert (second.version, second.label, second.active) == (2, "phq9>=8", False)
    assert second.result["rival"]["comparisons"][0]["gain"] == {"value": 0, "low": 0, "high": 0}
    page = admin_client.get(url("trainedmodel", second)).text
    assert "not clearly different from landmark-durations, version 1" in page
    assert "The reserve has now been used 2 times" in page
    reserved = Participant.objects.filter(reserve_assignment__reserved=True)
    assert reserved.count() == 5 and not reserved.exclude(trained_models=None)
    assert second.people.count() == second.visits.count() == 19

    for model in (second, first):
        assert ("Roll back" in admin_client.get(url("trainedmodel", model)).text) == (
            model == first
        )
        promote(admin_client, model)
        drain()
        assert TrainedModel.objects.get(active=True) == model
        assert model.scores.count() == 24
    history = Promotion.objects.order_by("pk").values_list("model__version", "rollback")
    assert list(history) == [(1, False), (2, False), (1, True)]

    old_page = admin_client.get(url("trainedmodel", first))
    promote(admin_client, second)
    admin_client.post(url("promote", first), fields_of(old_page))
    assert TrainedModel.objects.get(active=True) == second


def test_the_reserves_labels_change_no_score(active, retrain):
    before = dict(active.scores.values_list("visit", "score"))
    for person in Participant.objects.filter(reserve_assignment__reserved=True):
        person.visits.update(scores={"phq9": 0 if person.visits.get().scores["phq9"] >= 8 else 20})
    second = retrain("--promote")
    assert dict(second.scores.values_list("visit", "score")) == before
    aucs = [model.result["metrics"]["auc"]["value"] for model in (active, second)]
    assert sum(aucs) == pytest.approx(1)


@pytest.mark.stack
def test_scores_follow_the_recordings(active, voiced_study, admin_client, drain):
    jobs = Job.objects.count()
    sweep_scores()
    assert Job.objects.count() == jobs
    visit, seen = active.people.first().visits.create(name="2"), []
    for source in Recording.objects.filter(visit__participant=visit.participant).order_by("pk"):
        record(visit, source)
        sweep_scores()
        drain()
        seen.append(VisitScore.objects.get(visit=visit).score)
    assert seen[0] != seen[1] == pytest.approx(active.scores.get(visit=source.visit).score)
    page = admin_client.get(SCORES).text
    marks = ("Trained on this visit", "Trained on this person", "New to the model")
    assert [page.count(mark) for mark in marks] == [19, 1, 5]

    hum = active.people.last().visits.create(name="2")
    make_recording(hum, wav(np.random.default_rng(0).normal(0, 0.01, 32000)), task="rainbow")
    visit.recordings.update(excluded="someone else speaks")
    sweep_scores()
    drain()
    row = VisitScore.objects.get(visit=visit)
    assert (row.score, row.reason) == (None, "someone else speaks")
    assert VisitScore.objects.values_list("score", "reason").get(visit=hum) == (None, NO_SPEECH)
    assert not scoring.stale(active)
    Participant.objects.filter(pk=visit.participant_id).update(status="withdrawn")
    assert visit.participant.code not in admin_client.get(SCORES).text


def test_scores_follow_corrections(active, voiced_study, drain):
    by, person = corrections.Author(None, voiced_study, "A slip"), active.people.first()
    first = person.visits.get()
    before = VisitScore.objects.get(visit=first).score
    corrections.correct_person(by, person, {"sex": {"F": "M", "M": "F"}[person.sex]}, {})
    sweep_scores()
    drain()
    assert (after := VisitScore.objects.get(visit=first).score) != before

    for recording in first.recordings.all():
        corrections.move_recording(by, recording, "later", recording.task)
    sweep_scores()
    drain()
    scores = VisitScore.objects.filter(visit__participant=person)
    assert dict(scores.values_list("visit__name", "score")) == {"later": pytest.approx(after)}


def test_scores_follow_a_sex_that_an_import_fills_in(active, voiced_study, drain, tmp_path):
    person = active.people.first()
    scores = VisitScore.objects.filter(visit__participant=person)
    known, take = scores.get().score, Recording.objects.filter(visit__participant=person).first()
    Participant.objects.filter(pk=person.pk).update(sex="")
    corrections.rename_visits(corrections.Author(None, voiced_study, "Tidy"), take.visit.name, "v")
    sweep_scores()
    drain()
    assert scores.get().score != pytest.approx(known)

    (tmp_path / "take.flac").write_bytes(take.open().read())
    row = f"take.flac,{person.code},v,{take.task},{person.sex}"
    (tmp_path / "manifest.csv").write_text(f"path,participant,visit,task,sex\n{row}")
    call_command("import_corpus", tmp_path / "manifest.csv", study=voiced_study.slug)
    sweep_scores()
    drain()
    assert scores.get().score == pytest.approx(known)


def test_audio_under_two_people_is_scored_for_both(voiced_study, retrain):
    twin = voiced_study.participants.create(code="twin").visits.create()
    record(twin, Recording.objects.first())
    model = retrain(*QUICK, "--label", "phq9>=8", "--promote")
    assert model.scores.exclude(score=None).count() == 25


def test_pilots_and_those_who_withdrew_take_no_part(voiced_study, retrain):
    voiced_study.participants.filter(code="synthetic-01").update(status="withdrawn")
    voiced_study.participants.filter(code="synthetic-02").update(stage="pilot")
    Recording.objects.filter(visit__participant__code="synthetic-03").update(excluded="noisy")
    model = retrain(*QUICK, "--label", "phq9>=8", "--promote")
    assert ReserveAssignment.objects.count() == model.scores.exclude(score=None).count() == 21
    assert model.scores.count() == 22
    with model.file.open("rb") as file, zipfile.ZipFile(file) as archive:
        assert not any(b"synthetic-" in archive.read(name) for name in archive.namelist())


@pytest.mark.parametrize("label", ["phq9>=8", "phq9:5,11", "phq9"])
def test_a_file_scores_as_it_does_on_the_platform(label, retrain, tmp_path, capsys, admin_client):
    out = tmp_path / "models" / "model.pataka"
    model = retrain(*QUICK, "--label", label, "--where", "task=rainbow", "--out", out, "--promote")
    assert (
        b"".join(admin_client.get(url("model_file", model)).streaming_content) == out.read_bytes()
    )
    assert "Model card" in admin_client.get(url("trainedmodel", model)).text
    take = Recording.objects.filter(task="rainbow").first()
    (audio := out.with_name("take.wav")).write_bytes(take.audio.read())
    command = ["score", str(out), str(audio), "--sex", take.visit.participant.sex]
    assert main([*command[:3], __file__, *command[3:]]) == 1
    printed = capsys.readouterr()
    [row], stored = csv.DictReader(io.StringIO(printed.out)), take.visit.model_score
    assert Path(__file__).name in printed.err
    assert float(row["score"]) == pytest.approx(stored.score, abs=1e-9)
    if classes := model.result["classes"]:
        assert classes[int(row["predicted"])] == stored.predicted
        assert float(row["probability"]) == pytest.approx(stored.probability)
    else:
        assert (row["predicted"], row["probability"]) == (row["score"], "")
    assert main([*command, "--task", "rainbo"]) == 1
    assert "It knows rainbow" in capsys.readouterr().err


def test_a_model_that_cannot_score_says_so_and_can_be_replaced(
    active, retrain, admin_client, drain
):
    assert "another label" in retrain("--label", "phq9").result["uncompared"]
    encrypted_storage.put(active.file.name, io.BytesIO(b"torn"))
    active.scores.all().delete()
    sweep_scores()
    drain()
    page = admin_client.get(url("trainedmodel", active)).text
    assert "stopped scoring" in page and "damaged" in page
    assert "damaged" in retrain().result["uncompared"]
    active.result["inputs"][0]["stamp"] = "older 0"
    with pytest.raises(Refused, match="older 0"):
        retraining.promote(active)


def test_refusal_cancelling_and_failure(voiced_study, admin_client, drain, monkeypatch):
    page = admin_client.post(ADD, FORM | {"cutoff": 28}).text
    assert "0 with PHQ-9 ≥ 28" in page and not TrainedModel.objects.exists()
    run = Run.objects.create(study=voiced_study, system="landmark-topics", label="phq9>=7")
    assert "phq9&gt;=7" in admin_client.get(f"{ADD}?run={run.pk}").text
    admin_client.post(f"{ADD}?run={run.pk}")
    model = TrainedModel.objects.get(system="landmark-topics", label="phq9>=7")
    assert (
        "was cancelled"
        in admin_client.post(url("trainedmodel", model), {"cancel": ""}, follow=True).text
    )
    with pytest.raises(Refused, match="finished training"):
        retraining.promote(model)

    monkeypatch.setattr(reserve, "train", lambda *args: 1 / 0)
    progress = admin_client.post(ADD, FORM).url
    drain()
    assert "division by zero" in admin_client.get(progress).text
    assert not TrainedModel.objects.exclude(version=None)


def test_staff_of_another_study_reach_nothing(active, client, django_user_model):
    run = Run.objects.create(study=active.study, system="landmark-topics")
    assert client.get(SCORES).status_code == 302
    client.force_login(django_user_model.objects.create_user("outsider", is_staff=True))
    for page in (url(view, active) for view in ("trainedmodel", "model_file", "validate")):
        assert client.get(page).status_code == 404
    pages = (url("promote", active), url("trainedmodel", active), ADD)
    for page in (*pages, f"{ADD}?run={run.pk}", ADD + "?run=x"):
        assert client.post(page).status_code == 404
    for page in (SCORES, ADD.removesuffix("new/")):
        text = client.get(page, follow=True).text
        assert "synthetic-" not in text and "landmark-durations" not in text


def test_a_retraining_can_be_cancelled_by_a_signal_or_a_command(voiced_study, retrain, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(
            waiting, "run_group", lambda *args, **more: signal.raise_signal(signal.SIGTERM)
        )
        retrain(*QUICK)
    assert TrainedModel.objects.get().status == TrainedModel.Status.CANCELLED
    retraining.start(TrainedModel(study=voiced_study, system="landmark-durations"))
    with pytest.raises(Refused, match="pataka retrain --study voices --cancel"):
        retrain(*QUICK)
    assert retrain("--cancel").status == TrainedModel.Status.CANCELLED
