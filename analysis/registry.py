"""A table of named things, filled by one package's modules and by other packages' entry points."""

import logging
import pkgutil
from collections.abc import Iterator, Mapping
from functools import cached_property
from importlib import import_module, metadata

from analysis.errors import Refused

log = logging.getLogger(__name__)


class Registry[T](Mapping[str, T]):
    """Imports its modules at first use, so that commands which need none start fast.

    Each entry point in the group `plugins` names one more module, which registers its own entries.
    """

    def __init__(self, package: str, *, noun: str, plugins: str = "") -> None:
        self.package = package
        self.noun = noun
        self.plugins = plugins
        self._added: dict[str, T] = {}

    def add(self, name: str, entry: T) -> None:
        self._added[name] = entry

    def named(self, name: str) -> T:
        """The entry for a name that a user typed."""
        if name not in self:
            raise Refused(f"There is no {self.noun} “{name}”. Choose from {', '.join(self)}.")
        return self[name]

    def load(self) -> None:
        """Import the modules now."""
        len(self)

    @cached_property
    def _entries(self) -> dict[str, T]:
        for module in pkgutil.iter_modules(import_module(self.package).__path__):
            import_module(f"{self.package}.{module.name}")
        for plugin in metadata.entry_points(group=self.plugins) if self.plugins else ():
            try:
                plugin.load()
            except Exception as error:  # another package's bug must not stop a running study
                log.error("The plugin %s could not be loaded: %r", plugin.value, error)
        return self._added

    def __getitem__(self, name: str) -> T:
        return self._entries[name]

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._entries))

    def __len__(self) -> int:
        return len(self._entries)
