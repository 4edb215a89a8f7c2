"""Building a wide node from the draft, whose live items are in column order.

The rows are cut into stretches. Each is arranged, then all are allotted their places, and then each is filed.
Stretches write to different memory, so those of a large root go to different threads.
"""

import math
from ctypes import sizeof

from motherlode.analyses.itemsets.exact.best_few import admit, no_values, row_room
from motherlode.analyses.itemsets.exact.node_memory import has_room
from motherlode.analyses.itemsets.exact.state import (
    ENTRY_PADDING,
    HEADER,
    LOOK_AHEAD,
    Holding,
    Node,
    Search,
    Stretch,
)
from motherlode.kernels.jit import inline, step
from motherlode.kernels.lists import clear
from motherlode.kernels.pointers import Words, caster, ids, words
from motherlode.kernels.sorting import rank_of
from motherlode.kernels.vectors import ID_LANES, choose, count_bits, prefetch

_holdings = caster(Holding)
_HOLDING_SIZE = sizeof(Holding)


@inline
def lay_out_wide(search: Search, node: Node) -> bool:
    """Place the node's arrays, and list its columns. False if memory is short."""
    draft = search.draft
    count, entries = draft.live_count, draft.entry_count
    with_headers = entries + draft.row_count
    values_at = node.memory + (entries + LOOK_AHEAD) * _HOLDING_SIZE
    bounds_at = values_at + 8 * with_headers
    utilities_at = bounds_at + 8 * count
    starts_at = utilities_at + 8 * count
    items_at = starts_at + 8 * (count + 1)
    branches_at = items_at + 4 * count
    columns_at = branches_at + 4 * count
    if not has_room(search, node, columns_at + 4 * with_headers + 8 * ENTRY_PADDING):
        return False
    node.is_dense, node.borrowed_from, node.starts = 0, 0, words(starts_at)
    node.holdings, node.columns, node.values = _holdings(node.memory), ids(columns_at), words(values_at)
    node.bounds, node.utilities = words(bounds_at), words(utilities_at)
    node.items, node.branches = ids(items_at), ids(branches_at)
    node.entry_count, node.starts[0] = entries, 0
    for column in range(count):
        node.items[column] = item = draft.live[column]
        node.starts[column + 1] = node.starts[column] + search.item_sums[item].support
    return True


@step
def arrange(search: Search, stretch: Stretch) -> None:
    """Copy the stretch's rows to the node, each in column order, and count its rows by column.

    The headers put row r's entries `r + 1` places later than they are in the draft.
    """
    draft, column_of, node = search.draft, search.column_of, search.nodes[search.depth + 1]
    items, values, row_numbers, offsets = draft.items, draft.values, draft.row_numbers, draft.offsets
    to_columns, to_values, filings = node.columns + 1, node.values + 1, stretch.filings
    for r in range(stretch.first, stretch.stop):
        header = offsets[r] + r + HEADER
        to_columns[header], to_values[header] = draft.transactions[r], draft.prefixes[r]
    for column in range(draft.live_count):
        filing = filings[column]
        filing.place = filing.bound = filing.utility = 0
    n, stop = stretch.first_entry, stretch.entry_stop
    if draft.in_order:  # Never at the root, so this is the only stretch.
        for n in range(stop):
            to = n + row_numbers[n]
            to_columns[to], to_values[to] = column_of[items[n]], values[n]
        return
    columns = items  # The draft has no more use for them.
    for place in range(n, stop):
        columns[place] = column_of[items[place]]
    if stretch.stop < draft.row_count:  # Only later stretches need to know.
        for place in range(n, stop):
            filings[columns[place]].place += 1

    mark_count = (draft.live_count + 63) >> 6
    longest_ranked = ID_LANES + int(math.sqrt(ID_LANES * (ID_LANES + 2 * mark_count)))
    while n < stop:
        r = row_numbers[n]
        start, length = offsets[r], offsets[r + 1] - offsets[r]
        if length <= longest_ranked:
            to = start + r + rank_of(columns[n], columns + start, length)
            to_columns[to], to_values[to], n = columns[n], values[n], n + 1
        else:
            _arrange_long(search, r, stretch.marks, mark_count)
            n += length


@step
def _arrange_long(search: Search, r: int, marks: Words, count: int) -> None:
    """An entry's place is the number of marks before its own, in a bit set of the row's columns."""
    draft, node, before = search.draft, search.nodes[search.depth + 1], marks + count
    columns, values, start, stop = draft.items, draft.values, draft.offsets[r], draft.offsets[r + 1]
    clear(marks, count)
    for n in range(start, stop):
        marks[columns[n] >> 6] |= 1 << (columns[n] & 63)
    total = start + r + 1
    for word in range(count):
        before[word], total = total, total + count_bits(marks[word])
    to_columns, to_values = node.columns, node.values
    for n in range(start, stop):
        column = columns[n]
        to = before[column >> 6] + count_bits(marks[column >> 6] & ((1 << (column & 63)) - 1))
        to_columns[to], to_values[to] = column, values[n]


@step
def allot(search: Search) -> None:
    """Turn the stretches' counts into the places of their first holdings."""
    draft, starts = search.draft, search.nodes[search.depth + 1].starts
    for column in range(draft.live_count):
        place = starts[column]
        for n in range(draft.stretch_count):
            filing = draft.stretches[n].filings[column]
            filing.place, place = place, place + filing.place


@step
def file(search: Search, stretch: Stretch) -> None:
    """File each entry of the stretch under its column, and sum the branches' bounds and utilities."""
    length = search.draft.length + 1
    room, may_extend = row_room(search, length), length < search.demands.max_length
    if room or not may_extend:
        _file(search, stretch, room, may_extend)
    else:
        _file(search, stretch, 0, True)  # The usual case gets a loop of its own, with less to remember.


@inline
def _file(search: Search, stretch: Stretch, room: int, may_extend: bool) -> None:
    draft, node, filings, best = search.draft, search.nodes[search.depth + 1], stretch.filings, no_values()
    row_numbers, offsets = draft.row_numbers, draft.offsets
    columns, values, holdings, earlier = node.columns, node.values, node.holdings, 0
    for n in range(stretch.first_entry, stretch.entry_stop):
        r = row_numbers[n]
        start, own = offsets[r] + r + 1, n + r + 1
        filing, value = filings[columns[own]], values[own]
        utility, earlier = values[start + HEADER] + value, choose(own == start, 0, earlier)
        holding, most = holdings[filing.place], utility + earlier
        filing.place, filing.bound, filing.utility = (
            filing.place + 1,
            filing.bound + max(most, 0),
            filing.utility + utility,
        )
        prefetch(holding[4])
        holding.start, holding.stop, holding.most = start, own, most
        if room:
            best, gain = admit(best, room, value, own == start)
            earlier += gain
        elif may_extend:
            earlier += max(value, 0)


@step
def gather_filings(search: Search) -> None:
    draft, node = search.draft, search.nodes[search.depth + 1]
    for column in range(draft.live_count):
        bound = utility = 0
        for n in range(draft.stretch_count):
            filing = draft.stretches[n].filings[column]
            bound, utility = bound + filing.bound, utility + filing.utility
        node.bounds[column], node.utilities[column] = bound, utility
