"""The registry of systems. Each is a function that builds a `System` from its options."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, get_args, get_origin

from analysis.errors import Refused
from analysis.registry import Registry

if TYPE_CHECKING:
    from analysis.evaluation.system import System

DEFAULT_SYSTEM = "ensemble"
Builder = Callable[..., "System"]


@dataclass(frozen=True)
class Recipe:
    """`build` takes the system's options by keyword.

    An option's choices are those of its `Literal` annotation. One that is
    `Annotated[str, hint, *choices]` also takes other text, which `build` must check. A system that
    is made of others takes the options of those builders, its `parts`, as `**options`.
    """

    name: str
    build: Builder
    repeats: int
    parts: tuple[Builder, ...] = ()

    @property
    def method(self) -> str:
        """The builder's docstring: what the system is, whatever its options."""
        return " ".join((self.build.__doc__ or "").split())

    @property
    def options(self) -> dict[str, list[str]]:
        """Each option's choices, with the default first."""
        return {name: list(choices) for name, choices in self._choices().items()}

    @property
    def hints(self) -> dict[str, str]:
        """For each option that also takes other text, what that may be."""
        return {
            name: get_args(each.annotation)[1]
            for name, each in self._parameters().items()
            if get_origin(each.annotation) is Annotated
        }

    def system(self, options: Mapping[str, Any]) -> System:
        """Build it from options as a user typed them."""
        known, values = self._choices(), {}
        for name, value in options.items():
            if name not in known:
                offered = ", ".join(known) or "none"
                raise Refused(f"{self.name} has no option “{name}”. It has: {offered}.")
            text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
            if text not in known[name] and name not in self.hints:
                raise Refused(f"{name} cannot be “{text}”. Choose from {', '.join(known[name])}.")
            values[name] = known[name].get(text, text)
        return self.build(**values)

    def describe(self, options: Mapping[str, Any], *, severity: bool = False) -> str:
        """The methods sentences for these options, and for a severity or else for classes."""
        return f"{self.method} {self.system(options).describe(severity)}".strip()

    def _choices(self) -> dict[str, dict[str, Any]]:
        def listed(annotation: Any) -> tuple[Any, ...]:
            return get_args(annotation)[2 if get_origin(annotation) is Annotated else 0 :]

        return {
            name: {str(value): value for value in (each.default, *listed(each.annotation))}
            for name, each in self._parameters().items()
        }

    def _parameters(self) -> dict[str, inspect.Parameter]:
        every = (inspect.signature(build).parameters for build in (self.build, *self.parts))
        named = [p for own in every for p in own.values() if p.kind != p.VAR_KEYWORD]
        last = {each.name: each for each in reversed(named)}  # so that shared options come last
        return dict(reversed(last.items()))


SYSTEMS: Registry[Recipe] = Registry(__name__, noun="system", plugins="pataka.systems")


def register(
    name: str, *, repeats: int = 5, parts: tuple[Builder, ...] = ()
) -> Callable[[Builder], Builder]:
    """Offer a system to every command and page. Costly ones take one repeat by default."""

    def add(build: Builder) -> Builder:
        SYSTEMS.add(name, Recipe(name, build, repeats, parts))
        return build

    return add


def with_own_options(build: Builder, options: Mapping[str, Any]) -> System:
    """Build a part of a system, from those of the system's options that it has."""
    own = inspect.signature(build).parameters
    return build(**{name: value for name, value in options.items() if name in own})


def names_in(text: str, option: str, known: Iterable[str] = ()) -> tuple[str, ...]:
    """The names in an option's list, each once. With `known`, any other name is refused.

    >>> names_in("mean, q70,mean", "functionals")
    ('mean', 'q70')
    """
    names, known = tuple(dict.fromkeys(text.replace(",", " ").split())), list(known)
    if not names:
        raise Refused(f"{option} needs at least one name.")
    if known and (unknown := [name for name in names if name not in known]):
        raise Refused(f"{option} cannot hold “{unknown[0]}”. Choose from {', '.join(known)}.")
    return names
