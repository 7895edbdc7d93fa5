import json

import pytest
from django.apps import apps
from django.contrib.admin.models import CHANGE, LogEntry
from django.core.files.base import ContentFile
from django.urls import reverse
from django.utils import timezone

from pataka.storage import encrypted_storage
from studies.access.models import Study
from studies.custody import erasure
from studies.custody.jobs import erase_those_who_asked
from studies.demo import voices
from studies.experiments import retraining, running, steps
from studies.experiments.models import Partition, Run, TrainedModel
from studies.experiments.partitions import draw
from studies.importing.report import Report
from studies.participants.answers import save_answers
from studies.participants.models import Case, Participant
from studies.portal.links import personal_url
from studies.protocols.models import SafetyTeam
from studies.recordings.models import Recording
from tests.factories import (
    make_enrolled,
    make_member,
    make_open_study,
    make_recording,
    make_study,
    make_visit,
)


def everything():
    rows = [list(model.objects.values()) for model in apps.get_models()]
    return json.dumps(rows, default=str)


@pytest.mark.stack
def test_erasure_reaches_all_that_was_made_from_someone(db, drain, monkeypatch, admin_client):
    monkeypatch.setattr(voices, "PEOPLE", 30)
    monkeypatch.setattr(voices, "TASKS_S", {"rainbow": 1.5})
    voices.populate(study := Study.objects.create(slug="voices"))
    draw(Partition(study=study, name="mine", repeats=1))
    run = running.start(Run(study=study, system="gmm", split="mine"))
    retraining.start(TrainedModel(study=study, system="landmark-ngrams"))
    drain()
    retraining.promote(TrainedModel.objects.get(), by=None)
    drain()
    person = TrainedModel.objects.get().people.first()
    before = steps.predictions(Run.objects.get())
    own = [*person.visits.get().recordings.values_list("audio", flat=True)]
    own += encrypted_storage.walk(f"frames/{person.pk}")
    waiting = study.imports.create(status="done", result=Report(codes=[person.code]).dump())
    own.append(waiting.uploads.create(name="m.csv", file=ContentFile(b"x", "m.csv")).file.name)
    assert len(own) >= 3

    erasure.request(person)
    erase_those_who_asked()
    assert person.code not in everything()
    assert not any(map(encrypted_storage.exists, own))
    assert Recording.objects.count() == 29
    assert TrainedModel.objects.get().trained_on_erased
    others = before[before["participant"] != person.code].reset_index(drop=True)
    assert steps.predictions(Run.objects.get()).equals(others)
    assert admin_client.get(run.get_absolute_url()).status_code == 200
    assert (
        "since been erased" in admin_client.get(TrainedModel.objects.get().get_absolute_url()).text
    )


@pytest.mark.parametrize(("choice", "left"), [("stop", 1), ("erase", 0)])
def test_a_participant_chooses_between_stopping_and_erasing(db, client, choice, left):
    person = make_enrolled(make_open_study())
    make_recording(person.visits.get())
    page = client.post(personal_url(person) + "withdraw/", {"choice": choice}, follow=True)
    assert "You have left" in page.text
    erase_those_who_asked()
    assert (Participant.objects.count(), Recording.objects.count()) == (left, left)


def test_an_open_safety_case_outlasts_the_audio_until_it_is_closed(mailbox, client):
    study = make_study()
    SafetyTeam.objects.create(study=study, owner=(owner := make_member(study)), escalate_to=owner)
    person = make_enrolled(
        make_open_study(study, safety={"plan": "p", "resources": "r", "monitored": True})
    )
    make_recording(person.visits.get())
    save_answers(person.visits.get(), "phq9", {"9": 2}, submit=True)
    study.exports.create()
    client.force_login(owner)
    page = reverse("custody:erase", args=[study.slug, person.pk])
    assert f"Safety case {Case.objects.get().pk}</a> is open" in client.get(page).text
    told = client.post(page, {"code": person.code}, follow=True).text
    assert "contact details stay until their open safety case is closed" in told
    erase_those_who_asked()
    assert (Recording.objects.count(), Case.objects.count(), study.exports.count()) == (0, 1, 0)
    study.exports.create(), study.imports.create()
    erase_those_who_asked()
    assert (study.exports.count(), study.imports.count()) == (1, 1), "the study carries on"
    Case.objects.update(closed_at=timezone.now(), outcome="other")
    erase_those_who_asked()
    assert not Participant.objects.exists()


@pytest.mark.stack
def test_erasure_takes_only_their_own_history(db, admin_user):
    people = [make_visit(make_study(slug), code).participant for slug, code in ("a1", "b1")]
    people.append(make_visit(people[0].study, "11").participant)
    for person in people:
        for rows in ([person], person.visits.all()):
            LogEntry.objects.log_actions(admin_user.pk, rows, CHANGE)
    erasure.request(people[0])
    erase_those_who_asked()
    kept = sorted(LogEntry.objects.values_list("object_repr", flat=True))
    assert kept == ["1", "1, visit 1", "11", "11, visit 1"]


@pytest.mark.parametrize(
    ("role", "erased"), [("owner", True), ("coordinator", False), ("analyst", False)]
)
def test_only_an_owner_erases_and_only_by_typing_the_code(db, client, role, erased):
    person = make_enrolled(study := make_open_study())
    client.force_login(make_member(study, role))
    url = reverse("custody:erase", args=[study.slug, person.pk])
    client.post(url, {"code": "another"})
    assert not erasure.requested().exists()
    client.post(url, {"code": person.code})
    assert erasure.requested().exists() == erased
