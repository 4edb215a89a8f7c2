"""Threads that share a search. Subtrees are uneven, so work is split only as threads run short of it."""

import threading
import time
from collections.abc import Callable, Sequence
from contextvars import copy_context
from typing import Generic

from motherlode.analyses.search.tasks import Searcher, Work

# A few milliseconds: short enough to stop at once, long enough that Python's part is negligible.
WORK_PER_SLICE = 1_000_000
# A thread costs time to start, so a search gets one more for each such span that it has lasted.
SECONDS_PER_THREAD = 0.0015
_SECONDS_BETWEEN_REPORTS = 0.01


class SearchThreads(Generic[Work]):
    """Between slices, each thread asks `must_stop`, and sometimes calls `report(part done, finds held)`."""

    def __init__(
        self,
        new_searcher: Callable[[], Searcher[Work]],
        most_threads: Callable[[], int],
        must_stop: Callable[[], bool],
        report: Callable[[float, int], None],
        is_final: Callable[[], bool],
    ) -> None:
        self._new_searcher, self._must_stop, self._report = new_searcher, must_stop, report
        self._is_final = is_final
        """Whether nobody will take up what a stop leaves. A task that is begun then comes back whole."""
        self._began = time.monotonic()
        self._most_threads = most_threads
        self._threads: list[threading.Thread] = []
        self._changed = threading.Condition()
        # The condition guards these.
        self._tasks: list[Work] = []
        self._whole = 1.0
        self._shares: dict[Searcher[Work], float] = {}
        self._reported: dict[Searcher[Work], float] = {}
        self._busy = 0
        self._stopping = False
        self._failure: BaseException | None = None

    @property
    def candidates(self) -> int:
        return sum(searcher.candidates for searcher in self._shares)

    @property
    def threads_used(self) -> int:
        return len(self._threads) + 1

    def run(self, tasks: list[Work]) -> list[Work]:
        """Search on this thread and others, and return the tasks that a stop left undone."""
        self._tasks, self._whole = list(tasks), sum(task.share for task in tasks) or 1.0
        self._work()
        for thread in self._threads:
            thread.join()
        if self._failure:
            raise self._failure
        return self._tasks

    def _work(self) -> None:
        try:
            searcher = self._new_searcher()
            with self._changed:
                self._shares[searcher] = 0.0
            while task := self._next_task():
                self._do(searcher, task)
            searcher.hand_in(may_trim=False)
        except BaseException as failure:  # Ctrl-C too: the other threads must stop before it is raised.
            with self._changed:
                self._failure, self._stopping = self._failure or failure, True
                self._changed.notify_all()

    def _next_task(self) -> Work | None:
        with self._changed:
            while not self._tasks and self._busy and not self._stopping:
                max(self._shares, key=self._shares.__getitem__).interrupt()
                self._changed.wait()
            if self._stopping or not self._tasks:
                self._changed.notify_all()
                return None
            self._busy += 1
            return self._tasks.pop(0)

    def _do(self, searcher: Searcher[Work], task: Work) -> None:
        searcher.begin(task)
        self._shares[searcher] = task.share
        while (unfinished := searcher.run_slice(self._slice_work)) and not self._stops():
            if self._shortage > 0:
                self._share_out(searcher)
            self._note_progress(searcher)
        left: Sequence[Work] = []
        if unfinished and not self._failure:
            left = [task] if self._is_final() else searcher.surrender()
        if self._tasks:
            self._stops()
        with self._changed:
            self._tasks += left
            self._shares[searcher] = 0.0
            self._busy -= 1

    def _stops(self) -> bool:
        if self._must_stop():
            self._stopping = True
        return self._stopping

    @property
    def _size(self) -> int:
        return min(self._most_threads(), 1 + int((time.monotonic() - self._began) / SECONDS_PER_THREAD))

    @property
    def _shortage(self) -> int:
        """How many more tasks it would take to occupy every thread, with a few in reserve."""
        return self._size + self._size // 4 - self._busy - len(self._tasks)

    @property
    def _slice_work(self) -> int:
        """Slices are shorter while another thread waits for work."""
        all_have_work = self._busy + len(self._tasks) >= self._most_threads()
        return WORK_PER_SLICE if all_have_work else WORK_PER_SLICE // 8 + 1

    def _share_out(self, searcher: Searcher[Work]) -> None:
        """Make up the shortage, and start as many more threads as there are tasks for."""
        with self._changed:
            while self._shortage > 0 and (task := self._halve_largest(searcher)):
                self._tasks.append(task)
                self._changed.notify()
            wanted = (
                0 if self._stopping else min(self._size, self._busy + len(self._tasks)) - self.threads_used
            )
            new = [  # The context brings along whoever supervises this thread's checkpoints.
                threading.Thread(target=copy_context().run, args=[self._work], name="motherlode-search")
                for _ in range(wanted)
            ]
            self._threads += new
            for thread in new:
                thread.start()

    def _halve_largest(self, searcher: Searcher[Work]) -> Work | None:
        halvable = (task for task in self._tasks if task.can_halve)
        largest = max(halvable, key=lambda task: task.share, default=None)
        return largest.halve() if largest and largest.share > searcher.share_left() else searcher.donate()

    def _note_progress(self, searcher: Searcher[Work]) -> None:
        silence = time.monotonic() - self._reported.get(searcher, self._began)
        if silence < _SECONDS_BETWEEN_REPORTS or not searcher.has_root:
            return
        with self._changed:
            self._reported[searcher] = time.monotonic()
            self._shares[searcher] = searcher.share_left()
            left = sum(self._shares.values()) + sum(task.share for task in self._tasks)
            found = sum(each.unreported for each in self._shares)
        self._report(1 - left / self._whole, found)
