"""Many workers on one core: the service's own code, on a real PostgreSQL and Redis, under a simulated clock.

Each worker is a thread with a slot and a cache of its own, and a clock that runs only while the thread does.
The one whose clock is furthest behind runs next. So the policy, the searches, the statements and the merge
are the real ones, and each costs what it takes here. Two things are added: a message takes `delivery` seconds
to reach its worker, and workers wait their turn for the job's row. A network, and a database that slows under
load, are left out.
"""

import heapq
import itertools
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any
from unittest.mock import patch

from sqlalchemy import Connection, event

from motherlode.core.control import Control
from motherlode.server.context import Service
from motherlode.server.jobs.core_pool import CorePool
from motherlode.server.jobs.runner import run_job
from motherlode.server.jobs.slot import Attempt, Slot
from motherlode.server.queues.celery import CeleryQueue
from motherlode.server.settings import Settings
from motherlode.server.store import cluster
from motherlode.server.store.database import Database

# Which locks on a row conflict in PostgreSQL. Here they are granted in turn, as `store.jobs` sees to there.
_WAITS_FOR = {
    "KEY SHARE": ("UPDATE",),
    "NO KEY UPDATE": ("NO KEY UPDATE", "UPDATE"),
    "UPDATE": ("KEY SHARE", "NO KEY UPDATE", "UPDATE"),
}


class Worker(threading.Thread):
    def __init__(self, replay: "Replay", slot: Slot) -> None:
        super().__init__(daemon=True)
        self.replay, self.slot, self.turn = replay, slot, SimpleQueue[float]()
        self.offset = 0.0
        """Its clock less the real one, while it runs."""
        self.locks: set[str] = set()
        self.asked_at = 0.0
        self._tended: Attempt | None = None
        self._tend_at = 0.0

    @property
    def now(self) -> float:
        return time.perf_counter() + self.offset

    def run(self) -> None:
        replay = self.replay
        self._await_turn()
        try:
            while not replay.is_over:
                self.wait(replay.delivery)
                run_job(self.slot, replay.job)
                self.wait(0)
                if replay.messages:
                    replay.messages -= 1
                else:
                    replay.idle.append(self)
                    self._give_way()
        except BaseException:
            replay.has_failed = True
            replay.ended.set()
            raise

    def wait(self, seconds: float) -> None:
        """Let the others catch up with that moment."""
        self.replay.wake(self, self.now + seconds)
        self._give_way()

    def tend(self) -> None:
        """What the slot's watcher does. Its time is taken from the search, as it is on one core."""
        if (run := self.slot.run) and (run is not self._tended or self.now >= self._tend_at):
            self.wait(0)
            seconds = self.slot.tend(run)
            self._tended, self._tend_at = run, self.now + seconds

    def _give_way(self) -> None:
        self.replay.run_next()
        self._await_turn()

    def _await_turn(self) -> None:
        moment = self.turn.get()
        self.offset = moment - time.perf_counter()


class Replay:
    """It stands for the broker too. Nothing else may use the database, or the broker, of its `settings`."""

    def __init__(self, settings: Settings, workers: int, delivery: float) -> None:
        self.delivery, self.job = delivery, ""
        self.messages, self.ended = 0, threading.Event()
        self.is_over = self.has_failed = False
        self._free_at = dict.fromkeys(_WAITS_FOR, 0.0)
        self._due: list[tuple[float, int, Worker]] = []
        self._order = itertools.count()
        self._broker = CeleryQueue(settings)
        self.service = Service(settings, self._broker)
        self.idle = [Worker(self, self._slot(settings)) for _ in range(workers)]

    def seconds_for(self, job: str) -> float:
        """From the publishing of a job that has been submitted to its end."""
        self.job, database, stopped = job, self.service.database, Control.raise_if_cancelled
        for worker in (workers := list(self.idle)):
            worker.start()

        def tend_and_check(control: Control) -> None:
            if not database.engine.pool.checkedout():  # type: ignore[attr-defined]
                _worker().tend()
            stopped(control)

        event.listen(database.engine, "before_cursor_execute", self._before_statement)
        event.listen(database.engine, "after_cursor_execute", self._after_statement)
        with (
            patch.object(time, "monotonic", _clock),
            patch.object(Control, "raise_if_cancelled", tend_and_check),
            patch.object(database, "write", self._write),
        ):
            self.wake(self.idle.pop(), 0)
            self.run_next()
            self.ended.wait()
        if self.has_failed:
            raise SystemExit("A worker of the replay failed.")
        event.remove(database.engine, "before_cursor_execute", self._before_statement)
        event.remove(database.engine, "after_cursor_execute", self._after_statement)
        self.is_over = True
        for worker in workers:
            worker.turn.put(0)
            worker.join()
        with database.write() as connection:
            for worker in workers:
                cluster.sign_off(connection, worker.slot.pool.worker, 0)
        database.engine.dispose()
        return max(self._free_at.values())

    def publish(self, job_id: str, *, urgent: bool) -> None:
        self._broker.publish(job_id, urgent=urgent)  # Nobody reads it: this is for what it costs.
        _worker().wait(0)
        if self.idle:
            self.wake(self.idle.pop(0), _worker().now)
        else:
            self.messages += 1

    def backlog(self) -> int:
        return self.messages

    def wake(self, worker: Worker, moment: float) -> None:
        heapq.heappush(self._due, (moment, next(self._order), worker))

    def run_next(self) -> None:
        if not self._due:
            self.ended.set()
            return
        moment, _, worker = heapq.heappop(self._due)
        worker.turn.put(moment)

    def _slot(self, settings: Settings) -> Slot:
        service, pool = Service(settings, self), CorePool(settings)
        service.database = self.service.database
        with service.database.write() as connection:
            cluster.report_alive(connection, pool.worker, 0, pool.cores, "ready", settings.lease_seconds)
        return Slot(service, pool, 0)

    @contextmanager
    def _write(self) -> Iterator[Connection]:
        (worker := _worker()).wait(0)
        try:
            with Database.write(self.service.database) as connection:
                yield connection
        finally:
            while worker.locks:
                lock = worker.locks.pop()
                self._free_at[lock] = max(self._free_at[lock], worker.now)

    def _before_statement(self, *_: Any) -> None:
        _worker().asked_at = _worker().now

    def _after_statement(self, _connection: Any, cursor: Any, statement: str, *_: Any) -> None:
        worker, lock = _worker(), _lock_taken_by(statement)
        if lock is None or not cursor.rowcount or lock in worker.locks:
            return
        worker.locks.add(lock)
        if (wait := max(self._free_at[other] for other in _WAITS_FOR[lock]) - worker.asked_at) > 0:
            second_try = worker.now - worker.asked_at if statement.endswith("SKIP LOCKED") else 0
            worker.offset += wait + second_try


def _lock_taken_by(statement: str) -> str | None:
    if statement.startswith("UPDATE jobs"):
        return "NO KEY UPDATE"
    lock = statement.removesuffix(" SKIP LOCKED").rpartition(" FOR ")[2]
    return lock if lock in _WAITS_FOR else None


def _worker() -> Worker:
    worker = threading.current_thread()
    assert isinstance(worker, Worker)
    return worker


def _clock() -> float:
    worker = threading.current_thread()
    return worker.now if isinstance(worker, Worker) else time.perf_counter()
