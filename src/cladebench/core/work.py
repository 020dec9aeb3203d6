"""Spreading work over threads, and showing how far it has come."""

import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

lazy from tqdm import tqdm

_AHEAD = 8  # items for each thread, so that one slow item does not leave the others idle


def in_order[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Like `map`, on several threads. It runs only a few items ahead of its consumer."""
    if threads == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        yield from pool.map(function, items, buffersize=_AHEAD * threads)
    finally:
        pool.shutdown(cancel_futures=True)


def progress(what: str, unit: str, total: int | None = None) -> tqdm:
    """A progress bar that appears on a terminal once the work has lasted a second."""
    return tqdm(desc=what, unit=f" {unit}", total=total, delay=1, disable=not sys.stderr.isatty())
