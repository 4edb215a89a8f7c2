"""Closed itemsets. Pruning forgets items, so closure is judged on the original transactions."""

from motherlode.analyses.itemsets.closure import closure_size
from motherlode.analyses.itemsets.exact.state import Search
from motherlode.analyses.itemsets.exact.sums import add_row, clear_sums
from motherlode.kernels.jit import inline, step
from motherlode.kernels.pointers import Ids, Words
from motherlode.kernels.vectors import ID_LANES, prefetch

# A dense row's tags, under `closed`: the columns that all its transactions hold, and likewise the rivals.
TRANSACTION_TAG, COLUMNS_TAG, RIVALS_TAG = range(3)
_LOOK_AHEAD = 8
_FEW_ROWS = 8


@step
def closure_exceeds(search: Search, transactions: Ids, count: int, known: int) -> bool:
    """Whether the transactions all hold an allowed item besides the `known` many that they do."""
    for first in (min(_FEW_ROWS, count), count):  # The first few mostly settle it.
        if closure_size(search.original, transactions, first) == known:
            return False
    return True


@inline
def _fetch_ahead(search: Search, r: int) -> None:
    """Start loading the original transactions of the rows after this one: first where each is, then it."""
    transactions, last = search.draft.transactions, search.draft.row_count - 1
    prefetch(search.original.offsets + transactions[min(r + 2 * _LOOK_AHEAD, last)])
    items = search.original.item_ids + search.original.offsets[transactions[min(r + _LOOK_AHEAD, last)]]
    prefetch(items)
    prefetch(items + ID_LANES)


@inline
def _take_census(search: Search) -> int:
    """Sum over all the items of the draft's transactions in `search.census`, which the caller must clear.

    Returns how many there are, listed in `search.more_ids`.
    """
    draft, census, seen, count = search.draft, search.census, search.more_ids, 0
    offsets, items = search.original.offsets, search.original.item_ids
    for r in range(draft.row_count):
        _fetch_ahead(search, r)
        transaction, most = draft.transactions[r], draft.mosts[r]
        for line in range(offsets[transaction], offsets[transaction + 1]):
            item = seen[count] = items[line]
            count += census[item].support == 0
            add_row(census[item], most)
    return count


@step
def number_rivals(search: Search, need: int) -> int:
    """Number the rivals in `search.column_of`, mark other items outside the draft -1, and return the count.

    A rival is no column, but may be held by all the transactions of some qualifying itemset of the subtree.
    """
    draft, demands = search.draft, search.demands
    count = _take_census(search)
    rivals = 0
    for n in range(count):
        item = search.more_ids[n]
        if not search.item_sums[item].support:
            census = search.census[item]
            is_rival = census.bound >= need and demands.min_support <= census.support < draft.row_count
            is_rival = is_rival and search.original.allowed[item] != 0
            search.column_of[item] = rivals if is_rival else -1
            rivals += is_rival
    clear_sums(search.census, search.more_ids, count)
    return rivals


@step
def tag_rivals(search: Search, transaction: int, tags: Words, tag_count: int) -> None:
    """Set the bits of the rivals that a transaction holds."""
    for n in range(RIVALS_TAG, tag_count):
        tags[n] = 0
    for place in range(search.original.offsets[transaction], search.original.offsets[transaction + 1]):
        item = search.original.item_ids[place]
        rival = search.column_of[item]
        if rival >= 0 and not search.item_sums[item].support:
            tags[RIVALS_TAG + (rival >> 6)] |= 1 << (rival & 63)
