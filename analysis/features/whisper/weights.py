"""Where Whisper's weights come from: the folder PATAKA_WEIGHTS, or else Hugging Face."""

import hashlib
import os
import time
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from analysis.errors import Refused

if TYPE_CHECKING:
    from analysis.features.whisper.encoder import Encoder

FILE, FOLDER_SETTING = "model.safetensors", "PATAKA_WEIGHTS"
RETRY_AFTER_S = 120  # so that each recording of a study does not wait for the network in turn


@dataclass(frozen=True)
class Checkpoint:
    """One of OpenAI's published models, at a fixed commit."""

    name: str
    width: int
    revision: str
    sha256: str

    def digest(self) -> str:
        """The SHA-256 of the weights that would be used. It needs no download."""
        own = self._in_folder()
        return _sha256(own) if own and own.is_file() else self.sha256

    def encoder(self) -> Encoder:
        """Load the weights, downloading them if they are not here and no folder is set."""
        own = self._in_folder()
        if own and not own.is_file():
            raise Refused(
                f"{own} is missing. Put the weights there with `pataka fetch_weights {self.name}`, "
                f"or unset {FOLDER_SETTING}. The system handcrafted needs none."
            )
        path = own or _downloaded(self)
        return _encoder(path, _sha256(path), self.width)

    def fetch(self) -> Path:
        """Make sure that the weights are in the folder or, without one, in Hugging Face's cache."""
        if (own := self._in_folder()) and own.is_file():
            return own
        from huggingface_hub import hf_hub_download

        try:
            found = hf_hub_download(
                f"openai/{self.name}", FILE, revision=self.revision, local_dir=own and own.parent
            )
        except Exception as error:  # the client passes on those of its HTTP library
            raise Refused(
                f"The weights of {self.name} could not be fetched from Hugging Face "
                f"({type(error).__name__}). Run `pataka fetch_weights {self.name}` where there is "
                f"a connection, with {FOLDER_SETTING} set to a folder, and set it to a copy of "
                "that folder here. The system handcrafted needs no weights."
            ) from error
        if _sha256(path := Path(found)) != self.sha256:
            raise Refused(f"{path} is not what OpenAI published. Delete it, and try again.")
        return path

    def _in_folder(self) -> Path | None:
        folder = os.environ.get(FOLDER_SETTING)
        return Path(folder).expanduser() / self.name / FILE if folder else None


CHECKPOINTS = {
    each.name: each
    for each in (
        Checkpoint(
            "whisper-tiny",
            384,
            "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
            "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395",
        ),
        Checkpoint(
            "whisper-base",
            512,
            "e37978b90ca9030d5170a5c07aadb050351a65bb",
            "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
        ),
        Checkpoint(
            "whisper-small",
            768,
            "973afd24965f72e36ca33b3055d56a652f456b4d",
            "1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b",
        ),
    )
}


_FAILURES: dict[Checkpoint, tuple[float, str]] = {}  # until when each stands, and its message


@cache
def _downloaded(checkpoint: Checkpoint) -> Path:
    until, message = _FAILURES.get(checkpoint, (0, ""))
    if time.monotonic() < until:
        raise Refused(message)
    try:
        return checkpoint.fetch()
    except Refused as reason:
        _FAILURES[checkpoint] = time.monotonic() + RETRY_AFTER_S, str(reason)
        raise


def _sha256(path: Path) -> str:
    status = path.stat()
    return _sha256_of_version(path, status.st_size, status.st_mtime_ns)


@cache
def _sha256_of_version(path: Path, size: int, modified_ns: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(maxsize=2)
def _encoder(path: Path, sha256: str, width: int) -> Encoder:
    from safetensors import SafetensorError, safe_open

    from analysis.features.whisper.encoder import Encoder

    try:
        with safe_open(path, "np") as file:
            stored = file.keys()
            names = {name: name.removeprefix("model.").partition(".") for name in stored}
            encoder = Encoder({
                inner: file.get_tensor(name).astype(np.float32, copy=False)
                for name, (part, _, inner) in names.items()
                if part == "encoder"
            })  # fmt: skip
    except (SafetensorError, KeyError, TypeError) as error:
        raise Refused(f"{path} is damaged, or holds no Whisper encoder: {error}") from error
    if encoder.positions.shape[1] != width:
        raise Refused(f"{path} holds another size of Whisper than its folder's name says.")
    return encoder
