"""A tall dense node hands its lower branches to a copy of itself that lacks the upper columns.

A branch never looks at the columns above its own. Rows that differ only there merge in the copy, so each of
those branches has fewer rows to pass over.
"""

from motherlode.analyses.itemsets.exact.dense_build import lay_out, place_row, project, slot_mask, survey
from motherlode.analyses.itemsets.exact.node_memory import has_room
from motherlode.analyses.itemsets.exact.state import NARROWING, Node, Search
from motherlode.kernels.jit import inline, step
from motherlode.kernels.vectors import bit_length, count_bits

# The copy costs about one branch. It pays if so many rows fall to a half, for so many branches.
_FEWEST_ROWS = 128
_FEWEST_BRANCHES = 4


@inline
def narrower_columns(search: Search, node: Node, next_bit: int) -> int:
    """The columns that are worth a try before the branch on `next_bit` is taken, or 0."""
    if node.row_count < _FEWEST_ROWS or search.demands.by_transaction:
        return 0
    columns = node.tried
    for _ in range(NARROWING):
        columns &= (1 << max(bit_length(columns) - 1, 0)) - 1
    columns &= (1 << bit_length(node.pending)) - 1
    return columns if columns & next_bit and count_bits(columns & node.pending) >= _FEWEST_BRANCHES else 0


@step
def narrow(search: Search, node: Node, columns: int) -> bool:
    """Descend to a copy with only `columns`, if enough of the rows merge. False if memory is short."""
    child, count = node[1], node.row_count
    if not has_room(search, child, lay_out(child, child.memory, count, node.width, node.subtree.tag_count)):
        return False
    node.tried = columns
    search.work += count
    if not _rows_halve(search, node, columns):
        return True
    for r in range(count):
        head, pick = node.heads[r], search.picks[r]
        search.selected[r], pick.mask, pick.prefix, pick.support = r, head.mask, head.prefix, head.support
    child.subtree, child.length, child.step = node.subtree, node.length, node.step
    child.alive, child.tried, child.chosen, child.free = columns, columns, node.chosen, node.free
    project(search, node, count)
    child.pending = node.pending & survey(search, child)
    child.branch_count, node.pending = count_bits(child.pending), node.pending & ~columns
    search.work += count * node.width // 4
    search.depth += 1
    return True


@inline
def _rows_halve(search: Search, node: Node, columns: int) -> bool:
    heads, merged, table, count = node.heads, node[1].heads, search.merge_table, node.row_count
    slots, rows = slot_mask(search, count), 0
    for r in range(count):
        rows += place_row(table, slots, merged, rows, heads[r].mask & columns, 0, 0) == rows
        if 2 * rows > count:
            return False
    return True
