"""Overlap reading, computing and writing, which all release the GIL."""

import sys
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice


def prefetch[T](items: Iterable[T], ahead: int = 2) -> Generator[T]:
    """Iterate in a background thread.

    Closing the generator waits for the item in progress, then closes `items` if that is a
    generator, so Ctrl-C never interrupts an item.

    Args:
        items: A lazy iterable, as in `prefetch(map(read_image, paths))`.
        ahead: The most items computed before they are requested.

    Yields:
        The items in order. An exception is raised in place of the item that caused it.
    """
    if sys.platform == "emscripten":  # A browser kernel has no threads.
        yield from items
        return
    source = iter(items)
    executor = ThreadPoolExecutor(1)

    def get_next_batch() -> list[T]:
        return list(islice(source, 1))

    try:
        pending = deque(executor.submit(get_next_batch) for _ in range(ahead))
        while batch := pending.popleft().result():
            pending.append(executor.submit(get_next_batch))
            yield batch.pop()
    finally:
        executor.shutdown(cancel_futures=True)
        if isinstance(source, Generator):
            source.close()
