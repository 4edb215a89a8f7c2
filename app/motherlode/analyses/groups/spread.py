"""Searching the groups of a `Division` on threads, and as shards on workers.

A task is a group, whole or as one shard of its own search. A shard here is a list of tasks.
"""

import json
import time
import zlib
from collections import deque
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from typing import Any, NamedTuple

import numpy as np

from motherlode.analyses.groups.division import Division
from motherlode.analyses.groups.gathering import Gathered
from motherlode.analyses.outcome import Findings, Outcome
from motherlode.analyses.solver import outcome_of, procedure
from motherlode.core.control import Control
from motherlode.core.errors import SpecError

# Queued shards are stored, and outlast an upgrade: a later format must go on reading this one.
SHARD_FORMAT = 1
SHORTEST_TURN = 0.05  # seconds
_SECONDS_BETWEEN_LOOKS = 0.01


class Task(NamedTuple):
    group: int
    shard: bytes | None = None
    """Of the group's own search. With none, the task is all of it."""


def search(division: Division, control: Control, shard: bytes | None) -> Findings:
    everything = [Task(group) for group in range(len(division.groups.names))]
    return _Spread(division, control).run(_from_shard(shard) if shard else everything)


class _GroupControl(Control):
    """Cancelled and paused with the whole run, and paused when its turn is over."""

    turn_is_over = False

    def __init__(self, spread: "_Spread") -> None:
        self._spread = spread

    @property
    def cancelled(self) -> bool:  # type: ignore[override]
        return self._spread.control.cancelled or self._spread.has_failed

    @property
    def pieces(self) -> int:  # type: ignore[override]
        return self._spread.control.pieces or int(self.turn_is_over)

    def raise_if_cancelled(self) -> None:
        self._spread.control.raise_if_cancelled()
        super().raise_if_cancelled()


class _Running(NamedTuple):
    task: Task
    threads: int
    control: _GroupControl
    turn_ends: float
    """When so many seconds are left."""

    @property
    def all_threads(self) -> int:
        return self.threads + self.control.spare_threads


class _Spread:
    """The largest group starts first, with its share of the threads. This thread only steers.

    A group that outlasts its share of the time waits behind the others, so that none can starve the rest.
    """

    def __init__(self, division: Division, control: Control) -> None:
        self.control, self.has_failed = control, False
        self._division, self._answers = division, Gathered(division)
        self._threads = division.spec.thread_count
        sizes = np.diff(division.data.offsets)
        self._lines = [int(sizes[rows].sum()) + 1 for rows in division.groups.members]
        self._deadline = time.monotonic() + division.spec.time_limit
        self._running: dict[Future[Outcome], _Running] = {}
        self._refused: list[Any] = []
        self._waiting: deque[Task] = deque()
        self._begun_here: set[int] = set()
        """Groups whose every piece is in this run."""
        self._progress: dict[int, float] = {}
        """Of the groups that wait for another turn."""

    def run(self, tasks: list[Task]) -> Findings:
        self._waiting += sorted(tasks, key=lambda task: (task.shard is not None, -self._lines[task.group]))
        whole = self._waiting_lines = sum(self._lines[task.group] for task in tasks)
        with ThreadPoolExecutor(self._threads, "motherlode-group") as pool:
            try:
                if tasks:  # One task is always begun, so that pauses end.
                    self._start(pool)
                while self._running or self._may_start:
                    while self._may_start and self._free:
                        self._start(pool)
                    self._hand_on_threads()
                    self._wait()
                    self._report(whole)
            except BaseException:
                self.has_failed = True
                raise
        return self._findings()

    @property
    def _seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    @property
    def _free(self) -> int:
        return self._threads - sum(running.all_threads for running in self._running.values())

    @property
    def _may_start(self) -> bool:
        return bool(self._waiting) and not self.control.pieces and self._seconds_left > 0

    def _start(self, pool: ThreadPoolExecutor) -> None:
        count, left = len(self._waiting) + len(self._running), max(self._seconds_left, 1e-9)
        task, control = self._waiting.popleft(), _GroupControl(self)
        lines = self._lines[task.group]
        threads = min(max(round(self._threads * lines / self._waiting_lines), 1), self._free)
        turn = min(max(left * self._threads / (threads * count), SHORTEST_TURN), left)
        self._waiting_lines -= lines
        control.progress = self._progress.pop(task.group, 0.0)
        if task.shard is None:
            self._begun_here.add(task.group)
        seconds = left if self._division.question.method.can_pause else turn
        future = pool.submit(copy_context().run, self._search, task, threads, seconds, control)
        self._running[future] = _Running(task, threads, control, left - turn)

    def _hand_on_threads(self) -> None:
        """Those that no group waits for go to the running ones, so that the largest does not end alone."""

        def lines_left_a_thread(one: _Running) -> float:
            return self._lines[one.task.group] * (1 - one.control.progress) / one.all_threads

        for _ in range(self._free if self._running else 0):
            max(self._running.values(), key=lines_left_a_thread).control.spare_threads += 1

    def _search(self, task: Task, threads: int, seconds: float, control: Control) -> Outcome:
        question, limits = self._division.question, {"threads": threads, "time_limit": seconds}
        steps = procedure(question)
        problem = steps.pose(self._division.data_of(task.group), question.model_copy(update=limits))
        return outcome_of(problem, steps.run(problem, control, task.shard))

    def _wait(self) -> None:
        self.control.raise_if_cancelled()
        began = time.monotonic()
        done, _ = wait(self._running, _SECONDS_BETWEEN_LOOKS, FIRST_COMPLETED)
        if self.control.phase == "compiling":  # which is no part of a time limit
            self._deadline += time.monotonic() - began
        for future in done:
            self._finish(self._running.pop(future), future)
        if self._waiting:
            for one in self._running.values():
                one.control.turn_is_over |= self._seconds_left < one.turn_ends

    def _finish(self, run: _Running, future: Future[Outcome]) -> None:
        group = run.task.group
        try:
            piece = future.result()
        except SpecError as failure:
            self._refused.append([group, failure.message.to_json()])
            self._begun_here.discard(group)
            return
        self._answers.add_piece(group, piece)
        is_ours = group in self._begun_here and not (piece.remaining and self.control.pieces)
        if is_ours and (not piece.remaining or self._answers.is_crowded):
            self._begun_here.remove(group)
            self._answers.close(group, timed_out=bool(piece.remaining))
        elif piece.remaining:  # After a turn there is one shard. More come only if the whole run is paused.
            self._waiting += [Task(group, shard) for shard in piece.remaining]
            self._waiting_lines += self._lines[group] * len(piece.remaining)
            self._progress[group] = run.control.progress

    def _report(self, whole: int) -> None:
        control, running = self.control, self._running.values()
        left = self._waiting_lines - sum(self._lines[g] * done for g, done in self._progress.items())
        left += sum(self._lines[one.task.group] * (1 - one.control.progress) for one in running)
        control.phase = "compiling" if any(one.control.phase == "compiling" for one in running) else "mining"
        if not control.pieces:
            control.progress = max(control.progress, min(1 - left / whole, 0.99))
        found = self._answers.rows + sum(one.control.found for one in running)
        control.found = min(found, self._division.spec.max_results)

    def _findings(self) -> Findings:
        left = list(self._waiting)
        if left and self._seconds_left > 0:
            found = self._answers.findings(self._refused, [], self._shards(left))
        else:
            for group in self._begun_here:
                self._answers.close(group, timed_out=True)
            found = self._answers.findings(self._refused, [task.group for task in left])
        found.stats["threads"] = self._threads
        return found

    def _shards(self, tasks: list[Task]) -> tuple[bytes, ...]:
        """Hands of about equal size."""
        hands: list[list[Task]] = [[] for _ in range(self.control.pieces)]
        ordered = sorted(tasks, key=lambda task: (-self._lines[task.group], task.group))
        for number, task in enumerate(ordered):
            hands[number % len(hands)].append(task)
        return tuple(_to_shard(hand) for hand in hands if hand)


def _to_shard(tasks: list[Task]) -> bytes:
    listed = [[task.group, task.shard and task.shard.hex()] for task in tasks]
    return zlib.compress(json.dumps({"format": SHARD_FORMAT, "tasks": listed}).encode(), 1)


def _from_shard(shard: bytes) -> list[Task]:
    return [
        Task(group, own and bytes.fromhex(own)) for group, own in json.loads(zlib.decompress(shard))["tasks"]
    ]
