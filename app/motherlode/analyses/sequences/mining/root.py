"""Building the node of the empty pattern, with a stretch of the customers for each thread.

The steps are those of `draft` and `branch_out`. Between passes, the first stretch's search takes the sums of
all, and decides for all.
"""

from collections.abc import Callable

import numpy as np

from motherlode.analyses.itemsets.problem import Problem
from motherlode.analyses.sequences.columns import SEQUENCE_COLUMNS
from motherlode.analyses.sequences.mining import root_passes as passes
from motherlode.analyses.sequences.mining.branching import finish_node, list_branches
from motherlode.analyses.sequences.mining.memory import Allocator, take_finds
from motherlode.analyses.sequences.mining.pruning import is_worth_a_round, judge_items
from motherlode.analyses.sequences.mining.root_passes import CustomerStretch, Histories
from motherlode.analyses.sequences.mining.state import SequenceSearch
from motherlode.core.arrays import offsets_of
from motherlode.core.parallel_chunks import map_at_once
from motherlode.core.sequences import Sequences
from motherlode.core.stretches import cut_evenly, first_places
from motherlode.core.table import concat
from motherlode.kernels.jit import load


class Root:
    """What all threads share: the terms, and the node of the empty pattern."""

    def __init__(self, problem: Problem, sequences: Sequences, bar: tuple[int, int]) -> None:
        self.allocator = Allocator(problem, sequences)
        self.node = self.allocator.new_node(len(sequences.item_ids))
        self._stretches = self._cut(problem, sequences)
        self._searches: list[SequenceSearch] = [one.held.search for one in self._stretches]
        for search in self._searches:
            search.bar, search.bar_length = bar
        self._take_pass(passes.lay_out)
        if self._draft():
            self._weigh(self._file_offers())
        self.finds = concat(SEQUENCE_COLUMNS, [take_finds(one, problem.keep) for one in self._searches])
        """The patterns of one item."""
        self.branches = self.node.held.branches[: self.node.branch_count]
        del self._stretches, self._searches

    def _cut(self, problem: Problem, sequences: Sequences) -> list[CustomerStretch]:
        places, items = sequences.step_offsets[sequences.offsets], problem.data.item_count
        names = ("offsets", "step_offsets", "item_ids", "utilities")
        given = {name: np.ascontiguousarray(getattr(sequences, name)) for name in names}
        return [
            CustomerStretch.of(
                search=self.allocator.new_search(int(places[cut.stop] - places[cut.start]), find_limit=1),
                histories=Histories.of(
                    **given,
                    allowed=problem.allowed.view(np.uint8),
                    later_buyer=np.full(items, -1, np.int32),
                    later_best=np.empty(items, np.int64),
                ),
                first=cut.start,
                stop=cut.stop,
                root=self.node,
                lines=self.node.held.lines[places[cut.start] : places[cut.stop]],
                first_line=places[cut.start],
            )
            for cut in cut_evenly(places, problem.spec.thread_count, items)
        ]

    def _take_pass(self, work: Callable[[CustomerStretch], None]) -> None:
        map_at_once(work, self._stretches, len(self._stretches))

    @property
    def _line_count(self) -> int:
        return sum(search.line_count for search in self._searches)

    def _draft(self) -> bool:
        """Drop items for as long as that pays. False if nothing wanted can come of the rest."""
        (lead, *others), is_sifted = self._searches, False
        while True:
            self._take_pass(passes.tally_lines)
            sums = lead.held.item_bounds.view(np.int64)
            for search in others:
                sums += (own := search.held.item_bounds.view(np.int64))
                own.fill(0)
            tallied = np.flatnonzero(lead.held.item_bounds["rows"])
            lead.held.items[: len(tallied)], lead.item_count = tallied, len(tallied)
            if not judge_items(lead, 0):
                return False
            for search in others:
                search.held.kept[:] = lead.held.kept
                search.best_item, search.reserved = lead.best_item, lead.reserved
            if is_sifted and lead.item_count == len(tallied):
                return True
            before, is_sifted = self._line_count, True
            self._take_pass(passes.sift_lines)
            if not is_worth_a_round(before, self._line_count):
                return True

    def _file_offers(self) -> int:
        """Returns the number of branches. A stretch's ends in each follow those of the stretch before."""
        self._take_pass(passes.count_offers)
        lead, bounds = self._searches[0], [search.held.code_bounds for search in self._searches]
        codes = 2 * lead.held.items[: lead.item_count] + 1  # Every first item opens a step.
        counts = [own["count"][codes] for own in bounds]
        bounds[0]["count"][codes] = sum(counts)
        bounds[0]["most"][codes] = sum(own["most"][codes] for own in bounds)
        count = list_branches(lead, self.node)
        firsts = bounds[0]["cursor"][codes]
        for own, cursors in zip(bounds, first_places(firsts, counts), strict=True):
            own["cursor"][codes] = np.where(firsts < 0, firsts, cursors)
        self._take_pass(passes.file_ends)
        return count

    def _weigh(self, count: int) -> None:
        node, stretches = self.node, self._stretches
        branches = node.held.branches[:count]
        cuts = cut_evenly(offsets_of(branches["end"] - branches["first"]), len(stretches))
        for stretch, cut in zip(stretches, cuts, strict=False):
            stretch.first_branch, stretch.branch_stop = cut.start, cut.stop
        self._take_pass(passes.weigh_branches)
        kept = branches[node.held.pending[:count] > 0]
        branches[: len(kept)] = kept
        # Looking ahead needs all the rows in one draft.
        finish_node(self._searches[0], node, len(kept), len(stretches) == 1)


def warm_up() -> None:
    load(passes.lay_out, passes.tally_lines, passes.sift_lines, passes.count_offers, passes.file_ends)
    load(passes.weigh_branches, judge_items, list_branches, finish_node)
