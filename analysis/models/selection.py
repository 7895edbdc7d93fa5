"""Searches over configurations, given a function that rates one."""

from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")


def greedy(
    options: Sequence[T], rate: Callable[[tuple[T, ...]], float], *, most: int
) -> tuple[tuple[T, ...], float]:
    """Add the option that helps most, until none helps or there are `most`. Gives the rating too.

    >>> greedy([5, 3, -2], sum, most=3)
    ((5, 3), 8)
    """
    chosen: tuple[T, ...] = ()
    best = -float("inf")
    while len(chosen) < min(most, len(options)):
        rated = {(*chosen, o): rate((*chosen, o)) for o in options if o not in chosen}
        longer = max(rated, key=rated.__getitem__)
        if chosen and rated[longer] <= best:
            break
        chosen, best = longer, rated[longer]
    return chosen, best
