"""A searcher whose kernel keeps a node for each depth, and asks Python for the memory of each."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from motherlode.analyses.search.collector import BestCollector
from motherlode.analyses.search.extensions import Extensions, ExtensionSearcher, Steered
from motherlode.analyses.search.tasks import FINISHED, NEEDS_MEMORY, OUTPUT_FULL
from motherlode.core.arrays import Int32s, Int64s
from motherlode.kernels.pointers import Struct, dtype_of


class Retraced(Steered, Protocol):
    """It holds `path` and `nodes`. A node has `branches`, `pending`, `branch_count` and `next`."""

    held: Any
    retracing: int
    work: int
    room_wanted: int


Search = TypeVar("Search", bound=Retraced)


class NodeSearcher(ExtensionSearcher[Search]):
    """A `Searcher`."""

    _extended_by: ClassVar[str]
    """The field of a branch that joins the path."""
    _bar_fields: ClassVar[tuple[str, ...]] = ("bar", "bar_length")
    """Those of the search that take the parts of the collector's bar."""

    def __init__(self, search: Search, root: Any, collector: BestCollector[Any, Any]) -> None:
        """All threads share `root`, but for its pending marks."""
        self._search, self._held, self._collector = search, search.held, collector
        self._memory: dict[int, Struct] = {}
        self._is_on_its_way = False
        """To the end of its task's path. That may be thousands deep, so each node is a slice."""
        own = vars(root.held) | {"pending": np.empty(root.branch_count, np.uint8)}
        numbers = {name: getattr(root, name) for name, _ in root._fields_ if name not in own}
        self._install(0, type(root).of(**own, **numbers))

    @abstractmethod
    def _advance(self) -> int:
        """Call the kernel."""

    @abstractmethod
    def _new_node(self, room: int) -> Struct: ...

    @abstractmethod
    def hand_in(self, may_trim: bool = True) -> None: ...

    @property
    def has_root(self) -> bool:
        return not self._is_on_its_way

    def begin(self, task: Extensions) -> None:
        super().begin(task)
        self._task, self._top, self._is_on_its_way = task, len(task.path), True
        self._search.depth = 0

    def run_slice(self, work: int) -> bool:
        return self._walk_on() if self._is_on_its_way else self._run(work)

    def _walk_on(self) -> bool:
        """Build the next node of the task's path again. False if the bar has ruled it out since."""
        search, depth = self._search, self._depth
        if depth < self._top:
            search.retracing = True
            self._leave_pending(depth, [self._task.path[depth]])
            self._run(0)
            search.retracing = False
            if search.depth <= depth:
                search.depth, self._is_on_its_way = -1, False
                return False
        if search.depth == self._top:
            self._leave_pending(self._top, self._task.pending)
            self._is_on_its_way, self._candidates_before = False, self.candidates
        return True

    def _run(self, work: int) -> bool:
        search = self._search
        search.work, search.work_limit = 0, work
        for name, part in zip(self._bar_fields, self._collector.bar, strict=True):
            setattr(search, name, part)
        while (outcome := self._advance()) == NEEDS_MEMORY:
            self._make_room()
        if outcome == OUTPUT_FULL:
            self.hand_in()
        return outcome != FINISHED

    def _make_room(self) -> None:
        self._install(self._depth + 1, self._new_node(2 * self._search.room_wanted))

    def _nodes(self) -> Iterator[tuple[int, float, Int64s]]:
        share = self._branch_share
        for depth in range(self._top, self._depth + 1):
            first, end = (int(self._held.nodes[depth][name]) for name in ("next", "branch_count"))
            share /= max(end, 1) if depth > self._top else 1
            yield depth, share, first + np.flatnonzero(self._memory[depth].held.pending[first:end])

    def _give(self, depth: int, share: float, places: Int64s, path: Int32s) -> Extensions:
        node = self._memory[depth].held
        node.pending[places] = 0
        return Extensions(path[:depth], node.branches[self._extended_by][places], share)

    def _leave_pending(self, depth: int, wanted: ArrayLike) -> None:
        node, count = self._memory[depth].held, self._held.nodes["branch_count"][depth]
        self._held.nodes["next"][depth] = 0
        node.pending[:count] = np.isin(node.branches[self._extended_by][:count], wanted)

    def _install(self, depth: int, node: Struct) -> None:
        self._memory[depth] = node
        self._held.nodes[depth] = np.frombuffer(bytes(node), dtype_of(type(node)))[0]
