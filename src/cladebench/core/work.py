"""Spreading work over threads, and showing how far it has come."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from tqdm import tqdm


def in_order[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Like `map`, on several threads. It runs at most `threads` items ahead of its consumer."""
    if threads == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[Result]] = deque()
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) == threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def progress(what: str, unit: str, total: int | None = None) -> tqdm:
    """A progress bar that appears on a terminal once the work has lasted a second."""
    return tqdm(desc=what, unit=f" {unit}", total=total, delay=1, disable=not sys.stderr.isatty())
