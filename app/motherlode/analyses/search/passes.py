"""The passes of one search over its tasks, under one clock and one `Control`."""

import time
from collections.abc import Callable, Iterable
from typing import Any, Generic, Protocol, TypeVar

from motherlode.analyses.outcome import Findings
from motherlode.analyses.search.tasks import Searcher, Work
from motherlode.analyses.search.threads import SearchThreads
from motherlode.core.control import Control, StopReason
from motherlode.core.spec_parts import Limits
from motherlode.core.table import Table, chunks

# About the processor time that ranking and storing one find takes. So that `time_limit` covers that too, a
# search that holds millions stops early.
_SECONDS_PER_FIND = 2e-7


class Finds(Protocol):
    @property
    def count(self) -> int: ...


Collecting = TypeVar("Collecting", bound=Finds)


def stop_reason(timed_out: bool, overflowed: bool) -> StopReason | None:
    return "time_limit" if timed_out else "max_results" if overflowed else None


def pool_findings(
    parts: Iterable[Findings], add: Callable[[Table], None]
) -> tuple[dict[str, Any], set[StopReason | None]]:
    """Hand `add` the rows of each shard's findings. Returns their summed stats, and why they stopped."""
    stats: dict[str, Any] = {"candidates": 0, "seconds": 0.0}
    reasons = set()
    for part in parts:
        reasons.add(part.stop_reason)
        for name in stats:
            stats[name] += part.stats.get(name, 0)
        for chunk in chunks(part.ranking):
            add(chunk)
    return stats, reasons


class Passes(Generic[Work, Collecting]):
    def __init__(
        self,
        new_searcher: Callable[[Collecting], Searcher[Work]],
        limits: Limits,
        keep: int,
        control: Control,
    ) -> None:
        self._new_searcher, self._limits, self._keep = new_searcher, limits, keep
        self.timed_out = False
        self.set_aside = 0
        """Finds of earlier passes, which will be ranked too if time runs out."""
        self.stats = {"candidates": 0, "threads": 1}
        self._control = control
        self._began, self._processor_began = time.monotonic(), time.process_time()

    @property
    def pause_wanted(self) -> bool:
        return self._control.pieces > 0

    def _is_late(self, finds: int) -> bool:
        limit, spent = self._limits.time_limit, time.monotonic() - self._began
        # A busy machine will slow the storing as much as it has slowed the search.
        slowness = max(spent / max(time.process_time() - self._processor_began, 0.1), 1)
        return spent + _SECONDS_PER_FIND * finds * slowness > limit

    def run(
        self, tasks: list[Work], collector: Collecting, stop: Callable[[], bool], part: float = 1
    ) -> list[Work]:
        """Search until done, out of time or told to `stop`, and return the tasks left undone.

        The pass counts for `part` of the progress that is still to be made.
        """
        control, before = self._control, self._control.progress

        def must_stop() -> bool:
            control.raise_if_cancelled()
            if self._is_late(collector.count + self.set_aside):
                self.timed_out = True  # No thread may write an older False over this.
            return self.timed_out or stop()

        def report(done: float, held: int) -> None:
            control.phase = "mining"
            control.progress = max(control.progress, min(before + (1 - before) * part * done, 0.99))
            control.found = max(control.found, min(collector.count + held, self._keep))

        if must_stop() and self.timed_out:
            return tasks
        thread_count = self._limits.thread_count
        threads = SearchThreads(
            lambda: self._new_searcher(collector),
            lambda: thread_count + control.spare_threads,
            must_stop,
            report,
            lambda: self.timed_out,
        )
        left = threads.run(tasks)
        self.stats["candidates"] += threads.candidates
        self.stats["threads"] = max(self.stats["threads"], threads.threads_used)
        return left
