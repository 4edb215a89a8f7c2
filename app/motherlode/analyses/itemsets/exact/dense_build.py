"""Building dense nodes: the papers' binarized matrix, where a row is a bit mask and a vector of utilities."""

from ctypes import sizeof

from motherlode.analyses.itemsets.exact.qualifying import extension_need
from motherlode.analyses.itemsets.exact.state import (
    MERGE_TABLE_BITS,
    Head,
    Node,
    Search,
)
from motherlode.kernels.jit import inline
from motherlode.kernels.pointers import Ids, Words, caster, words
from motherlode.kernels.vectors import (
    LANES,
    Lanes,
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

_heads = caster(Head)
_HEAD_SIZE = sizeof(Head)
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
def sum_mosts(node: Node, first: int, stop: int, start: int) -> Lanes:
    """Fill in the `mosts` of some rows, for the vector of columns from `start` on, and return their sums."""
    heads, cells, mosts, width, bounds = node.heads, node.cells, node.mosts, node.width, splat(0)
    for r in range(first, stop):
        place, held = r * width + start, heads[r].mask >> start
        earlier = mosts[place - 1] if start else heads[r].prefix
        most = running_sum(where(held, positive(load(cells + place)))) + splat(earlier)
        store(mosts + place, most)
        bounds += where(held, positive(most))
    return bounds


@inline
def survey(search: Search, node: Node) -> int:
    """Fill in the rows' `mosts`, and return the columns whose branch could reach the threshold."""
    if not search.demands.needs_utility:
        return node.alive
    need, promising = extension_need(search, node.length), 0
    for start in range(0, bit_length(node.alive), LANES):
        promising |= at_least(sum_mosts(node, 0, node.row_count, start), splat(need)) << start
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
