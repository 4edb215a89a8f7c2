"""Working on the next chunks while the last one is used. Kernels and numpy release the GIL."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import copy_context
from itertools import chain, islice
from typing import TypeVar

from motherlode.core.checkpoints import checkpoint
from motherlode.core.cores import available_cores

T = TypeVar("T")
Part = TypeVar("Part")
Chunk = TypeVar("Chunk", bound=Sized)
THREADS = min(4, available_cores())
_WORTH_A_THREAD = 8192


def map_at_once(work: Callable[[Part], T], parts: Sequence[Part], threads: int) -> list[T]:
    """`work` on each part. Even after a failure or Ctrl-C, none is left half done."""
    done = []
    with ExitStack() as ending:
        results: Iterator[T] = map(work, parts)
        if threads > 1:  # Even an idle pool costs more than a small part.
            pool = ThreadPoolExecutor(threads, "motherlode-parts")
            ending.callback(pool.shutdown, cancel_futures=True)
            context = copy_context()  # It brings along whoever supervises the checkpoints.
            results = pool.map(lambda part: context.copy().run(work, part), parts)
        for result in results:
            checkpoint()
            done.append(result)
    return done


def map_ahead(work: Callable[[Chunk], T], chunks: Iterable[Chunk], threads: int = THREADS) -> Iterator[T]:
    """`work` on each chunk that has rows, in order. `chunks` itself is read only by the caller."""
    filled = filter(len, chunks)
    first = list(islice(filled, 1))
    if first and len(first[0]) < _WORTH_A_THREAD:  # Most results end here, and start no thread.
        yield work(first.pop())
    with ThreadPoolExecutor(threads, "motherlode-chunks") as pool:
        pending: deque[Future[T]] = deque()
        for chunk in chain(first, filled):
            pending.append(pool.submit(work, chunk))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
