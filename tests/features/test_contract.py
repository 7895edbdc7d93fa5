"""What every registered feature set promises."""

import numpy as np
import pytest

from analysis.audio import Audio
from analysis.audio.synthesis import Voice, speak
from analysis.errors import Refused
from analysis.features import EXTRACTORS, extractor

RNG = np.random.default_rng(0)
SPEECH = speak(Voice(), seconds=3, rng=RNG)
AWKWARD = {
    "a click": Audio(RNG.normal(0, 0.1, 80), 16_000),
    "hiss": Audio(RNG.normal(0, 0.1, 16_000), 16_000),
    "narrow band": Audio(SPEECH.samples[::2], 8_000),
}


@pytest.mark.parametrize("name", EXTRACTORS)
@pytest.mark.parametrize("sound", AWKWARD)
def test_awkward_audio_gives_the_same_columns_and_nothing_infinite(name, sound):
    values = extractor(name)(AWKWARD[sound])
    assert list(values) == list(extractor(name)(SPEECH))
    assert not np.isinf(list(values.values())).any()


def test_no_two_sets_share_a_column():
    columns = [column for each in EXTRACTORS.values() for column in each(SPEECH)]
    assert len(columns) == len(set(columns))


def test_an_unknown_set_is_refused_with_the_choices():
    with pytest.raises(Refused, match=r"no feature set “pitch”.*quality"):
        extractor("pitch")
