"""Closed itemsets. Pruning forgets items, so closure is judged on the original transactions."""

from motherlode.mining.exact.state import Row, Search, Tally
from motherlode.mining.jit import inline, step
from motherlode.mining.native.memory import Ids, Words

# A dense row's tags, under `closed`: the columns that all its transactions hold, and likewise the rivals.
TRANSACTION_TAG, COLUMNS_TAG, RIVALS_TAG = range(3)


@inline
def tally_items(tallies: Tally, seen: Ids, seen_count: int, items: Ids, count: int, most: int) -> int:
    """Add one row to its items' tallies, list in `seen` those that are new, and return the list's length."""
    for n in range(count):
        item = items[n]
        tally = tallies[item]
        bound, support = tally.bound, tally.support
        tally.bound, tally.support = bound + most, support + 1
        seen[seen_count] = item
        seen_count += support == 0
    return seen_count


@step
def clear_tallies(tallies: Tally, items: Ids, count: int) -> None:
    for n in range(count):
        tally = tallies[items[n]]
        tally.bound = tally.support = 0


@step
def take_census(search: Search, rows: Row, row_count: int) -> tuple[int, int]:
    """Tally all the items of the rows' transactions in `search.census`, which the caller must clear.

    Returns how many there are, listed in `search.more_ids`, and how many allowed ones every row holds.
    """
    seen, count = search.more_ids, 0
    for r in range(row_count):
        start, stop = search.offsets[rows[r].transaction], search.offsets[rows[r].transaction + 1]
        count = tally_items(
            search.census, seen, count, search.item_ids + start, stop - start, max(rows[r].most, 0)
        )
    shared = 0
    for n in range(count):
        shared += (search.census[seen[n]].support == row_count) & search.rules.allowed[seen[n]]
    return count, shared


@inline
def closure_size(search: Search, rows: Row, row_count: int) -> int:
    count, shared = take_census(search, rows, row_count)
    clear_tallies(search.census, search.more_ids, count)
    return shared


@step
def number_rivals(search: Search, need: int) -> int:
    """Number the rivals in `search.column_of`, mark other items outside the draft -1, and return the count.

    A rival is no column, but may be held by all the transactions of some qualifying itemset of the subtree.
    """
    draft, rules = search.draft, search.rules
    count, _ = take_census(search, draft.rows, draft.row_count)
    rivals = 0
    for n in range(count):
        item = search.more_ids[n]
        if not search.tallies[item].support:
            census = search.census[item]
            is_rival = census.bound >= need and rules.min_support <= census.support < draft.row_count
            is_rival = is_rival and rules.allowed[item] != 0
            search.column_of[item] = rivals if is_rival else -1
            rivals += is_rival
    clear_tallies(search.census, search.more_ids, count)
    return rivals


@step
def tag_rivals(search: Search, transaction: int, tags: Words, tag_count: int) -> None:
    """Set the bits of the rivals that a transaction holds."""
    for n in range(RIVALS_TAG, tag_count):
        tags[n] = 0
    for place in range(search.offsets[transaction], search.offsets[transaction + 1]):
        item = search.item_ids[place]
        rival = search.column_of[item]
        if rival >= 0 and not search.tallies[item].support:
            tags[RIVALS_TAG + (rival >> 6)] |= 1 << (rival & 63)
