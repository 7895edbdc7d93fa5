"""One small trial, through the command, the staff site, the API and the library."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from django.core.management import call_command
from django.template import Context, Template
from django.test import Client
from django.urls import reverse

from analysis import notebook
from analysis.audio.synthesis import Voice, speak
from analysis.errors import Refused
from analysis.evaluation.report.change import FILES
from studies.access.models import Study
from studies.api.models import Token
from studies.experiments.erasure import erase_results
from studies.experiments.models import Change
from studies.recordings.models import Recording
from tests.factories import make_member, make_study, wav
from tests.trials import trial

API, JSON = "/api/v1/studies/trial/", "application/json"


def at(view, *args):
    return reverse(f"experiments:{view}", args=["trial", *args])


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    """Speech slows by 0.1 syllables a second for each point of an imported MADRS."""
    folder, rng = tmp_path_factory.mktemp("trial"), np.random.default_rng(0)
    table = trial(14, missed=0.1, dated=True)
    table = table.rename(columns={"covariate:arm": "arm", "score:phq9": "madrs"})
    table["path"] = [f"{row}.wav" for row in table.index]
    for row in table.itertuples():
        voice = Voice(syllables_per_s=6 - 0.1 * row.madrs)
        (folder / row.path).write_bytes(wav(speak(voice, seconds=3, rng=rng).samples))
    columns = ["path", "participant", "visit", "date", "sex", "age", "arm", "madrs"]
    table[columns].to_csv(folder / "manifest.csv", index=False)
    return folder / "manifest.csv"


@pytest.fixture
def study(db, manifest):
    call_command("import_corpus", manifest, study="trial")
    return Study.objects.get()


def numbers(result, key):
    return pd.DataFrame(result[key]).select_dtypes("number").to_numpy()


def test_the_command_finds_a_room_that_changes_with_the_score(db, tmp_path):
    table, rng = trial(14).rename(columns={"score:phq9": "phq9"}), np.random.default_rng(0)
    table["path"] = [f"{row}.wav" for row in table.index]
    for row in table.itertuples():
        samples = np.pad(speak(Voice(), seconds=1, rng=rng).samples, 8000)
        room = rng.normal(0, 0.002 * 1.1**row.deviation, len(samples))
        (tmp_path / row.path).write_bytes(wav(samples + room))
    table[["path", "participant", "visit", "phq9"]].to_csv(tmp_path / "manifest.csv", index=False)
    call_command("import_corpus", tmp_path / "manifest.csv", study="trial")
    call_command("change", study="trial", set="prosody", outcome="phq9", out=tmp_path / "out")
    result = Change.objects.get().result
    assert "within" in result["background"] and result["findings"][0]["code"] == "confounded"


@pytest.mark.stack
def test_every_door_gives_one_result(study, manifest, client, drain, tmp_path):
    analyst = make_member(study, "analyst")
    api = Client(headers={"Authorization": f"Bearer {Token.issue(analyst, 'script', 1)[1]}"})
    client.force_login(analyst)
    call_command("change", study="trial", set="prosody", outcome="madrs", by="arm", out=tmp_path)
    expected = json.loads((tmp_path / "result.json").read_text())
    found = pd.read_csv(tmp_path / "change.csv", index_col=["feature", "effect"])
    assert -0.2 < found["estimate"]["prosody_articulation_rate", "within"] < -0.03
    assert expected["time_unit"] == "week"
    assert "Syllables per second" in (tmp_path / "report.html").read_text()

    assert '<option value="madrs">' in client.get(at("new_change")).text
    asked = {"outcome": "madrs", "by": "arm"}
    page = client.post(at("new_change"), {"feature_set": "prosody", **asked}).url
    started = api.post(API + "changes", {"set": "prosody", **asked}, content_type=JSON).json()
    assert api.get(f"{API}changes/{started['id']}/result").status_code == 409
    drain()
    assert "Trajectories by arm" in client.get(page).text
    assert "moved with the score" in client.get(at("changes")).text
    for name in FILES:
        assert client.get(f"{page}files/{name}").content == (tmp_path / name).read_bytes()
    assert api.get(f"{API}changes/{started['id']}/result").json() == expected
    assert [row["outcome"] for row in api.get(API + "changes").json()["items"]] == ["madrs"] * 3
    own = notebook.change(manifest, "prosody", **asked)
    np.testing.assert_allclose(numbers(own, "effects"), numbers(expected, "effects"), rtol=1e-3)

    asked = {"label": "madrs>=14", "adjust": ["arm"]}
    started = api.post(API + "significances", {"set": "prosody", **asked}, content_type=JSON).json()
    drain()
    tested = api.get(f"{API}significances/{started['id']}/result").json()
    own = notebook.significance(manifest, "prosody", **asked)
    np.testing.assert_allclose(numbers(own, "rows"), numbers(tested, "rows"), rtol=1e-3)

    person = study.participants.get(code="p000")
    tag = Template("{% load trajectories %}{% speech_trajectories person %}")
    assert tag.render(Context({"person": person})).count("<polyline") >= 3
    Recording.objects.filter(visit__participant=person, visit__order__gt=0).update(excluded="noise")
    assert not tag.render(Context({"person": person})).strip()

    call_command("change", study="trial", set="prosody", outcome="madrs", out=tmp_path)
    assert "p000" in str(Change.objects.latest("pk").result)
    pages = page, at("significance", started["id"])
    assert all("Each point is a participant" in client.get(each).text for each in pages)
    erase_results(person)
    assert "p000" not in str([each.result for each in Change.objects.all()])
    for text in (client.get(each).text for each in pages):
        assert "Each point is a participant" not in text and "has been erased since" in text

    client.force_login(make_member(make_study("other")))
    for address in (page, f"{page}files/change.csv", page.replace("trial", "other")):
        assert client.get(address).status_code == 404


def test_refusals_keep_the_form_and_planning_reads_the_study(study, client, tmp_path):
    client.force_login(analyst := make_member(study, "analyst"))
    asked = {"feature_set": "timing", "outcome": "madrs", "conditions": "visit=week0"}
    refused = client.post(at("new_change"), asked).text
    assert "Too few participants to study change" in refused
    assert 'value="visit=week0"' in refused
    with pytest.raises(Refused, match="no column “dose”"):
        call_command("change", study="trial", set="timing", by="dose", out=tmp_path)
    assert not Change.objects.exists()

    said = io.StringIO()
    call_command("power", study="trial", label="arm", effect=0.5, out=tmp_path, stdout=said)
    lines = said.getvalue().splitlines()
    assert "128 people (64 in the upper group" in lines[0]
    assert lines[1].startswith(
        "With 14 people, the smallest detectable effect is a difference of 1.63 SD"
    )
    page = client.get(at("power"), {"effect": 0.5, "label": "arm"}).text
    assert all(line in page for line in lines)
    api = Client(headers={"Authorization": f"Bearer {Token.issue(analyst, 'script', 1)[1]}"})
    planned = api.get(API + "power", {"effect": 0.5, "label": "arm"}).json()
    assert planned == json.loads((tmp_path / "result.json").read_text())
    with pytest.raises(Refused, match="its quality fails duration_s>=9"):
        call_command("power", study="trial", label="arm", where=["duration_s>=9"])
    assert "With 14 people, the smallest" in client.get(at("power")).text
    assert "does not use the study's own size" in client.get(at("power"), {"label": "qids"}).text
    assert "auc: Input should be less than 1" in client.get(at("power"), {"auc": 75}).text
