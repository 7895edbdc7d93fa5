"""The README's quick start and the manual's Python examples work as they are written."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.factories import speech_wav

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NEEDS_A_SERVER = {"api.md"}  # tests/test_tutorials.py runs it against the demo
PRELUDE = """
import os, django, plotly.io
plotly.io.show = lambda figure, *args, **kwargs: figure.to_json()
os.environ["DJANGO_SETTINGS_MODULE"] = "pataka.settings"
django.setup()
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "corpus").mkdir()
    for n in range(14):
        (tmp_path / f"corpus/{n}.wav").write_bytes(speech_wav(n))
    rows = "".join(f"{n}.wav,p{n},{n % 2 * 15}\n" for n in range(14))
    (tmp_path / "corpus/manifest.csv").write_text("path,participant,phq9\n" + rows)
    shutil.copytree(tmp_path / "corpus", tmp_path / "trial")
    rows = "".join(f"{n}.wav,p{n // 2},{n % 2},{n % 2 * n}\n" for n in range(14))
    (tmp_path / "trial/manifest.csv").write_text("path,participant,visit,phq9\n" + rows)
    for name in ("take.wav", "take.m4a"):
        (tmp_path / name).write_bytes(speech_wav(seconds=4))


def test_the_quick_start(corpus, pataka, tmp_path):
    lines = "".join(blocks(PAGES[0], "sh")).splitlines()
    for line in (line for line in lines if line.startswith("pataka ")):
        pataka(*shlex.split(line)[1:], check=True)
    assert "ensemble" in (tmp_path / "report/report.html").read_text()


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if blocks(p, "python") and p.name not in NEEDS_A_SERVER],
    ids=lambda p: p.name,
)
def test_python_examples(page, corpus, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", f"{ROOT}:{ROOT / 'platform'}")
    code = PRELUDE + "\n".join(blocks(page, "python"))
    ended = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert ended.returncode == 0, ended.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r'(?:\]\(|src=")([\w./-]+\.(?:md|png))', page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
