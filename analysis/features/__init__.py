"""Audio or landmarks in, named numbers out. An undefined measurement is NaN, never 0."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from analysis.audio import Audio, Samples
from analysis.errors import Refused
from analysis.registry import Registry

if TYPE_CHECKING:
    from analysis.features.definitions import Definition

STANDARD_SETS = ("quality", "landmarks", "prosody", "background")


@dataclass(frozen=True)
class Extractor:
    """A feature set. Its fields are its settings, which its name and version fix."""

    name: str = field(default="", kw_only=True)
    version: int = field(default=0, kw_only=True)
    pretrained: ClassVar[bool] = False  # whether it needs downloaded weights
    max_rate: ClassVar[int | None] = None  # audio may be decoded at this rate, to save memory

    @property
    def stamp(self) -> str:
        """What stored values are filed under. Extend it with anything else that they depend on."""
        return str(self.version)

    @property
    def prefix(self) -> str:
        """What all its columns start with. It spares loading `definitions` that are slow."""
        return ""

    def prepare(self) -> None:
        """Fetch any weights that it needs, or refuse with the remedy."""

    def __call__(self, audio: Audio) -> dict[str, float]:
        raise NotImplementedError

    def definitions(self) -> Mapping[str, Definition]:
        """Each column's unit and meaning."""
        return {}

    def gaps(self, audio: Audio) -> str:
        """Why values are missing for this audio, such as "it has no voiced speech", if any are."""
        return ""

    def explained(self, audio: Audio) -> tuple[dict[str, float], str]:
        """The values and, if any are missing, the `gaps`."""
        values = self(audio)
        return values, "" if all(map(math.isfinite, values.values())) else self.gaps(audio)


@dataclass(frozen=True)
class VectorExtractor(Extractor):
    """A set of many numbers, such as an embedding, which is stored as an encrypted array."""

    @property
    def columns(self) -> tuple[str, ...]:
        raise NotImplementedError

    def vector(self, audio: Audio) -> Samples:
        raise NotImplementedError

    def __call__(self, audio: Audio) -> dict[str, float]:
        return dict(zip(self.columns, self.vector(audio).tolist(), strict=True))


EXTRACTORS: Registry[Extractor] = Registry(
    __name__, noun="feature set", plugins="pataka.feature_sets"
)
_VERSIONS: dict[str, dict[int, Extractor]] = {}


def extractor(name: str, version: int | None = None) -> Extractor:
    """A set by its name, in its newest version unless one is given."""
    newest = EXTRACTORS.named(name)
    if version is None:
        return newest
    if version not in _VERSIONS[name]:
        raise Refused(f"This Pataka has no version {version} of the feature set “{name}”.")
    return _VERSIONS[name][version]


def versions(name: str) -> dict[int, Extractor]:
    """Every version of a set, oldest first."""
    return dict(sorted(_VERSIONS[EXTRACTORS.named(name).name].items()))


def register[E: Extractor](
    name: str, *, version: int, **settings: Any
) -> Callable[[type[E]], type[E]]:
    """Register one version of a feature set, with these values for the class's fields.

    New work uses the highest version. A trained model uses the one that it learned from, so keep
    earlier versions registered: stack this decorator, or put it on a class of their own.
    """

    def add(kind: type[E]) -> type[E]:
        known = _VERSIONS.setdefault(name, {})
        known[version] = kind(name=name, version=version, **settings)
        EXTRACTORS.add(name, known[max(known)])
        return kind

    return add
