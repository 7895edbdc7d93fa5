"""A recording's landmarks, and the forms in which they are stored and exported."""

import struct
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

MEANINGS = {
    "g+": "voicing starts",
    "g-": "voicing ends",
    "p+": "periodicity starts",
    "p-": "periodicity ends",
    "s+": "nasal release",
    "s-": "nasal closure",
    "f+": "frication starts",
    "f-": "frication ends",
    "v+": "voiced frication starts",
    "v-": "voiced frication ends",
    "b+": "burst starts",
    "b-": "burst ends",
}
LABELS = tuple(MEANINGS)
CODES = {label: code for code, label in enumerate(LABELS)}

# At one instant: what happens while voiced, the end of voicing, what happens while unvoiced, and
# the start of voicing. So g+ comes before p+, and p- before g-.
TIE_ORDER = ("v-", "s-", "p-", "g-", "f+", "b+", "b-", "f-", "g+", "p+", "s+", "v+")
TIE_RANKS = np.array([TIE_ORDER.index(label) for label in LABELS])

FORMAT_VERSION = 1
HEADER = struct.Struct("<B?Id")  # version, whether times are whole ms, count, duration


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Times in seconds and their codes, which index `LABELS`. They are sorted on creation.

    >>> marks = Landmarks.of([(0.1, "p+"), (0.1, "g+")], duration_s=1)
    >>> marks.labels, Landmarks.from_bytes(marks.to_bytes()) == marks
    (['g+', 'p+'], True)
    """

    times_s: NDArray[np.float64]
    codes: NDArray[np.uint8]
    duration_s: float

    def __post_init__(self) -> None:
        times_s, codes = np.asarray(self.times_s, np.float64), np.asarray(self.codes, np.uint8)
        order = np.lexsort((TIE_RANKS[codes], times_s))
        for name, values in (("times_s", times_s[order]), ("codes", codes[order])):
            values.flags.writeable = False
            object.__setattr__(self, name, values)

    @classmethod
    def of(cls, marks: Iterable[tuple[float, str]], *, duration_s: float) -> Self:
        """From `(time_s, label)` pairs in any order."""
        pairs = list(marks)
        times_s, codes = [time_s for time_s, _ in pairs], [CODES[label] for _, label in pairs]
        return cls(np.array(times_s), np.array(codes), duration_s)

    @property
    def labels(self) -> list[str]:
        return [LABELS[code] for code in self.codes.tolist()]

    def until(self, seconds: float) -> Landmarks:
        kept = self.times_s < seconds
        return Landmarks(self.times_s[kept], self.codes[kept], min(self.duration_s, seconds))

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[tuple[float, str]]:
        return zip(self.times_s.tolist(), self.labels, strict=True)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Landmarks):
            return NotImplemented
        return self.duration_s == other.duration_s and list(self) == list(other)

    def to_bytes(self) -> bytes:
        """A lossless, versioned form, of two or three bytes for each detected landmark."""
        steps_ms = np.diff(np.rint(self.times_s * 1000), prepend=0).astype("<i4")
        whole_ms = np.array_equal(steps_ms.cumsum() / 1000, self.times_s)
        times = steps_ms if whole_ms else self.times_s.astype("<f8")
        header = HEADER.pack(FORMAT_VERSION, whole_ms, len(self), self.duration_s)
        return header + zlib.compress(times.tobytes() + self.codes.tobytes())

    @classmethod
    def from_bytes(cls, stored: bytes | memoryview) -> Self:
        version, whole_ms, count, duration_s = HEADER.unpack_from(stored)
        if version != FORMAT_VERSION:
            raise ValueError(f"landmarks are stored in format {version}, not {FORMAT_VERSION}")
        body = zlib.decompress(stored[HEADER.size :])
        times = np.frombuffer(body, "<i4" if whole_ms else "<f8", count)
        codes = np.frombuffer(body[times.nbytes :], np.uint8)
        return cls(times.cumsum() / 1000 if whole_ms else times, codes, duration_s)

    def to_tsv(self) -> str:
        """A line of `time_s<TAB>label` for each landmark, to the millisecond, with no header."""
        return "".join(f"{time_s:.3f}\t{label}\n" for time_s, label in self)

    def to_textgrid(self) -> str:
        """A Praat TextGrid with a point tier for each type: a tier holds one point at a time."""
        kinds = [label[0] for label in LABELS[::2]]
        span = ["xmin = 0", f"xmax = {self.duration_s}"]
        lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *span]
        lines += ["tiers? <exists>", f"size = {len(kinds)}", "item []:"]
        for tier, kind in enumerate(kinds, 1):
            points = [(time_s, label) for time_s, label in self if label[0] == kind]
            head = ['class = "TextTier"', f'name = "{kind}"', *span]
            lines += [f"    item [{tier}]:", *(f"        {line}" for line in head)]
            lines.append(f"        points: size = {len(points)}")
            for number, (time_s, label) in enumerate(points, 1):
                lines.append(f"        points [{number}]:")
                lines += [f"            number = {time_s}", f'            mark = "{label}"']
        return "\n".join(lines) + "\n"
