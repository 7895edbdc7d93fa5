"""The `landmarks` set. Systems work from the landmarks themselves; this is what tables show."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from analysis.audio import Audio
from analysis.features import Extractor, register
from analysis.features.functionals import FUNCTIONALS
from analysis.features.patterns import BASE, KINDS, Sequences, pattern_name
from analysis.landmarks import DEFAULT_DETECTOR, DETECTORS, LABELS, Landmarks, detect

LONGEST_SYLLABLE_S = 0.6
UNIGRAMS, BIGRAMS = np.arange(BASE), np.arange(BASE**2)
PAIRS = UNIGRAMS[::2] * BASE + UNIGRAMS[1::2]


@register("landmarks", version=1)
@dataclass(frozen=True)
class LandmarkSummary(Extractor):
    """Rates of landmarks and bigrams, and the durations of bigrams and onset-offset pairs."""

    detector: str = DEFAULT_DETECTOR

    @property
    def stamp(self) -> str:
        return f"{super().stamp} {DETECTORS[self.detector].version}"

    def __call__(self, audio: Audio) -> dict[str, float]:
        return summarise(detect(audio, self.detector))


def summarise(marks: Landmarks) -> dict[str, float]:
    """Rates are per second of speech, and durations in seconds.

    >>> marks = Landmarks.of([(1.0, "g+"), (1.5, "g-")], duration_s=3.0)
    >>> summarise(marks)["rate_g+g-"], summarise(marks)["pair_g_mean"]
    (2.0, 0.5)
    """
    one = Sequences.of([marks])
    values = [
        [len(marks), len(marks) / one.speech_s[0]],
        syllables(marks),
        one.measured(1, UNIGRAMS, "rate")[0],
        one.measured(2, BIGRAMS, "rate")[0],
        one.durations("bigram", BIGRAMS)[0, :, FUNCTIONALS.index("median")],
        one.durations("pair", PAIRS).ravel(),
    ]
    return dict(zip(_names(), np.concatenate(values).tolist(), strict=True))


def syllables(marks: Landmarks) -> list[float]:
    """Syllables per second without the pauses, and two measures of their irregularity.

    Meant for pa-ta-ka, where each syllable has its own onset of voicing. The measures are the
    intervals' coefficient of variation and their normalised pairwise variability index.

    >>> syllables(Landmarks.of([(t, "g+") for t in (0, 0.25, 0.5, 0.75, 3)], duration_s=4))
    [4.0, 0.0, 0.0]
    """
    gaps_s = np.diff(marks.times_s[marks.codes == LABELS.index("g+")])
    gaps_s[gaps_s > LONGEST_SYLLABLE_S] = np.nan
    pairs = 200 * abs(np.diff(gaps_s)) / (gaps_s[1:] + gaps_s[:-1])
    if np.isfinite(pairs).sum() < 2:
        return [np.nan] * 3
    mean_s = np.nanmean(gaps_s)
    return np.array([1 / mean_s, np.nanstd(gaps_s) / mean_s, np.nanmean(pairs)]).tolist()


@cache
def _names() -> list[str]:
    bigrams = [pattern_name(bigram, 2) for bigram in BIGRAMS]
    return [
        "landmark_count",
        "landmark_rate",
        *("syllable_rate", "syllable_interval_cv", "syllable_interval_npvi"),
        *(f"rate_{pattern}" for pattern in (*LABELS, *bigrams)),
        *(f"bigram_{bigram}_median" for bigram in bigrams),
        *(f"pair_{kind}_{functional}" for kind in KINDS for functional in FUNCTIONALS),
    ]
