"""What happens to stored files: under erasure, rotation, damage and backup."""

import errno
import io
import os
import secrets
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import connection

from analysis.errors import Refused
from pataka.storage import encrypted_storage
from studies.access.models import AuditEntry
from studies.custody import erasure, jobs
from studies.participants.models import Participant
from studies.recordings.models import Recording
from tests.factories import make_recording, make_study, make_visit, speech_wav

pytestmark = pytest.mark.stack
on_disk = pytest.mark.parametrize("new_store", ["folder"], indirect=True)


@pytest.fixture
def recordings(store):
    study = make_study()
    return [make_recording(make_visit(study, f"P{n}"), speech_wav(n)) for n in range(3)]


@pytest.fixture
def new_key(monkeypatch):
    def switch():
        monkeypatch.setenv("PATAKA_OLD_KEYS", os.environ["PATAKA_KEY"])
        monkeypatch.setenv("PATAKA_KEY", secrets.token_hex(20))

    return switch


def spoil_email(code):
    table = Participant._meta.db_table
    connection.cursor().execute(f"UPDATE {table} SET email = 'spoilt' WHERE code = %s", [code])


@on_disk
def test_a_refused_backup_is_not_in_the_audit_trail(recordings, run):
    run("backup", "b")
    for path, cause in (("b", "exists"), ("nowhere/b", "no folder")):
        with pytest.raises(Refused, match=cause):
            run("backup", path)
    assert AuditEntry.objects.filter(action="made a backup").count() == 1


def test_verify_names_what_is_missing_damaged_swapped_or_stray(recordings, run, capsys):
    assert "Checked 3 files. Faults: 0. Strays: 0." in run("verify")
    missing, damaged, swapped = (recording.audio.name for recording in recordings)
    encrypted_storage.delete(missing)
    stored = encrypted_storage.raw.open(damaged).read()
    encrypted_storage.raw.save(damaged, io.BytesIO(stored[:99] + bytes(8) + stored[107:]))
    for name in (swapped, "audio/99/left.wav"):
        encrypted_storage.put(name, io.BytesIO(speech_wav(7)))
    spoil_email("P2")
    with pytest.raises(Refused, match="Missing or damaged: 4"):
        call_command("verify")
    said, errors = capsys.readouterr()
    assert "Stray file, not in the database: audio/99/left.wav" in said
    expected = [
        (missing, "participant P0", "is missing"),
        (damaged, "participant P1", "is damaged"),
        (swapped, "participant P2", "not the audio that was stored"),
        (f"participant {recordings[2].visit.participant_id}", "is damaged"),
    ]
    for parts in expected:
        assert any(all(part in line for part in parts) for line in errors.splitlines()), parts


def test_a_repair_puts_back_lost_files_and_nothing_else(recordings, run):
    run("backup", "b")
    run("erase", "P0", "--study", "mood")
    later = make_recording(recordings[1].visit, speech_wav(5))
    encrypted_storage.delete(recordings[1].audio.name)
    encrypted_storage.raw.save(recordings[2].audio.name, io.BytesIO(b"damaged"))
    assert "put back from b: 2." in run("restore", "b", "--repair")
    assert "Faults: 0. Strays: 0." in run("verify")
    assert set(Recording.objects.all()) == {*recordings[1:], later}


def test_rotation_does_not_write_back_what_is_erased_meanwhile(
    recordings, run, new_key, monkeypatch
):
    def erase():
        try:
            return run("erase", "P0", "--study", "mood")
        finally:
            erased.set()
            connection.close()

    def put_while_erasing(name, content):
        if name == recordings[0].audio.name:
            erasing.append(thread.submit(erase))
            erased.wait(1.5)
        return put(name, content)

    put, erased, erasing = encrypted_storage.put, threading.Event(), []
    monkeypatch.setattr(encrypted_storage, "put", put_while_erasing)
    new_key()
    with ThreadPoolExecutor() as thread:
        run("rotate_key")
    assert "Erased P0" in erasing[0].result()
    monkeypatch.delenv("PATAKA_OLD_KEYS")
    assert "Faults: 0. Strays: 0." in run("verify")


def test_a_file_that_arrives_after_an_erasure_is_swept_up(recordings, run):
    run("erase", "P0", "--study", "mood")
    encrypted_storage.put(recordings[0].audio.name, io.BytesIO(speech_wav(0)))
    erasure.sweep(within=timedelta(hours=1))
    assert set(encrypted_storage.walk("audio")) == {each.audio.name for each in recordings[1:]}


@pytest.mark.parametrize("new_store", ["s3"], indirect=True)
def test_no_version_of_an_erased_file_stays_in_the_bucket(recordings, run, new_key):
    def versions(name):
        listed = bucket.bucket.object_versions.filter(Prefix=f"{bucket.location}/{name}")
        return len(list(listed))

    bucket, (own, _, other) = encrypted_storage.raw, (each.audio.name for each in recordings)
    hidden = encrypted_storage.put(f"{own}.retaken", io.BytesIO(b"take"))
    bucket.bucket.Object(f"{bucket.location}/{hidden}").delete()  # as 0.1.0 deleted
    new_key()
    run("rotate_key")
    assert (versions(own), versions(other)) == (4, 2)
    run("erase", "P0", "--study", "mood")
    assert (versions(own), versions(other)) == (0, 2)
    encrypted_storage.delete(other)
    assert versions(other) == 0


@on_disk
def test_nobody_waits_for_a_row_that_cannot_be_read_or_erased(recordings, monkeypatch):
    def fail_for_one(person):
        if person.code == "P1":
            raise ValueError
        erase_results(person)

    spoil_email("P0")
    for recording in recordings:
        erasure.request(recording.visit.participant)
    erase_results = erasure.erase_results
    monkeypatch.setattr(erasure, "erase_results", fail_for_one)
    with pytest.raises(Refused, match="1 participants could not be erased"):
        jobs.erase_those_who_asked()
    assert list(Participant.objects.values_list("code", flat=True)) == ["P1"]
    assert not list(encrypted_storage.walk("audio"))


@on_disk
def test_a_backup_needs_no_hard_links(recordings, run, monkeypatch):
    def link(*arguments, **options):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", link)
    assert "and 3 files" in run("backup", "b")
    run("restore", "b", "--overwrite")
    assert Recording.objects.count() == 3


@on_disk
def test_one_damaged_value_costs_a_backup_only_that_value(recordings, run):
    Participant.objects.update(email="p@example.org", phone="123")
    spoil_email("P1")
    with pytest.raises(Refused, match="lacks 1 files or values"):
        run("backup", "b")
    run("restore", "b", "--overwrite")
    kept = Participant.objects.order_by("code").values_list("email", "phone")
    assert list(kept) == [("p@example.org", "123"), ("", "123"), ("p@example.org", "123")]


def test_a_backup_of_the_wrong_or_a_damaged_store_fails(recordings, run, new_store, tmp_path):
    encrypted_storage.delete(recordings[0].audio.name)
    with pytest.raises(Refused, match="lacks 1 files"):
        run("backup", "partial")
    new_store()
    with pytest.raises(Refused, match="the file store holds none"):
        run("backup", "b")
    assert [path.name for path in tmp_path.iterdir() if path.is_file()] == ["partial"]
