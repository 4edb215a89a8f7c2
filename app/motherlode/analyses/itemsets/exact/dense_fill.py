"""Making a dense node of the draft, in two passes: first the rows' heads, and then their cells.

Rows merge only within their stretch, so no two threads write to one row.
"""

from ctypes import sizeof

from motherlode.analyses.itemsets.exact.closure import (
    COLUMNS_TAG,
    RIVALS_TAG,
    TRANSACTION_TAG,
    number_rivals,
    tag_rivals,
)
from motherlode.analyses.itemsets.exact.dense_build import (
    lay_out,
    merge_tags,
    place_row,
    slot_mask,
    sum_mosts,
    width_of,
)
from motherlode.analyses.itemsets.exact.node_memory import aligned, has_room
from motherlode.analyses.itemsets.exact.qualifying import extension_need
from motherlode.analyses.itemsets.exact.state import DenseSubtree, Node, Search, Stretch
from motherlode.kernels.jit import step
from motherlode.kernels.pointers import caster, ids
from motherlode.kernels.vectors import LANES, at_least, load, splat, store

_subtree = caster(DenseSubtree)
_SUBTREE_SIZE = sizeof(DenseSubtree)
_ROWS_IN_CACHE = 32


@step
def lay_out_dense(search: Search, node: Node) -> bool:
    """Begin a dense node of the draft, whose live items are in column order. False if memory is short."""
    draft, demands = search.draft, search.demands
    count, need = draft.live_count, extension_need(search, draft.length)
    tag_count = (
        RIVALS_TAG + (number_rivals(search, need) + 63) // 64 if demands.closed else demands.by_transaction
    )
    alive, items_at = (1 << count) - 1, node.memory + _SUBTREE_SIZE
    end = lay_out(node, aligned(items_at + 4 * count), draft.row_count, width_of(alive), tag_count)
    if not has_room(search, node, end):
        return False
    subtree = node.subtree = _subtree(node.memory)
    subtree.fixed_length, subtree.column_count, subtree.items = draft.length, count, ids(items_at)
    subtree.tag_count, subtree.may_be_free = tag_count, 0
    for column in range(count):
        subtree.items[column] = draft.live[column]
        subtree.may_be_free |= demands.may_be_free[draft.live[column]] << column
    node.alive, node.tried, node.chosen, node.free = alive, alive, 0, 0
    return True


@step
def merge_heads(search: Search, stretch: Stretch) -> None:
    """Write the heads and tags from the node's row `first` on, and leave each row's place in `row_words`."""
    draft, node = search.draft, search.nodes[search.depth + 1]
    items, row_numbers, column_of, masks = draft.items, draft.row_numbers, search.column_of, search.row_words
    flips = 0
    for n in range(stretch.first_entry, stretch.entry_stop):  # A row's mask is what it flips.
        flips ^= 1 << column_of[items[n]]
        masks[row_numbers[n]] = flips

    first, width, tag_count = stretch.first, node.width, node.subtree.tag_count
    heads, tags, prefixes = node.heads[first], node.tags + first * tag_count, draft.prefixes
    table, slots, count, flips = stretch.merge_table, slot_mask(search, draft.row_count), 0, 0
    for r in range(first, stretch.stop):
        mask, flips = masks[r] ^ flips, masks[r]
        to = place_row(table, slots, heads, count, mask, prefixes[r], 1)
        masks[r] = to * width
        if tag_count:
            own = tags + count * tag_count
            own[TRANSACTION_TAG] = draft.transactions[r]
            if tag_count > COLUMNS_TAG:
                own[COLUMNS_TAG] = mask
                tag_rivals(search, draft.transactions[r], own, tag_count)
            merge_tags(tags + to * tag_count, own, tag_count, to < count)
        count += to == count
    stretch.first_merged, stretch.merged_count = first, count


@step
def gather_heads(search: Search) -> None:
    """Move each stretch's heads and tags up to those of the one before."""
    draft, node = search.draft, search.nodes[search.depth + 1]
    heads, tags, tag_count = node.heads, node.tags, node.subtree.tag_count
    count = draft.stretches.merged_count
    for later in range(1, draft.stretch_count):
        stretch = draft.stretches[later]
        first, stretch.first_merged = stretch.first_merged, count
        for r in range(first, first + stretch.merged_count):
            heads[count] = heads[r]
            merge_tags(tags + count * tag_count, tags + r * tag_count, tag_count, False)
            count += 1
    node.row_count = count


@step
def fill(search: Search, stretch: Stretch) -> None:
    """Write the cells and `mosts` of the stretch's merged rows, and sum its part of the branches' bounds."""
    draft, node = search.draft, search.nodes[search.depth + 1]
    first, stop, width = stretch.first_merged, stretch.first_merged + stretch.merged_count, node.width
    cells, places, column_of = node.cells + first * width, search.row_words, search.column_of
    items, values, row_numbers, bounds = draft.items, draft.values, draft.row_numbers, stretch.column_bounds
    for start in range(0, stretch.merged_count * width, LANES):
        store(cells + start, splat(0))
    for n in range(stretch.first_entry, stretch.entry_stop):
        cells[places[row_numbers[n]] + column_of[items[n]]] += values[n]

    for start in range(0, width, LANES):
        store(bounds + start, splat(0))
    for r in range(first, stop if search.demands.needs_utility else first, _ROWS_IN_CACHE):
        for start in range(0, width, LANES):
            sums = sum_mosts(node, r, min(r + _ROWS_IN_CACHE, stop), start)
            store(bounds + start, load(bounds + start) + sums)


@step
def gather_bounds(search: Search) -> None:
    """Make pending the columns whose branch could reach the threshold."""
    draft, node = search.draft, search.nodes[search.depth + 1]
    need, promising = extension_need(search, draft.length), 0
    for start in range(0, node.width, LANES):
        bounds = splat(0)
        for n in range(draft.stretch_count):
            bounds += load(draft.stretches[n].column_bounds + start)
        promising |= at_least(bounds, splat(need)) << start
    node.pending = promising & node.alive if search.demands.needs_utility else node.alive
    search.output.group = -1
    search.work += node.row_count * node.width // 4
