"""Pieces of a search that can move: to another thread as a `Task`, to another process as a shard."""

import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motherlode.analyses.itemsets.exact.collector import Bar
from motherlode.analyses.itemsets.exact.state import DenseSubtree, Node
from motherlode.analyses.search.tasks import deal
from motherlode.core.arrays import Int32s
from motherlode.kernels.pointers import Ids, view

# Queued shards are stored, and outlast an upgrade: a later format must go on reading this one.
SHARD_FORMAT = 1
# In a long search, a branch's work grows with about this power of the number of columns before it.
_GROWTH = 4


@dataclass(frozen=True)
class Root:
    """A task that starts from the dataset: the itemsets that hold `path`.

    In a shard, they also hold some of `columns`, and the last of those that they hold is in `pending`.
    """

    path: list[int]
    share: float
    """The task's estimated part of the whole search."""
    columns: list[int] | None = None
    pending: list[int] | None = None
    can_halve = False

    def halve(self) -> "Root":
        raise ValueError("A task has no branches to share until its node is built.")


@dataclass(frozen=True)
class Branches:
    """A task that is some of the pending branches of a node that is already built."""

    path: Int32s
    node: Node
    branch_share: float
    memory: list[NDArray[Any] | None]
    """Keeps alive what the node points to."""

    @property
    def share(self) -> float:
        return self.branch_share * pending_count(self.node)

    @property
    def can_halve(self) -> bool:
        return pending_count(self.node) > 1

    def halve(self) -> "Branches":
        """Give every other branch to a new task."""
        half = take_branches(self.node)
        self.node.branch_count = pending_count(self.node)
        return Branches(self.path, half, self.branch_share, self.memory)

    def as_root(self) -> Root:
        node = self.node
        if node.is_dense:
            subtree = view(node.subtree, 1, DenseSubtree)[0]
            items = view(int(subtree["items"]), int(subtree["column_count"]), Ids)
            columns, pending = items[_bits(node.free) + _bits(node.alive)], items[_bits(node.pending)]
        else:
            places = node.next + node.step * np.arange(node.left)
            numbers = (
                places if node.borrowed_from else view(node.branches, int(places.max()) + 1, Ids)[places]
            )
            columns = view(node.items, int(numbers.max()) + 1, Ids)
            pending = columns[numbers]
        return Root(self.path.tolist(), self.share, columns.tolist(), pending.tolist())


Task = Root | Branches


def pending_count(node: Node) -> int:
    return node.pending.bit_count() if node.is_dense else node.left


def take_branches(node: Node, every: bool = False) -> Node:
    """A copy of the node that takes over its next pending branch and every second one, or `every` one."""
    taken = Node.from_buffer_copy(node)
    taken.capacity = 0
    if every:
        node.pending = node.left = 0
    elif node.is_dense:
        taken.pending = sum(1 << column for column in _bits(node.pending)[:: 2 if node.step > 0 else -2])
        node.pending ^= taken.pending
    else:
        taken.left = (node.left + 1) // 2
        node.next, node.left = node.next + node.step, node.left // 2
        taken.step = node.step = 2 * node.step if node.left else node.step
    taken.branch_count = pending_count(taken)
    return taken


def _bits(mask: int) -> list[int]:
    return [bit for bit in range(mask.bit_length()) if mask >> bit & 1]


@dataclass(frozen=True)
class Shard:
    tasks: list[Task]
    bar: Bar | None = None
    may_descend: bool = True
    """False once `descend` has been tried in vain, so that every shard does not try it again."""


def _cut(root: Root, fair: float, may_go_down: bool = True) -> Iterator[Root]:
    """The same itemsets in tasks of about a `fair` share. A branch of more is cut by its own branches."""
    if not root.columns or not root.pending or root.share <= 1.5 * fair:
        yield root
        return
    columns = np.array(root.columns)
    places = np.flatnonzero(np.isin(columns, root.pending))[::-1]
    weights = (places + 1.0) ** _GROWTH
    shares = root.share * weights / weights.sum()
    large = int(((shares > 1.5 * fair) & (places > 1)).sum()) if may_go_down else 0
    for place, share in zip(places[:large].tolist(), shares[:large].tolist(), strict=True):
        *before, item = root.columns[: place + 1]
        yield Root(root.path, 0.0, [item], [item])
        yield from _cut(Root([*root.path, item], share, before, before), fair, may_go_down=False)
    places, shares = places[large:], shares[large:]
    count = min(max(round(shares.sum() / fair), 1), len(places))
    # Back and forth, so that no task always gets the larger branch of a round.
    turns = np.arange(len(places)) % (2 * count or 1)
    for hand in range(count):
        own = (turns == hand) | (turns == 2 * count - 1 - hand)
        held = root.columns[: places[own][0] + 1]
        yield Root(root.path, float(shares[own].sum()), held, columns[places[own]].tolist())


def to_shards(whole: Shard, pieces: int) -> tuple[bytes, ...]:
    roots = [task if isinstance(task, Root) else task.as_root() for task in whole.tasks]
    fair = sum(root.share for root in roots) / pieces
    shards = deal([piece for root in roots for piece in _cut(root, fair)], pieces)
    common = {"format": SHARD_FORMAT, "bar": whole.bar and vars(whole.bar), "may_descend": whole.may_descend}
    contents = ({"roots": [vars(root) for root in roots], **common} for roots in shards)
    return tuple(zlib.compress(json.dumps(content).encode(), 1) for content in contents)


def from_shard(shard: bytes) -> Shard:
    content = json.loads(zlib.decompress(shard))
    bar = content["bar"] and Bar(**content["bar"])
    return Shard([Root(**root) for root in content["roots"]], bar, content["may_descend"])
