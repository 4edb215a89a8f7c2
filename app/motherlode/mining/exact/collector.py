"""Gathering finds from all threads in bounded memory."""

import threading
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from motherlode.mining.problem import Problem
from motherlode.mining.ranking import PackedRanking
from motherlode.mining.ranking.order import Order
from motherlode.mining.ranking.packed import Packed


@dataclass(frozen=True)
class Bar:
    """An itemset that at least `keep` itemsets match or beat, so that nothing below it is wanted."""

    utility: int
    support: int
    items: tuple[int, ...]
    crowded: bool
    """Whether so many itemsets tie with it that the search should break the ties itself."""


class Collector:
    def __init__(self, problem: Problem, bar: Bar | None = None) -> None:
        self.bar = bar
        self.count = 0
        self._problem = problem
        self._parts: list[Packed] = []
        self._lock = threading.Lock()
        self._trims = 0

    @property
    def overflowed(self) -> bool:
        return self.bar is not None or self.count > self._problem.keep

    @property
    def batch_size(self) -> int:
        """How many finds to gather before trimming. It grows, lest trimming outweigh the search."""
        return self._problem.keep // 2 + 16 + min(self._trims**2 // 16, 65_536)

    def add(self, part: Packed, may_trim: bool = True) -> None:
        with self._lock:
            self._parts.append(part)
            self.count += len(part)
            if may_trim and self.count >= self._problem.keep + self.batch_size:
                self._trim()

    def ranking(self) -> PackedRanking:
        return PackedRanking(self._parts, self._problem.spec.measure, self._problem.keep)

    def _trim(self) -> None:
        """Keep the best, and raise the bar to the last of them."""
        keep = self._problem.keep
        packed = Packed.join(self._parts)
        order = Order(packed, self._problem.spec.measure)
        last = packed.unpack(order.rows(keep - 1, keep))
        self._parts, self.count = [packed.subset(np.sort(order.rows_in_any_order(0, keep)))], keep
        self._trims += 1
        bar = Bar(int(last.utility[0]), int(last.support[0]), tuple(last.item_ids.tolist()), crowded=False)
        # A whole batch that fails to raise the bar's value was mostly ties.
        crowded = self.bar is not None and (self.bar.crowded or self._value(self.bar) == self._value(bar))
        if self.bar is None or self._value(bar) >= self._value(self.bar):
            self.bar = Bar(bar.utility, bar.support, bar.items, crowded)

    def _value(self, bar: Bar) -> Fraction:
        measure = self._problem.spec.measure
        total = bar.support if measure == "support" else bar.utility
        return Fraction(total, len(bar.items) if measure == "average_utility" else 1)
