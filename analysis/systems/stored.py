"""A trained system as a file: a zip of its card and its fitted state, in JSON and arrays."""

import hmac
import io
import json
import secrets
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, BinaryIO, Self
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np
from pydantic import BaseModel, ValidationError, field_validator

from analysis.documents import Document
from analysis.errors import Refused
from analysis.features import inputs
from analysis.features.inputs import Input
from analysis.models import state
from analysis.systems import SYSTEMS, format1

if TYPE_CHECKING:
    from analysis.evaluation.dataset import Dataset
    from analysis.evaluation.system import System

HEADER, STATE = "pataka-model.json", "system.json"
MOST_JSON_BYTES, MOST_BYTES = 128 * 2**20, 2**30  # unpacked: of one JSON member, and of all
DAMAGE = (
    *(BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError),
    *(AttributeError, LookupError, TypeError, ValueError),
)


class AudioHashes(BaseModel):
    """Salted hashes of audio files. They match nothing in another model, and name nobody."""

    salt: str
    hashes: list[str]  # sorted, so that their order says nothing

    @classmethod
    def of(cls, sha256s: Iterable[str]) -> Self:
        salt = secrets.token_hex(16)
        return cls(salt=salt, hashes=sorted({_salted(salt, each) for each in sha256s}))

    def contains(self, sha256s: Iterable[str]) -> list[bool]:
        known = set(self.hashes)
        return [_salted(self.salt, each) in known for each in sha256s]


def _salted(salt: str, sha256: str) -> str:
    return hmac.digest(salt.encode(), sha256.encode(), "sha256")[:10].hex()


class Header(Document):
    noun = "model file"
    upgrades = (format1.upgrade_header,)

    card: dict[str, Any]
    training_audio: AudioHashes | None

    @field_validator("card")
    @classmethod
    def _has_what_scoring_reads(cls, card: dict[str, Any]) -> dict[str, Any]:
        if missing := {"classes", "tasks", "inputs"} - set(card):
            raise ValueError(f"its card lacks {', '.join(sorted(missing))}")
        return card


@dataclass(frozen=True)
class Model:
    """A fitted system and its card, which has at least `classes`, `tasks` and `inputs`."""

    system: System
    card: dict[str, Any]
    training_audio: AudioHashes | None = None

    @property
    def needs(self) -> tuple[Input, ...]:
        """The inputs that it scores from, in the versions that it learned from."""
        return self.system.needs

    def trained_on(self, sha256s: Iterable[str]) -> list[bool] | None:
        """Whether it trained on each of these audio files; None if it kept no record of that."""
        return self.training_audio.contains(sha256s) if self.training_audio else None

    def to_bytes(self) -> bytes:
        header = Header(card=self.card, training_audio=self.training_audio).dump()
        with ZipFile(file := io.BytesIO(), "w", ZIP_DEFLATED) as archive:

            def keep(array: np.ndarray) -> str:
                with archive.open(name := f"arrays/{len(archive.filelist)}.npy", "w") as member:
                    np.save(member, array, allow_pickle=False)
                return name

            # The card as it is: the schema would turn its NaN into null.
            archive.writestr(HEADER, json.dumps(header | {"card": self.card}, indent=1))
            archive.writestr(STATE, json.dumps(state.encode(self.system, keep)))
        return file.getvalue()

    @classmethod
    def load(cls, file: BinaryIO) -> Self:
        """Refuses a file that this installation could not score with exactly as it was trained."""
        try:
            with ZipFile(file) as archive:
                if HEADER not in archive.namelist():
                    raise Refused("The file is an archive, but no Pataka model.")
                _check_size(archive)
                header = Header.load(stored := json.loads(archive.read(HEADER)))
                card_needs(header.card)
                system = _system(archive, stored)
            return cls(system, header.card, header.training_audio)
        except Refused:
            raise
        except DAMAGE as error:
            cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
            raise Refused(f"The model file is damaged, or is no Pataka model: {cause}.") from error

    def predictions(self, data: Dataset) -> list[tuple[float, float, float | None]]:
        """Each visit's score, predicted class or severity, and the chance of class 1.

        With bands, the score is the expected band and the chance is that of the predicted one.
        """
        from analysis.models.decision import decide, expected_class

        scores, classes = self.system.decision_function(data), len(self.card["classes"])
        score, predicted = scores[:, 0], decide(scores, classes)
        chances = self.system.decision_.probabilities(scores)
        chance = chances[:, 0].tolist() if classes else [None] * len(scores)
        if classes > 2:
            shares = chances / chances.sum(axis=1, keepdims=True)
            score, chance = expected_class(chances), shares[range(len(shares)), predicted].tolist()
        return list(zip(score.tolist(), predicted.tolist(), chance, strict=True))


def card_needs(card: Mapping[str, Any]) -> tuple[Input, ...]:
    """The inputs that a model learned from. Refuses any that this installation cannot compute."""
    stored = card["inputs"] if "inputs" in card else format1.card_inputs(dict(card))
    try:
        return tuple(map(inputs.from_json, stored))
    except Refused as reason:
        raise Refused(
            f"The model learned from features that are not available here. {reason} "
            "Use an installation like the one that trained it, or retrain it."
        ) from reason


def _check_size(archive: ZipFile) -> None:
    members = archive.infolist()
    longest_json = max((m.file_size for m in members if m.filename.endswith(".json")), default=0)
    total = sum(member.file_size for member in members)
    for size, most in ((total, MOST_BYTES), (longest_json, MOST_JSON_BYTES)):
        if size > most:
            raise Refused(
                f"The model file is too large: it unpacks to {size:,} bytes where the limit is "
                f"{most:,}."
            )


def _system(archive: ZipFile, stored_header: dict[str, Any]) -> System:
    from analysis.evaluation.system import System

    SYSTEMS.load()  # their modules define the storable classes
    if stored_header["format"] == 1:
        with ZipFile(io.BytesIO(archive.read(format1.STATE))) as inner:
            _check_size(inner)
            reader = format1.Reader(inner, stored_header["card"]["stamps"])
            system = state.decode(reader.state(), reader.arrays.__getitem__)
    else:
        array = cache(lambda name: np.load(io.BytesIO(archive.read(name))))
        system = state.decode(json.loads(archive.read(STATE)), array)
    if not isinstance(system, System) or not hasattr(system, "decision_"):
        raise TypeError("it holds no trained system")
    return system
