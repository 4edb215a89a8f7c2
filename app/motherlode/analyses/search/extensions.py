"""Tasks and shards for a search whose nodes each extend a path by one item."""

import json
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np

from motherlode.analyses.outcome import Findings
from motherlode.analyses.search.collector import BestCollector
from motherlode.analyses.search.passes import Passes, stop_reason
from motherlode.analyses.search.tasks import DEPTHS_THAT_MATTER, deal
from motherlode.core.arrays import Int32s, Int64s
from motherlode.core.control import Control

# Queued shards are stored, and outlast an upgrade: a later format must go on reading this one.
SHARD_FORMAT = 2


@dataclass
class Extensions:
    """A task: the itemsets that hold `path`, one of `pending`, and any optional items that rank before it."""

    path: Int32s
    """Those of one thread's tasks are views of its deepest, or their size would be quadratic in its depth."""
    pending: Int64s
    branch_share: float

    @classmethod
    def whole(cls, pending: Int64s, path: Sequence[int] = ()) -> list[Self]:
        """The tasks of a whole search."""
        return [cls(np.array(path, np.int32), pending, 1 / len(pending))] if len(pending) else []

    @property
    def share(self) -> float:
        return self.branch_share * len(self.pending)

    @property
    def can_halve(self) -> bool:
        return len(self.pending) > 1

    def halve(self) -> "Extensions":
        half, self.pending = self.pending[::2], self.pending[1::2]
        return Extensions(self.path, half, self.branch_share)


def to_shard(bar: Any, tasks: list[Extensions]) -> bytes:
    """`bar` is JSON data: what the search has learnt of the least that is wanted."""
    paths: list[bytes] = []
    numbers = {}
    for place, task in sorted(enumerate(tasks), key=lambda pair: -len(pair[1].path)):
        own = task.path.tobytes()
        numbers[place] = next((n for n, path in enumerate(paths) if path.startswith(own)), len(paths))
        if numbers[place] == len(paths):
            paths.append(own)
    content = {
        "format": SHARD_FORMAT,
        "bar": bar,
        "paths": [np.frombuffer(path, np.int32).tolist() for path in paths],
        "tasks": [
            [numbers[place], len(task.path), task.pending.tolist(), task.branch_share]
            for place, task in enumerate(tasks)
        ],
    }
    return zlib.compress(json.dumps(content).encode(), 1)


def from_shard(shard: bytes) -> tuple[list[Extensions], Any]:
    content = json.loads(zlib.decompress(shard))
    paths = [np.array(path, np.int32) for path in content["paths"]]
    tasks = [
        Extensions(paths[n][:depth], np.array(rest), share) for n, depth, rest, share in content["tasks"]
    ]
    return tasks, content["bar"]


Collector = TypeVar("Collector", bound=BestCollector[Any, Any])


def search_extensions(
    passes: Passes[Extensions, Collector],
    work: list[Extensions] | bytes,
    collector: Collector,
    control: Control,
    overflows: bool,
) -> Findings:
    """Search the tasks of a whole problem, or a shard. What a pause leaves undone becomes shards."""
    if isinstance(work, bytes):
        work, collector.bar = from_shard(work)
    left = passes.run(work, collector, lambda: passes.pause_wanted)
    ranking, timed_out = collector.ranking(), bool(left) and passes.timed_out
    control.found = len(ranking)
    hands = deal(left, control.pieces) if left and not timed_out else []
    return Findings(
        ranking,
        stop_reason(timed_out, overflows and collector.seen > collector.keep),
        dict(passes.stats),
        tuple(to_shard(collector.bar, hand) for hand in hands),
    )


class Steered(Protocol):
    """The fields of a kernel's struct by which Python follows it and stops it."""

    candidates: int
    find_count: int
    work_limit: int
    depth: int


Search = TypeVar("Search", bound=Steered)


class ExtensionSearcher(ABC, Generic[Search]):
    """The part of a `Searcher` that counts, stops and gives work away."""

    _search: Search
    _held: Any

    @property
    def has_root(self) -> bool:
        return True

    @property
    def candidates(self) -> int:
        return self._search.candidates

    @property
    def unreported(self) -> int:
        return self._search.find_count

    @property
    def _depth(self) -> int:
        return self._search.depth

    def interrupt(self) -> None:
        self._search.work_limit = 0

    @abstractmethod
    def run_slice(self, work: int) -> bool: ...

    @abstractmethod
    def _nodes(self) -> Iterator[tuple[int, float, Int64s]]:
        """For each depth: the share of one branch, taking all as equal, and where the pending ones are."""

    @abstractmethod
    def _give(self, depth: int, share: float, places: Int64s, path: Int32s) -> Extensions:
        """`path` is a copy of the search's."""

    def begin(self, task: Extensions) -> None:
        self._branch_share, self._candidates_before = task.branch_share, self.candidates

    def share_left(self) -> float:
        return sum(share * len(pending) for _, share, pending in islice(self._nodes(), DEPTHS_THAT_MATTER))

    def donate(self) -> Extensions | None:
        for depth, share, pending in self._nodes():
            if len(pending) > (0 if depth < self._depth else 1):
                return self._give(depth, share, pending[::2], self._held.path.copy())
        return None

    def surrender(self) -> list[Extensions]:
        while (not self.has_root or self.candidates == self._candidates_before) and self.run_slice(work=1):
            pass
        path = self._held.path.copy()
        return [self._give(depth, share, left, path) for depth, share, left in self._nodes() if len(left)]
