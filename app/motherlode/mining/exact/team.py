"""Threads that share a search. Subtrees are uneven, so work is split only when a thread has none."""

import threading
import time

from motherlode.mining.control import Control
from motherlode.mining.exact.collector import Collector
from motherlode.mining.exact.searcher import Searcher
from motherlode.mining.exact.tasks import Task
from motherlode.mining.exact.terms import Terms

# A few milliseconds: short enough to stop at once, long enough that Python's part is negligible.
WORK_PER_SLICE = 3_000_000
# A search shorter than this is over before a second thread could help.
SECONDS_ALONE = 0.002
_SECONDS_BETWEEN_REPORTS = 0.05


class Team:
    def __init__(self, terms: Terms, collector: Collector, control: Control, tasks: list[Task], threads: int):
        self.tasks = tasks
        """The tasks that no thread has taken: after `run`, what a pause left undone."""
        self.timed_out = False
        self._terms, self._collector, self._control = terms, collector, control
        self._whole = sum(task.share for task in tasks) or 1.0
        self._began = time.monotonic()
        self._unstarted = threads - 1
        self._threads: list[threading.Thread] = []
        self._shares: dict[Searcher, float] = {}
        self._changed = threading.Condition()
        self._busy = self._waiting = 0
        self._stopping = False
        self._failure: BaseException | None = None

    @property
    def candidates(self) -> int:
        return sum(searcher.candidates for searcher in self._shares)

    @property
    def threads_used(self) -> int:
        return len(self._threads) + 1

    def run(self) -> None:
        """Search on this thread and others until the tasks are done, or the search must stop."""
        self._work()
        for thread in self._threads:
            thread.join()
        if self._failure:
            raise self._failure

    def _work(self) -> None:
        try:
            searcher = Searcher(self._terms, self._collector)
            with self._changed:
                self._shares[searcher] = 0.0
            while task := self._next_task():
                self._do(searcher, task)
            searcher.hand_in(may_trim=False)
        except BaseException as failure:  # Ctrl-C too: the other threads must stop before it is raised.
            with self._changed:
                self._failure, self._stopping = self._failure or failure, True
                self._changed.notify_all()

    def _next_task(self) -> Task | None:
        with self._changed:
            while not self.tasks and self._busy and not self._stopping:
                self._waiting += 1
                for searcher in self._shares:
                    searcher.interrupt()
                self._changed.wait()
                self._waiting -= 1
            if self._stopping or not self.tasks:
                self._changed.notify_all()
                return None
            self._busy += 1
            return self.tasks.pop(0)

    def _do(self, searcher: Searcher, task: Task) -> None:
        searcher.begin(task)
        self._shares[searcher], reported, left = task.share, time.monotonic(), []
        while (unfinished := searcher.run_slice(WORK_PER_SLICE)) and not self._must_stop():
            if self._unstarted or self._waiting > len(self.tasks):
                self._share_out(searcher)
            if time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
                self._report(searcher)
                reported = time.monotonic()
        if unfinished and self._control.pieces and not (self.timed_out or self._failure):
            left = searcher.surrender()
        elif self.tasks:
            self._must_stop()
        with self._changed:
            self.tasks += left
            self._shares[searcher] = 0.0
            self._busy -= 1

    def _must_stop(self) -> bool:
        self._control.raise_if_cancelled()
        self.timed_out |= time.monotonic() - self._began > self._terms.problem.spec.time_limit
        if self.timed_out or self._control.pieces:
            self._stopping = True
        return self._stopping

    def _share_out(self, searcher: Searcher) -> None:
        if time.monotonic() - self._began < SECONDS_ALONE:
            return
        with self._changed:
            while self._waiting + self._unstarted > len(self.tasks) and (task := searcher.donate()):
                self.tasks.append(task)
                self._changed.notify()
                if self._unstarted and self._waiting < len(self.tasks):
                    break
            start_another = self._unstarted and self._waiting < len(self.tasks) and not self._stopping
            if start_another:
                self._unstarted -= 1
                self._threads.append(threading.Thread(target=self._work, name="motherlode-search"))
                self._threads[-1].start()

    def _report(self, searcher: Searcher) -> None:
        with self._changed:
            self._shares[searcher] = searcher.share_left()
            left = sum(self._shares.values()) + sum(task.share for task in self.tasks)
            found = self._collector.count + sum(each.unreported for each in self._shares)
            self._control.progress = max(self._control.progress, min(1 - left / self._whole, 0.99))
            self._control.found = min(found, self._terms.problem.keep)
