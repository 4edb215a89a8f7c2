"""Wide nodes that borrow their parent's rows, so that memory is not quadratic in a transaction's length.

Deep in the search of a long transaction, every row holds every column. A child then differs from its parent
only in having fewer columns and higher prefixes, so the prefixes are all that it keeps.
"""

from motherlode.analyses.itemsets.exact.fetching import transaction_of
from motherlode.analyses.itemsets.exact.node_memory import has_room
from motherlode.analyses.itemsets.exact.path import judge_path
from motherlode.analyses.itemsets.exact.qualifying import extension_need
from motherlode.analyses.itemsets.exact.state import HEADER, MAX_DENSE_COLUMNS, TO_SUM, Holding, Node, Search
from motherlode.kernels.jit import inline, step
from motherlode.kernels.lists import copy
from motherlode.kernels.pointers import words

# Nearer the root a node orders its own columns, and so few copies cost little.
_LEAST_DEPTH = 8


@inline
def may_borrow(search: Search) -> bool:
    """Whether the draft is all the rows of its parent's branch, each with all the columns below that."""
    draft = search.draft
    if search.depth < _LEAST_DEPTH or draft.live_count <= MAX_DENSE_COLUMNS:
        return False
    parent, count, rows = search.nodes[search.depth], draft.live_count, draft.row_count
    return (
        parent.items[count] == search.path[parent.length]
        and draft.entry_count == parent.starts[count] == rows * count
        and parent.starts[count + 1] == rows * (count + 1)
    )


@step
def take_parent_order(search: Search) -> None:
    copy(search.nodes[search.depth].items, search.draft.live_count, search.draft.live)
    search.draft.in_order = True


@step
def borrow(search: Search, node: Node, first: int, last: int) -> bool:
    """Make the draft a node whose branches are columns `last` down to `first`. False if memory is short."""
    draft, parent = search.draft, search.nodes[search.depth]
    if not has_room(search, node, node.memory + 8 * draft.row_count):
        return False
    node.is_dense, node.borrowed_from = 0, parent.borrowed_from + 1
    node.items, node.starts = parent.items, parent.starts
    node.holdings, node.columns, node.values = parent.holdings, parent.columns, parent.values
    node.row_count, node.prefixes = draft.row_count, words(node.memory)
    copy(draft.prefixes, draft.row_count, node.prefixes)
    need = extension_need(search, draft.length)
    while first <= last and _bound(node, first) < need:
        first += 1
    node.next, node.step = last, -1
    node.left = node.branch_count = max(last - first + 1, 0)
    return True


@inline
def _most(node: Node, lent: Holding, r: int) -> int:
    return max(node.prefixes[r] + lent.most - node.values[lent.start + HEADER], 0)


@inline
def _bound(node: Node, column: int) -> int:
    bound = 0
    for r in range(node.row_count):
        bound += _most(node, node.holdings[node.starts[column] + r], r)
    return bound


@step
def branch_borrowed(search: Search, node: Node) -> None:
    """As `branch_wide`."""
    draft, need = search.draft, extension_need(search, node.length)
    while node.left:
        column = node.next
        node.next, node.left = node.next + node.step, node.left - 1
        search.work += node.row_count
        if _bound(node, column) >= need:
            search.path[node.length], draft.length = node.items[column], node.length + 1
            utility = _draft_rows(search, node, column)
            if judge_path(search, draft.transactions, node.row_count, utility, True) and column:
                draft.stage = TO_SUM
            return


@inline
def _draft_rows(search: Search, node: Node, column: int) -> int:
    """Returns the branch's utility."""
    draft, utility = search.draft, 0
    for r in range(node.row_count):
        lent, start = node.holdings[node.starts[column] + r], r * column
        draft.transactions[r], draft.mosts[r] = transaction_of(node, lent), _most(node, lent, r)
        draft.prefixes[r], draft.offsets[r + 1] = node.prefixes[r] + node.values[lent.stop], start + column
        utility += draft.prefixes[r]
        copy(node.items, column, draft.items + start)
        copy(node.values + lent.start, column, draft.values + start)
        for n in range(start, start + column):
            draft.row_numbers[n] = r
    copy(node.items, column, draft.live)
    draft.row_count, draft.entry_count = node.row_count, node.row_count * column
    draft.live_count, draft.in_order = column, True
    return utility
