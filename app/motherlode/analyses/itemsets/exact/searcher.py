"""One thread's search: the memory behind its `Search`, and the calls that steer the kernel."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motherlode.analyses.itemsets.exact import state, stretches
from motherlode.analyses.itemsets.exact.collector import Collector
from motherlode.analyses.itemsets.exact.kernel_input import KernelInput
from motherlode.analyses.itemsets.exact.node_memory import ALIGNMENT
from motherlode.analyses.itemsets.exact.search_loop import advance
from motherlode.analyses.itemsets.exact.state import (
    Draft,
    Node,
    Output,
    Search,
)
from motherlode.analyses.itemsets.exact.tasks import Branches, Root, Task, pending_count, take_branches
from motherlode.analyses.search.tasks import DEPTHS_THAT_MATTER, FINISHED, NEEDS_MEMORY, OUTPUT_FULL
from motherlode.core.arrays import Int32s
from motherlode.core.stretches import entries_per_thread
from motherlode.kernels.pointers import Ids, address, view
from motherlode.kernels.ranking.packed import RECORD, PackedItemsets
from motherlode.kernels.ranking.records import GROUP_HEADER

_FIRST_BLOCK, _LARGEST_BLOCK = 1 << 14, 1 << 21
_SMALLEST_NODE, _SHALLOW = 1 << 15, 64
# A new bar may call for the column bounds, and by these stages it is too late to sum their stakes.
_AFTER_PRUNING = (
    state.TO_SIFT,
    state.TO_REVIEW,
    state.TO_SETTLE,
    state.TO_ARRANGE,
    state.TO_FILE,
    state.TO_MERGE,
    state.TO_FILL,
    state.TO_PUSH,
)


class UtilitySearcher:
    """A `Searcher`."""

    def __init__(self, given: KernelInput, collector: Collector) -> None:
        self._input, self._collector = given, collector
        data = given.problem.data
        # Scratch lists also serve for a dense node's columns, and vectors are read past their end.
        items, rows = data.item_count + 2 * state.MAX_DENSE_COLUMNS, data.transaction_count + 1
        self._path = np.empty(items, np.int32)
        self._root_rank = np.empty(data.item_count, np.int32)
        self._nodes = (Node * (given.longest + 2 + state.MAX_DENSE_COLUMNS // state.NARROWING))()
        self._memory: list[NDArray[Any] | None] = [None] * len(self._nodes)
        self._output = Output()
        entries = len(data.item_ids) + state.ENTRY_PADDING
        self._whole = stretches.new_stretch(items, rows)
        self._draft = Draft.of(stretches=self._whole, stretch_count=1)
        self._draft.carve(
            **dict.fromkeys(("offsets", "transactions", "prefixes", "mosts"), rows),
            **dict.fromkeys(("items", "values", "row_numbers", "kept"), entries),
            live=items,
        )
        by_item = ("column_of", "spare_ids", "more_ids", "spare_words", "more_words")
        self._search = Search.of(
            draft=self._draft,
            output=self._output,
            depth=-1,
            path=self._path,
            original=given.original,
            utilities=given.utilities,
            root_rank=self._root_rank,
            item_count=data.item_count,
            threaded_from=2 * entries_per_thread(items) if given.threads > 1 else entries,
            item_sums=self._whole.held.item_sums,
            stakes=self._whole.held.stakes,
            census=np.zeros(items * given.problem.spec.closed, self._whole.held.item_sums.dtype),
            tallies=np.zeros(items, np.int64),
            is_live=np.zeros(items, np.uint8),
            merge_table=self._whole.held.merge_table,
        )
        self._search.carve(
            **dict.fromkeys(by_item, items),
            **dict.fromkeys(("selected", "picks", "transactions", "row_words", "more_row_words"), rows),
            column_sums=state.MAX_DENSE_COLUMNS + 1,
        )
        view(self._draft.offsets, 1, Ids)[0] = 0
        self._search.nodes = address(self._nodes)
        self._adopt_bar()
        self._task: Task = Root([], 0.0)
        self._candidates_before = 0
        self._block_size = _FIRST_BLOCK
        self._records, self._pool = np.empty(0, RECORD), np.empty(0, np.int32)
        self._open_block()

    @property
    def candidates(self) -> int:
        return self._search.candidates

    @property
    def unreported(self) -> int:
        return self._output.count

    @property
    def has_root(self) -> bool:
        return self._search.depth >= 0

    def begin(self, task: Task) -> None:
        search = self._search
        self._task, self._candidates_before = task, self.candidates
        self._path[: len(task.path)] = task.path
        self._output.group = -1
        if isinstance(task, Branches):
            self._nodes[0], search.depth = task.node, 0
            return
        search.depth, search.in_shard = -1, task.columns is not None
        self._draft.stage, self._draft.length = state.TO_START, len(task.path)
        if task.columns is None:
            self._root_rank[:] = np.where(self._input.problem.allowed, 0, -1)
            self._root_rank[task.path] = -1
        else:
            self._root_rank[:] = -1
            self._root_rank[task.columns] = 2 * np.arange(len(task.columns))
            self._root_rank[task.pending or []] += 1

    def run_slice(self, work: int) -> bool:
        search = self._search
        search.work, search.work_limit = 0, work
        while True:
            if self._collector.bar is not self._bar and self._draft.stage not in _AFTER_PRUNING:
                self._adopt_bar()
            outcome = advance(search)
            if outcome == NEEDS_MEMORY:
                self._grow(search.depth + 1, search.wanted_bytes)
                continue
            if outcome == state.NEEDS_THREADS:
                stretches.take_passes_on_threads(search, self._draft, self._whole, self._input.threads)
                continue
            if outcome == OUTPUT_FULL:
                self.hand_in()
            return outcome != FINISHED

    def interrupt(self) -> None:
        self._search.work_limit = 0

    def hand_in(self, may_trim: bool = True) -> None:
        count, pool_size = self._output.count, self._output.pool_size
        if count:
            self._collector.add(PackedItemsets(self._records[:count], self._pool[:pool_size]), may_trim)
            self._records, self._pool = self._records[count:], self._pool[pool_size:]
            self._open_block()

    def share_left(self) -> float:
        shares = islice(self._branch_shares(), DEPTHS_THAT_MATTER)
        return sum(share * pending_count(self._nodes[depth]) for depth, share in shares)

    def donate(self) -> Branches | None:
        for depth, share in self._branch_shares():
            is_busy_below = depth < self._search.depth or self._draft.stage != state.IDLE
            if pending_count(self._nodes[depth]) > (0 if is_busy_below else 1):
                return self._give(depth, share, self._path[: self._nodes[depth].length].copy(), every=False)
        return None

    def surrender(self) -> list[Task]:
        while self._draft.stage != state.IDLE or self.candidates <= self._candidates_before + 1:
            if not self.run_slice(work=1):
                break
        shares, path = self._branch_shares(), self._path.copy()  # The tasks' paths are all beginnings of it.
        return [
            self._give(d, share, path, every=True) for d, share in shares if pending_count(self._nodes[d])
        ]

    def _branch_shares(self) -> Iterator[tuple[int, float]]:
        """For each depth, the share of one branch there, taking all of a node's branches as equal."""
        task = self._task
        share = task.share if isinstance(task, Root) else task.branch_share * task.node.branch_count
        for depth in range(self._search.depth + 1):
            node = self._nodes[depth]
            is_narrowed = depth > 0 and node.length == self._nodes[depth - 1].length
            if not is_narrowed:  # If it is, its branches are some of its parent's.
                share /= max(node.branch_count, 1)
            yield depth, share

    def _give(self, depth: int, share: float, path: Int32s, every: bool) -> Branches:
        node = self._nodes[depth]
        top = max(depth - node.borrowed_from, 0)
        while top and self._nodes[top - 1].is_dense:  # A dense subtree's first node holds its `DenseSubtree`.
            top -= 1
        # Their memory is shared from now on, so the next nodes at these depths must get their own.
        node.capacity = self._nodes[top].capacity = 0
        memory = [self._memory[depth], self._memory[top]]
        if top == 0 and isinstance(self._task, Branches):
            memory += self._task.memory
        return Branches(path[: node.length], take_branches(node, every), share, memory)

    def _adopt_bar(self) -> None:
        self._bar = self._collector.bar
        self._demands = self._input.demands(self._bar)
        self._search.demands = address(self._demands)

    def _grow(self, depth: int, wanted: int) -> None:
        size = max(wanted + wanted // 2, _SMALLEST_NODE if depth < _SHALLOW else 0)
        memory = self._memory[depth] = np.empty(size + ALIGNMENT, np.uint8)
        self._nodes[depth].memory, self._nodes[depth].capacity = (
            (address(memory) + ALIGNMENT) & -ALIGNMENT,
            size,
        )

    def _open_block(self) -> None:
        spare_records = state.MOST_FINDS_PER_STEP + 1
        spare_ids = GROUP_HEADER + self._input.longest + state.MAX_DENSE_COLUMNS
        if len(self._records) <= spare_records:
            self._records = np.empty(self._block_size + spare_records, RECORD)
            self._block_size = min(16 * self._block_size, _LARGEST_BLOCK)
        if len(self._pool) <= spare_ids:
            self._pool = np.empty(self._block_size + spare_ids, np.int32)
        output = self._output
        output.records, output.count, output.group = address(self._records), 0, -1
        output.limit = min(len(self._records) - spare_records, self._collector.batch_size)
        output.pool, output.pool_size, output.pool_limit = address(self._pool), 0, len(self._pool) - spare_ids
