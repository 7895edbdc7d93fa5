"""Fitted estimators as plain data: JSON and arrays, under tags that outlive the classes' names."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.errors import Refused
from analysis.features import inputs

NEVER_STORED = {"inner_"}  # a system's out-of-fold scores, which are about its training visits


@dataclass(frozen=True)
class Storable:
    kind: type
    attributes: Mapping[str, str]  # by their stored names; empty for "all of them"


STORABLE: dict[str, Storable] = {}


def storable[T: type](tag: str, /, *attributes: str, **renamed: str) -> Callable[[T], T]:
    """Let model files hold instances of a class, as `tag` and the attributes that scoring reads.

    An attribute is stored under its name without a trailing underscore. To rename one, keep its
    stored name as a keyword: `mean="centre_"`. With none listed, every attribute is stored as it
    is named. Once released, a tag and its stored names never change.
    """

    def add(kind: T) -> T:
        STORABLE[tag] = Storable(kind, {name.rstrip("_"): name for name in attributes} | renamed)
        return kind

    return add


def encode(value: Any, keep: Callable[[np.ndarray], str]) -> Any:
    """Convert to JSON values. `keep` stores an array and returns its name."""
    match value:
        case np.generic():
            return value.item()
        case None | bool() | int() | float() | str():
            return value
        case np.ndarray() if not value.dtype.hasobject:
            return {"array": keep(value)}
        case list():
            return [encode(each, keep) for each in value]
        case tuple():
            return {"tuple": encode(list(value), keep)}
        case dict() if all(isinstance(key, str) for key in value):
            return {"dict": {key: encode(each, keep) for key, each in value.items()}}
        case inputs.Input():
            return value.to_json()
    for tag, known in STORABLE.items():
        if type(value) is known.kind:
            names = known.attributes or {n: n for n in vars(value) if n not in NEVER_STORED}
            state = {stored: encode(getattr(value, own), keep) for stored, own in names.items()}
            return {"estimator": tag, "state": state}
    raise Refused(
        f"A model file cannot hold a {type(value).__name__}. It holds numbers, text, arrays and "
        "classes that are marked with analysis.models.state.storable."
    )


def decode(node: Any, array: Callable[[str], np.ndarray]) -> Any:
    """The inverse of `encode`. No code is run but that of the `storable` classes."""
    match node:
        case None | bool() | int() | float() | str():
            return node
        case list():
            return [decode(each, array) for each in node]
        case {"array": str(name)}:
            return array(name)
        case {"tuple": list(items)}:
            return tuple(decode(items, array))
        case {"dict": dict(items)}:
            return {key: decode(each, array) for key, each in items.items()}
        case {"input": str()}:
            return inputs.from_json(node)
        case {"estimator": str(tag), "state": dict(state)}:
            return _estimator(tag, {name: decode(each, array) for name, each in state.items()})
    raise ValueError("its state holds something unknown")


def _estimator(tag: str, state: dict[str, Any]) -> Any:
    """Settings that only training reads are not stored, and get their defaults."""
    if tag not in STORABLE:
        raise Refused(
            f"The model file holds what Pataka will not load: {tag[:100]}. If another package "
            "added its system, install that package."
        )
    known = STORABLE[tag]
    estimator: Any = object.__new__(known.kind)
    for name, setting in inspect.signature(known.kind).parameters.items():
        vars(estimator)[name] = None if setting.default is setting.empty else setting.default
    names = known.attributes or {name: name for name in state}
    vars(estimator).update({own: state[stored] for stored, own in names.items()})
    return estimator
