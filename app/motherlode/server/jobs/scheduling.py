"""When a long search pauses: to spread over idle workers, to let others in, or to save its work.

A search is asked nothing until it has run for longer than a pause would cost, so short jobs pay nothing.
A *lane* is one message's worth of a job: whoever finishes a shard publishes one more while the job has
shards queued.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from sqlalchemy import Connection

from motherlode.analyses.registry import ALGORITHMS
from motherlode.server.store import cluster
from motherlode.server.store.tables import Record

SHARDS_PER_LANE = 2  # So that there are small ones left for the end. Each more costs a claim and a part.
# In slices: how long a shard runs before it makes way for other long work, and before it saves its own.
TURN = 10
CHECKPOINT = 30
_TO_RAISE_A_BAR = 0.25  # slices before a search for the best is shared out. Sooner, that seldom pays.
_PATIENCE = 0.2  # seconds that a job waits before that is blamed on the running ones
_RECENT = 3.0  # seconds after a submission for which more are expected
# Seconds of search before a shard is shared out. A job's first split costs most, as it brings a merge.
_FIRST_SPLIT, _LATER_SPLIT = 0.03, 0.02
# A first shard must also seem to have this much left. That is a rough guess, so it is not heeded for long.
_MUCH_LEFT, _SURELY_LONG = 0.05, 0.25
_SOONEST_LOOK, _SECONDS_A_LOOK = 0.02, 0.002
SECONDS_PER_MERGED_FIND = 6e-7
"""About what it takes to store a find in a part, merge it, and store it again."""


@dataclass(frozen=True)
class Pause:
    pieces: int = 1
    retire: bool = False
    """Give up this lane, unless it is the job's last."""


@dataclass(frozen=True)
class Pace:
    """How the search of one shard is going."""

    is_first: bool
    seeks_the_best: bool
    """Then the bar rises as it goes, and shards, which each raise their own, may do far more work in all."""
    set_up: float
    seconds: float
    """Since the set-up."""
    progress: float
    found: int

    def slices(self, slice_seconds: float) -> float:
        """A pause repeats the set-up, so a slice is well longer than that."""
        return self.seconds / max(slice_seconds, 3 * self.set_up)

    def is_worth_sharing(self, slice_seconds: float) -> bool:
        """Whether it has run for longer than a split would cost."""
        least = _FIRST_SPLIT if self.is_first else _LATER_SPLIT
        if self.seeks_the_best:
            least = max(_TO_RAISE_A_BAR * slice_seconds, 10 * self.set_up)
        cost = max(least, 3 * self.set_up, self._merging)
        has_much_left = self.seconds * (1 - self.progress) > _MUCH_LEFT * self.progress
        return self.seconds > cost and (has_much_left or self.seconds > _SURELY_LONG or not self.is_first)

    def pieces(self, lanes: int) -> int:
        """Into how many to split the rest, for so many more lanes."""
        if not self.seeks_the_best:
            return 1 + SHARDS_PER_LANE * lanes
        return 1 + min(lanes, max(int(self.seconds / self._merging), 1))

    @property
    def _merging(self) -> float:
        """One worker merges all the finds. Of the best, each piece may bring as many as there are now."""
        return (6 if self.seeks_the_best else 2) * SECONDS_PER_MERGED_FIND * max(self.found, 1)

    @property
    def seconds_to_next_look(self) -> float:
        """Then the looks cost about as much as the wait of a worker that has fallen idle between two."""
        return max(_SOONEST_LOOK, math.sqrt(2 * _SECONDS_A_LOOK * self.seconds))


@dataclass(frozen=True)
class Capacity:
    """A snapshot of the slots, and what they run."""

    slots: Sequence[Record]
    running: Sequence[Record]
    recent_job: str | None
    free_cores: Mapping[str, int]
    """By worker, where it is known at first hand. A shard reports its threads only after a while."""

    @classmethod
    def read(cls, connection: Connection, free_cores: Mapping[str, int] | None = None) -> Self:
        newest = cluster.newest_job(connection)
        return cls(
            [slot for slot in cluster.live_slots(connection) if slot.state == "ready"],
            cluster.running_shards(connection),
            recent_job=newest.id if newest and newest.age < _RECENT else None,
            free_cores=free_cores or {},
        )

    def spare(self, job_id: str, *, threads_capped: bool) -> int:
        """The idle slots with a core to run on that this job may spread to."""
        idle = Counter(slot.worker for slot in self.slots)
        cores = {slot.worker: slot.cores for slot in self.slots}
        for shard in self.running:
            idle[shard.worker] -= 1
            # The spec's `threads` holds for each worker, so it rules out a second shard on the same one.
            barred = threads_capped and shard.job_id == job_id
            cores[shard.worker] = 0 if barred else cores.get(shard.worker, 0) - shard.threads
        cores |= {worker: min(cores.get(worker, 0), free) for worker, free in self.free_cores.items()}
        spare = sum(
            max(0, min(idle[worker], cores[worker], 1 if threads_capped else idle[worker]))
            for worker in cores
        )
        return max(0, spare - (self.recent_job not in (None, job_id)))  # One stays free for the next job.

    def share_out(self, job_id: str, shard_id: int, queued: int, *, threads_capped: bool) -> int:
        """How many slots this shard should find work for, of those that the `queued` shards leave idle.

        The oldest give, as they are likeliest to have much left.
        """
        spare = max(self.spare(job_id, threads_capped=threads_capped) - queued, 0)
        givers = [shard.id for shard in self.running if shard.job_id == job_id][:spare]
        return -(-spare // len(givers)) if shard_id in givers else 0


@dataclass(frozen=True)
class Cluster:
    """A snapshot of the slots, and of the work that waits for them."""

    capacity: Capacity
    backlog: Sequence[Record]
    """Started jobs that have shards queued."""
    urgent_wait: float
    any_wait: float

    @classmethod
    def read(cls, connection: Connection) -> Self:
        backlog = cluster.jobs_with_queued_shards(connection, started=True, limit=100)
        return cls(Capacity.read(connection), backlog, *cluster.longest_waits(connection))

    def decide(self, job_id: str, slices: float) -> Pause | None:
        """For a shard of this job that has been searched for this many slices, and one at least."""
        full = len(self.capacity.running) >= len(self.capacity.slots)
        if full and self.urgent_wait > _PATIENCE:
            return Pause(retire=True)
        if full and slices > TURN and self._others_lack_lanes(job_id):
            return Pause(retire=True)
        return Pause() if slices > CHECKPOINT else None

    def _others_lack_lanes(self, job_id: str) -> bool:
        lanes = Counter(shard.job_id for shard in self.capacity.running if shard.kind == "branch")
        stranded = any(job.id != job_id and not job.running for job in self.backlog)
        return stranded or self.any_wait > _PATIENCE or lanes[job_id] > min(lanes.values(), default=0) + 1


def must_start_again(connection: Connection, job_id: str) -> bool:
    """Whether this job, which cannot pause, must make way: its like hold every slot, and others wait.

    Its seed makes a repeat the same. Only the newest gives way, so all end.
    """
    unpausable = [job.id for job in cluster.running_jobs(connection) if not can_pause(job)]
    if len(unpausable) < max(len(Capacity.read(connection).slots), 2) or job_id != max(unpausable):
        return False
    waiting = cluster.jobs_with_queued_shards(connection, started=False, limit=100)
    return any(can_pause(job) and not job.experiment_id for job in waiting)


def can_pause(job: Record) -> bool:
    return ALGORITHMS[job.spec["algorithm"]].can_pause


def caps_threads(job: Record) -> bool:
    return job.spec["threads"] is not None


def seeks_the_best(job: Record) -> bool:
    return bool(job.spec["top_k"] or job.spec.get("per_item"))
