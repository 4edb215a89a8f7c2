"""A mining process: its presence in the database, and the two threads that watch over its work."""

import gc
import logging
import os
import signal
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NoReturn

import psutil
from sqlalchemy import ColumnElement

from motherlode.analyses import solver
from motherlode.core.control import Control
from motherlode.core.errors import MotherlodeError
from motherlode.core.messages import Message
from motherlode.server.context import Service
from motherlode.server.jobs.core_pool import CorePool
from motherlode.server.jobs.scheduling import (
    CHECKPOINT,
    SECONDS_PER_MERGED_FIND,
    Capacity,
    Cluster,
    Pace,
    Pause,
    can_pause,
    caps_threads,
    must_start_again,
    seeks_the_best,
)
from motherlode.server.logs import log, log_outage
from motherlode.server.processes import be_first_to_go, is_child_of, memory_on_hand
from motherlode.server.store import cluster, shards, tables
from motherlode.server.store.jobs import error_of
from motherlode.server.store.shards import Lease, LeaseLostError, Parting

_WATCH_SECONDS = 0.05
_BEAT_SECONDS = 0.25
_GLANCE_SECONDS = 0.01
_SECONDS_TO_FIRST_REPORT = 0.01  # A search is under way for so long before it says so.
_STOP_GRACE = 3.0
_UNWIND_SECONDS = 0.2


def out_of_memory(limit: int | None = None) -> Message:
    cause = ": it needs more than the limit of {limit:,} bytes" if limit else ""
    template = (
        f"The job ran out of memory{cause}. Raise the <threshold>, or lower [max_results] or [max_length]."
    )
    return Message("out_of_memory", template, limit=limit)


def warm_up() -> None:
    solver.warm_up()
    gc.freeze()  # Else a full collection goes through all that is imported, and stalls a job for 0.1 s.


@dataclass
class Attempt:
    """The shard in hand, as the mining thread and the watching threads share it."""

    lease: Lease
    began: float
    control: Control = field(default_factory=Control)
    phase: str | None = None
    """Set for the stages outside the search, which reports its own through `control`."""
    pausable: bool = False
    set_up: float = 0.0
    """The seconds for which the search was seen not to be under way yet."""
    renewed: float = 0.0
    look_at: float = 0.0
    """In seconds since it began: when the lease was last renewed, and when to look for idle slots."""
    pause: Pause | None = None
    first_memory: int = 0
    peak_memory: int = 0

    @property
    def age(self) -> float:
        return time.monotonic() - self.began

    def time_limit(self, finds: int) -> float:
        """The seconds that the job had left at the claim, less what it takes to merge so many finds."""
        left: float = self.lease.job.spec["time_limit"] - self.lease.seconds_used
        return left - SECONDS_PER_MERGED_FIND * finds

    @property
    def pace(self) -> Pace | None:
        """None unless a search is under way that can still be paused."""
        control = self.control
        if not self.pausable or self.pause or control.phase != "mining":
            return None
        is_first = self.lease.shard.kind == "whole"
        if is_first and self.age > self.time_limit(control.found):
            return None  # It is about to end, and has no time for the merge that a pause would bring.
        searched, best = self.age - self.set_up, seeks_the_best(self.lease.job)
        return Pace(is_first, best, self.set_up, searched, control.progress, control.found)


class Slot:
    def __init__(self, service: Service, pool: CorePool, index: int) -> None:
        self.service, self.pool, self.index = service, pool, index
        self.run: Attempt | None = None
        self._state = "starting"
        self._terminated = False
        self._report_at = 0.0
        self._has_work = threading.Event()
        self._presence = threading.Lock()  # Once `leave` has it, nothing is claimed or reported.
        self._process = psutil.Process()
        self._memory_limit = service.settings.job_memory_bytes or memory_on_hand() * 3 // 4
        self._mine = (tables.shards.c.worker == pool.worker) & (tables.shards.c.slot == index)

    @property
    def stopping(self) -> bool:
        return self._terminated or self.pool.stopping

    def start(self) -> None:
        """Take over from whichever process died in this slot, and return once the kernels are loaded."""
        self.take_signals()
        be_first_to_go()
        self.pool.keep(self.index, 0)
        _attempt(lambda: release(self.service, self._mine, "crashed"))
        for watcher in (self._watch, self._beat):
            threading.Thread(target=watcher, daemon=True).start()
        warm_up()
        self._state = "ready"
        _attempt(self._report_alive)
        log("ready to mine", worker=self.pool.worker, slot=self.index)

    def take_signals(self) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which stops its slots.
        signal.signal(signal.SIGTERM, lambda *_: setattr(self, "_terminated", True))

    def claim(self, job_id: str) -> Attempt:
        seconds = self.service.settings.lease_seconds
        with self._presence, self.service.database.write() as connection:
            lease = shards.claim(connection, job_id, self.pool.worker, self.index, seconds)
        self.run = run = Attempt(lease, time.monotonic())
        self._has_work.set()
        return run

    def sample_memory(self, run: Attempt) -> int:
        run.peak_memory = max(run.peak_memory, self._process.memory_info().rss)
        run.first_memory = run.first_memory or run.peak_memory
        return run.peak_memory

    def fail(self, lease: Lease, code: str, reason: Message, field: str | None = None) -> None:
        with self.service.database.write() as connection:
            shards.end_job(connection, lease, "failed", error=error_of(code, reason, field))
        log("job failed", logging.WARNING, job_id=lease.job.id, code=code, detail=reason)

    def leave(self, last_act: Callable[[], object] = lambda: None) -> NoReturn:
        """Hand back the shard in hand and end the process, whatever its other threads are doing."""
        self._terminated = True
        threading.Timer(_STOP_GRACE, os._exit, [0]).start()  # in case the database does not answer
        with self._presence:
            _attempt(last_act)
            _attempt(lambda: release(self.service, self._mine, "handed back"))
            _attempt(self._sign_off)
            if run := self.run:  # Celery reports an error unless the task returns first.
                run.control.cancel()
                time.sleep(_UNWIND_SECONDS)
            os._exit(0)

    def _watch(self) -> None:
        """What must not wait on the database: the parent, memory, and siblings that need cores."""
        while not self.stopping and is_child_of(self.pool.parent):
            if run := self.run:
                if self.sample_memory(run) - run.first_memory > self._memory_limit:
                    self._fail_for_memory(run)
                if self._slices(run) >= 1 and self.pool.is_crowding(self.index):
                    _pause(run, Pause())
            time.sleep(_WATCH_SECONDS)
        self.leave()

    def _fail_for_memory(self, run: Attempt) -> NoReturn:
        """Only the end of the process is sure to stop the growth, and to give the memory back."""
        run.control.cancel()
        self.leave(lambda: self.fail(run.lease, "out_of_memory", out_of_memory(self._memory_limit)))

    def _beat(self) -> None:
        while True:
            if time.monotonic() >= self._report_at:
                _attempt(self._report_alive)
            self._has_work.clear()
            self._has_work.wait(self.tend(run) if (run := self.run) else _BEAT_SECONDS)

    def tend(self, run: Attempt) -> float:
        """Do what is due for the shard in hand, and return the seconds until more is."""
        if run.control.phase != "mining":
            run.set_up = max(run.age - _SECONDS_TO_FIRST_REPORT, 0)
        if run.age >= run.renewed + _BEAT_SECONDS:
            _attempt(lambda: self._renew(run))
            run.renewed = run.age
        pace = run.pace if run.age >= run.look_at else None
        if pace and pace.is_worth_sharing(self.service.settings.slice_seconds):
            run.look_at = run.age + _BEAT_SECONDS
            _attempt(lambda: self._look_for_idle_slots(run, pace))
        # Early on, the search is followed closely, which takes no word with the database.
        due = max(run.look_at, run.age + max(_GLANCE_SECONDS, run.age / 16))
        return min(due, run.renewed + _BEAT_SECONDS) - run.age

    def _look_for_idle_slots(self, run: Attempt, pace: Pace) -> None:
        job, lanes = run.lease.job, 0
        with self.service.database.read() as connection:
            idle, queued = cluster.idle_and_queued(connection, job.id)
            if idle > queued:
                capacity = Capacity.read(connection, {self.pool.worker: self.pool.free})
                lanes = capacity.share_out(
                    job.id, run.lease.shard.id, queued, threads_capped=caps_threads(job)
                )
        if lanes:
            _pause(run, Pause(pace.pieces(lanes)))
        elif not pace.is_first:  # Its siblings may run out of work at any moment.
            run.look_at = run.age + pace.seconds_to_next_look * (2 if queued > idle else 1)

    def _report_alive(self) -> None:
        seconds, pool = self.service.settings.lease_seconds, self.pool
        with self._presence, self.service.database.write() as connection:
            cluster.report_alive(connection, pool.worker, self.index, pool.cores, self._state, seconds)
        self._report_at = time.monotonic() + seconds / 4

    def _sign_off(self) -> None:
        with self.service.database.write() as connection:
            cluster.sign_off(connection, self.pool.worker, self.index)

    def _renew(self, run: Attempt) -> None:
        control, job = run.control, run.lease.job
        state = {"progress": control.progress, "found": control.found, "threads": self.pool.held(self.index)}
        try:
            with self.service.database.write() as connection:
                seconds = self.service.settings.lease_seconds
                finds = shards.renew(connection, run.lease, seconds, run.phase or control.phase, **state)
        except LeaseLostError:
            control.cancel()
            return
        if run.pace and run.lease.shard.kind == "branch" and run.age > run.time_limit(finds):
            _pause(run, Pause())  # Whoever takes up the rest finds that time has run out.
        elif (slices := self._slices(run)) >= 1:
            with self.service.database.read() as connection:
                may_pause = slices > CHECKPOINT or cluster.has_other_jobs(connection, job.id)
                pause = Cluster.read(connection).decide(job.id, slices) if may_pause else None
            if pause:
                _pause(run, pause)
        elif self._is_long_and_cannot_pause(run):
            with self.service.database.read() as connection:
                makes_way = must_start_again(connection, job.id)
            if makes_way:
                release(self.service, run.lease.held, "handed back")
                control.cancel()

    def _is_long_and_cannot_pause(self, run: Attempt) -> bool:
        is_long = run.age > self.service.settings.slice_seconds
        return not can_pause(run.lease.job) and is_long and (run.phase or run.control.phase) == "mining"

    def _slices(self, run: Attempt) -> float:
        return pace.slices(self.service.settings.slice_seconds) if (pace := run.pace) else 0


def _pause(run: Attempt, pause: Pause) -> None:
    run.pause = pause
    run.control.pause(pause.pieces)


def _attempt(action: Callable[[], object]) -> None:
    """A watcher outlives any failure, and tries again on its next round."""
    try:
        action()
    except LeaseLostError:
        pass
    except MotherlodeError as failure:
        log_outage("waiting for the database", failure)
    except Exception as failure:
        log("slot upkeep failed", logging.ERROR, failure=failure)


def release(service: Service, which: ColumnElement[bool], parting: Parting) -> None:
    """Put shards back in the queue."""
    with service.database.read() as connection:
        found = shards.unfinished(connection, which)
    for shard in found:
        with service.database.write() as connection:
            queued = shards.release(
                connection, shard.job_id, which & (tables.shards.c.id == shard.id), parting
            )
        log(f"shard {parting}", logging.WARNING, job_id=shard.job_id, queued=queued)
        if queued:
            service.queue.publish(shard.job_id, urgent=True)
