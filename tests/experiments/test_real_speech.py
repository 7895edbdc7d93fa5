"""The whole path on real speech, through the commands. Fluency stands in for depression."""

import json

import numpy as np
import pandas as pd


def test_fluency_is_found_and_shuffled_labels_are_not(pataka, shared, tmp_path):
    corpus = shared / "data/corpora/speechocean_fluency"

    def experiment(manifest, study):
        pataka("import_corpus", manifest, "--study", study, check=True)
        options = ("--system", "landmark-fusion", "--repeats", 1, "--out", study)
        pataka("experiment", "--study", study, *options, check=True)
        return json.loads((tmp_path / study / "result.json").read_text())

    result = experiment(corpus / "manifest.csv", "fluency")
    assert result["metrics"]["auc"]["value"] >= 0.90
    assert any("recording length" in finding["message"] for finding in result["findings"])
    assert pd.read_csv(tmp_path / "fluency/predictions.csv")["participant"].nunique() == 67

    table = pd.read_csv(corpus / "manifest.csv")
    labels = table.groupby("participant")["label"].first()
    labels[:] = np.random.default_rng(0).permutation(labels)
    table.assign(label=table["participant"].map(labels)).to_csv(tmp_path / "m.csv", index=False)
    for path in table["path"]:
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_bytes((corpus / path).read_bytes())
    auc = experiment(tmp_path / "m.csv", "shuffled")["metrics"]["auc"]
    assert auc["low"] < 0.5 < auc["high"]
