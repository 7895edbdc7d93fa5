import pandas as pd
import pytest

from analysis.errors import Refused
from analysis.evaluation.confounds import confounders
from analysis.notebook import load
from tests.factories import speech_wav


@pytest.fixture
def manifest(tmp_path):
    table = pd.DataFrame({"participant": [f"p{n // 2}" for n in range(40)]})
    table["path"] = [tmp_path / f"{n}.wav" for n in table.index]
    for n, path in enumerate(table["path"]):
        path.write_bytes(speech_wav(n, seconds=0.6))
    return table.assign(label=table.index // 20)


def test_a_visits_other_columns_are_tested_as_confounders(manifest):
    medicated = manifest["label"].map({0: None, 1: "yes"})
    data = load(manifest.assign(medicated=medicated, prompt=manifest.index), ()).data
    assert list(confounders(data)) == ["medicated"]


@pytest.mark.parametrize("name", ["label", "phq9"])
def test_rows_of_one_visit_must_agree(manifest, name):
    manifest[name] = [0, 0, 0, 1, *[1] * 36]
    with pytest.raises(Refused, match=f"'p1' disagree on {name}"):
        load(manifest, ())
    assert len(load(manifest.assign(visit=manifest.index), ()).data.visits) == 40
