"""Wide nodes: sparse rows in column order, and for each column the rows that hold it."""

from ctypes import sizeof

from motherlode.mining.exact.draft import open_draft
from motherlode.mining.exact.rules import extension_need
from motherlode.mining.exact.space import aligned, has_room
from motherlode.mining.exact.state import NEVER, Node, Row, Search
from motherlode.mining.jit import inline, step
from motherlode.mining.native.memory import caster, ids, words
from motherlode.mining.native.sorting import rank_of

_rows = caster(Row)
_ROW_SIZE = sizeof(Row)


@step
def build_wide(search: Search, node: Node) -> bool:
    """Make the draft, whose live items are in column order, a wide node. False if memory is short."""
    draft = search.draft
    count, entries = draft.live_count, draft.entry_count
    rows_at = node.memory
    values_at = rows_at + entries * _ROW_SIZE
    bounds_at = values_at + 8 * entries
    starts_at = bounds_at + 8 * count
    entry_items_at = starts_at + 8 * (count + 2)
    items_at = entry_items_at + 4 * entries
    if not has_room(search, node, aligned(items_at + 4 * count)):
        return False
    node.is_dense, node.rows, node.entry_values, node.bounds = (
        0,
        _rows(rows_at),
        words(values_at),
        words(bounds_at),
    )
    node.starts, node.entry_items, node.items = words(starts_at), ids(entry_items_at), ids(items_at)

    # While the rows are filed, `starts[c + 1]` is column c's next free place; it ends as c + 1's start.
    node.starts[0] = node.starts[1] = 0
    for column in range(count):
        node.items[column], node.bounds[column] = draft.live[column], 0
        node.starts[column + 2] = node.starts[column + 1] + search.tallies[draft.live[column]].support
    end = 0
    for r in range(draft.row_count):
        end = _file_row(search, node, draft.rows[r], end)
    for column in range(count):
        node.bounds[column] = min(node.bounds[column], search.tallies[draft.live[column]].bound)
    search.work += 4 * entries
    return True


@inline
def _file_row(search: Search, node: Node, row: Row, start: int) -> int:
    """Store a row's live entries from `start` on in column order, and file it under each of its columns."""
    draft, tallies, column_of = search.draft, search.tallies, search.column_of
    items, values, columns, ordered = draft.items, draft.values, search.spare_ids, search.more_ids
    loose_values, size = search.spare_words, 0
    for place in range(row.start, row.stop):
        columns[size], loose_values[size] = column_of[items[place]], values[place]
        size += tallies[items[place]].support != 0
    entry_items, entry_values = node.entry_items + start, node.entry_values + start
    for n in range(size):
        rank = rank_of(columns[n], columns, size)
        ordered[rank], entry_values[rank] = columns[n], loose_values[n]

    free_places, bounds, rows, item_of = node.starts + 1, node.bounds, node.rows, node.items
    transaction, prefix, earlier = row.transaction, row.prefix, 0
    for n in range(size):
        column, value = ordered[n], entry_values[n]
        entry_items[n] = item_of[column]
        filed, most = rows[free_places[column]], prefix + value + earlier
        free_places[column] += 1
        filed.start, filed.stop, filed.transaction = start, start + n, transaction
        filed.prefix, filed.most = prefix + value, most
        bounds[column] += max(most, 0)
        earlier += max(value, 0)
    return start + size


@step
def branch_wide(search: Search, node: Node) -> None:
    """Take the node's next pending branch that still stands a chance, and open its draft."""
    need = max(extension_need(search, node.length), NEVER + 1)
    while node.left:
        column = node.next
        node.next, node.left = column + node.step, node.left - 1
        count = node.starts[column + 1] - node.starts[column]
        if node.bounds[column] >= need and count >= search.rules.min_support:
            draft = search.draft
            search.path[node.length] = node.items[column]
            draft.length, draft.rows, draft.row_count = node.length + 1, node.rows[node.starts[column]], count
            draft.items, draft.values = node.entry_items, node.entry_values
            open_draft(search, True)
            return
