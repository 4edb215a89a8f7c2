"""Why an itemset is worth what it is. Worked out on demand, for only the itemsets asked about."""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np
import polars as pl

from motherlode.analyses.groups.spec import Period
from motherlode.analyses.itemsets.columns import ADDED_UTILITY, EXPLANATIONS, GAIN
from motherlode.analyses.itemsets.explain import affinity, earnings, index
from motherlode.analyses.itemsets.explain.affinity import affinities_of
from motherlode.analyses.itemsets.explain.earnings import earnings_of, supports_of, worth_of
from motherlode.analyses.itemsets.explain.history import history_of
from motherlode.analyses.itemsets.explain.index import SizedIndex
from motherlode.analyses.itemsets.explain.short_list import pick_families, pick_short_list
from motherlode.analyses.outcome import transaction_schema
from motherlode.core.arrays import Int32s, Int64s, offsets_of, take_rows
from motherlode.core.dataset import Dataset
from motherlode.core.frames import lists, money, ratios
from motherlode.core.itemsets import Itemsets
from motherlode.core.keys import find_items
from motherlode.core.ordering import stable_order
from motherlode.core.scope import Scope
from motherlode.core.table import Lists, Table, Values
from motherlode.kernels import item_index


@cache
def warm_up() -> None:
    """Run every kernel on nothing, so that the first explanation or note does not wait for them."""
    item_index.warm_up()
    index.describe(index.Lookup(), 0, 0)
    earnings.earn(earnings.Earning(), 0, 0)
    affinity.expect(affinity.Expecting(), affinity.Memory(), 0, 0, 0)
    affinity.move_memory(affinity.Memory(), affinity.Memory())


class Explainer:
    """The `Evidence` of local data. Its index takes about 20 bytes a line. Any thread may use it."""

    def __init__(self, data: Dataset, include: Sequence[str] = ()) -> None:
        self.data, self._include = data, include

    @cached_property
    def index(self) -> SizedIndex:
        return SizedIndex(self.data)

    def __reduce__(self) -> tuple[type["Explainer"], tuple[Dataset, Sequence[str]]]:
        return type(self), (self.data, self._include)

    def scope(self) -> Scope:
        return Scope.of(self.data)

    def only(self, items: Lists) -> "Explainer":
        """One that knows just these items, and is far quicker to make."""
        narrow = Explainer(self.data)
        narrow.index = SizedIndex(self.data, only=items.flat)
        return narrow

    def support(self, items: Lists) -> Int64s:
        """Of itemsets that were found elsewhere, and need not occur here. So is `utility`."""
        return supports_of(self.index, items)

    def utility(self, items: Lists) -> Int64s:
        return worth_of(self.index, items, self.index.lines.utilities)

    def explain(self, rows: Table) -> Table:
        items, utility, count = rows.lists("items"), rows.numbers("utility"), self.data.transaction_count
        contributions, figures = earnings_of(self.index, items)
        support = figures["support"]
        with np.errstate(all="ignore"):
            chances = np.log(self.index.lines.support[items.flat] / count)
            lift = np.exp(np.log(support / count) - np.add.reduceat(chances, items.offsets[:-1]))
            values: dict[str, Values] = {
                "share": ratios(utility / self.data.positive_units),
                "contributions": Lists(items.offsets, contributions),
                "lift": ratios(lift),
                "bond": ratios(support / figures["reach"]),
                "largest_transaction_share": ratios(figures["largest"] / np.maximum(utility, 0)),
            }
        if "affinity" not in rows.values:  # which a search for gain has given already
            values["affinity"] = ratios(affinities_of(self.index, items, support))
            values["customers"] = figures["customers"].copy()
        return rows.beside(Table([column for column in EXPLANATIONS if column.name in values], values))

    def short_list(self, pool: Table, size: int) -> Table:
        if GAIN.name in pool.values:  # Ranking by value would bring back what gain has passed over.
            included = find_items(self.data, self._include, "include")
            picks, added = pick_families(self.index, Itemsets.of(pool), size, included)
        else:
            picks, added = pick_short_list(self.index, Itemsets.of(pool), size, self.data.has_losses)
        return pool.take(picks).beside(Table([ADDED_UTILITY], {ADDED_UTILITY.name: added}))

    def transactions(
        self, items: Sequence[str], start: int = 0, stop: int | None = None, field: str = "items"
    ) -> tuple[pl.DataFrame, int]:
        data, (holders, values) = self.data, self._sales(items, field)
        shown = stable_order(-values.sum(axis=0))[start:stop]
        rows, values = holders[shown].astype(np.int64), values[:, shown]
        offsets = offsets_of(np.full(len(rows), len(values)))
        columns = [
            pl.Series(rows + 1),
            data.transactions["key"].gather(rows),
            data.transactions["time"].gather(rows),
            money(values.sum(axis=0), data.scale),
            lists("", offsets, money(values.T.ravel(), data.scale)),
            money(self._totals(rows), data.scale),
            pl.Series(data.offsets[rows + 1] - data.offsets[rows]),
        ]
        return pl.DataFrame(dict(zip(transaction_schema(data.scale), columns, strict=True))), len(holders)

    def history(self, items: Sequence[str], period: Period | None, field: str = "items") -> pl.DataFrame:
        holders, values = self._sales(items, field)
        return history_of(self.data, holders, values.sum(axis=0), period)

    def _sales(self, items: Sequence[str], field: str) -> tuple[Int32s, Int64s]:
        """The transactions that hold all the items, and a row of values in them for each item."""
        item_ids = find_items(self.data, items, field)
        return self.index.sales(np.array(list(dict.fromkeys(item_ids))))

    def _totals(self, rows: Int64s) -> Int64s:
        offsets, lines = take_rows(self.data.offsets, rows)
        return np.add.reduceat(self.data.utilities[lines], offsets[:-1])
