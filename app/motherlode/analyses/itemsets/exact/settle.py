"""Turning a tightened draft into a node: ordering its columns, and choosing its shape and its branches."""

from motherlode.analyses.itemsets.exact.borrowed import borrow, may_borrow, take_parent_order
from motherlode.analyses.itemsets.exact.closure import closure_exceeds
from motherlode.analyses.itemsets.exact.dense_fill import lay_out_dense
from motherlode.analyses.itemsets.exact.draft import weigh_draft
from motherlode.analyses.itemsets.exact.qualifying import extension_need
from motherlode.analyses.itemsets.exact.state import (
    IDLE,
    MAX_DENSE_COLUMNS,
    NEVER,
    TO_ARRANGE,
    TO_MERGE,
    TO_PUSH,
    Node,
    Search,
)
from motherlode.analyses.itemsets.exact.sums import clear_sums
from motherlode.analyses.itemsets.exact.wide_build import lay_out_wide
from motherlode.kernels.jit import inline, step
from motherlode.kernels.measures import AVERAGE_UTILITY, SUPPORT
from motherlode.kernels.sorting import sort_words
from motherlode.kernels.vectors import bit_length, count_bits

# A matrix with more empty cells than this for each entry is slower than sparse rows, unless it is tiny.
_MAX_CELLS_PER_ENTRY = 8
_TINY_ROW_COUNT = 32
_SHORT_ROW = 6
_KEY_BITS = 31


@step
def settle(search: Search) -> bool:
    """Give the draft its shape, unless it proves hopeless. False if memory is short."""
    draft, demands, node = search.draft, search.demands, search.nodes[search.depth + 1]
    count, common = draft.live_count, 0
    for n in range(count):
        common += search.item_sums[draft.live[n]].support == draft.row_count
    draft.common = common
    borrows = may_borrow(search)
    is_full = draft.row_count * count <= _MAX_CELLS_PER_ENTRY * draft.entry_count
    is_dense = count <= MAX_DENSE_COLUMNS and (is_full or draft.row_count <= _TINY_ROW_COUNT)
    if borrows:
        take_parent_order(search)
    elif is_dense or not _may_keep_order(search):
        _order_columns(search, _has_fixed_order(search))
    for column in range(count):
        search.column_of[draft.live[column]] = column
    hopeful = draft.length + count >= demands.min_length and (
        not demands.weighs_columns or weigh_draft(search)
    )
    if hopeful and demands.closed:
        hopeful = not closure_exceeds(search, draft.transactions, draft.row_count, draft.length + common)
    if not hopeful:
        _close_draft(search)
        return True
    first, last = _unbroken_branches(search) if borrows else (-1, -1)
    if first >= 0:
        fits, stage = borrow(search, node, first, last), TO_PUSH
    elif is_dense:
        fits, stage = lay_out_dense(search, node), TO_MERGE
    else:
        fits, stage = lay_out_wide(search, node), TO_ARRANGE
    if fits:
        draft.stage = stage
    return fits


@step
def push(search: Search) -> None:
    """Descend to the node that the draft has become."""
    node = search.nodes[search.depth + 1]
    if not node.borrowed_from:
        _plan_branches(search, node, _has_fixed_order(search), search.draft.common)
    node.length = search.draft.length
    search.depth += 1
    _close_draft(search)


@inline
def _close_draft(search: Search) -> None:
    clear_sums(search.item_sums, search.draft.live, search.draft.live_count)
    search.draft.stage = IDLE


@inline
def _has_fixed_order(search: Search) -> bool:
    return search.in_shard != 0 and search.depth < 0


@step
def _unbroken_branches(search: Search) -> tuple[int, int]:
    """Where all columns are common: the first and last worth a branch, or -1 if one between them is not."""
    count = search.draft.live_count
    first, last, wanted = count, -1, 0
    for column in range(count):
        if _is_wanted(search, column, count):
            first, last, wanted = min(first, column), column, wanted + 1
    return (first, last) if wanted >= last - first + 1 else (-1, -1)


@inline
def _is_wanted(search: Search, column: int, common: int) -> bool:
    draft, demands = search.draft, search.demands
    # Every closed itemset here holds the common columns, which were put last.
    if demands.closed and common and column != draft.live_count - 1:
        return False
    return not (demands.weighs_columns and not search.stakes[draft.live[column]].leads)


@inline
def _may_keep_order(search: Search) -> bool:
    """Short rows make a shallow subtree, where a better order would save less than sorting them costs."""
    draft, demands = search.draft, search.demands
    is_plain = demands.measure != AVERAGE_UTILITY and not demands.closed
    return draft.in_order != 0 and is_plain and draft.entry_count <= _SHORT_ROW * draft.row_count


@inline
def _order_columns(search: Search, fixed_order: bool) -> None:
    """Sort the live items into column order.

    The last column's branch has the most columns to choose from, so it should be the one that prunes best.
    """
    draft, demands, keys, ordered = search.draft, search.demands, search.spare_words, search.more_words
    count, low, high = draft.live_count, -(NEVER + 1), NEVER
    for n in range(count):
        item = draft.live[n]
        sums = search.item_sums[item]
        if fixed_order:
            keys[n] = -search.root_rank[item]
        elif demands.measure == AVERAGE_UTILITY:
            keys[n] = search.stakes[item].own // 2 - demands.cost[item] // 2
        else:
            keys[n] = sums.support if demands.measure == SUPPORT else sums.bound
        low, high = min(low, keys[n]), max(high, keys[n])
    shift = max(0, bit_length(high - low) - _KEY_BITS)
    for n in range(count):
        item = draft.live[n]
        keys[n] = (keys[n] - low >> shift) + 1 << _KEY_BITS | item
        if demands.closed and not fixed_order and search.item_sums[item].support == draft.row_count:
            keys[n] = item
    sort_words(keys, count, ordered)
    for column in range(count):
        draft.live[column] = ordered[count - 1 - column] & ((1 << _KEY_BITS) - 1)
    draft.in_order = False


@inline
def _plan_branches(search: Search, node: Node, fixed_order: bool, common: int) -> None:
    draft = search.draft
    count, need, branches = draft.live_count, extension_need(search, draft.length), 0
    for column in range(count):
        wanted = _is_wanted(search, column, 0 if fixed_order else common)
        if fixed_order:
            wanted = wanted and search.root_rank[draft.live[column]] & 1 != 0
        if node.is_dense:
            node.pending &= ~((not wanted) << column)
        else:
            node.branches[branches] = column
            branches += wanted & (node.bounds[column] >= need)

    # The root starts with the small subtrees of its best columns, whose finds raise the bar early. Where
    # all the columns are common, the best itemsets are the longest, and falling order meets those first.
    node.step = 1 if search.depth < 0 and common < count else -1
    node.next, node.left = 0 if node.step > 0 else branches - 1, branches
    node.branch_count = count_bits(node.pending) if node.is_dense else branches
