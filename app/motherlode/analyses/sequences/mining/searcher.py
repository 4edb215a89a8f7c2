"""One thread's search for sequences: the calls that steer the kernel, and take its finds."""

from motherlode.analyses.sequences.mining.collector import SequenceCollector
from motherlode.analyses.sequences.mining.deep_paths import DeepSearcher
from motherlode.analyses.sequences.mining.memory import take_finds
from motherlode.analyses.sequences.mining.root import Root
from motherlode.analyses.sequences.mining.search_loop import advance
from motherlode.analyses.sequences.mining.state import SequenceNode

_FINDS_AT_A_TIME = 2**14


class SequenceSearcher(DeepSearcher):
    def __init__(self, root: Root, collector: SequenceCollector) -> None:
        # A draft has no more lines than its parent, and no more ends than its parent has lines.
        largest = int((root.branches["size"] + root.branches["end"] - root.branches["first"]).max(initial=0))
        search = root.allocator.new_search(largest, min(_FINDS_AT_A_TIME, collector.batch_size))
        super().__init__(search, root.node, collector)
        self._allocator = root.allocator

    def _advance(self) -> int:
        return advance(self._search)

    def _new_node(self, room: int) -> SequenceNode:
        return self._allocator.new_node(room)

    def hand_in(self, may_trim: bool = True) -> None:
        if self._search.find_count:
            self._collector.add(take_finds(self._search, self._collector.keep), may_trim)
