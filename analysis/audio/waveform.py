"""A recording in memory, with a cache of the analyses that were made of it."""

import functools
import inspect
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

import numpy as np
import soxr
from numpy.typing import ArrayLike, NDArray

Samples = NDArray[np.float32]


class Stimulus(NamedTuple):
    """A Stroop word: when it appeared, from the first sample, and whether it named its own ink."""

    onset_s: float
    congruent: bool


@dataclass(frozen=True, eq=False)
class Audio:
    """Mono float32 samples with full scale at 1, their rate in Hz, and what the speaker saw."""

    samples: Samples
    rate: int
    stimuli: tuple[Stimulus, ...] = ()
    _results: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        samples = np.ascontiguousarray(self.samples, np.float32).view()
        if samples.ndim != 1 or self.rate <= 0:
            raise ValueError(f"need one channel and a rate, got {samples.shape} at {self.rate} Hz")
        samples.flags.writeable = False  # shared results would go stale
        object.__setattr__(self, "samples", samples)

    @property
    def duration_s(self) -> float:
        return len(self.samples) / self.rate


def shared[Analysis: Callable[..., Any]](analysis: Analysis) -> Analysis:
    """Keep the result of `analysis(audio, ...)` on that `Audio`, for each set of options.

    Options must be hashable. Every caller gets the same object, so none may change it.
    """
    _, *options = inspect.signature(analysis).parameters.values()
    names, defaults = [each.name for each in options], [each.default for each in options]

    @functools.wraps(analysis)
    def once(audio: Audio, *args: Any, **kwargs: Any) -> Any:
        rest = map(kwargs.get, names[len(args) :], defaults[len(args) :], strict=True)
        key = (analysis, *args, *rest)
        if key not in audio._results:
            audio._results[key] = analysis(audio, *args, **kwargs)
        return audio._results[key]

    return cast(Analysis, once)


def at_rate(audio: Audio, rate: int) -> Audio:
    """The same sound at `rate` Hz, resampled at most once.

    >>> len(at_rate(Audio(np.zeros(480), 48_000), 16_000).samples)
    160
    """
    return audio if audio.rate == rate else _resampled(audio, rate)


@shared
def _resampled(audio: Audio, rate: int) -> Audio:
    return Audio(soxr.resample(audio.samples, audio.rate, rate), rate)


def opening(audio: Audio, seconds: int) -> Audio:
    """The first seconds, or all of it if it is no longer."""
    return _cut(audio, seconds) if audio.duration_s > seconds else audio


@shared
def _cut(audio: Audio, seconds: int) -> Audio:
    shown = tuple(each for each in audio.stimuli if each.onset_s < seconds)
    return Audio(audio.samples[: seconds * audio.rate], audio.rate, shown)


def frames(samples: NDArray[Any], *, length: int, hop: int) -> NDArray[Any]:
    """A read-only view with a row of `length` samples every `hop`; whole frames only.

    >>> frames(np.arange(6), length=3, hop=2).tolist()
    [[0, 1, 2], [2, 3, 4]]
    """
    if len(samples) < length:
        return np.empty((0, length), samples.dtype)
    shape, step = ((len(samples) - length) // hop + 1, length), samples.itemsize
    rows = np.ndarray(shape, samples.dtype, np.ascontiguousarray(samples), 0, (hop * step, step))
    rows.flags.writeable = False
    return rows


def decibels(power: ArrayLike) -> NDArray[Any]:
    """Power in dB. Zero gives -300 dB, so that differences stay finite."""
    return 10 * np.log10(np.maximum(power, 1e-30))
