import pytest

from studies.access.models import Study
from studies.demo import voices


@pytest.fixture
def voiced_study(db, monkeypatch):
    """A small study of synthetic voices, with nothing extracted yet."""
    monkeypatch.setattr(voices, "PEOPLE", 24)
    monkeypatch.setattr(voices, "TASKS_S", {"rainbow": 2.0, "free_speech": 2.0})
    study = Study.objects.create(slug="voices", name="Voices")
    voices.populate(study)
    return study
