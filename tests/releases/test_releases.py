"""What each release stored still opens whole."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pataka.fields import EncryptedTextField
from studies.exporting.summary import Summary
from studies.recordings.stores import StoredArray
from tests.releases.record import KEY, PEOPLE

HERE = Path(__file__).parent
RELEASES = sorted(HERE.glob("[0-9]*"))
OPENING = "from tests.releases.opening import *; "


@pytest.mark.parametrize("kept", RELEASES, ids=lambda kept: kept.name)
def test_its_backup_model_and_export_open(kept, pataka, installation, tmp_path):
    installation["PATAKA_OLD_KEYS"] = KEY
    pataka("restore", kept / "backup.pataka", check=True)
    pataka("shell", "-c", OPENING + "look()", check=True)
    pataka("export_study", "--study", "mood", "--out", "export", check=True)
    assert len(pd.read_csv(tmp_path / "export/tables/predictions.csv")) == PEOPLE
    assert len(list(tmp_path.glob("export/textgrids/*"))) == PEOPLE

    pataka("score", "model", "export/audio", "--out", "scores.csv", check=True)
    scores = pd.read_csv(tmp_path / "scores.csv")["score"].to_numpy()
    assert scores == pytest.approx(np.loadtxt(kept / "scores.txt"), abs=0.1)

    shutil.copy(kept / "manifest.csv", tmp_path / "export")
    imported = pataka("import_corpus", "export", "--study", "again", "--dry-run", check=True)
    assert f"Would add {PEOPLE} recordings" in imported.stdout


@pytest.mark.parametrize("kept", sorted(HERE.glob("*/export.json")), ids=lambda f: f.parent.name)
def test_its_exports_summary_opens(kept):
    assert Summary.load(json.loads(kept.read_text())).recordings_with_audio == PEOPLE


@pytest.mark.parametrize("kept", sorted(HERE.glob("*/encrypted")), ids=lambda f: f.parent.name)
def test_its_encrypted_file_and_column_open(kept, monkeypatch, settings):
    monkeypatch.setenv("PATAKA_OLD_KEYS", KEY)
    settings.MEDIA_ROOT = kept
    assert np.isfinite(np.asarray(StoredArray("array", 1))).all()
    assert EncryptedTextField().from_db_value((kept / "email.txt").read_text()) == "p1@example.org"


@pytest.mark.stack
@pytest.mark.parametrize("kept", RELEASES, ids=lambda kept: kept.name)
def test_its_results_open_and_the_work_that_it_had_queued_gets_done(
    kept, pataka, installation, tmp_path
):
    installation["PATAKA_OLD_KEYS"] = KEY
    pataka("restore", kept / "work.pataka", check=True)
    pataka("shell", "-c", OPENING + "finish()", check=True)
    found, expected = (
        json.loads(p.read_text()) for p in (tmp_path / "found.json", kept / "work.json")
    )
    assert found["runs"] == expected["runs"]
    assert found["scores"].pop("P20") is not None  # it arrived unanalysed
    assert found["scores"] == pytest.approx(expected["scores"], abs=0.02)
