"""Work on many files in other processes, so that one which crashes a decoder loses only itself."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial

from threadpoolctl import threadpool_limits

from analysis.errors import Refused, UnusableAudio

LARGEST_CHUNK = 16
# A forked process has the libraries loaded already, and does not run the caller's script again.
FORKS = sys.platform == "linux"
CRASHED = "it crashed the process that was reading it, or used up the memory"
OUT_OF_MEMORY = "there is not enough memory for it"


def map_isolated[Item, T](
    work: Callable[[Item], T],
    items: Sequence[Item],
    *,
    processes: int | None = None,
    warm_up: Callable[[], object] | None = None,
) -> Iterator[T | Refused]:
    """Yield each item's result in order, or the reason that it has none.

    `work`, the items and the results must be picklable. Any exception but `Refused` and
    `MemoryError` is a bug, and is raised. `warm_up` loads what `work` needs, and is called only
    if several processes will inherit that.
    """
    attempt, done = partial(_attempt, work), 0
    processes = min(processes or os.process_cpu_count() or 1, len(items))
    chunk = min(len(items) // 50 + 1, LARGEST_CHUNK)
    if warm_up and processes > 1 and FORKS:
        with threadpool_limits(1):
            warm_up()
    while done < len(items):
        try:
            with _pool(processes) as pool:
                for result in pool.map(attempt, items[done:], chunksize=chunk):
                    done += 1
                    yield result
        except BrokenProcessPool:  # any item that was in hand may be to blame
            suspects = items[done : done + processes * chunk]
            yield from _one_at_a_time(attempt, suspects)
            done += len(suspects)


def _one_at_a_time[Item, T](
    attempt: Callable[[Item], T], items: Sequence[Item]
) -> Iterator[T | Refused]:
    remaining = iter(items)
    while True:
        try:
            with _pool(1) as pool:
                yield from (pool.submit(attempt, item).result() for item in remaining)
            return
        except BrokenProcessPool:
            yield UnusableAudio(CRASHED)


@contextmanager
def _pool(processes: int) -> Iterator[ProcessPoolExecutor]:
    context = multiprocessing.get_context("fork" if FORKS else None)
    pool = ProcessPoolExecutor(processes, context, initializer=threadpool_limits, initargs=(1,))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _attempt[Item, T](work: Callable[[Item], T], item: Item) -> T | Refused:
    try:
        return work(item)
    except Refused as reason:
        return reason
    except MemoryError:
        return UnusableAudio(OUT_OF_MEMORY)
