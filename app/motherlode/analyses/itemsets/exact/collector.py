"""Gathering finds from all threads in bounded memory."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from motherlode.analyses.itemsets.problem import Problem
from motherlode.core.itemsets import Measure
from motherlode.kernels.ranking import PackedRanking
from motherlode.kernels.ranking.order import Order
from motherlode.kernels.ranking.packed import PackedItemsets


@dataclass(frozen=True)
class Bar:
    """An itemset below which nothing is wanted, usually because `keep` others match or beat it."""

    utility: int
    support: int
    items: Sequence[int]
    crowded: bool
    """Whether so many itemsets tie with it that the search should break the ties itself."""

    def value(self, measure: Measure) -> Fraction:
        total = self.support if measure == "support" else self.utility
        return Fraction(total, len(self.items) if measure == "average_utility" else 1)


class Collector:
    def __init__(self, problem: Problem, bar: Bar | None = None) -> None:
        self.bar = bar
        self.measure = problem.spec.ranked_by
        self.count = 0
        self.seen = 0
        """The finds so far, with those that have been dropped."""
        self.expects_repeats = False
        """Whether `add` may bring an itemset that is here already."""
        self._keep, self._threads = problem.keep, problem.spec.threads
        self._parts: list[PackedItemsets] = []
        self._lock = threading.Lock()
        self._trims = 0

    @property
    def batch_size(self) -> int:
        """How many finds to gather before trimming. It grows, lest trimming outweigh the search."""
        return self._keep // 2 + 16 + min(4 * self._trims**2, 65_536)

    def add(self, part: PackedItemsets, may_trim: bool = True) -> None:
        with self._lock:
            self._parts.append(part)
            self.count += len(part)
            self.seen += len(part)
            if may_trim and self.count >= self._keep + self.batch_size:
                self.shrink()

    def absorb(self, others: Sequence["Collector"], *, for_proof: bool) -> None:
        """Take in the finds of other passes over the same search, which may be among these already."""
        if parts := [other._parts.pop() for other in others for _ in range(len(other._parts))]:
            self._parts += parts
            del parts
            self._drop_repeats(for_proof)

    def shrink(self) -> None:
        if self.expects_repeats:
            self._drop_repeats(for_proof=True)
        if self.count > self._keep:
            self._trim()

    def ranking(self) -> PackedRanking:
        if self.expects_repeats:
            self._drop_repeats(for_proof=True)
        return PackedRanking(self._parts, self.measure, self._keep, self._threads)

    def bar_at(self, place: int) -> Bar:
        """The find that ranks at `place`, counting from 0."""
        return self._bar_at(self._order(), place)

    def _drop_repeats(self, for_proof: bool) -> None:
        self._parts = [PackedItemsets.join(self._parts).distinct(for_proof)]
        self.count = len(self._parts[0])

    def _order(self) -> Order:
        self._parts = [PackedItemsets.join(self._parts)]
        return Order(self._parts, self.measure)

    def _bar_at(self, order: Order, place: int) -> Bar:
        found = self._parts[0].unpack(order.rows(place, place + 1))
        return Bar(int(found.utility[0]), int(found.support[0]), found.item_ids.tolist(), crowded=False)

    def _trim(self) -> None:
        """Keep the best, and raise the bar to the last of them."""
        order = self._order()
        bar = self._bar_at(order, self._keep - 1)
        self._parts = [self._parts[0].subset(np.sort(order.rows_in_any_order(0, self._keep)))]
        self.count = self._keep
        self._trims += 1
        if self.bar is None:
            self.bar = bar
        elif (rise := bar.value(self.measure) - self.bar.value(self.measure)) >= 0:
            # A whole batch that fails to raise the bar's value was mostly ties.
            self.bar = replace(bar, crowded=self.bar.crowded or rise == 0)
