"""Putting itemsets in order: best first, then the shorter, then by item."""

from fractions import Fraction

import numpy as np

from motherlode.mining.itemsets import Itemsets, Ranking
from motherlode.mining.spec import Measure


def rank(itemsets: Itemsets, measure: Measure, keep: int) -> Ranking:
    """The best `keep` of distinct `itemsets`."""

    def key(n: int) -> tuple[Fraction, int, list[int]]:
        items = itemsets.item_ids[itemsets.offsets[n] : itemsets.offsets[n + 1]].tolist()
        value = int((itemsets.support if measure == "support" else itemsets.utility)[n])
        return -Fraction(value, len(items) if measure == "average_utility" else 1), len(items), items

    return itemsets.take(np.array(sorted(range(len(itemsets)), key=key)[:keep], np.int64))
