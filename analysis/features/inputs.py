"""The inputs that a system can read of a recording. Each is one version of one measurement."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np

from analysis.audio import Audio, opening
from analysis.errors import Refused
from analysis.features import EXTRACTORS, VectorExtractor, extractor
from analysis.landmarks import DEFAULT_DETECTOR, DETECTORS, Landmarks, detect

Storage = Literal["values", "array", "landmarks"]
IMPORTED = "imported"  # the stamp of every imported set


@dataclass(frozen=True)
class Input:
    """Values are stored under `name` and `stamp`, in the form that `storage` names."""

    tag: ClassVar[str]  # stands for the class in model files and queued jobs, so never changes

    @property
    def name(self) -> str:
        raise NotImplementedError

    @property
    def stamp(self) -> str:
        """The version, with anything else that the values depend on. Refuses an unknown one."""
        raise NotImplementedError

    @property
    def storage(self) -> Storage:
        return "values"

    @property
    def computable(self) -> bool:
        """Whether Pataka can compute it from audio."""
        return True

    @property
    def requires(self) -> tuple[Input, ...]:
        """The inputs that `derive` takes."""
        return ()

    @property
    def derived_up_to_s(self) -> float:
        """For a recording up to this long, the value comes from `derive` and is not stored."""
        return -math.inf

    def prepare(self) -> None:
        """Fetch whatever `measure` needs, or refuse with the remedy."""

    def measure(self, audio: Audio) -> Any:
        raise NotImplementedError

    def explained(self, audio: Audio) -> tuple[Any, str]:
        """The value, and why any of it is undefined."""
        return self.measure(audio), ""

    def derive(self, *required: Any) -> Any:
        raise NotImplementedError

    def stack(self, values: Sequence[Any]) -> Any:
        """Combine many recordings' values into what a dataset holds: a table or an object array."""
        if self.storage != "values":
            return np.fromiter(values, object, len(values))
        import pandas as pd

        return pd.DataFrame(values, dtype=float).sort_index(axis=1)

    def compute(self, recordings: Iterable[Audio]) -> Any:
        return self.stack([self.measure(audio) for audio in recordings])

    def to_json(self) -> dict[str, Any]:
        return {"input": self.tag, **self._fields(), "stamp": self.stamp}

    def _fields(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def _from_fields(cls, **fields: Any) -> Self:
        return cls(**fields)

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Marks(Input):
    """The landmarks themselves."""

    tag = "marks"
    detector: str = DEFAULT_DETECTOR
    version: int = DETECTORS[DEFAULT_DETECTOR].version

    @property
    def name(self) -> str:
        return "marks"

    @property
    def stamp(self) -> str:
        if self.detector not in DETECTORS or self.version > DETECTORS[self.detector].version:
            raise Refused(
                f"This Pataka has no version {self.version} of the detector “{self.detector}”."
            )
        return f"{self.detector} {self.version}"

    @property
    def storage(self) -> Storage:
        return "landmarks"

    def measure(self, audio: Audio) -> Landmarks:
        return detect(audio, self.detector, version=self.version)


@dataclass(frozen=True)
class Phrases(Input):
    """Where somebody speaks, as `start0`, `end0`, `start1` ... in seconds. Empty if nobody does."""

    tag = "phrases"

    @property
    def name(self) -> str:
        return "phrases"

    @property
    def stamp(self) -> str:
        return "network"

    def measure(self, audio: Audio) -> dict[str, float]:
        from analysis.audio.activity import detect_speech

        spans = detect_speech(audio, "network").segments_s.round(3).tolist()
        return {
            f"{edge}{n}": time_s
            for n, span in enumerate(spans)
            for edge, time_s in zip(("start", "end"), span, strict=True)
        }


@dataclass(frozen=True)
class Features(Input):
    """A feature set: one row of named numbers for each recording."""

    tag = "features"
    set: str
    version: int

    @classmethod
    def of(cls, name: str) -> Features:
        """The newest version of a set."""
        newest = extractor(name)
        kind = Embedding if isinstance(newest, VectorExtractor) else Features
        return kind(name, newest.version)

    @property
    def extractor(self) -> Any:
        return extractor(self.set, self.version)

    @property
    def name(self) -> str:
        return self.set

    @property
    def stamp(self) -> str:
        return self.extractor.stamp

    def prepare(self) -> None:
        self.extractor.prepare()

    def measure(self, audio: Audio) -> Any:
        return self.extractor(audio)

    def explained(self, audio: Audio) -> tuple[Any, str]:
        return self.extractor.explained(audio)


@dataclass(frozen=True)
class Embedding(Features):
    """A feature set that is computed and stored as one vector."""

    tag = "embedding"

    @property
    def storage(self) -> Storage:
        return "array"

    def measure(self, audio: Audio) -> np.ndarray:
        return self.extractor.vector(audio)

    def explained(self, audio: Audio) -> tuple[Any, str]:
        return self.measure(audio), ""

    def stack(self, values: Sequence[Any]) -> Any:
        import pandas as pd

        columns = self.extractor.columns
        matrix = np.empty((len(values), len(columns)), np.float32)
        for row, value in zip(matrix, values, strict=True):
            row[:] = np.asarray(value)
        return pd.DataFrame(matrix, columns=columns, copy=False)


@dataclass(frozen=True)
class Imported(Input):
    """A table of features that a lab computed with its own tools."""

    tag = "imported"
    set: str

    @property
    def name(self) -> str:
        return self.set

    @property
    def stamp(self) -> str:
        return IMPORTED

    @property
    def computable(self) -> bool:
        return False

    def measure(self, audio: Audio) -> Any:
        raise Refused(
            f"There is no feature set “{self.set}” that can be computed from audio. "
            f"Choose from {', '.join(EXTRACTORS)}."
        )


@dataclass(frozen=True)
class Frames(Input):
    """The frames of speech of one or more frame-level sets, side by side in a matrix."""

    tag = "frames"
    sets: tuple[str, ...]
    versions: tuple[int, ...]

    @classmethod
    def of(cls, *names: str) -> Self:
        """The newest versions of these sets."""
        from analysis.features.framewise import frame_extractor

        return cls(names, tuple(frame_extractor(name).version for name in names))

    @property
    def name(self) -> str:
        return "+".join(self.sets) + ".frames"

    @property
    def stamp(self) -> str:
        return " + ".join(each.stamp for each in self._extractors())

    @property
    def storage(self) -> Storage:
        return "array"

    def measure(self, audio: Audio) -> np.ndarray:
        from analysis.features.framewise import speech_frames

        return speech_frames(self._extractors(), audio)

    def _extractors(self) -> list[Any]:
        return [extractor(*each) for each in zip(self.sets, self.versions, strict=True)]

    @classmethod
    def _from_fields(cls, **fields: Any) -> Self:
        return cls(tuple(fields["sets"]), tuple(fields["versions"]))


@dataclass(frozen=True)
class Opening(Input):
    """Another input, of the first seconds of each recording alone."""

    tag = "opening"
    whole: Input
    seconds: int

    @property
    def name(self) -> str:
        return f"{self.whole.name}@{self.seconds}"

    @property
    def stamp(self) -> str:
        return self.whole.stamp

    @property
    def storage(self) -> Storage:
        return self.whole.storage

    @property
    def requires(self) -> tuple[Input, ...]:
        return (self.whole,)

    @property
    def derived_up_to_s(self) -> float:
        """Landmarks have times, so they can be cut without the audio."""
        return math.inf if isinstance(self.whole, Marks) else self.seconds

    def prepare(self) -> None:
        self.whole.prepare()

    def measure(self, audio: Audio) -> Any:
        if audio.duration_s <= self.derived_up_to_s:
            return self.derive(self.whole.measure(audio))
        return self.whole.measure(opening(audio, self.seconds))

    def derive(self, *required: Any) -> Any:
        (value,) = required
        return value.until(self.seconds) if isinstance(value, Landmarks) else value

    def stack(self, values: Sequence[Any]) -> Any:
        return self.whole.stack(values)

    def _fields(self) -> dict[str, Any]:
        return {"whole": self.whole.to_json(), "seconds": self.seconds}

    @classmethod
    def _from_fields(cls, **fields: Any) -> Self:
        return cls(from_json(fields["whole"]), fields["seconds"])


KINDS = {
    kind.tag: kind for kind in (Marks, Phrases, Features, Embedding, Imported, Frames, Opening)
}
Need = Input | str


def resolve(need: Need) -> Input:
    """The input for a name: the newest version of that set, or else an imported set.

    >>> resolve("timing") == Features.of("timing"), resolve("mine")
    (True, Imported(set='mine'))
    """
    if isinstance(need, Input):
        return need
    if need == Marks().name:
        return Marks()
    return Features.of(need) if need in EXTRACTORS else Imported(need)


def from_json(stored: Mapping[str, Any]) -> Input:
    """The inverse of `to_json`. Refuses an input that this installation would compute otherwise."""
    fields = dict(stored)
    kind, stamp = KINDS[fields.pop("input")], fields.pop("stamp")
    need = kind._from_fields(**fields)
    if need.stamp != stamp:
        raise Refused(
            f"This Pataka computes version “{need.stamp}” of {need}, and not “{stamp}”, which came "
            "from other weights or another release of a package."
        )
    return need


def stamps(needs: Iterable[Need]) -> dict[str, str]:
    """The version of each input by its name, for reports."""
    return {need.name: need.stamp for need in map(resolve, needs)}


def highest_rate(needs: Iterable[Input]) -> int | None:
    """The sampling rate that is enough for all these inputs; None for the recording's own."""
    rates = [need.extractor.max_rate if isinstance(need, Features) else None for need in needs]
    return None if None in rates else max(filter(None, rates), default=None)


def prepare(needs: Iterable[Need]) -> None:
    """Fetch any weights that these inputs need, with a progress bar."""
    for need in needs:
        resolve(need).prepare()
