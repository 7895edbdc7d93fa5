"""The functions that may run in the background, and those that run on a timer."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

QUEUES = ("fresh", "heavy")

Function = Callable[..., Any]


@dataclass(frozen=True, slots=True)
class JobDefinition:
    function: Function
    queue: str
    on_failure: Function | None
    may_crash: bool = False
    together: Function | None = None


JOBS: dict[str, JobDefinition] = {}
WARM_UPS: list[Function] = []
PERIODS_S: dict[Function, float] = {}


def job[F: Function](
    *,
    queue: str = "fresh",
    on_failure: Function | None = None,
    may_crash: bool = False,
    together: Function | None = None,
) -> Callable[[F], F]:
    """Register a function of JSON arguments as a job. It must be safe to run twice.

    `fresh` is for short work that someone awaits, `heavy` for the rest. When the job has failed
    for good, `on_failure` is called with the job's arguments and then the message. A job that
    `may_crash`, as a decoder may on a hostile file, never runs in a command's own process.

    `together` does the work of several jobs that differ only in their first argument, and takes a
    list in its place. If it fails, they are run one by one.
    """

    def register(function: F) -> F:
        options = known_queue(queue), on_failure, may_crash, together
        JOBS[name_of(function)] = JobDefinition(function, *options)
        return function

    return register


def every[F: Function](*, seconds: float) -> Callable[[F], F]:
    """Have the scheduler itself call a function of no arguments, so that it needs no worker."""

    def register(function: F) -> F:
        PERIODS_S[function] = seconds
        return function

    return register


def warm_up[F: Function](function: F) -> F:
    """Have each `fresh` worker call a function at its start, so that no first job is slow."""
    WARM_UPS.append(function)
    return function


def known_queue(queue: str) -> str:
    if queue not in QUEUES:
        raise ValueError(f"The queues are {QUEUES}, got {queue!r}")
    return queue


def name_of(function: Function) -> str:
    return f"{function.__module__}.{function.__name__}"


def look_up(name: str) -> JobDefinition:
    import_module(name.rpartition(".")[0])
    if name not in JOBS:
        raise LookupError(f"{name} is not registered with @job")
    return JOBS[name]
