import re
import subprocess
import sys

import numpy as np
import parselmouth
import pytest
from hypothesis import given
from hypothesis import strategies as st
from parselmouth.praat import call

from analysis.audio import Audio, at_rate, decode
from analysis.audio.synthesis import ROOM_TONE, Voice, speak, vowel
from analysis.landmarks import DETECTORS, LABELS, RATE, Landmarks, detect, frontend

each_detector = pytest.mark.parametrize("detector", DETECTORS)


def speech(seed=0, **voice):
    return speak(Voice(**voice), seconds=6, rng=np.random.default_rng(seed))


def noise(seconds, *, slope=0.0):
    count = round(seconds * RATE)
    spectrum = np.fft.rfft(np.random.default_rng(1).standard_normal(count))
    samples = np.fft.irfft(spectrum / np.maximum(np.fft.rfftfreq(count, 1 / RATE), 20) ** slope)
    return samples * ROOM_TONE / samples.std()


def found_in(samples, detector):
    return detect(Audio(samples, RATE), detector)


def agreement(first, second, shift_s=0):
    hits = sum(any(a == b and abs(t + shift_s - u) < 0.01 for u, b in second) for t, a in first)
    return hits / max(len(first), len(second))


@each_detector
@pytest.mark.parametrize("f0_hz", [75, 120, 400])
@pytest.mark.parametrize("seconds", [0.5, 10])
def test_a_vowel_is_one_voiced_run(detector, f0_hz, seconds):
    marks = found_in(np.r_[noise(0.3), vowel(seconds, f0_hz=f0_hz).samples, noise(0.3)], detector)
    assert marks.labels == ["g+", "p+", "p-", "g-"]
    assert marks.times_s == pytest.approx([0.3, 0.3, 0.3 + seconds, 0.3 + seconds], abs=0.02)


@each_detector
@pytest.mark.parametrize("slope", [0, 0.5, 1])
def test_steady_noise_has_no_landmarks(detector, slope):
    assert len(found_in(100 * noise(60, slope=slope), detector)) == 0


@each_detector
@pytest.mark.parametrize("count", [0, 1, 500, 16_000])
def test_silence_has_no_landmarks(detector, count):
    assert len(found_in(np.zeros(count), detector)) == 0


@each_detector
def test_room_tone_gain_and_offset_change_next_to_nothing(detector):
    audio = speech()
    padded = np.r_[noise(30), audio.samples, noise(30)]
    assert agreement(detect(audio, detector), found_in(padded, detector), shift_s=30) > 0.95
    assert agreement(detect(audio, detector), found_in(audio.samples / 100 + 0.1, detector)) > 0.95


@each_detector
def test_blocks_leave_no_seams(detector, monkeypatch):
    whole = detect(speech(), detector)
    monkeypatch.setattr(frontend, "BLOCK_FRAMES", 250)
    assert detect(speech(), detector) == whole


@each_detector
@given(st.integers(0, 999), st.floats(70, 350), st.sampled_from([8_000, 16_000, 44_100]))
def test_g_and_p_alternate_and_p_lies_inside_g(detector, seed, f0_hz, rate):
    labels = detect(at_rate(speech(seed, f0_hz=f0_hz), rate), detector).labels
    voicing = "".join(label for label in labels if label[0] in "gp")
    assert re.fullmatch(r"(g\+(p\+p-)*g-)+", voicing)


@given(st.lists(st.tuples(st.floats(0, 7200), st.sampled_from(LABELS))), st.booleans())
def test_storage_is_lossless(pairs, whole_ms):
    pairs = [(round(time_s, 3) if whole_ms else time_s, label) for time_s, label in pairs]
    marks = Landmarks.of(pairs, duration_s=7200)
    assert sorted(Landmarks.from_bytes(marks.to_bytes())) == sorted(pairs)


def test_praat_reads_the_textgrid(tmp_path):
    marks = Landmarks.of([(0.1, "p+"), (0.1, "g+"), (0.5, "g-")], duration_s=1)
    (tmp_path / "a.TextGrid").write_text(marks.to_textgrid())
    grid = parselmouth.read(str(tmp_path / "a.TextGrid"))
    assert call(grid, "Get label of point", 1, 2) == "g-"
    assert call(grid, "Get time of point", 2, 1) == 0.1


def test_importing_is_light():
    probe = "import sys, analysis.landmarks; sys.exit(bool({'numba', 'scipy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", probe]).returncode == 0


@each_detector
def test_p_agrees_with_praats_voicing(detector, shared):
    agreed = []
    for path in sorted((shared / "data/aligned/cmu_arctic").glob("*.flac")):
        audio = decode(path)
        pitch = parselmouth.Sound(audio.samples.astype(float), audio.rate).to_pitch_ac()
        edges_s = [time_s for time_s, label in detect(audio, detector) if label[0] == "p"]
        periodic = np.searchsorted(edges_s, pitch.xs()) % 2 == 1
        agreed.extend(periodic == (pitch.selected_array["frequency"] > 0))
    assert np.mean(agreed) > 0.9
