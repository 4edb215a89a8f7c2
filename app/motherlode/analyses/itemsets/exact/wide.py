"""Branching in a wide node, which has sparse rows, and for each column the rows that hold it.

Most of a branch's entries are of hopeless items, and many branches have no others. So the first round of
pruning reads only the rows' columns, and values are fetched for the entries that it keeps.
"""

from motherlode.analyses.itemsets.exact.draft import continue_round, is_large_drop
from motherlode.analyses.itemsets.exact.path import judge_path
from motherlode.analyses.itemsets.exact.qualifying import extension_need
from motherlode.analyses.itemsets.exact.sifting import renumber_rows
from motherlode.analyses.itemsets.exact.state import (
    HEADER,
    LOOK_AHEAD,
    SCANNED_AT_ONCE,
    Holding,
    Node,
    Search,
)
from motherlode.kernels.jit import inline, step
from motherlode.kernels.vectors import (
    ID_LANES,
    LANES,
    at_least,
    bit_length,
    load,
    load_ids,
    lowest_bit,
    prefetch,
    repeat_id,
    splat,
    store,
    store_ids,
)

# With more columns than this for each entry, it is quicker to visit the entries' columns than to scan all.
_MAX_COLUMNS_PER_ENTRY = 6
# The rows of a node with no more entries than this are still in a near cache.
_NEAR_ENTRIES = 30_000


@step
def branch_wide(search: Search, node: Node) -> None:
    """Take the node's next pending branch that still stands a chance, and draft it if it leads further."""
    demands, need = search.demands, extension_need(search, node.length)
    while node.left:
        column = node.branches[node.next]
        node.next, node.left = node.next + node.step, node.left - 1
        holdings, count = node.holdings[node.starts[column]], node.starts[column + 1] - node.starts[column]
        if node.bounds[column] >= need and count >= demands.min_support:
            search.path[node.length], search.draft.length = node.items[column], node.length + 1
            if demands.by_transaction or demands.closed:
                for r in range(count):
                    search.transactions[r] = _transaction(node, holdings[r])
            if judge_path(search, search.transactions, count, node.utilities[column], True):
                _draft_branch(search, node, column, holdings, count)
            return


@inline
def _draft_branch(search: Search, node: Node, column: int, holdings: Holding, count: int) -> None:
    """A column's tally is one word: its support in the low bits, and above them its bound.

    Where those would not fit, bounds are in units of `2**shift`, and rounded up.
    """
    draft, need = search.draft, max(extension_need(search, search.draft.length), 0)
    if node.bounds[column] < need:
        return
    support_bits = bit_length(count)
    shift = max(bit_length(node.bounds[column]) + support_bits - 62, 0)
    size = _tally_columns(search, node, holdings, count, shift, support_bits)
    search.work += 2 * size
    least, support_mask = -(-need >> shift) << support_bits, (1 << support_bits) - 1
    draft.in_order = column <= _MAX_COLUMNS_PER_ENTRY * size
    if draft.in_order:
        draft.live_count = _scan_columns(search, column, least, support_mask)
    else:
        draft.live_count = _visit_columns(search, size, least, support_mask)
    if not draft.live_count:
        return
    columns, tallies, kept = search.spare_ids, search.spare_words, 0
    for n in range(draft.live_count):
        item = draft.live[n] = node.items[columns[n]]
        sums, support = search.item_sums[item], tallies[n] & support_mask
        sums.bound, sums.support, kept = tallies[n] >> support_bits << shift, support, kept + support
    # Weighing will drop more, so after a small drop one sifting does for both.
    if kept == size or (search.demands.weighs_columns and not is_large_drop(size, kept)):
        _fetch_whole_rows(search, node, holdings, count, size)
    else:
        _fetch_rows(search, node, holdings, _fetch_entries(search, node, size))
    draft.summed_count = size
    continue_round(search, kept)


@step
def _tally_columns(search: Search, node: Node, holdings: Holding, count: int, shift: int, bits: int) -> int:
    """List the rows' columns in the place of the draft's items, add them to the tallies, and count them."""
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
def _scan_columns(search: Search, count: int, least: int, support_mask: int) -> int:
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
def _visit_columns(search: Search, size: int, least: int, support_mask: int) -> int:
    """As `_scan_columns`, in no order."""
    listed, tallies, columns, kept = search.draft.items, search.tallies, search.spare_ids, search.spare_words
    min_support, live = search.demands.min_support, 0
    for n in range(size):
        column = listed[n]
        tally, tallies[column] = tallies[column], 0
        if (tally >= least) & (tally & support_mask >= min_support):
            columns[live], kept[live], live = column, tally, live + 1
    return live


@step
def _fetch_entries(search: Search, node: Node, size: int) -> int:
    """Turn the listed columns that are live into the draft's entries, and count them."""
    draft, is_live, count = search.draft, search.is_live, 0
    items, values, row_numbers, kept = draft.items, draft.values, draft.row_numbers, draft.scratch
    for n in range(draft.live_count):
        is_live[search.spare_ids[n]] = 1
    for n in range(size):
        kept[count] = n
        count += is_live[items[n]]
    for n in range(draft.live_count):
        is_live[search.spare_ids[n]] = 0
    item_of, source, moves = node.items, node.values, draft.transactions
    for to in range(count):
        n = kept[to]
        r = row_numbers[n]
        items[to], values[to], row_numbers[to] = item_of[items[n]], source[n + moves[r]], r
    return count


@step
def _fetch_whole_rows(search: Search, node: Node, holdings: Holding, count: int, size: int) -> None:
    draft, item_of, r, to = search.draft, node.items, 0, 0
    items, values, row_numbers, source = draft.items, draft.values, draft.row_numbers, node.values
    for n in range(size):
        items[n] = item_of[items[n]]
    for n in range(count):
        start, stop = holdings[n].start, holdings[n].stop
        draft.transactions[r], draft.prefixes[r] = _transaction(node, holdings[n]), _prefix(node, holdings[n])
        draft.mosts[r] = max(holdings[n].most, 0)
        for done in range(0, stop - start, ID_LANES):
            store(values + (to + done), load(source + (start + done)))
            store(values + (to + done + LANES), load(source + (start + done + LANES)))
            repeat_id(row_numbers + (to + done), r)
        to += stop - start
        draft.offsets[r + 1] = to
        r += stop > start
    draft.row_count, draft.entry_count = r, size


@inline
def _transaction(node: Node, holding: Holding) -> int:
    return node.columns[holding.start + HEADER]


@inline
def _prefix(node: Node, holding: Holding) -> int:
    return node.values[holding.start + HEADER] + node.values[holding.stop]


@step
def _fetch_rows(search: Search, node: Node, holdings: Holding, size: int) -> None:
    draft, origins, before = search.draft, search.selected, 0
    transactions, prefixes, mosts = draft.transactions, draft.prefixes, draft.mosts
    draft.row_count, draft.entry_count = renumber_rows(draft, 0, 0, size, origins), size
    for r in range(draft.row_count):
        holding, after = holdings[origins[r]], mosts[r]
        prefix = _prefix(node, holding)
        transactions[r], prefixes[r] = _transaction(node, holding), prefix
        mosts[r], before = max(prefix + after - before, 0), after
