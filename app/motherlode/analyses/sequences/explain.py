"""Why a sequential pattern is worth what it is. Plain numpy, for only the patterns asked about."""

from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from motherlode.analyses.itemsets.columns import ADDED_UTILITY
from motherlode.analyses.itemsets.explain import Explainer
from motherlode.analyses.itemsets.explain.short_list import first_of_families
from motherlode.analyses.sequences.columns import SEQUENCE_EXPLANATIONS
from motherlode.analyses.spec import Spec
from motherlode.core.arrays import Int32s, Int64s
from motherlode.core.checkpoints import checkpoint
from motherlode.core.dataset import Dataset
from motherlode.core.frames import ratios
from motherlode.core.keys import find_items
from motherlode.core.sequences import MICROSECONDS_A_DAY, Sequences
from motherlode.core.table import Lists, Table, Values
from motherlode.kernels.item_index import ItemIndex


class Occurrences(NamedTuple):
    """Each customer's most valuable occurrence of a pattern; of equals, the one that ends first."""

    lines: Int64s
    """A row for each item of the pattern, and a column for each customer."""
    reached: int
    """The customers who bought all but its last step. Guests are left out, as none can be seen to return."""


class StepIndex:
    """For each item, the steps that hold it."""

    def __init__(self, data: Dataset, max_gap: Decimal | None) -> None:
        steps = Sequences.of(data)
        self.items = ItemIndex.of_rows(steps.step_offsets, steps.item_ids, steps.utilities, data.item_count)
        self.times, self._earliest, self._customers = steps.times, steps.earliest(max_gap), steps.customers
        self._is_known = ~steps.is_guest

    def occurrences(self, codes: Int32s) -> Occurrences:
        checkpoint()
        first, *later = np.split(codes >> 1, np.flatnonzero(codes & 1)[1:])
        (ends, lines), reached = self.items.occurrences(first), 0
        worth = self.items.utilities[lines].sum(axis=0)
        trail = [(lines, np.empty(0, np.int64))]
        for items in later:
            reached = int(self._is_known[self._customers[ends[self._openings(ends)]]].sum())
            steps, lines = self.items.occurrences(items)
            low, high = np.searchsorted(ends, self._earliest[steps]), np.searchsorted(ends, steps)
            before, lines = _best_between(worth, low[low < high], high[low < high]), lines[:, low < high]
            ends, worth = steps[low < high], worth[before] + self.items.utilities[lines].sum(axis=0)
            trail.append((lines, before))
        starts, taken = self._openings(ends), []
        chosen = _best_between(worth, starts, np.append(starts[1:], len(ends)))
        for lines, before in reversed(trail):
            taken.append(lines[:, chosen])
            chosen = before[chosen] if len(before) else chosen
        return Occurrences(np.concatenate(taken[::-1]), reached)

    def _openings(self, steps: Int32s) -> Int64s:
        """Where each customer begins among these ascending steps."""
        return np.flatnonzero(np.diff(self._customers[steps], prepend=-1))


def _best_between(values: Int64s, low: Int64s, high: Int64s) -> Int64s:
    """The first place of the greatest of each `values[low:high]`, from two windows of a power of two."""

    def better(left: Int64s, right: Int64s) -> Int64s:
        return np.where(values[right] > values[left], right, left)

    found, best, width = low.copy(), np.arange(len(values)), 1
    while (wider := high - low > width).any():
        found[wider] = better(best[low[wider]], best[high[wider] - width])
        best, width = better(best[:-width], best[width:]), 2 * width
    return found


class SequenceExplainer(Explainer):
    """Asked about plain items, it answers as for itemsets: with the transactions that hold them all."""

    def __init__(self, data: Dataset, spec: Spec) -> None:
        super().__init__(data, spec.include)
        self._spec = spec

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.data, self._spec)

    @cached_property
    def _steps(self) -> StepIndex:
        return StepIndex(self.data, self._spec.max_gap)

    def explain(self, rows: Table) -> Table:
        index, patterns, utility = self._steps, rows.lists("steps"), rows.numbers("utility")
        parts, (reached, days, largest) = (
            np.empty(len(patterns.flat), np.int64),
            np.full((3, len(rows)), np.nan),
        )
        for row in range(len(rows)):
            own = slice(*patterns.offsets[row : row + 2])
            lines, reached[row] = index.occurrences(patterns.flat[own])
            amounts = index.items.utilities[lines]
            parts[own], largest[row] = amounts.sum(axis=1), amounts.sum(axis=0).max()
            if index.times is not None and reached[row]:
                first, last = index.times[index.items.rows[lines[[0, -1]]]]
                days[row] = np.median(last - first) / MICROSECONDS_A_DAY
        with np.errstate(all="ignore"):
            values: dict[str, Values] = {
                "share": ratios(utility / self.data.positive_units),
                "contributions": Lists(patterns.offsets, parts),
                "onward": ratios(rows.numbers("support") / reached),
                "days": ratios(days),
                "largest_customer_share": ratios(largest / np.maximum(utility, 0)),
            }
        return rows.beside(Table(SEQUENCE_EXPLANATIONS, values))

    def short_list(self, pool: Table, size: int) -> Table:
        included = find_items(self.data, self._include, "include")
        picked = pool.take(first_of_families(pool.as_lists("steps"), self.data.item_count, size, included))
        unclaimed, added = self._steps.items.utilities.copy(), np.empty(len(picked), np.int64)
        for row in range(len(picked)):
            lines = self._steps.occurrences(picked.lists("steps")[row : row + 1].flat).lines
            added[row], unclaimed[lines] = unclaimed[lines].sum(), 0
        return picked.beside(Table([ADDED_UTILITY], {ADDED_UTILITY.name: added}))
