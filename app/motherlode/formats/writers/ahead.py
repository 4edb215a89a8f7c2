"""Working on the next chunks while the last one is written. Arrow's kernels release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

from motherlode.mining.itemsets import Itemsets

T = TypeVar("T")
THREADS = min(4, os.cpu_count() or 1)


def map_ahead(work: Callable[[Itemsets], T], chunks: Iterable[Itemsets]) -> Iterator[T]:
    """`work` on each chunk that has itemsets, in order. `chunks` itself is read only by the caller."""
    filled = filter(len, chunks)
    yield from map(work, islice(filled, 1))  # Most results end here, and start no thread.
    with ThreadPoolExecutor(THREADS, "motherlode-writer") as pool:
        pending: deque[Future[T]] = deque()
        for chunk in filled:
            pending.append(pool.submit(work, chunk))
            if len(pending) > THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def peek(chunks: Iterable[Itemsets]) -> tuple[Itemsets, Iterator[Itemsets]]:
    """The first chunk, which a header is made from, and all the chunks. `stream` sees that there is one."""
    rest = iter(chunks)
    first = next(rest)
    return first, chain([first], rest)
