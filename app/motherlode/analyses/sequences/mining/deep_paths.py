"""Bounding the memory of a deep path, whose every node would hold most of one customer's long history.

Nodes far above the deepest are put away, as just the codes that they have pending, and are built again if the
search comes back for one. Those that stay are ever further apart, so they number about the logarithm of the
depth, and so do the times that any is built again.
"""

import numpy as np

from motherlode.analyses.search.collector import BestCollector
from motherlode.analyses.search.nodes import NodeSearcher
from motherlode.analyses.sequences.mining.state import SequenceNode, SequenceSearch
from motherlode.core.arrays import Int32s
from motherlode.core.table import Table

# None is put away until the nodes have room for so many lines, nor within so many depths of the deepest.
_SPARE_ROOM, _NEAR = 2**20, 32


class DeepSearcher(NodeSearcher[SequenceSearch]):
    _extended_by = "code"

    def __init__(
        self, search: SequenceSearch, root: SequenceNode, collector: BestCollector[Table, tuple[int, int]]
    ) -> None:
        super().__init__(search, root, collector)
        self._rooms: dict[int, int] = {}
        """By depth, of the nodes below the root that are not put away."""

    def _make_room(self) -> None:
        if not self._search.room_wanted:
            self._build_again()
            return
        super()._make_room()
        deepest = self._depth + 1
        self._rooms[deepest] = int(self._held.nodes["room"][deepest])
        if sum(self._rooms.values()) > _SPARE_ROOM:
            for depth in [n for n in self._rooms if not -_NEAR <= deepest - n <= _NEAR * (n & -n)]:
                self._put_away(depth)

    def _pending_codes(self, depth: int) -> Int32s:
        node, count = self._memory[depth].held, self._held.nodes["branch_count"][depth]
        codes: Int32s = node.branches["code"][:count][node.pending[:count] > 0]
        return codes

    def _put_away(self, depth: int) -> None:
        """The kernel reads only the marks of a node with no room."""
        codes = self._pending_codes(depth)
        node = SequenceNode.of(pending=np.ones(len(codes), np.uint8), branch_count=len(codes))
        node.held.branches = {"code": codes}
        self._install(depth, node)
        del self._rooms[depth]

    def _build_again(self) -> None:
        """Walk down to the current node from the nearest that is whole. One may be ruled out by now."""
        search, goal = self._search, self._depth
        start = max((depth for depth in self._rooms if depth < goal), default=0)
        pending = [self._pending_codes(depth) for depth in range(start, goal + 1)]
        search.depth, search.retracing = start, True
        for depth, codes in enumerate(pending, start):
            if depth < goal:
                self._leave_pending(depth, [self._held.path[depth]])
                if len(self._pending_codes(depth)):
                    self._run(0)
            self._leave_pending(depth, codes)
            if search.depth == depth:
                break
        search.retracing = False
