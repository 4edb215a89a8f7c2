"""Branching in a wide node, which has sparse rows, and for each column the rows that hold it.

Most of a branch's entries are of hopeless items, and many branches have no others. So the first round of
pruning reads only the rows' columns, and values are fetched for the entries that it keeps.
"""

from motherlode.analyses.itemsets.exact.draft import continue_round, is_large_drop
from motherlode.analyses.itemsets.exact.fetching import fetch_live, fetch_whole_rows, transaction_of
from motherlode.analyses.itemsets.exact.path import judge_path
from motherlode.analyses.itemsets.exact.qualifying import extension_need
from motherlode.analyses.itemsets.exact.state import (
    Holding,
    Node,
    Search,
)
from motherlode.analyses.itemsets.exact.tallies import scan_columns, tally_columns, visit_columns
from motherlode.kernels.jit import inline, step
from motherlode.kernels.vectors import (
    bit_length,
)

# With more columns than this for each entry, it is quicker to visit the entries' columns than to scan all.
_MAX_COLUMNS_PER_ENTRY = 6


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
                    search.transactions[r] = transaction_of(node, holdings[r])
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
    size = tally_columns(search, node, holdings, count, shift, support_bits)
    search.work += 2 * size
    least, support_mask = -(-need >> shift) << support_bits, (1 << support_bits) - 1
    draft.in_order = column <= _MAX_COLUMNS_PER_ENTRY * size
    if draft.in_order:
        draft.live_count = scan_columns(search, column, least, support_mask)
    else:
        draft.live_count = visit_columns(search, size, least, support_mask)
    if not draft.live_count:
        return
    columns, tallies, kept = search.spare_ids, search.spare_words, 0
    for n in range(draft.live_count):
        item = draft.live[n] = node.items[columns[n]]
        sums, support = search.item_sums[item], tallies[n] & support_mask
        sums.bound, sums.support, kept = tallies[n] >> support_bits << shift, support, kept + support
    # Weighing will drop more, so after a small drop one sifting does for both.
    if kept == size or (search.demands.weighs_columns and not is_large_drop(size, kept)):
        fetch_whole_rows(search, node, holdings, count, size)
    else:
        fetch_live(search, node, holdings, size)
    draft.summed_count = size
    continue_round(search, kept)
