"""Building dense nodes: the papers' binarized matrix, where a row is a bit mask and a vector of utilities."""

from ctypes import sizeof

from motherlode.analyses.itemsets.exact.closure import (
    COLUMNS_TAG,
    RIVALS_TAG,
    TRANSACTION_TAG,
    number_rivals,
    tag_rivals,
)
from motherlode.analyses.itemsets.exact.node_memory import aligned, has_room
from motherlode.analyses.itemsets.exact.qualifying import extension_need
from motherlode.analyses.itemsets.exact.state import MERGE_TABLE_BITS, DenseSubtree, Head, Node, Search
from motherlode.kernels.jit import inline, step
from motherlode.kernels.pointers import Ids, Words, caster, ids, words
from motherlode.kernels.vectors import (
    LANES,
    at_least,
    bit_length,
    choose,
    count_bits,
    load,
    positive,
    running_sum,
    splat,
    store,
    where,
)

_heads, _subtree = caster(Head), caster(DenseSubtree)
_HEAD_SIZE, _SUBTREE_SIZE = sizeof(Head), sizeof(DenseSubtree)
_SCRAMBLER = 0x9E3779B97F4A7C15 - 2**64


@inline
def width_of(columns: int) -> int:
    """The cells that a row needs for a set of columns, in whole vectors."""
    return (bit_length(columns) + LANES - 1) & -LANES


@inline
def lay_out(node: Node, start: int, row_count: int, width: int, tag_count: int) -> int:
    """Place the node's arrays from the address `start` on, and return the address after them."""
    cell_bytes = 8 * row_count * width
    tags_at = start + 2 * cell_bytes + row_count * _HEAD_SIZE
    node.cells, node.mosts, node.heads = (
        words(start),
        words(start + cell_bytes),
        _heads(start + 2 * cell_bytes),
    )
    node.is_dense, node.borrowed_from, node.width, node.tags = 1, 0, width, words(tags_at)
    return tags_at + 8 * row_count * tag_count


@inline
def slot_mask(search: Search, row_count: int) -> int:
    """The part of the merge table to use for so many rows. -1 keeps each transaction's row apart."""
    return (
        -1 if search.demands.by_transaction else (1 << min(bit_length(row_count) + 3, MERGE_TABLE_BITS)) - 1
    )


@inline
def place_row(table: Ids, slots: int, heads: Head, count: int, mask: int, prefix: int, support: int) -> int:
    """Merge a row's head into an earlier one with the same mask, or else put it at `count`. Returns where.

    The table is never cleared, and a collision overwrites. What it says is checked, so the worst that
    happens is a missed merge.
    """
    place = count
    if slots >= 0:
        slot = (mask * _SCRAMBLER) >> (64 - MERGE_TABLE_BITS) & slots
        twin = min(table[slot], count)
        place = choose(heads[twin].mask == mask, twin, count)
        table[slot] = place
    heads[count].prefix = heads[count].support = 0
    head = heads[place]
    head.mask, head.prefix, head.support = mask, head.prefix + prefix, head.support + support
    return place


@inline
def merge_tags(target: Words, source: Words, tag_count: int, merged: bool) -> None:
    for n in range(tag_count):
        target[n] = target[n] & source[n] if merged else source[n]


@inline
def survey(search: Search, node: Node) -> int:
    """Fill in the rows' `mosts`, and return the columns whose branch could reach the threshold."""
    if not search.demands.needs_utility:
        return node.alive
    need = extension_need(search, node.length)
    heads, cells, mosts, width, row_count = node.heads, node.cells, node.mosts, node.width, node.row_count
    promising = 0
    for start in range(0, bit_length(node.alive), LANES):
        bounds = splat(0)
        for r in range(row_count):
            place, held = r * width + start, heads[r].mask >> start
            earlier = mosts[place - 1] if start else heads[r].prefix
            most = running_sum(where(held, positive(load(cells + place)))) + splat(earlier)
            store(mosts + place, most)
            bounds += where(held, positive(most))
        promising |= at_least(bounds, splat(need)) << start
    return promising & node.alive


@inline
def project(search: Search, node: Node, count: int) -> None:
    """Fill the child with the selected rows, merging those that hold the same of its columns."""
    child, selected, picks, table = node[1], search.selected, search.picks, search.merge_table
    cells, node_width, heads, child_cells = node.cells, node.width, child.heads, child.cells
    alive, tag_count, slots = child.alive, node.subtree.tag_count, slot_mask(search, count)
    width = child.width = width_of(alive | child.free)
    shortest = search.demands.min_length - child.length - count_bits(child.free)
    rows = 0
    for n in range(count):
        r, mask = selected[n], picks[n].mask & alive
        mask = choose(count_bits(mask) >= shortest, mask, 0)
        to = place_row(table, slots, heads, rows, mask, picks[n].prefix, picks[n].support)
        source, target, merged = cells + r * node_width, child_cells + to * width, -(to < rows)
        for start in range(0, width, LANES):
            store(target + start, where(merged, load(target + start)) + load(source + start))
        if tag_count:
            merge_tags(child.tags + to * tag_count, node.tags + r * tag_count, tag_count, to < rows)
        rows += to == rows
    child.row_count = rows


@step
def build_dense(search: Search, node: Node) -> bool:
    """Make the draft, whose live items are in column order, a dense node. False if memory is short."""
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
    _fill(search, node)
    node.length = draft.length
    node.pending = survey(search, node)
    search.output.group = -1
    search.work += draft.entry_count + draft.row_count * node.width // 4
    return True


@inline
def _fill(search: Search, node: Node) -> None:
    draft, column_of, masks = search.draft, search.column_of, search.row_words
    items, values, row_numbers, flips = draft.items, draft.values, draft.row_numbers, 0
    for n in range(draft.entry_count):  # A row's mask is what it flips.
        flips ^= 1 << column_of[items[n]]
        masks[row_numbers[n]] = flips

    slots, tags, tag_count = slot_mask(search, draft.row_count), search.more_words, node.subtree.tag_count
    table, heads, prefixes, width, count, flips = (
        search.merge_table,
        node.heads,
        draft.prefixes,
        node.width,
        0,
        0,
    )
    for r in range(draft.row_count):
        mask, flips = masks[r] ^ flips, masks[r]
        to = place_row(table, slots, heads, count, mask, prefixes[r], 1)
        masks[r] = to * width
        if tag_count:
            tags[TRANSACTION_TAG], tags[COLUMNS_TAG] = draft.transactions[r], mask
            if tag_count > RIVALS_TAG:
                tag_rivals(search, draft.transactions[r], tags, tag_count)
            merge_tags(node.tags + to * tag_count, tags, tag_count, to < count)
        count += to == count
    node.row_count = count

    cells, places = node.cells, masks
    for start in range(0, count * width, LANES):
        store(cells + start, splat(0))
    for n in range(draft.entry_count):
        cells[places[row_numbers[n]] + column_of[items[n]]] += values[n]
