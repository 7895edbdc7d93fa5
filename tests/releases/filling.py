"""Fills the installations whose backups a release keeps. It runs in `pataka shell`."""

import hashlib
import io
import json
from pathlib import Path
from unittest.mock import patch
from zipfile import ZipFile

import numpy as np
import soundfile
from django.db.models import Min, TextField
from django.db.models.functions import Cast

from analysis.audio.synthesis import Voice, speak
from pataka.storage import encrypted_storage
from studies.api.models import Token
from studies.custody import erasure
from studies.experiments import partitions, replication_design, retraining, running, training
from studies.experiments.jobs import background, change, replication, significance
from studies.experiments.models import (
    Change,
    Partition,
    Replication,
    Run,
    Significance,
    TrainedModel,
)
from studies.experiments.models.trained import VisitScore
from studies.exporting import jobs as exports
from studies.importing.corrections import Author, correct_person
from studies.importing.jobs import run_import
from studies.jobs.models import Job
from studies.jobs.queue import enqueue
from studies.participants import consent, enrolment
from studies.participants.answers import save_answers
from studies.participants.models import Participant
from studies.portal.capture import uploads
from studies.portal.capture.reports import RoomReport, TakeReport
from studies.portal.capture.steps import tasks_of
from studies.recordings.extraction import ensure_inputs
from studies.recordings.models import ArrayRow
from tests.factories import (
    make_enrolled,
    make_member,
    make_open_study,
    make_recording,
    make_study,
    make_visit,
    speech_wav,
)
from tests.releases.opening import drain
from tests.releases.record import PEOPLE


def opus(n, rng, seconds=2):
    audio = speak(Voice(syllables_per_s=5 - n % 2), seconds=seconds, rng=rng)
    soundfile.write(file := io.BytesIO(), audio.samples, audio.rate, "OPUS", format="OGG")
    return file.getvalue()


def fill():
    study, rng = make_open_study(), np.random.default_rng(0)
    for n in range(PEOPLE):
        person = make_enrolled(study, code=f"P{n}", email=f"p{n}@example.org")
        consent.change_choices(person, {"share_audio": True})
        visit = person.visits.get()
        save_answers(visit, "phq9", dict.fromkeys("12345678", 2 * (n % 2)) | {"9": 0}, submit=True)
        make_recording(visit, opus(n, rng), name=f"{n}.opus")


def keep_encrypted(folder):
    """A cached array and a column, as they are stored. A backup holds neither in that form."""
    (folder := Path(folder)).mkdir()
    with encrypted_storage.raw.open(ArrayRow.objects.earliest("count", "pk").file) as file:
        (folder / "array").write_bytes(file.read())
    stored = Participant.objects.values_list(Cast("email", TextField()), flat=True)
    (folder / "email.txt").write_text(stored.get(code="P1"))


def fill_work(expected):
    """Finish some work of each kind, and leave some queued and one run half done."""
    study, rng = make_study(), np.random.default_rng(1)

    def add(n):
        visit = make_visit(study, f"P{n:02}", label=n % 2)
        take = make_recording(visit, opus(n, rng, 11 if n < 3 else 2), name=f"{n}.opus")
        ensure_inputs([take.pk])

    def run(system, **options):
        return running.start(Run(study=study, system=system, split="folds", **options))

    for n in range(PEOPLE):
        add(n)
    drain()
    partitions.draw(Partition(study=study, name="folds", fold_count=3, repeats=1))
    partitions.draw(Partition(study=study, name="holdout", scheme="holdout"))
    run("landmark-durations", optimism=True, shuffles=2), run("landmark-ngrams")
    significance.start(Significance(study=study, feature_set="durations", pooled=True))
    retraining.start(TrainedModel(study=study, system="timing"))
    drain()
    running.start_fusion(Run(study=study, options={"weights": "equal"}), list(Run.objects.all()))
    retraining.promote(model := TrainedModel.objects.get())
    background.sweep_backgrounds()
    _replicate(study)
    _use_the_portal()
    trial = _import_a_trial(rng)
    change.start(Change(study=trial, feature_set="timing", by="arm"))
    running.start_validation(Run(study=trial, validated=model), training.load(model))
    exports.start(trial.exports.create(audio=False))
    drain()
    found = {
        "runs": {each.pk: each.metrics["auc"]["value"] for each in Run.objects.all()},
        "scores": dict(VisitScore.objects.values_list("visit__participant__code", "score")),
    }
    Path(expected).write_text(json.dumps(found, indent=1))

    drain(until=run("linear", options={"features": "timing"}).steps.exists)
    run("gmm", options={"components": "8"})
    significance.start(Significance(study=study, feature_set="timing"))
    retraining.start(TrainedModel(study=study, system="landmark-durations"))
    change.start(Change(study=trial, feature_set="quality"))
    running.start_validation(Run(study=trial, validated=model), training.load(model))
    _confirm(_preview(trial, range(12, 13), rng))
    add(PEOPLE)
    _keep_one_finished_job_of_each_kind()


def _replicate(study):
    """Two of a paper's rows, as each row's run takes room."""

    def design(work):
        designed = whole(work)
        for key in [key for key, row in designed.rows.items() if isinstance(row, Run)][2:]:
            designed.rows[key] = "It was left out, to keep this backup small."
        return designed

    whole, work = replication_design.design, Replication(study=study, paper="huang-bigrams")
    work.split = "folds"
    with patch.object(replication_design, "design", design):
        replication.start(work, design(work))
        drain()
    replication.sweep_replications()


def _use_the_portal():
    """A phone's reports, a safety case, and a ledger entry of each kind."""
    study = make_open_study(make_study("portal"))
    staying, leaving, erased = (make_enrolled(study, email="p@example.org") for _ in range(3))
    visit, take, microphone = staying.visits.get(), speech_wav(), {"sample_rate_hz": 16_000}
    save_answers(visit, "phq9", dict.fromkeys("123456789", 1), submit=True)
    staying.visits.update(room=RoomReport(level_dbfs=-60, peak_dbfs=-45, **microphone).dump())
    upload = uploads.Upload(visit, tasks_of(visit)[0], 0, hashlib.sha256(take).hexdigest())
    uploads.add_chunk(upload, 0, take)
    uploads.finish(upload, TakeReport(elapsed_s=2, **microphone), browser="Firefox")
    enrolment.update_contact(staying, reminders=True)
    enrolment.withdraw(leaving)
    erasure.request(erased)
    erasure.erase(erased)
    (member := make_member(study, "analyst")).is_active = False
    member.save()
    Token.issue(member, "revoked", 1)[0].delete()


def _import_a_trial(rng):
    trial = make_study("trial")
    _confirm(_preview(trial, range(12), rng))
    drain()
    correct_person(
        Author(None, trial, "A typing mistake"), trial.participants.first(), {"age": 30}, {}
    )
    return trial


def _preview(study, people, rng):
    """Upload two visits of each of these people, and have the plan made."""
    rows = ["path,participant,visit,label,phq9,arm"]
    with ZipFile(file := io.BytesIO(), "w") as corpus:
        for n, visit in ((n, visit) for n in people for visit in (1, 2)):
            corpus.writestr(f"{n}-{visit}.opus", opus(n, rng))
            rows.append(
                f"{n}-{visit}.opus,T{n},{visit},{n % 2},{rng.integers(27)},{'AB'[n // 2 % 2]}"
            )
        corpus.writestr("manifest.csv", "\n".join(rows))
    work = study.imports.create()
    work.uploads.create(name="corpus.zip", file=encrypted_storage.save("imports/upload", file))
    run_import(work.pk)
    return work


def _confirm(work):
    work.study.imports.filter(pk=work.pk).update(confirmed=True, status="running")
    enqueue(run_import, work.pk, group=work.group)


def _keep_one_finished_job_of_each_kind():
    done = Job.objects.filter(status="done")
    firsts = done.values("function").annotate(first=Min("pk")).values_list("first", flat=True)
    done.exclude(pk__in=list(firsts)).delete()
    Job.objects.update(worker="")  # it names the machine
