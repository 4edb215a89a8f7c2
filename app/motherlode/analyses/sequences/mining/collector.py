"""The order of sequential patterns: by utility, then the shorter, then by their codes."""

import numpy as np

from motherlode.analyses.itemsets.gain.collector import best_first
from motherlode.analyses.itemsets.problem import Problem
from motherlode.analyses.search.collector import BestCollector
from motherlode.analyses.sequences.columns import SEQUENCE_COLUMNS
from motherlode.core.arrays import Bools, Int64s, renumber
from motherlode.core.itemsets import Itemsets
from motherlode.core.spec_parts import MAX_COUNT
from motherlode.core.table import Lists, Table, concat

# A pattern may be found among the leading items, in a stage that was left unfinished, and in the last stage.
_MOST_COPIES = 3


def best_patterns(found: Table, keep: int) -> Table:
    """Each once. A pattern is ranked as the set of its codes, each paired with its place."""
    steps, utility = found.lists("steps"), found.numbers("utility")
    places = np.arange(len(steps.flat)) - np.repeat(steps.offsets[:-1], steps.lengths)
    codes = int(steps.flat.max()) + 1
    pairs = renumber(places * codes + steps.flat, found.longest * codes)[1]
    ranked = best_first(Itemsets(steps.offsets, pairs, utility, utility * 0), utility, _MOST_COPIES * keep)
    return found.take(ranked[~_repeats(steps, utility, ranked)][:keep])


def _repeats(steps: Lists, utility: Int64s, order: Int64s) -> Bools:
    """For each pattern in this order, whether it is the same as the one before."""
    repeats = np.zeros(len(order), np.bool_)
    alike = np.flatnonzero((np.diff(utility[order]) == 0) & (np.diff(steps.lengths[order]) == 0))
    first, second = steps[order[alike]], steps[order[alike + 1]]
    repeats[alike + 1] = np.logical_and.reduceat(first.flat == second.flat, first.offsets[:-1])
    return repeats


class SequenceCollector(BestCollector[Table, tuple[int, int]]):
    """Its bar is the utility and the length of the last pattern that is wanted. It drops repeats."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.keep, (problem.floor, MAX_COUNT))

    def raise_bar(self) -> None:
        """As far as the finds allow."""
        self.bar = self._bar_of(self.ranking())

    def _best(self, parts: list[Table]) -> Table:
        found = concat(SEQUENCE_COLUMNS, parts)
        return best_patterns(found, self.keep) if len(found) else found

    def _bar_of(self, best: Table) -> tuple[int, int]:
        if len(best) < self.keep:
            return self.bar
        return int(best.numbers("utility")[-1]), int(best.lengths[-1])

    def _from_table(self, rows: Table) -> Table:
        return rows

    def _to_table(self, part: Table) -> Table:
        return part
