"""A table of named things that fills itself from the files of one package."""

import pkgutil
from collections.abc import Iterator, Mapping
from functools import cached_property
from importlib import import_module
from typing import TypeVar

from analysis.errors import Refused

T = TypeVar("T")


class Registry(Mapping[str, T]):
    """Imports its package's files at first use, so that commands which need none start fast."""

    def __init__(self, package: str, *, noun: str) -> None:
        self.package = package
        self.noun = noun
        self._added: dict[str, T] = {}

    def add(self, name: str, entry: T) -> None:
        self._added[name] = entry

    def named(self, name: str) -> T:
        """The entry for a name that a user typed."""
        if name not in self:
            raise Refused(f"There is no {self.noun} “{name}”. Choose from {', '.join(self)}.")
        return self[name]

    @cached_property
    def _entries(self) -> dict[str, T]:
        for module in pkgutil.iter_modules(import_module(self.package).__path__):
            import_module(f"{self.package}.{module.name}")
        return self._added

    def __getitem__(self, name: str) -> T:
        return self._entries[name]

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._entries))

    def __len__(self) -> int:
        return len(self._entries)
