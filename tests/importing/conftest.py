import io

import pytest
from django.core.management import call_command

from studies.importing.management.commands import import_corpus
from tests.factories import speech_wav
from tests.importing.output import refusal_with


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "corpus/a").mkdir(parents=True)
    for seed in range(6):
        (tmp_path / f"corpus/a/{seed}.wav").write_bytes(speech_wav(seed))
    return tmp_path / "corpus"


@pytest.fixture
def run(db, folder):
    """Import a table into the study "mood", and give what the command said."""

    def run(table, *options):
        (folder / "manifest.csv").write_bytes(table.encode() if isinstance(table, str) else table)
        out = io.StringIO()
        with refusal_with(out):
            call_command("import_corpus", folder, "--study=mood", *options, stdout=out, stderr=out)
        return out.getvalue()

    return run


@pytest.fixture
def load(run, monkeypatch):
    """As `run`, from a header and rows that start with a file's number. Nothing is analysed."""
    for step in ("begin", "complete"):
        monkeypatch.setattr(import_corpus.Extraction, step, lambda *args, **kwargs: "")

    def load(header, *rows, options=()):
        lines = (f"a/{row[0]}.wav{row[1:]}\n" for row in rows)
        return run(f"path,participant,{header}\n{''.join(lines)}", *options)

    return load
