import csv
import io
import json

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.urls import reverse

from analysis.errors import Refused
from analysis.features.inputs import Imported
from studies.recordings.extraction import load_input
from studies.recordings.imported_sets import import_features
from studies.recordings.models import FeatureRow, Recording
from studies.recordings.stores import stored_sets
from tests.access.forms import fields_of
from tests.factories import make_member, make_recording, make_study, make_visit, speech_wav


@pytest.fixture
def study(db):
    study = make_study()
    for n, name in enumerate(["a/one.wav", "b/one.wav", "b/Zoë.wav"]):
        make_recording(make_visit(study, f"p{n}"), speech_wav(n), name=name)
    return study


@pytest.fixture
def bring(study, tmp_path):
    def imported(text, name="mine", **options):
        (tmp_path / "table.csv").write_text(text, "utf-8")
        return " ".join(import_features(study, name, tmp_path / "table.csv", **options))

    return imported


def stored(name="mine"):
    return dict(FeatureRow.objects.filter(set=name).values_list("recording__name", "values"))


@pytest.mark.stack
def test_a_table_as_a_spreadsheet_saves_it_becomes_a_set(study, bring):
    rows = ["0;C:\\data\\a\\ONE.wav;1,5;-2e-3;1;x", "1;./b/one.wav;NA;7;0;y", "2;lost.wav;1;1;1;z"]
    said = bring("\n".join(["\ufeff;Path;F0;f0;label;note", *rows]))
    assert stored() == {"a/one.wav": {"F0": 1.5, "f0": -0.002}, "b/one.wav": {"F0": None, "f0": 7}}
    assert "Imported 2 features of 2 recordings" in said
    for words in ("not the speech: label", "no numbers: note", "study: lost.wav", "row: b/Zoë.wav"):
        assert words in said
    ids = list(Recording.objects.order_by("pk").values_list("pk", flat=True)[:2])
    np.testing.assert_array_equal(load_input("mine", ids), [[1.5, -0.002], [np.nan, 7]])
    assert stored_sets(Recording.objects.all()) == [Imported("mine")]


def test_a_row_whose_visit_lost_its_zero_in_a_spreadsheet_still_fits(study, bring):
    study.participants.get(code="p0").visits.update(name="01")
    bring("path,participant,visit,x\none.wav,P0,1,5")
    assert stored() == {"a/one.wav": {"x": 5}}


def test_a_visit_fits_in_any_spelling_that_a_manifest_may_have(study, bring):
    study.participants.get(code="p0").visits.update(name="week 6")
    bring("path,visit,x\none.wav,Week_6,5")
    assert stored() == {"a/one.wav": {"x": 5}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("path,x\na/one.wav,1\nb/one.wav,1.2.3", "Line 3: x is '1.2.3'"),
        ("path,x\na/one.wav,1\nb/one.wav,high", "Line 3: x is 'high'"),
        ('path,x,y\na/one.wav,"1,234",1', "decimals or thousands"),
        ("path,x\na/one.wav,1\na/one.wav,2", "Line 3: an earlier row has other values"),
        ("path;x;y\na/one.wav;1.200;0,5", "x is '1.200'.*decimals or thousands"),
        ("path,x\none.wav,1", "fits 2 recordings"),
        ("path,x,y\na/one.wav,(2.5),1", r"x is '\(2.5\)'"),
        ("path,participant,x\na/one.wav,p1,1", r"a/one.wav \(participant p1\)"),
        ("path,x\nc/one.wav,1", "No row is of a recording"),
        ("path,x,x\na/one.wav,1,2", "more than one column"),
        ("path,phq9\na/one.wav,1", "no column of features"),
        ("path,x\na/one.wav,1,5", "more cells"),
        ("file,x\na/one.wav,1", "the columns path"),
    ],
)
def test_a_doubtful_table_is_refused_whole(text, cause, bring):
    with pytest.raises(Refused, match=cause):
        bring(text)
    assert not stored()


@pytest.mark.parametrize("name", ["Timing", "marks", "a,b", "x.frames", ""])
def test_a_name_that_would_mean_something_else_is_refused(name, bring):
    with pytest.raises(Refused, match="name"):
        bring("path,x\na/one.wav,1", name)


@pytest.mark.stack
def test_a_second_import_adds_rows_and_loses_none_unless_asked(bring):
    other = make_study("other")
    theirs = make_recording(make_visit(other), name="elsewhere.wav")
    FeatureRow.objects.create(recording=theirs, set="mine", stamp="imported", values={"x": 9})
    bring("path,x\na/one.wav,1\nb/one.wav,2")
    assert "replaced the values of 1 recording" in bring("path,x\nb/one.wav,3\nZoe\u0308.wav,4")
    assert {row["x"] for row in stored().values()} == {9, 1, 3, 4}
    with pytest.raises(Refused, match="other columns than this table: x, y"):
        bring("path,y\na/one.wav,1")
    bring("path,y,empty\na/one.wav,1,", replace=True)
    assert stored() == {"elsewhere.wav": {"x": 9}, "a/one.wav": {"y": 1, "empty": None}}


@pytest.mark.parametrize("layout", [[], ["--bids"]])
def test_an_exports_paths_find_their_excerpts_and_its_files_their_copies(study, tmp_path, layout):
    make_recording(study.participants.get(code="p0").visits.get(), name="a/one.wav", start_s=1)
    quiet = {"stdout": io.StringIO(), "stderr": io.StringIO()}
    call_command("export_study", "--study", "mood", "--out", tmp_path / "out", *layout, **quiet)
    rows = list(csv.DictReader((tmp_path / "out/manifest.csv").open(encoding="utf-8-sig")))
    text = "\n".join(
        f"{r['path']},{r['start_s']},{r['participant'][1]}.{r['start_s'][0]}" for r in rows
    )
    for folder in (tmp_path, tmp_path / "out"):
        (folder / "table.csv").write_text(f"path,start_s,x\n{text}")
    copy = make_study("copy")
    make_recording(make_visit(copy, "q"), speech_wav(2), name="renamed.wav")

    call_command("import_features", tmp_path / "table.csv", study="mood", set="x", **quiet)
    call_command("import_features", tmp_path / "out/table.csv", study="copy", set="x", **quiet)
    found = FeatureRow.objects.filter(set="x").order_by("recording").values_list("values__x")
    assert [x for (x,) in found] == [0.0, 1.0, 2.0, 0.1, 2.0]


def test_the_page_imports_once_and_an_old_page_overwrites_nothing(study, client):
    client.force_login(make_member(study, "analyst"))
    url = reverse("recordings:imported_sets", args=["mood"])
    first, second = (fields_of(client.get(url), "Import") for _ in range(2))

    def send(fields, text):
        given = {"name": "mine", "table": SimpleUploadedFile("mine.csv", text.encode())}
        return client.post(url, fields | given, follow=True).text

    assert "mine.csv needs to be a table" in send(first, "nothing")
    assert "Imported 1 feature of 1 recording" in send(first, "path,<b>\na/one.wav,1")
    assert "changed after you opened" in (page := send(second, "path,<b>\na/one.wav,2"))
    assert "1: &lt;b&gt;" in page
    assert stored() == {"a/one.wav": {"<b>": 1}}


def test_an_experiment_finds_what_was_planted_in_an_imported_set(db, tmp_path):
    study, rng, lines = make_study(), np.random.default_rng(0), ["path,planted,noise"]
    for n in range(21):
        make_recording(make_visit(study, f"p{n}", label=n % 2), speech_wav(n, 0.5), name=f"{n}.wav")
        lines.append(f"{n}.wav,{n % 2 + rng.normal(0, 0.1)},{rng.normal()}")
    (tmp_path / "mine.csv").write_text("\n".join(lines[:-1]))
    import_features(study, "mine", tmp_path / "mine.csv")

    def run(features):
        options = ["--system", "linear", "--option", f"features={features}", "--repeats", "1"]
        call_command("experiment", *options, study="mood", out=tmp_path, stdout=io.StringIO())
        return json.loads((tmp_path / "result.json").read_text())

    result = run("mine")
    assert result["metrics"]["auc"]["value"] == 1
    assert [(row["recording"], row["reason"]) for row in result["exclusions"]] == [
        ("20.wav", "the imported set mine has no row for it")
    ]
    with pytest.raises(Refused, match=r"no feature set “mien”.*mine"):
        run("mien")


def test_a_covariate_that_could_be_the_label_is_no_feature(study, bring):
    study.participants.get(code="p0").visits.update(covariates={"madrs_total": "31"})
    assert "not the speech: MADRS total" in bring("path,MADRS total,x\na/one.wav,31,5")
    assert stored() == {"a/one.wav": {"x": 5}}


def test_what_praat_could_not_measure_is_missing(bring):
    bring("path\tjitter\na/one.wav\t--undefined--\nb/one.wav\t0.01")
    assert stored() == {"a/one.wav": {"jitter": None}, "b/one.wav": {"jitter": 0.01}}
