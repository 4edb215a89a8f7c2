"""One thread's search for gain: the memory behind its `GainSearch`, and the calls that steer the kernel."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from motherlode.analyses.itemsets.closure import original_rows
from motherlode.analyses.itemsets.columns import GAIN_COLUMNS
from motherlode.analyses.itemsets.conditions import Conditions
from motherlode.analyses.itemsets.gain.collector import GainCollector
from motherlode.analyses.itemsets.gain.judging import MOST_VERDICT_BITS, Judge
from motherlode.analyses.itemsets.gain.ranked_items import RankedItems
from motherlode.analyses.itemsets.gain.search_loop import (
    Extension,
    GainFind,
    GainNode,
    GainSearch,
    Meeting,
    advance,
)
from motherlode.analyses.itemsets.problem import Problem
from motherlode.analyses.search.extensions import Extensions, ExtensionSearcher
from motherlode.analyses.search.tasks import FINISHED, NEEDS_MEMORY, OUTPUT_FULL
from motherlode.core.arrays import Int32s, Int64s, ascending_within, offsets_of
from motherlode.core.frames import ratios
from motherlode.core.table import Lists, Table, Values
from motherlode.kernels.pointers import address, dtype_of
from motherlode.kernels.sorting import PADDING

_FINDS_AT_A_TIME = 2**14


class GainSearcher(ExtensionSearcher[GainSearch]):
    """A `Searcher`."""

    def __init__(self, problem: Problem, items: RankedItems, collector: GainCollector) -> None:
        self._items, self._collector = items, collector
        transactions, depths = problem.data.transaction_count, items.longest + 2
        verdict_bits = min(len(problem.data.item_ids).bit_length() + 1, MOST_VERDICT_BITS)
        self._judge = Judge.of(
            items=items,
            conditions=Conditions.posed(problem, items.held.ids),
            has_customers=problem.data.customer_ids is not None,
            holders=np.empty(transactions, np.int32),
            bits=np.empty(items.words, np.uint64),
            pair=np.empty(2, np.int32),
            band_room=np.empty(items.band_count),
            verdict_bits=verdict_bits,
            verdicts=np.zeros(1 << verdict_bits, np.int64),
        )
        self._search = GainSearch.of(
            judge=self._judge,
            original=original_rows(problem),
            depth=-1,
            nodes=np.zeros(depths, dtype_of(GainNode)),
            path=np.empty(depths, np.int32),
            transactions=np.empty(transactions, np.int32),
            columns=np.empty(0, dtype_of(Extension)),
            entry_rows=np.empty(0, np.int32),
            entry_values=np.empty(0, np.int64),
            values=np.empty(0, np.int64),
            finds=np.empty(_FINDS_AT_A_TIME, dtype_of(GainFind)),
            find_limit=min(_FINDS_AT_A_TIME, collector.batch_size),
            find_items=np.empty(4 * _FINDS_AT_A_TIME + depths, np.int32),
            find_item_limit=4 * _FINDS_AT_A_TIME,
            meetings=np.zeros(items.count, dtype_of(Meeting)),
            met=np.empty(items.count + PADDING, np.int32),
            ascending=np.empty(items.count + PADDING, np.int32),
            net=np.empty(depths, np.int64),
            every_row=np.arange(transactions, dtype=np.int32),
            holders=np.empty(transactions, np.int32),
            marks=np.zeros(transactions, np.int64),
        )
        self._held = self._search.held

    def begin(self, task: Extensions) -> None:
        search, count = self._search, len(task.pending)
        search.column_room = self._lengthen("columns", count)
        self._held.columns["item"][:count], self._held.columns["pending"][:count] = task.pending, 1
        self._held.path[: len(task.path)] = task.path
        self._held.nodes[0] = len(task.path), self._items.longest, 0, 0, count, 0
        search.depth = 0
        super().begin(task)

    def run_slice(self, work: int) -> bool:
        search = self._search
        self._judge.work, search.work_limit, search.bar = 0, work, self._collector.bar
        while (outcome := advance(search)) == NEEDS_MEMORY:
            search.candidates -= 1
            search.column_room = self._lengthen("columns", search.columns_wanted)
            search.value_room = self._lengthen("values", search.values_wanted)
            self._lengthen("entry_rows", search.entries_wanted)
            search.entry_room = self._lengthen("entry_values", search.entries_wanted)
        if outcome == OUTPUT_FULL:
            self.hand_in()
        return outcome != FINISHED

    def hand_in(self, may_trim: bool = True) -> None:
        search = self._search
        if not search.find_count:
            return
        finds = self._held.finds[: search.find_count]
        offsets, ranks = offsets_of(finds["length"]), self._held.find_items[: search.find_item_count]
        values: dict[str, Values] = {
            "items": Lists(offsets, ascending_within(offsets, self._items.held.ids[ranks])),
            **{name: finds[name].copy() for name in ("utility", "support", "gain", "customers")},
            "affinity": ratios(finds["affinity"]),
        }
        search.find_count = search.find_item_count = 0
        self._collector.add(Table(GAIN_COLUMNS, values), may_trim)

    def _nodes(self) -> Iterator[tuple[int, float, Int64s]]:
        share = self._branch_share
        for depth, node in enumerate(self._held.nodes[: self._search.depth + 1]):
            share /= max(int(node["end"] - node["first"]), 1) if depth else 1
            waiting = self._held.columns["pending"][node["next"] : node["end"]]
            yield depth, share, node["next"] + np.flatnonzero(waiting)

    def _give(self, depth: int, share: float, places: Int64s, path: Int32s) -> Extensions:
        self._held.columns["pending"][places] = 0
        path = path[: self._held.nodes[depth]["length"]]
        return Extensions(path, self._held.columns["item"][places], share)

    def _lengthen(self, stack: str, wanted: int) -> int:
        """Make one of the search's stacks at least so long, and return its length."""
        old: Any = getattr(self._held, stack)
        if len(old) >= wanted:
            return len(old)
        new = np.empty(2 * wanted, old.dtype)
        new[: len(old)] = old
        setattr(self._held, stack, new)
        setattr(self._search, stack, address(new))
        return len(new)
