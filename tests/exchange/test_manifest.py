import io

import pytest
from django.core.management import call_command

from analysis.errors import Refused
from studies.access.models import Study
from studies.participants.models import Visit
from studies.recordings.models import LandmarkRow, Recording
from tests.factories import speech_wav

pytestmark = pytest.mark.django_db
CLEAN = """path,participant,sex,age,label,score,town
audio/a.wav,007,F,31,1,7.5,Zürich
audio/b.wav,007,F,31,1,7.5,Zürich
audio/c.wav,08,M,40,0,-1.25,Köln
"""


@pytest.fixture
def load(tmp_path):
    """Call it with a manifest's text or bytes. It gives what the command complained of."""
    (tmp_path / "audio").mkdir()
    for seed, name in enumerate("abc"):
        (tmp_path / f"audio/{name}.wav").write_bytes(speech_wav(0.6, seed))

    def run(table, *flags):
        (tmp_path / "m.csv").write_bytes(table if isinstance(table, bytes) else table.encode())
        run.complaints = io.StringIO()
        call_command("import_corpus", tmp_path / "m.csv", *flags, study="s", stderr=run.complaints)
        return run.complaints.getvalue()

    return run


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace(",", ";").replace("7.5", "7,5").replace("1.25", "1,25"),
        "Our corpus\n\n" + CLEAN.replace("\naudio/c", "\n,,,\n\naudio/c"),
        CLEAN.replace("path,participant", " Path , PARTICIPANT").replace("F,", "female ,"),
        CLEAN.replace("audio/", ".\\audio\\"),
    ],
)
def test_a_table_gives_one_result_however_it_was_saved(load, saved):
    assert load(saved) == ""
    columns = ("participant__code", "participant__sex", "label", "scores", "covariates")
    assert list(Visit.objects.order_by("pk").values_list(*columns)) == [
        ("007", "F", 1, {"score": 7.5}, {"town": "Zürich"}),
        ("08", "M", 0, {"score": -1.25}, {"town": "Köln"}),
    ]
    assert LandmarkRow.objects.filter(count__gt=0).count() == 3


def test_bad_files_are_named_the_rest_go_on_and_a_second_import_adds_nothing(load, tmp_path):
    good = speech_wav()
    bad = {
        "empty": (b"", "empty"),
        "cut": (good[: len(good) // 2], "cut off"),
        "silent": (good[:44] + bytes(len(good) - 44), "silen"),
        "text": (b"hello, world" * 50, "audio"),
        "list": (b"ffconcat version 1.0\nfile audio/a.wav\n", "playlist"),
    }
    for name, (content, _) in bad.items():
        (tmp_path / f"{name}.wav").write_bytes(content)
    table = CLEAN + "".join(f"{name}.wav,9\n" for name in [*bad, "gone"])
    lines = load(table).splitlines()
    for name, (_, cause) in (bad | {"gone": (b"", "no such file")}).items():
        assert sum(cause in line.partition(f"{name}.wav: ")[2] for line in lines) == 1, lines
    assert Recording.objects.filter(status="ready").count() == 3
    before = Recording.objects.count()
    load(table)
    assert Recording.objects.count() == before


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (CLEAN + "audio/c.wav,007,F,31,0\n", "007, visit 1, has label 1 in row 2 but 0 in row 5"),
        ("path,participant,phq9\naudio/a.wav,1,28\n", "row 2: phq9 28 is outside 0 to 27"),
        ('path,participant,score\naudio/a.wav,1,"1,234"\n', "ambiguous"),
        ("path,participant\n../a.wav,1\n", "outside the corpus's folder"),
        ("path,participant\nC:\\a.wav,1\n", "outside the corpus's folder"),
        ("path,participant\naudio/a.wav,\n", "participant is empty"),
        ("path,participant,score\naudio/a.wav,1,7,5\n", "more cells than the header"),
        ("file,speaker\naudio/a.wav,1\n", "no header row with the columns path and participant"),
    ],
)
def test_a_wrong_table_is_refused_whole_with_the_cause(load, table, message):
    with pytest.raises(Refused) as refusal:
        load(table)
    assert message in f"{refusal.value} {load.complaints.getvalue()}"
    assert not Study.objects.exists()


def test_a_dry_run_writes_nothing(load):
    load(CLEAN, "--dry-run")
    assert not Study.objects.exists()


def test_a_stored_label_changes_only_on_request(load):
    load(CLEAN)
    with pytest.raises(Refused):
        load(CLEAN.replace("40,0", "40,1"))
    assert "08, visit 1 already has label 0, not 1" in load.complaints.getvalue()
    load(CLEAN.replace("40,0", "40,1"), "--update")
    assert Visit.objects.filter(label=1).count() == 2
