"""The audio that a command was pointed at, worked through on all cores."""

import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TypeVar

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from analysis.audio.containers import HEAD_BYTES, SIGNATURES, media_type
from analysis.errors import Refused
from pataka.installation import cores

T = TypeVar("T")
FEW_FILES = 3


class AudioFiles:
    def __init__(self, places: Sequence[Path]) -> None:
        self.paths = list(dict.fromkeys(path for place in places for path in _within(place)))
        self.refused: list[Path] = []
        if not self.paths:
            raise Refused(f"There is no audio in {', '.join(map(str, places))}.")

    def each(self, work: Callable[[Path], T]) -> Iterator[tuple[Path, T]]:
        """Results in order. A file that is refused is named on standard error and passed over."""
        attempt = partial(_attempt, work)
        with threadpool_limits(1), ExitStack() as stack:
            # The first file loads the compiled code here, and forked processes inherit it.
            first, rest = attempt(self.paths[0]), self.paths[1:]
            others: Iterator[T | Refused] = map(attempt, rest)
            if len(rest) >= FEW_FILES and cores() > 1:
                pool = ProcessPoolExecutor(cores(), initializer=threadpool_limits, initargs=(1,))
                stack.callback(pool.shutdown, cancel_futures=True)
                others = pool.map(attempt, rest, chunksize=min(len(rest) // 50 + 1, 16))
            bar = tqdm(self.paths, unit="file", disable=None, delay=1)
            for path, result in zip(bar, chain([first], others), strict=True):
                if isinstance(result, Refused):
                    self.refused.append(path)
                    tqdm.write(f"pataka: {path}: {result}", file=sys.stderr)
                else:
                    yield path, result


def _attempt(work: Callable[[Path], T], path: Path) -> T | Refused:
    try:
        return work(path)
    except Refused as reason:
        return reason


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
        return media_type(file.read(HEAD_BYTES)) in SIGNATURES.values()
