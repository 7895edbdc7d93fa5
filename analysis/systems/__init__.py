"""Each published system as a short recipe over the layers below."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from analysis.registry import Registry

if TYPE_CHECKING:
    from analysis.evaluation.system import System

DEFAULT_SYSTEM = "landmark-fusion"
Builder = Callable[..., "System"]


@dataclass(frozen=True)
class Recipe:
    """`build` takes the system's options by keyword. Its docstring is the method, for reports."""

    name: str
    build: Builder
    repeats: int

    @property
    def method(self) -> str:
        return " ".join((self.build.__doc__ or "").split())


SYSTEMS: Registry[Recipe] = Registry(__name__, noun="system")


def register(name: str, *, repeats: int = 5) -> Callable[[Builder], Builder]:
    """Offer a system to every command and page. Costly ones take one repeat by default."""

    def add(build: Builder) -> Builder:
        SYSTEMS.add(name, Recipe(name, build, repeats))
        return build

    return add
