"""Putting itemsets in order: best first, then the shorter, then by item."""

import threading

from motherlode.core.itemsets import ITEMSET_COLUMNS, Itemsets, Measure
from motherlode.core.parallel_chunks import THREADS, map_at_once
from motherlode.kernels.ranking.order import Order
from motherlode.kernels.ranking.packed import PackedItemsets
from motherlode.kernels.ranking.records import SHELF_SIZE

_WORTH_THREADS = 2**17


class PackedRanking:
    """The best `keep` of distinct packed itemsets. They are sorted when first read."""

    columns = ITEMSET_COLUMNS

    def __init__(
        self, parts: list[PackedItemsets], measure: Measure, keep: int, threads: int | None = None
    ) -> None:
        self._parts, self._measure, self._threads = parts, measure, threads
        self._count = min(keep, sum(map(len, parts)))
        self._order: Order | None = None
        self._sorting = threading.Lock()

    def __len__(self) -> int:
        return self._count

    @property
    def longest(self) -> int:
        with self._sorting:
            return self._sorted().longest

    def slice(self, start: int, stop: int) -> Itemsets:
        with self._sorting:
            # An order that is interrupted may be left half rewritten, so it is kept only if it returns.
            order, self._order = self._sorted(), None
            rows, self._order = order.rows(start, min(stop, self._count)), order
        return order.shelved.unpack(rows)

    def _sorted(self) -> Order:
        if self._order is None:
            found = sum(map(len, self._parts))
            if found <= len(self._parts) * SHELF_SIZE:  # Half-empty shelves would take bits from the keys.
                self._parts = [PackedItemsets.join(self._parts)]
            threads = min(self._threads or THREADS, THREADS) if found >= _WORTH_THREADS else 1
            largest_first = sorted(self._parts, key=len, reverse=True)
            self._parts = map_at_once(PackedItemsets.with_sorted_groups, largest_first, threads)
            self._order = Order(self._parts, self._measure, threads)
        return self._order

    def __reduce__(
        self,
    ) -> tuple[type["PackedRanking"], tuple[list[PackedItemsets], Measure, int, int | None]]:
        return PackedRanking, (self._parts, self._measure, self._count, self._threads)


def rank(itemsets: Itemsets, measure: Measure, keep: int) -> PackedRanking:
    """The best `keep` of distinct `itemsets`."""
    return PackedRanking([PackedItemsets.of(itemsets)], measure, keep)
