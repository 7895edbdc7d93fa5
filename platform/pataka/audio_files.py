"""The audio that a command was pointed at, worked through on all cores."""

import sys
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from pathlib import Path

from tqdm import tqdm

from analysis.audio.containers import SIGNATURES, file_type
from analysis.errors import Refused
from analysis.isolation import map_isolated
from analysis.landmarks import detect
from pataka.installation import cores


class Batch:
    """Works through files on all cores, and counts those that were refused."""

    def __init__(self) -> None:
        self.refused = 0

    def each[Item, T](
        self, work: Callable[[Item], T], items: Sequence[Item]
    ) -> Iterator[tuple[Item, T]]:
        """Results in order. An item that is refused is named on standard error and passed over."""
        bar = tqdm(items, unit="file", disable=None, delay=1)
        results = map_isolated(work, items, processes=cores(), warm_up=_load_detectors)
        for item, result in zip(bar, results, strict=True):
            if isinstance(result, Refused):
                self.refuse(f"{item}: {result}")
            else:
                yield item, result

    def refuse(self, message: str) -> None:
        self.refused += 1
        say(message)


def _load_detectors() -> None:
    """Load once, for all cores, the decoder and the compiled code that nearly all work needs."""
    from analysis.audio.synthesis import sample_speech

    import_module("analysis.audio.streams")
    detect(sample_speech())


def say(message: str) -> None:
    """Write a line to standard error, above any progress bar."""
    tqdm.write(f"pataka: {message}", file=sys.stderr)


def audio_in(places: Sequence[Path]) -> list[Path]:
    """The files that were named, and the audio files anywhere below the folders."""
    if not (paths := list(dict.fromkeys(path for place in places for path in _within(place)))):
        raise Refused(f"There is no audio in {', '.join(map(str, places))}.")
    return paths


def _within(place: Path) -> list[Path]:
    if not place.is_dir():
        return [place]
    shown = (path for path in place.rglob("*") if path.is_file() and path.name[0] != ".")
    return sorted(filter(_meant_as_audio, shown))


def _meant_as_audio(path: Path) -> bool:
    """By its name, so that a damaged file is reported, or else by its content."""
    if path.suffix.lower() in {suffix for _, suffix in SIGNATURES.values()}:
        return True
    with path.open("rb") as file:
        return file_type(file) in SIGNATURES.values()
