"""Opens what a restored backup holds. It runs in `pataka shell`."""

import inspect
import json
import pkgutil
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

from django.conf import settings
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse

import analysis
import pataka
import studies
from analysis.documents import Document
from pataka.ledger import entries, files
from studies.experiments import retraining, steps
from studies.experiments.documents import ReplicationPlan
from studies.experiments.models import (
    Change,
    Partition,
    Replication,
    Run,
    Significance,
    TrainedModel,
)
from studies.experiments.models.trained import VisitScore
from studies.importing.models import Correction, Import
from studies.jobs import lifecycle
from studies.jobs.models import Job
from studies.jobs.registry import JOBS, look_up
from studies.participants.models import Case, Participant, Visit
from studies.portal.capture.reports import Capture, RoomCheck, RoomReport
from studies.protocols.models import Protocol
from studies.recordings.models import Recording

KEPT_APART = ("studies.custody.archive.Contents", "studies.exporting.summary.Summary")


def drain(until=lambda: False):
    while not until() and lifecycle.run_next(Job.objects.all()):
        pass


def reader():
    settings.PATAKA_REQUIRES_TWO_FACTOR = False
    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.create_superuser("reader"))
    return client


def descendants(kind):
    return {each for child in kind.__subclasses__() for each in (child, *descendants(child))}


def look():
    """Check the study of backup.pataka, and write its model to the file `model`."""
    assert Participant.objects.get(code="P1").email == "p1@example.org"
    assert Protocol.objects.get().definition.questionnaires == ("phq9",)
    client = reader()
    for work in (Run.objects.get(), Significance.objects.get(), TrainedModel.objects.get()):
        assert 'class="verdict"' in client.get(work.get_absolute_url()).text
    Path("model").write_bytes(TrainedModel.objects.get().file.read())


def finish():
    """Check work.pataka and do its queued work. found.json gets the figures and what was read."""
    read, upgraded = set(), Document.upgraded.__func__

    def noting(kind, stored):
        read.update(f"{each.__module__}.{each.__name__}" for each in kind.__mro__)
        return upgraded(kind, stored)

    jobs = list(Job.objects.values_list("function", "args"))
    for function, args in jobs:
        inspect.signature(look_up(function).function).bind(*args)
    runs = {run.pk: run.metrics["auc"]["value"] for run in Run.objects.filter(status="done")}
    with patch.object(Document, "upgraded", classmethod(noting)):
        _read_the_documents()
        drain()
        VisitScore.objects.all().delete()
        retraining.promote(TrainedModel.objects.get(active=True))
        drain()
        _open_the_pages()
    unfinished = Job.objects.exclude(status="done")
    assert not unfinished, unfinished.values_list("function", "error")
    assert not Recording.objects.exclude(status="ready", problem="")
    scores = dict(VisitScore.objects.values_list("visit__participant__code", "score"))
    found = {"runs": runs, "scores": scores, "jobs": dict(jobs), "documents": sorted(read)}
    Path("found.json").write_text(json.dumps(found))


def _read_the_documents():
    kinds = {kind.kind: kind for kind in descendants(entries.Entry) if hasattr(kind, "kind")}
    for name in files.names(files.FOLDER):
        assert kinds[name.split("/")[1]].load(files.read(name)).name == name
    for report in filter(None, Recording.objects.values_list("capture", flat=True)):
        assert Capture.load(report).browser == "Firefox"
    for report in filter(None, Visit.objects.values_list("room", flat=True)):
        assert RoomReport.load(report).level_dbfs == RoomCheck.load(report).level_dbfs == -60
    assert all(each.definition.questionnaires for each in Protocol.objects.all())
    assert all(len(steps.predictions(run)) for run in Run.objects.filter(status="done"))
    assert all(ReplicationPlan.load(each.plan).rows for each in Replication.objects.all())
    assert all(each.reason == "A typing mistake" for each in Correction.objects.all())


def _open_the_pages():
    client, urls = reader(), []
    for kind in (Run, Significance, Change, Replication, TrainedModel, Import, Partition):
        for work in kind.objects.all():
            assert getattr(work, "status", "done") == "done", (work, work.error)
            urls.append(work.get_absolute_url())
    for case in Case.objects.all():
        person = case.response.visit.participant
        urls.append(reverse("participants:case", args=[case.study.slug, case.pk]))
        urls.append(reverse("participants:participant", args=[case.study.slug, person.pk]))
    for url in urls:
        assert client.get(url).status_code == 200, url


def check_nothing_is_missing():
    """After `finish`, and for the newest release alone: it met every kind of job and document."""
    for package in (analysis, pataka, studies):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not {"migrations", "training", "s3"} & set(module.name.split(".")):
                import_module(module.name)
    found = json.loads(Path("found.json").read_text())
    documents = {f"{kind.__module__}.{kind.__name__}" for kind in descendants(Document)}
    missing = (set(JOBS) | documents) - {*found["jobs"], *found["documents"], *KEPT_APART}
    assert not missing, f"filling.py must also make {sorted(missing)}"
