import hashlib
import io
import json
import tempfile
from datetime import date
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import parselmouth
import pytest
from django.core.management import call_command
from django.db import transaction
from django.urls import reverse
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from analysis.errors import Refused
from analysis.features.definitions import define
from analysis.tables.manifest import Manifest, read_manifest
from analysis.tables.rows import Row
from studies.access import audit
from studies.custody import erasure
from studies.exporting import writing
from studies.exporting.models import Export
from studies.exporting.scope import Scope
from studies.exporting.sinks import Sink
from studies.exporting.writing import Layout, write
from studies.importing.planning import Options, make_plan
from studies.importing.storing import store_plan
from studies.participants import consent, enrolment
from studies.participants.answers import save_answers
from studies.participants.models import Visit
from studies.participants.scales import add_scale
from studies.protocols.publishing import freeze
from studies.protocols.scales import Scale
from studies.recordings.jobs import analyse
from studies.recordings.models import FeatureRow, Recording
from tests.factories import (
    make_definition,
    make_enrolled,
    make_member,
    make_open_study,
    make_recording,
    make_study,
    speech_wav,
)

pytestmark = pytest.mark.django_db
AWKWARD = ["007", "7", "=1+1", "'=x", "-5", "a,b", 'q"q', "Zoë", "../up", "a;b", "@me", "a", "A"]
NAMES = st.sampled_from(AWKWARD)
TAKES = st.fixed_dictionaries({
    "task": NAMES | st.just(""),
    "device": NAMES | st.just(""),
    "start_s": st.sampled_from([0.0, 0.125]),
    "end_s": st.sampled_from([None, 1.5]),
    "covariates": st.dictionaries(st.sampled_from(["town", "mood"]), NAMES),
})  # fmt: skip
SCORES = {"score": st.floats(-1e6, 1e6), "hamd": st.just(18.0)}
VISITS = st.fixed_dictionaries({
    "label": st.sampled_from([None, 0, 1]),
    "scores": st.fixed_dictionaries({}, optional=SCORES),
})  # fmt: skip
PEOPLE = st.fixed_dictionaries({
    "sex": st.sampled_from(["", "F", "M"]),
    "age": st.sampled_from([None, 30.5]),
    "site": NAMES | st.just(""),
    "split": st.sampled_from(["", "train", "test"]),
})  # fmt: skip
STUDIES = st.dictionaries(
    NAMES,
    st.tuples(
        PEOPLE,
        st.dictionaries(
            NAMES,
            st.tuples(VISITS, st.lists(TAKES, min_size=1, max_size=3)),
            min_size=1,
            max_size=2,
        ),
    ),
    min_size=1,
    max_size=3,
)


def content(study):
    own = ["name", "task", "sha256", "start_s", "end_s", "device", "covariates", "excluded"]
    of_visit = [
        f"visit__{name}" for name in ("name", "order", "label", "scores", "covariates", "device")
    ]
    of_person = [
        f"visit__participant__{n}" for n in ("code", "sex", "age", "site", "split", "covariates")
    ]
    rows = Recording.objects.filter(visit__participant__study=study).values(
        *own, *of_visit, *of_person
    )
    for row in rows:  # a recording has its visit's and its person's covariates too
        shared = row["visit__participant__covariates"] | row["visit__covariates"]
        row["covariates"] = shared | row["covariates"]
    return sorted(rows, key=lambda row: row["name"])


@settings(max_examples=25, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(STUDIES, st.booleans())
def test_export_then_import_gives_the_same_study(people, bids):
    with tempfile.TemporaryDirectory() as folder, transaction.atomic():
        rows = []
        for code, (person, visits) in people.items():
            for name, (visit, takes) in visits.items():
                for take in takes:
                    (file := Path(folder, f"{len(rows)}.wav")).write_bytes(speech_wav(len(rows)))
                    rows.append(
                        Row(file.name, code, file, file.name, name, **person, **visit, **take)
                    )
        store_plan(
            make_plan(
                first := make_study("first"), Manifest(rows, visit_order=["listed"]), Options()
            )
        )
        Recording.objects.filter(name="0.wav").update(excluded="a dog barks")
        write(Scope(first), Sink.into(Path(folder, "out")), Layout(bids=bids))
        again = read_manifest(Path(folder, "out"))
        report = store_plan(make_plan(second := make_study("second"), again, Options()))
        assert not report.left_out
        for after, before in zip(content(second), content(first), strict=True):
            assert after == before
        transaction.set_rollback(True)


@pytest.fixture
def study():
    """Each person's code says what they chose."""
    study = make_open_study()
    for seed, code in enumerate(("all", "no_audio", "no_reuse", "left")):
        person = make_enrolled(study, code=code, email="secret@example.org")
        person.consents.update(
            choices={"share_audio": code != "no_audio", "reuse": code != "no_reuse"}
        )
        save_answers(
            visit := person.visits.get(), "background", {"first_language": "=cmd()"}, submit=True
        )
        save_answers(visit, "phq9", dict.fromkeys("12345678", 1), submit=True)
        analyse(make_recording(visit, speech_wav(seed), task="rainbow").pk)
    enrolment.withdraw(person)
    return study


def test_an_export_honours_choices_and_is_safe_to_open(study, tmp_path):
    call_command("export_study", study="mood", out=tmp_path)
    files = {
        str(p.relative_to(tmp_path)): p.read_bytes() for p in tmp_path.rglob("*") if p.is_file()
    }
    held = b"".join(files.values())
    assert not any(
        secret in held for secret in (b"secret@", b"left,", speech_wav(1), speech_wav(3))
    )
    assert speech_wav(0) in files.values()
    assert b'"audio_not_shared": 1' in files["export.json"]
    assert pd.read_csv(tmp_path / "manifest.csv")["participant"].tolist() == ["all", "no_reuse"]
    assert pd.read_csv(tmp_path / "tables/visits.csv")["phq9"].tolist() == [9, 9, 9]
    assert "'=cmd()" in pd.read_csv(tmp_path / "tables/answers.csv")["answer"].tolist()
    assert (pd.read_csv(tmp_path / "tables/quality.csv")["level_dbfs"] < 0).all()
    for row in pd.read_csv(tmp_path / "tables/features_landmarks.csv").itertuples():
        assert (
            row.landmark_count == Recording.objects.get(pk=row.recording).landmark_rows.get().count
        )
    assert parselmouth.read(str(next(tmp_path.glob("textgrids/*")))).xmax == 2
    listed = dict(
        line.split("  ")[::-1] for line in files.pop("checksums.sha256").decode().splitlines()
    )
    assert listed == {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    codebook = pd.read_csv(tmp_path / "codebook.csv")
    level = codebook.set_index("column").loc["level_dbfs"]
    assert (level["unit"], level["meaning"]) == define("level_dbfs", "quality")
    assert level["feature_set"].startswith("quality, version ")
    for name, columns in codebook.groupby("file")["column"]:
        assert list(pd.read_csv(tmp_path / name)) == list(columns)


def test_for_reuse_in_parquet_and_bids(study, tmp_path):
    call_command("export_study", "--for-reuse", "--parquet", "--bids", study="mood", out=tmp_path)
    people = pd.read_parquet(tmp_path / "phenotype/participants.parquet")
    assert people["participant"].tolist() == ["all", "no_audio"]
    assert people["first_language"][0] == "=cmd()"
    assert len(list(tmp_path.glob("sub-*/ses-1/audio/sub-*_ses-1_task-rainbow_*.wav"))) == 1


def exported(tmp_path, *options):
    out = Path(tempfile.mkdtemp(dir=tmp_path))
    call_command("export_study", *options, study="mood", out=out, stdout=(said := io.StringIO()))
    held = b"".join(path.read_bytes() for path in out.rglob("*") if path.is_file())
    return held, json.loads((out / "export.json").read_text()), said.getvalue()


def test_a_refusal_stands_when_a_later_text_drops_the_choice(study, tmp_path):
    text = freeze(study, make_definition(consent="New words.", consent_choices={})).consent
    for person in study.participants.all():
        enrolment.give_consent(person, text, chosen=[])
    assert text.consent_set.count() == 3
    held, summary, said = exported(tmp_path, "--for-reuse")
    assert [speech_wav(seed) in held for seed in range(3)] == [True, False, False]
    assert b"no_reuse" not in held
    assert (summary["purpose"], summary["declined_reuse"]) == ("reuse", 1)
    assert "leaves out those who declined that (1)" in said

    consent.change_choices(study.participants.get(code="no_audio"), {"share_audio": True})
    held, summary, said = exported(tmp_path)
    assert all(speech_wav(seed) in held for seed in range(3))
    assert (summary["purpose"], summary["declined_reuse"]) == ("own analysis", 1)
    assert "own analysis, and includes those who declined reuse (1)" in said


def erase(person):
    erasure.request(person)
    erasure.erase(person)


@pytest.mark.stack
@pytest.mark.parametrize(
    "leave",
    [erase, enrolment.withdraw, lambda p: consent.change_choices(p, {"share_audio": False})],
)
def test_someone_who_leaves_during_an_export_is_not_in_it(study, tmp_path, monkeypatch, leave):
    def copy_then_leave(*arguments):
        copy(*arguments)
        if people:
            leave(people.pop())
            newcomer = make_enrolled(study)  # who agrees to no sharing
            make_recording(newcomer.visits.get(), speech_wav(9))

    copy, people = writing._copy, [study.participants.get(code="all")]
    monkeypatch.setattr(writing, "_copy", copy_then_leave)
    held, summary, _ = exported(tmp_path)
    assert [speech_wav(seed) in held for seed in (0, 2, 9)] == [False, True, False]
    assert summary["recordings_with_audio"] == 1


def test_damaged_audio_is_named_and_left_out(study, tmp_path, settings):
    damaged = Recording.objects.get(visit__participant__code="all")
    file = settings.MEDIA_ROOT / damaged.audio.name
    file.write_bytes(file.read_bytes()[:99] + bytes(8) + file.read_bytes()[107:])
    with pytest.raises(Refused, match=f"recording {damaged.pk} is missing or damaged"):
        call_command("export_study", study="mood", out=tmp_path)
    assert len(list(tmp_path.glob("audio/*/*"))) == len(pd.read_csv(tmp_path / "manifest.csv")) == 1


def test_the_name_of_a_stored_voice_note_stays_out(study, tmp_path):
    visit = study.participants.get(code="all").visits.get()
    note = make_recording(visit, speech_wav(5), name="Maria Lopez.wav")
    audit.record(None, "added", study=study, about=note)
    assert b"Maria" not in exported(tmp_path)[0]


def test_features_from_before_an_upgrade_are_exported_in_their_new_version(study, tmp_path):
    FeatureRow.objects.filter(set="landmarks").update(stamp="older", values={"landmark_count": -1})
    call_command("export_study", study="mood", out=tmp_path)
    counts = pd.read_csv(tmp_path / "tables/features_landmarks.csv")["landmark_count"]
    assert (counts > 0).sum() == 3


def test_visits_carry_their_date_and_the_study_its_own_scales(study, tmp_path):
    add_scale(study, "madrs", Scale("MADRS", 60))
    dated = {"date": date(2026, 3, 4), "covariates": {"date": "2026-03-04"}}
    Visit.objects.update(scores={"madrs": 31}, **dated)
    call_command("export_study", study="mood", out=tmp_path)
    for name in ("manifest.csv", "tables/visits.csv"):
        table = pd.read_csv(tmp_path / name)
        assert table.filter(like="date").iloc[0].to_dict() == {"date": "2026-03-04"}
        assert set(table["madrs"]) == {31}
    assert "MADRS total, 0 to 60" in (tmp_path / "codebook.csv").read_text()


@pytest.mark.stack
@pytest.mark.parametrize(
    ("role", "has", "lacks"),
    [("coordinator", "answers", "predictions"), ("analyst", "predictions", "answers")],
)
def test_staff_get_only_what_they_may_and_nothing_once_someone_leaves(
    study, client, drain, role, has, lacks
):
    client.force_login(make_member(study, role))
    start = reverse("exporting:new", args=["mood"])
    assert client.post(start, {"purpose": "own"}).status_code == 403
    study.memberships.update(export=True, audio=False)
    assert "Say what this export is for" in client.post(start, {"audio": "on"}).text
    page = client.post(start, {"purpose": "own", "audio": "on"}).url
    drain()
    assert "includes those who declined reuse (1)" in client.get(page).text
    export = Export.objects.get()
    download = reverse("exporting:file", args=["mood", export.pk])
    names = ZipFile(io.BytesIO(b"".join(client.get(download).streaming_content))).namelist()
    assert f"tables/{has}.csv" in names
    assert not [name for name in names if name.endswith((".wav", f"{lacks}.csv"))]

    study.memberships.update(role={"analyst": "coordinator", "coordinator": "analyst"}[role])
    assert client.get(download).status_code == 403
    study.memberships.update(role=role)
    erasure.request(person := study.participants.get(code="all"))
    assert client.get(download).status_code == 404
    erasure.erase(person)
    assert not (Export.objects.exists() or export.file.storage.exists(export.file.name))
    assert "You have no such export" in client.get(page).text


def test_a_covariate_that_became_a_scale_shifts_no_column(study, tmp_path):
    add_scale(study, "madrs", scale := Scale("MADRS", 60))
    Visit.objects.update(scores={"madrs": 31}, covariates={"madrs": "30", "town": "Bern"})
    call_command("export_study", study="mood", out=tmp_path)
    row = read_manifest(tmp_path, scales={"madrs": (scale.lowest, scale.highest)}).rows[0]
    assert row.scores == {"madrs": 31}
    assert (row.covariates["madrs"], row.covariates["town"]) == ("30", "Bern")
