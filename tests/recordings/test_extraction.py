import io

import numpy as np
import pytest
from django.core.files.storage import default_storage

from analysis.audio import decode
from analysis.features import STANDARD_SETS, extractor
from analysis.landmarks import detect
from studies.experiments.tables import load_input
from studies.recordings import jobs
from studies.recordings.extraction import lacking, load_features, load_landmarks
from studies.recordings.models import Recording
from tests.factories import make_recording, make_study, make_visit, speech_wav


@pytest.fixture
def recording(db):
    recording = make_recording(make_visit(make_study()))
    jobs.analyse(recording.pk)
    return recording


def test_stored_values_are_those_of_the_library(recording):
    audio, pk = decode(io.BytesIO(speech_wav())), recording.pk
    assert load_landmarks([pk])[pk].to_bytes() == detect(audio).to_bytes()
    for name in STANDARD_SETS:
        assert load_features([pk], name)[pk] == pytest.approx(extractor(name)(audio), nan_ok=True)


def test_stale_values_are_never_served_and_are_computed_again(recording):
    recording.feature_rows.filter(set="quality").update(stamp="older")
    assert load_features([recording.pk], "quality") == {}
    assert lacking(Recording.objects.all(), ["landmarks"]) == []
    assert lacking(Recording.objects.all(), STANDARD_SETS) == [recording.pk]
    jobs.analyse(recording.pk)
    assert lacking(Recording.objects.all(), STANDARD_SETS) == []
    assert recording.feature_rows.count() == 2


def test_a_second_run_does_not_touch_the_audio(recording):
    recording.audio.storage.delete(recording.audio.name)
    jobs.analyse(recording.pk)
    assert Recording.objects.get().status == "ready"


def test_frames_are_cached_outside_the_database_and_stale_ones_are_deleted(transactional_db):
    recording = make_recording(make_visit(make_study()))
    jobs.analyse(recording.pk, ["mfcc.frames"])
    (first,) = load_input("mfcc.frames", [recording.pk])
    recording.feature_rows.update(stamp="older")
    jobs.analyse(recording.pk, ["mfcc.frames"])
    (second,) = load_input("mfcc.frames", [recording.pk])
    assert not default_storage.exists(first.file)
    np.testing.assert_array_equal(
        second, extractor("mfcc.frames")(decode(io.BytesIO(speech_wav())))
    )
