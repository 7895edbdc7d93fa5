"""Finds the files that a table names, also after a Mac or Windows has respelled them."""

import os
import stat
import unicodedata
from collections import defaultdict
from contextlib import suppress
from functools import cache
from pathlib import Path

from analysis.errors import Refused

LONGEST_PATH = 1000


def caseless(name: str) -> str:
    """Alike for names that differ only in capitals or in Unicode composition."""
    return unicodedata.normalize("NFC", name).casefold()


class Folder:
    """Where a table's paths start. Unless `confined` is off, they cannot lead out of it."""

    def __init__(self, root: Path, *, confined: bool = True) -> None:
        self.root, self.confined = root.resolve(), confined
        self._subfolder = cache(lambda name: self._resolved(self.root / name))
        self._listings: dict[Path, dict[str, list[Path]]] = {}

    def find(self, name: str) -> Path:
        """The file of this name, or the only one that is spelled alike. It may not exist."""
        if len(name) > LONGEST_PATH:
            raise Refused(f"the path is longer than {LONGEST_PATH} characters")
        parent, base = os.path.split(name)
        with suppress(OSError, Refused):  # the usual case, in one system call
            if stat.S_ISREG(os.lstat(file := self._subfolder(parent) / base).st_mode):
                return file
        file = self._resolved(self.root / name)
        if os.path.lexists(file) or not file.is_relative_to(self.root):
            return file
        found = [self.root]
        for part in file.relative_to(self.root).parts:
            found = [each for at in found for each in self._listing(at).get(caseless(part), [])]
        if len(found) > 1:
            names = " or ".join(sorted(str(each.relative_to(self.root)) for each in found))
            raise Refused(f"the path may mean {names}")
        return self._resolved(found[0]) if found else file

    def _resolved(self, path: Path) -> Path:
        real = Path(os.path.realpath(path))
        if self.confined and not real.is_relative_to(self.root):
            raise Refused("the path leads out of the manifest's folder")
        return real

    def _listing(self, folder: Path) -> dict[str, list[Path]]:
        if folder not in self._listings:
            listing: dict[str, list[Path]] = defaultdict(list)
            self._listings[folder] = listing
            with suppress(OSError):
                for each in self._resolved(folder).iterdir():
                    listing[caseless(each.name)].append(each)
        return self._listings[folder]
