"""Searches over configurations, given a function that rates one."""

from collections.abc import Callable, Iterable, Sequence

WORTHWHILE = 0.01  # in AUC. Of many candidates, one is bound to win by less than this by chance.


def best_if_better[T](current: T, candidates: Iterable[T], rate: Callable[[T], float]) -> T:
    """The best candidate if it beats the current one by a worthwhile margin, or else that one.

    >>> best_if_better(0.8, [0.805, 0.7], float), best_if_better(0.8, [0.9], float)
    (0.8, 0.9)
    """
    rated = [(rate(candidate), candidate) for candidate in candidates]
    if not rated:
        return current
    best, candidate = max(rated, key=lambda pair: pair[0])
    return candidate if best > rate(current) + WORTHWHILE else current


def greedy[T](
    options: Sequence[T], rate: Callable[[tuple[T, ...]], float], *, most: int, least: int = 1
) -> tuple[tuple[T, ...], float]:
    """Forward selection of `least` to `most` options, while one more helps. Gives the score too.

    >>> greedy([5, 3, -2], sum, most=3)
    ((5, 3), 8)
    """
    chosen: tuple[T, ...] = ()
    best = -float("inf")
    while len(chosen) < min(most, len(options)):
        rated = {(*chosen, o): rate((*chosen, o)) for o in options if o not in chosen}
        longer = max(rated, key=rated.__getitem__)
        if len(chosen) >= least and rated[longer] <= best:
            break
        chosen, best = longer, rated[longer]
    return chosen, best
