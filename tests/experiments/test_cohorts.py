"""A cohort travels with partitions, runs, fusions and models."""

import json

import pytest
from django.urls import reverse

from analysis.errors import Refused
from analysis.evaluation.engine import Experiment
from studies.access import audit
from studies.experiments import comparing, partitions, planning, running
from studies.experiments.documents import PartitionBalance, PartitionFolds
from studies.experiments.models import Partition, Run, TrainedModel
from studies.participants.models import Participant, Visit
from studies.recordings.models import FeatureRow
from tests.access.forms import fields_of
from tests.factories import make_member

NEW_PARTITION, BOARD = "/staff/voices/partitions/new/", "/staff/voices/leaderboard/"


@pytest.fixture
def halves(voiced_study):
    """Twelve women and twelve men, six of each with a high score."""
    for number, person in enumerate(Participant.objects.order_by("code")):
        Participant.objects.filter(pk=person.pk).update(sex="FM"[number % 2])
        person.visits.update(scores={"phq9": 20 * (number % 4 < 2)})
    return voiced_study


def draw(client, **typed):
    return client.post(NEW_PARTITION, fields_of(client.get(NEW_PARTITION)) | typed, follow=True)


def test_limits_on_quality_apply_when_a_partition_is_drawn(halves, admin_client, drain):
    asked = {"name": "My split", "scheme": "holdout", "fold_count": 1, "min_duration_s": 1.5}
    assert "48 recordings is still being measured" in draw(admin_client, **asked).text
    drain()
    short = ["synthetic-01", "synthetic-02", "synthetic-03"]
    for row in FeatureRow.objects.filter(
        set="quality", recording__visit__participant__code__in=short
    ):
        row.values["duration_s"] = 1
        row.save()
    assert (
        "quality fails duration_s&gt;=100"
        in draw(admin_client, **asked | {"min_duration_s": 100}).text
    )
    assert "A stratified hold-out" in draw(admin_client, **asked).text
    drawn = PartitionFolds.load(Partition.objects.get(name="My split").folds).participants
    assert len(drawn) == 21 and drawn.isdisjoint(short)
    assert "That name is taken" in draw(admin_client, name="my  split").text


def test_a_partitions_balance_has_a_format_and_opens_without_one(halves, admin_client):
    row = partitions.draw(Partition(study=halves, name="mine", scheme="holdout"))
    assert row.balance.pop("format") == 1
    row.save()
    assert "Training" in admin_client.get(row.get_absolute_url()).text
    with pytest.raises(Refused, match="newer Pataka"):
        PartitionBalance.load(row.balance | {"format": 2})


@pytest.mark.stack
def test_a_partitions_cohort_reaches_its_runs_their_fusion_and_a_model(
    halves, finished, admin_client, drain
):
    partitions.draw(Partition(study=halves, name="women", where=["sex=F"], fold_count=3, repeats=1))
    parts = [finished(split="women"), finished(split="women", system="landmark-durations")]
    everyone = finished()
    ticked = {"run": [part.pk for part in parts], "fuse": "", "weights": "equal"}
    admin_client.post(BOARD, ticked)
    drain()
    fusion = Run.objects.get(system="fusion")
    assert fusion.where == parts[0].where == fusion.result["settings"]["where"] == ["sex=F"]
    assert str(parts[1]) in fusion.result["method"]
    page = admin_client.get(BOARD)
    assert [set(board.runs) for board in page.context["boards"]] == [{fusion, *parts}, {everyone}]
    assert "where sex=F" in page.text and f"Part: {parts[0]}" in page.text
    assert "conditions were used: sex=F" in admin_client.get(parts[0].get_absolute_url()).text

    admin_client.post(reverse("experiments:retrain", args=["voices"]) + f"?run={parts[0].pk}")
    drain()
    assert set(TrainedModel.objects.get().people.values_list("sex", flat=True)) == {"F"}


def test_runs_compare_and_fuse_on_the_folds_that_they_share(halves, finished, admin_client, drain):
    twice, once = finished(repeats=2), finished(system="landmark-durations")
    assert twice.folds_hash == once.folds_hash
    [table] = comparing.sections([twice, once])["Metrics"]
    assert "On the 5 folds and the 24 participants" in table.note
    assert table.rows[1][1]["value"] == pytest.approx(once.metrics["auc"]["value"])
    running.start_fusion(Run(study=halves, options={"weights": "equal"}), [twice, once])
    drain()
    assert Run.objects.get(system="fusion").result["counts"]["folds"] == 5

    apart = [finished(where=[f"sex={sex}"]).pk for sex in "FM"]
    assert "no visit in common" in admin_client.post(BOARD, {"run": apart, "compare": ""}).text
    Visit.objects.filter(participant__code="synthetic-01").update(scores={"phq9": 0})
    with pytest.raises(Refused, match="labels changed"):
        comparing.sections([once, finished()])


def test_only_finished_runs_use_up_or_freeze_a_partition(halves, finished, monkeypatch):
    spare, used = (partitions.draw(Partition(study=halves, name=n, scheme="holdout")) for n in "ab")
    cancelled = running.start(Run(study=halves, system="landmark-ngrams", split="a"))
    with pytest.raises(Refused, match="is running on a"):
        partitions.discard(spare)
    cancelled.end(Run.Status.CANCELLED)
    partitions.discard(spare)
    with monkeypatch.context() as patch:
        patch.setattr(Experiment, "step", lambda *args: 1 / 0)
        finished(split="b")
    assert Partition.objects.get().frozen_at is None
    assert finished(split="b").result["looks"] == 1
    with pytest.raises(Refused, match="has been frozen"):
        partitions.discard(used)


def test_the_methods_paragraph_says_what_ran_and_a_correction_is_noted(finished, client, tmp_path):
    run = finished(
        system="acoustic", label="phq9", where=["age>=30"], options={"normalise": "none"}
    )
    client.force_login(make_member(run.study, "analyst"))
    page = client.get(run.get_absolute_url()).text
    assert "ridge regression" in page and "SVM" not in page
    assert "age&gt;=30" in page and "normalise=none" in page and "has changed" not in page

    audit.record(None, "corrected", study=run.study)
    for name in ("", "files/report.html"):
        assert "data has changed since" in client.get(run.get_absolute_url() + name).text
    assert json.loads(client.get(run.get_absolute_url() + "files/result.json").text) == run.result


def test_a_run_that_an_upgrade_interrupts_starts_again(voiced_study, drain, monkeypatch):
    run = running.start(Run(study=voiced_study, system="landmark-ngrams", repeats=1))
    with monkeypatch.context() as patch:
        patch.setattr(planning, "stamps", lambda needs: patch.undo() or {"marks": "older 0"})
        drain()
    run.refresh_from_db()
    assert run.status == Run.Status.DONE and "older 0" not in run.plan["stamps"].values()


def test_the_help_lists_the_systems_and_none_of_djangos_flags(pataka):
    text = pataka("experiment", "--help", check=True).stdout
    assert "landmark-durations" in text and "intervals: search" in text
    assert "--pythonpath" not in text and "--verbosity" not in text
