"""The order of finds by gain."""

import numpy as np

from motherlode.analyses.itemsets.columns import GAIN_COLUMNS
from motherlode.analyses.search.collector import BestCollector
from motherlode.core.arrays import Int64s
from motherlode.core.itemsets import Itemsets
from motherlode.core.table import Table, concat
from motherlode.kernels.ranking.order import Order
from motherlode.kernels.ranking.packed import PackedItemsets


def best_first(itemsets: Itemsets, scores: Int64s, keep: int) -> Int64s:
    """The places of the `keep` highest scores, with ties broken as under every measure."""
    places = np.argsort(-scores)[: keep + 1]
    if np.diff(scores[places]).all():
        return places[:keep]
    scored = Itemsets(itemsets.offsets, itemsets.item_ids, scores, itemsets.support)
    return Order([PackedItemsets.of(scored)], "utility").rows(0, keep)


class GainCollector(BestCollector[Table, float]):
    """Its bar is the least gain that is wanted."""

    def _best(self, parts: list[Table]) -> Table:
        found = concat(GAIN_COLUMNS, parts)
        if not len(found):
            return found
        # Floats that are not negative are in the order of their bits.
        return found.take(best_first(Itemsets.of(found), found.numbers("gain").view(np.int64), self.keep))

    def _bar_of(self, best: Table) -> float:
        return max(self.bar, float(best.numbers("gain")[-1]))

    def _from_table(self, rows: Table) -> Table:
        return rows

    def _to_table(self, part: Table) -> Table:
        return part
