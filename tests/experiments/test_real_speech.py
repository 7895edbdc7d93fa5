"""The whole path on real speech, through the commands. Fluency stands in for depression."""

import json

import numpy as np
import pandas as pd


def test_fluency_is_found_and_shuffled_labels_are_not(pataka, shared, tmp_path):
    corpus = shared / "data/corpora/speechocean_fluency"
    table = pd.read_csv(corpus / "manifest.csv")
    labels = table.groupby("participant")["label"].first()
    labels[:] = np.random.default_rng(0).permutation(labels)
    table.assign(score=table["participant"].map(labels)).to_csv(tmp_path / "m.csv", index=False)
    for path in table["path"]:
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_bytes((corpus / path).read_bytes())
    pataka("import_corpus", "m.csv", "--study", "fluency", check=True)

    def experiment(label):
        options = ("--system", "landmark-fusion", "--label", label, "--repeats", 1)
        pataka("experiment", "--study", "fluency", *options, "--out", "report", check=True)
        return json.loads((tmp_path / "report/result.json").read_text())

    result = experiment("label")
    assert result["metrics"]["auc"]["value"] >= 0.90
    assert any("recording length" in finding["message"] for finding in result["findings"])
    assert pd.read_csv(tmp_path / "report/predictions.csv")["participant"].nunique() == 67
    shuffled = experiment("score>=1")["metrics"]["auc"]
    assert shuffled["low"] < 0.5 < shuffled["high"]
