"""The first round of pruning in a branch of a wide node, which reads only the rows' columns."""

from motherlode.analyses.itemsets.exact.state import (
    HEADER,
    LOOK_AHEAD,
    SCANNED_AT_ONCE,
    Holding,
    Node,
    Search,
)
from motherlode.kernels.jit import step
from motherlode.kernels.vectors import (
    ID_LANES,
    LANES,
    at_least,
    load,
    load_ids,
    lowest_bit,
    prefetch,
    repeat_id,
    splat,
    store,
    store_ids,
)

# The rows of a node with no more entries than this are still in a near cache.
_NEAR_ENTRIES = 30_000


@step
def tally_columns(search: Search, node: Node, holdings: Holding, count: int, shift: int, bits: int) -> int:
    """List the rows' columns, add them to the tallies, and count them.

    The draft lends its memory until it is filled: `items` has the list, `mosts` what a row adds to a tally,
    and `transactions` how much further on each row is in the node than in the list.
    """
    draft, source, values, size = search.draft, node.columns, node.values, 0
    columns, row_numbers, weights, moves = draft.items, draft.row_numbers, draft.mosts, draft.transactions
    is_far = node.entry_count > _NEAR_ENTRIES
    for r in range(count):
        if is_far:
            first, last = holdings[r + LOOK_AHEAD].start + HEADER, holdings[r + LOOK_AHEAD].stop
            prefetch(source + first)
            prefetch(source + (first + ID_LANES))
            prefetch(values + first)
            prefetch(values + min(first + LANES, last))
            prefetch(values + last)
        start, stop, most = holdings[r].start, holdings[r].stop, max(holdings[r].most, 0)
        weights[r], moves[r] = -(-most >> shift) << bits | 1, start - size
        while True:  # Most rows fit one turn, which writes past their end; the next row overwrites that.
            store_ids(columns + size, load_ids(source + start))
            repeat_id(row_numbers + size, r)
            if stop - start <= ID_LANES:
                break
            start, size = start + ID_LANES, size + ID_LANES
        size += stop - start
    tallies = search.tallies
    for n in range(size):
        tallies[columns[n]] += weights[row_numbers[n]]
    return size


@step
def scan_columns(search: Search, count: int, least: int, support_mask: int) -> int:
    """List the live columns in `spare_ids` and their tallies in `spare_words`, and clear all the tallies."""
    columns, kept, live = search.spare_ids, search.spare_words, 0
    lowest, mask, fewest = splat(least), splat(support_mask), splat(search.demands.min_support)
    for first in range(0, count, SCANNED_AT_ONCE):
        tallies, passed = search.tallies + first, 0
        for start in range(0, SCANNED_AT_ONCE, LANES):
            some = load(tallies + start)
            passed |= (at_least(some, lowest) & at_least(some & mask, fewest)) << start
        while passed:
            columns[live], kept[live] = first + lowest_bit(passed), tallies[lowest_bit(passed)]
            live, passed = live + 1, passed & (passed - 1)
        for start in range(0, SCANNED_AT_ONCE, LANES):
            store(tallies + start, splat(0))
    return live


@step
def visit_columns(search: Search, size: int, least: int, support_mask: int) -> int:
    """As `scan_columns`, in no order."""
    listed, tallies, columns, kept = search.draft.items, search.tallies, search.spare_ids, search.spare_words
    min_support, live = search.demands.min_support, 0
    for n in range(size):
        column = listed[n]
        tally, tallies[column] = tallies[column], 0
        if (tally >= least) & (tally & support_mask >= min_support):
            columns[live], kept[live], live = column, tally, live + 1
    return live
