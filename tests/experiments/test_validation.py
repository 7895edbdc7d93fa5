"""A frozen model on a study that it never saw."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from django.core.files import File
from django.core.management import call_command
from sklearn.metrics import recall_score, roc_auc_score

from analysis.errors import Refused
from analysis.systems.stored import Model
from studies.demo import voices
from studies.experiments.erasure import erase_results
from studies.experiments.models import Run, TrainedModel
from studies.experiments.steps import predictions
from studies.recordings.intake import add_recording
from studies.recordings.models import Recording
from tests.access.forms import fields_of
from tests.factories import make_member, make_study

QUICK = ["--system", "landmark-durations", "--option", "intervals=pair"]


@pytest.fixture
def other(voiced_study):
    """Older people, one of whom is filed with a take from the first study."""
    study, rng = make_study("other"), np.random.default_rng(5)
    for number in range(1, 21):
        visit = voices.new_visit(study, number, rng)
        visit.scores = {"phq9": 4 + 12 * (number % 2)}
        visit.save()
        voices.record(visit, rng)
    study.participants.update(age=80)
    return study


def train(label, out):
    call_command("retrain", "--study", "voices", *QUICK, "--label", label, "--out", out)
    return TrainedModel.objects.get()


def validate(model_file, out, *more):
    call_command("validate", model_file, "--study", "other", "--out", out, *more)
    result = json.loads((out / "result.json").read_text())
    return result, {finding["code"]: finding["message"] for finding in result["findings"]}


def test_a_file_is_validated_frozen_and_without_those_it_trained_on(other, tmp_path):
    model = train("phq9>=8", file := tmp_path / "model.pataka")
    twin = other.participants.get(code="synthetic-20")
    with Recording.objects.filter(visit__in=model.visits.all()).first().audio.open("rb") as audio:
        add_recording(twin.visits.get(), File(audio), name="again.wav", task="rainbow")
    result, said = validate(file, tmp_path / "out")
    rows = pd.read_csv(tmp_path / "out/predictions.csv")
    assert len(rows) == 19 and twin.code not in set(rows["participant"])
    assert said["overlap"].endswith("1 participant.") and "age" in said["shift"]
    metrics = result["metrics"]
    assert metrics["auc"]["value"] == pytest.approx(roc_auc_score(rows["label"], rows["score"]))
    assert metrics["sensitivity"]["value"] == pytest.approx(
        recall_score(rows["label"], rows["score"] > 0)
    )
    assert result["validation"]["metrics"] == model.result["metrics"]
    assert {"demographics", "recording_conditions"} <= set(
        result["baselines"]
    ) and "brier" in metrics
    assert "How the studies differ" in (tmp_path / "out/report.html").read_text()

    for person in other.participants.all():  # the labels there can change no score
        person.visits.update(scores={"phq9": 20 - person.visits.get().scores["phq9"]})
    with file.open("rb") as stored:
        older = Model.load(stored)
    card = {name: value for name, value in older.card.items() if name != "population"}
    file.write_bytes(replace(older, card=card, training_audio=None).to_bytes())
    _, said = validate(file, tmp_path / "again")
    again = pd.read_csv(tmp_path / "again/predictions.csv")
    assert again["score"][:19].tolist() == pytest.approx(rows["score"].tolist())
    assert "overlap was not checked" in said["overlap"]
    with pytest.raises(Refused, match="predicts 2 classes, but the label “phq9” is a score"):
        validate(file, tmp_path / "out", "--label", "phq9")


@pytest.mark.stack
def test_the_page_needs_the_right_in_both_studies_and_erasure_reaches_the_result(
    other, client, drain, tmp_path
):
    model = train("phq9", tmp_path / "model.pataka")
    client.force_login(user := make_member(model.study, "analyst"))
    member = other.memberships.create(user=user, role="coordinator")
    address = model.get_absolute_url() + "validate/"
    assert "no other study" in client.post(address, {"target": other.pk, "label": "phq9"}).text
    assert not Run.objects.exists()

    member.role = "analyst"
    member.save()
    report = client.post(address, fields_of(client.get(address))).url
    drain()
    assert report.startswith("/staff/other/") and "On its own reserve" in client.get(report).text
    assert report in client.get(model.get_absolute_url()).text

    erase_results(other.participants.get(code="synthetic-07"))
    run = Run.objects.get()
    assert len(predictions(run)) == len(run.result["scatter"]["observed"]) == 19
    assert "synthetic-07" not in json.dumps([run.plan, run.result])
