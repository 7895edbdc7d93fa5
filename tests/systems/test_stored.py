"""The model file."""

import io
import json
import pickle
import zipfile

import numpy as np
import pytest
import skops.io
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from analysis.errors import Refused
from analysis.evaluation.baselines import FromCues
from analysis.evaluation.splits import with_inner_folds
from analysis.features.inputs import stamp
from analysis.systems import SYSTEMS, stored
from analysis.systems.stored import CARD, STATE, Model


def fitted(system, data):
    card = {"classes": data.classes, "tasks": [], "stamps": {n: stamp(n) for n in system.needs}}
    return Model(system.fit(with_inner_folds(data)), card)


def load(content):
    return Model.load(io.BytesIO(content))


def members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def packed(contents):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return file.getvalue()


@pytest.fixture
def small(spoken):
    return fitted(FromCues(("sex",)), spoken(()))


@pytest.mark.parametrize(
    ("name", "options"),
    [*((name, {}) for name in SYSTEMS), ("landmark-durations", {"tasks": "equal"})],
)
def test_every_system_scores_the_same_from_its_file_which_holds_nobody(name, options, spoken):
    system = SYSTEMS[name].system(options)
    data = spoken(system.needs)
    model = fitted(system, data)
    content = model.to_bytes()
    assert load(content).predictions(data.unlabelled()) == model.predictions(data)
    inside = b"".join(members(members(content)[STATE]).values())
    assert b'"inner_"' not in inside and b'"decision_"' in inside
    assert not any(f'"{person}'.encode() in inside for person in data.table["participant"])
    assert len(system.inner_) == 24


@pytest.mark.parametrize(
    "kind", [SVC, KNeighborsClassifier, RandomForestClassifier, LogisticRegression, GaussianNB]
)
def test_a_system_may_hold_the_common_classifiers(kind, small):
    x = np.random.default_rng(0).normal(size=(40, 3))
    small.system.extra_ = kind().fit(x, x[:, 0] > 0)
    again = load(small.to_bytes()).system.extra_
    assert (again.predict(-x) == small.system.extra_.predict(-x)).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({CARD: json.dumps({"format": 2})}, "format 2.*Upgrade"),
        ({CARD: "[]"}, "damaged"),
        ({CARD: json.dumps({"format": 1, "card": {"stamps": {}}})}, "lacks classes, tasks"),
        ({STATE: pickle.dumps(1)}, "damaged"),
        ({STATE: skops.io.dumps(SVC())}, "no trained system"),
        ({STATE: skops.io.dumps([json.JSONDecoder])}, "will not load: json.decoder.JSONDecoder"),
        ({STATE: skops.io.dumps([stamp])}, "will not load: analysis.features.inputs.stamp"),
    ],
    ids=range(7),
)
def test_a_wrong_file_is_refused_with_the_cause(change, cause, small):
    with pytest.raises(Refused, match=cause):
        load(packed(members(small.to_bytes()) | change))


def test_another_archive_or_an_oversized_one_is_refused(small, monkeypatch):
    with pytest.raises(Refused, match="an archive, but no Pataka model"):
        load(packed({"notes.txt": "hello"}))
    monkeypatch.setitem(stored.MOST_BYTES, STATE, 100)
    with pytest.raises(Refused, match="too large"):
        load(small.to_bytes())


def test_damage_anywhere_is_refused_or_harmless(small, spoken, tmp_path):
    content, data, path = small.to_bytes(), spoken(()), tmp_path / "model"
    for place in [*range(0, len(content), 97), *range(len(content) - 150, len(content))]:
        with pytest.raises(Refused):
            load(content[:place])
        path.write_bytes(content[:place] + bytes([content[place] ^ 255]) + content[place + 1 :])
        try:
            with path.open("rb") as file:
                assert Model.load(file).predictions(data) == small.predictions(data)
        except Refused as reason:
            assert "model" in str(reason)


@pytest.mark.parametrize("need", ["marks", "quality"])
def test_a_model_of_other_features_is_never_loaded(need, small):
    small.card["stamps"][need] = "0"
    with pytest.raises(Refused, match=r"of version “0”.*Retrain"):
        load(small.to_bytes())
