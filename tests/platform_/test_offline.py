import numpy as np
import pandas as pd
import pytest
import soundfile

from analysis.audio.synthesis import Voice, speak
from analysis.landmarks import LABELS


@pytest.fixture
def folder(tmp_path):
    """Good files, two of them with one name, beside a damaged one and one that is no audio."""
    rng = np.random.default_rng(0)
    for name in ("a.flac", "b.wav", "no_suffix", "x/same.wav", "y/same.wav"):
        path = tmp_path / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, speak(Voice(), seconds=2, rng=rng).samples, 16_000, format="WAV")
    (tmp_path / "in/empty.wav").touch()
    (tmp_path / "in/notes.txt").write_text("hello")
    return tmp_path / "in"


def test_landmarks_writes_each_good_file_and_names_the_bad_one(pataka, folder, tmp_path):
    ended = pataka("landmarks", folder, "--out", "out")
    assert ended.returncode == 1
    (complaint,) = ended.stderr.splitlines()
    assert "empty.wav" in complaint
    written = {str(p.relative_to(tmp_path / "out")) for p in (tmp_path / "out").rglob("*.tsv")}
    assert written == {"a.tsv", "b.tsv", "no_suffix.tsv", "x/same.wav.tsv", "y/same.wav.tsv"}
    marks = pd.read_csv(tmp_path / "out/a.tsv", sep="\t", names=["time_s", "label"])
    assert marks["time_s"].is_monotonic_increasing
    assert {"g+", "g-"} <= set(marks["label"]) <= set(LABELS)


def test_features_writes_a_row_per_file(pataka, folder, tmp_path):
    files = [folder / "a.flac", folder / "b.wav"]
    pataka("features", *files, "--set", "quality,landmarks", "--out", "f.csv", check=True)
    table = pd.read_csv(tmp_path / "f.csv")
    assert table.columns[0] == "path"
    assert table["duration_s"].tolist() == [2, 2]
    assert (table["rate_g+"] > 1).all()


def test_features_can_write_every_frame(pataka, folder, tmp_path):
    pataka("features", folder / "a.flac", "--set", "mfcc", "--frames", "--out", "f.csv", check=True)
    table = pd.read_csv(tmp_path / "f.csv")
    assert table.shape == (198, 2 + 39)
    assert table["time_s"].iloc[-1] == 1.97
    ended = pataka("features", folder, "--set", "quality", "--frames", "--out", "f.csv")
    assert "quality has no frames" in ended.stderr
