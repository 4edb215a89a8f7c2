"""Building the node of the empty antecedent, with a stretch of the transactions for each thread.

Each stretch has its own part of the node's rows and entries, and merges rows only within that. Its holders of
an item follow those of the stretch before.
"""

from collections.abc import Callable

import numpy as np

from motherlode.analyses.itemsets.problem import Problem
from motherlode.analyses.rules.mining.memory import new_node, new_search, terms_of
from motherlode.analyses.rules.mining.nodes import file_holders, project, sum_rows
from motherlode.analyses.rules.mining.state import BRANCH, Branch, Holder, MergedRow, RuleNode, RuleSearch
from motherlode.core.arrays import Int64s, offsets_of
from motherlode.core.parallel_chunks import map_at_once
from motherlode.core.stretches import cut_evenly, first_places
from motherlode.kernels.jit import load, shared
from motherlode.kernels.pointers import Struct, dtype_of, struct


@struct
class TransactionStretch(Struct):
    search: RuleSearch
    data: RuleNode
    """It has all the transactions as its rows."""
    branch: Branch
    """Those of this stretch. Its rows in the root begin at `branch.first` too."""
    root: RuleNode
    first_entry: int
    row_stop: int


class Root:
    """What all threads share: the terms, and the node of the empty antecedent."""

    def __init__(self, problem: Problem) -> None:
        self.data, self.terms = problem.data, terms_of(problem)
        self.node = new_node(len(self.data.item_ids) + 1)
        self._stretches = self._cut(problem.spec.thread_count)
        self._take_pass(_tally)
        support, customers = self._summed("support"), self._summed("customers")
        self._rank(problem, support)
        is_frequent = (support >= max(problem.min_support, 1)) & (customers >= self.terms.min_customers)
        self.items = np.flatnonzero(is_frequent & problem.allowed)
        """Those of its branches."""
        for one in self._stretches:
            one.held.search.held.standing[self.items] = BRANCH
        self._take_pass(_project)
        self._allot_holders()
        self._take_pass(_file)
        self._stretches.clear()

    def _take_pass(self, work: Callable[[TransactionStretch], None]) -> None:
        map_at_once(work, self._stretches, len(self._stretches))

    def _summed(self, name: str) -> Int64s:
        """By item: that field of the tallies, over all the stretches."""
        sums = np.zeros(self.data.item_count, np.int64)
        for one in self._stretches:
            sums += one.held.search.held.tallies[name][: len(sums)]
        return sums

    def _cut(self, threads: int) -> list[TransactionStretch]:
        """A customer who is in two stretches counts twice. That only keeps an item that is dropped later."""
        data, count = self.data, self.data.transaction_count
        rows, holders = np.zeros(count, dtype_of(MergedRow)), np.zeros(count, dtype_of(Holder))
        rows["start"], rows["end"], rows["weight"] = data.offsets[:-1], data.offsets[1:], 1
        holders["row"], entries = np.arange(count), data.offsets
        if self.terms.min_customers and data.customer_ids is not None:
            order = np.argsort(data.customer_ids)
            rows["customer"], holders["row"] = data.customer_ids, order
            entries = offsets_of(np.diff(data.offsets)[order])
        items, values = np.ascontiguousarray(data.item_ids), np.ascontiguousarray(data.utilities)
        transactions = RuleNode.of(rows=rows, holders=holders, items=items, values=values)
        return [
            TransactionStretch.of(
                search=new_search(data, self.terms, find_limit=0),
                data=transactions,
                branch=Branch(first=cut.start, end=cut.stop),
                root=self.node,
                first_entry=entries[cut.start],
            )
            for cut in cut_evenly(entries, threads, data.item_count)
        ]

    def _rank(self, problem: Problem, support: Int64s) -> None:
        rank, rarity = self.terms.held.rank, -support
        rarity[problem.required] = 1
        rank[np.argsort(rarity, kind="stable")] = np.arange(len(rank))
        rank[~problem.allowed] = -1

    def _allot_holders(self) -> None:
        searches, items = [one.held.search.held for one in self._stretches], self.items
        counts = [search.tallies["rows"][items] for search in searches]
        offsets = offsets_of(np.sum(counts, axis=0))
        for search, cursors in zip(searches, first_places(offsets[:-1], counts), strict=True):
            search.cursors[items] = cursors
        branches, self.node.branch_count = self.node.held.branches[: len(items)], len(items)
        branches["item"], branches["first"], branches["end"] = items, offsets[:-1], offsets[1:]


def warm_up() -> None:
    load(_tally, _project, _file)


@shared
def _tally(stretch: TransactionStretch) -> None:
    sum_rows(stretch.search, stretch.data, stretch.branch)


@shared
def _project(stretch: TransactionStretch) -> None:
    """The tallies then count the merged rows."""
    search, branch, root = stretch.search, stretch.branch, stretch.root
    stretch.row_stop = project(search, stretch.data, branch, root, branch.first, stretch.first_entry)
    for number in range(branch.first, stretch.row_stop):
        row = root.rows[number]
        if row.weight > 1:
            for entry in range(row.start, row.end):
                search.tallies[root.items[entry]].rows -= row.weight - 1


@shared
def _file(stretch: TransactionStretch) -> None:
    file_holders(stretch.search, stretch.root, stretch.branch.first, stretch.row_stop)
