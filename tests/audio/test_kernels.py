"""The fast kernels behind the detectors, against their plain definitions."""

import numpy as np
import pytest
from scipy import signal

from analysis.audio import Audio, frames, network, periodicity, vad
from analysis.audio.activity import phrases, variances
from analysis.landmarks import frontend, robust

RNG = np.random.default_rng(0)
NOISE = RNG.standard_normal(20_000).astype(np.float32)


@pytest.mark.parametrize("steps", [1, 3, 63, 64, 65, 1700])
@pytest.mark.parametrize("detector", [vad, robust])
def test_the_network_is_a_dilated_convolution(detector, steps):
    stored = {name: array.astype(float) for name, array in np.load(detector.WEIGHTS).items()}
    rows = RNG.standard_normal((stored["first"].shape[1], steps), np.float32)
    state = stored["first"] @ rows + stored["first_bias"]
    for layer, bias, gap in zip(
        stored["layers"], stored["biases"], detector.DILATIONS, strict=True
    ):
        padded, taps = np.pad(state, ((0, 0), (gap, gap))), enumerate(np.split(layer, 3))
        state += np.maximum(sum(tap @ padded[:, k * gap :][:, :steps] for k, tap in taps) + bias, 0)
    found = network.forward(rows, network.load_weights(detector.WEIGHTS), detector.DILATIONS)
    np.testing.assert_allclose(found, stored["last"] @ state + stored["last_bias"], atol=2e-4)


@pytest.mark.parametrize("pool", [1, 5])
def test_band_power_is_that_of_a_fourier_transform(pool):
    sos = signal.butter(2, periodicity.RUMBLE_HZ, "high", fs=16_000, output="sos")
    filtered = signal.sosfilt(sos, NOISE - NOISE[0])
    rows = frames(np.pad(filtered, 48), length=96, hop=32)[: len(NOISE) // 32]
    power = abs(np.fft.rfft(rows * signal.get_window("hann", 96), norm="forward")) ** 2
    hz = np.fft.rfftfreq(96, 1 / 16_000).round(6)
    bands = [power[:, (low <= hz) & (hz < high)].sum(axis=1) for low, high in robust.BANDS_HZ]
    found = frontend.tracks(Audio(NOISE, 16_000), robust.BANDS_HZ, pool).power
    np.testing.assert_allclose(found, np.reshape(bands, (len(bands), -1, pool)).mean(axis=2), 2e-3)


def test_variances_are_numpys():
    np.testing.assert_allclose(variances(NOISE + 3, 160), NOISE.reshape(-1, 160).var(axis=1), 1e-4)


def test_phrases_cover_the_mask_and_lie_a_pause_apart():
    for gap in range(1, 40):
        mask = RNG.random(RNG.integers(60)) < RNG.random()
        spans, spoken = phrases(mask, gap % 5 + 1), np.flatnonzero(mask)
        groups = np.split(spoken, np.flatnonzero(np.diff(spoken) > gap % 5 + 1) + 1)
        assert spans.tolist() == [[each[0], each[-1] + 1] for each in groups if len(each)]
