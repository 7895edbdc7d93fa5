"""Pitch and formants against Praat's and against known answers."""

import numpy as np
import parselmouth
import pytest
from scipy.signal import lfilter

from analysis.audio import Audio, at_rate, decode
from analysis.audio.formants import formants
from analysis.audio.pitch import pitch
from analysis.audio.synthesis import vowel


@pytest.fixture(params=["voicesauce", "aligned/librispeech"])
def takes(request, shared):
    """Each take for us and for Praat, cut and padded so that Praat's frames fall on ours."""
    folder = shared / "data" / request.param
    pairs = []
    for path in sorted([*folder.glob("*.wav"), *folder.glob("*.flac")])[:7]:
        samples = at_rate(decode(path), 16_000).samples
        samples = samples[: (len(samples) - 1) // 160 * 160 + 1]
        sound = parselmouth.Sound(np.pad(samples.astype(float), 80), 16_000, start_time=-0.005)
        pairs.append((Audio(samples, 16_000), sound))
    assert pairs
    return pairs


def test_voicing_and_f0_agree_with_praat(takes):
    ours, theirs = [], []
    for audio, sound in takes:
        track = sound.to_pitch_ac(time_step=0.01, pitch_floor=60, pitch_ceiling=500)
        ours.extend(pitch(audio).f0_hz[np.rint(track.xs() * 100).astype(int)])
        theirs.extend(track.selected_array["frequency"])
    ours, theirs = np.array(ours), np.array(theirs)
    assert np.mean(np.isfinite(ours) == (theirs > 0)) >= 0.98
    assert np.nanpercentile(abs(ours[theirs > 0] / theirs[theirs > 0] - 1), 95) < 0.005


def test_formants_agree_with_praat(takes):
    errors = []
    for audio, sound in takes:
        track = sound.to_formant_burg(time_step=0.01)
        for n in np.flatnonzero(pitch(audio).voiced):
            theirs = [track.get_value_at_time(number, n / 100) for number in (1, 2, 3)]
            errors.append(abs(formants(audio)[n, :3] - theirs))
    assert (np.nanpercentile(errors, 90, axis=0) < 10).all()


@pytest.mark.parametrize("f0_hz", [65, 120, 250, 480])
def test_a_vowel_has_its_f0(f0_hz):
    track = pitch(vowel(1, f0_hz=f0_hz))
    assert track.f0_hz[20:80] == pytest.approx(f0_hz, rel=0.02)
    assert (track.strength[20:80] > 0.7).all()


@pytest.mark.parametrize("rate", [8000, 16_000, 44_100])
def test_planted_resonances_are_found_at_any_rate(rate):
    planted = np.array([600, 1400, 2500, 3500, 4500])
    poles = np.exp((2j * planted - 80) * np.pi / 11_000)
    noise = np.random.default_rng(0).normal(0, 0.001, 33_000)
    sound = Audio(lfilter([1], np.poly([*poles, *poles.conj(), 0.97]).real, noise), 11_000)
    found = np.nanmedian(formants(at_rate(sound, rate))[:, :3], axis=0)
    assert found == pytest.approx(planted[:3], rel=0.05)


@pytest.mark.parametrize("length", [0, 1, 159, 160, 700, 40_000])
@pytest.mark.parametrize("level", [0, 0.1])
def test_silence_and_hiss_of_any_length_have_their_frames_and_no_voice(length, level):
    audio = Audio(np.random.default_rng(0).normal(0, level, length), 16_000)
    track = pitch(audio)
    assert len(track.f0_hz) == len(formants(audio)) == length // 160
    assert track.f0_hz.dtype == np.float32
    assert not track.voiced.any()
    assert ((track.strength >= 0) & (track.strength < 0.5)).all()
    assert np.isnan(formants(audio, voiced_only=True)).all()
