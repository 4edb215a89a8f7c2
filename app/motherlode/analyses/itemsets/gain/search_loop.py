"""The search for gain: depth first, over lists of transactions, in slices that Python steers.

A node stands for an itemset, the *path*. Its *columns* are the items that may be added, each with a list of
the rows that hold both it and the path. The branch on a column adds it, and keeps the columns before it.
Two facts prune:

- Gain is below the length times the least *worth* of any item: its positive value less its largest.
  Worth never grows as an itemset does.
- Every pair in an itemset must beat chance.

A task's own columns have no lists. The branch on one of them reads its transactions from the data, and
these are the rows of the whole subtree. The most valuable items come first, so the bar rises early.
"""

import numpy as np

from motherlode.analyses.itemsets.closure import OriginalRows, closure_size
from motherlode.analyses.itemsets.conditions import (
    categories_allow,
    counts_qualify,
    holders_verdict,
    items_qualify,
    lacking_categories,
)
from motherlode.analyses.itemsets.gain.judging import (
    Judge,
    beats_chance,
    companion_could_beat_chance,
    customers_of,
    expected_support,
    intersect,
    longest_surprise,
    pair_beats_chance,
    size_up,
)
from motherlode.analyses.itemsets.gain.ranked_items import AHEAD
from motherlode.analyses.search.tasks import FINISHED, NEEDS_MEMORY, OUTPUT_FULL, YIELDED
from motherlode.kernels.jit import inline, kernel, step
from motherlode.kernels.lists import copy, seek
from motherlode.kernels.pointers import Ids, Struct, Words, struct
from motherlode.kernels.sorting import sort_ids
from motherlode.kernels.vectors import prefetch

# Up to this many further items, it costs less to try them than to ask how long a surprise can be.
_FEW_MORE = 3


@struct
class Extension(Struct):
    """A column."""

    item: int
    pending: int
    start: int
    stop: int
    """Its list, among the entries."""
    worth: int
    """The least of any item of the path and this one."""


@struct
class GainNode(Struct):
    length: int
    longest: int
    """No itemset below it is longer."""
    first: int
    next: int
    end: int
    """Its columns, and the first that has not been taken."""
    entry_end: int


@struct
class Meeting(Struct):
    """Over the rows that hold an item: how many, its positive value, and that of the path's last item."""

    support: int
    own: int
    last: int


@struct
class GainFind(Struct):
    length: int
    utility: int
    support: int
    gain: float
    """In hundredths of a unit, rounded."""
    affinity: float
    customers: int


@struct
class GainSearch(Struct):
    judge: Judge
    original: OriginalRows
    bar: float
    """The least gain that is wanted."""
    work_limit: int
    candidates: int
    depth: int
    nodes: GainNode
    path: Ids

    row_count: int
    transactions: Ids
    """By row."""

    # Three stacks, which Python lengthens when a step says that it wants more.
    columns: Extension
    column_room: int
    columns_wanted: int
    entry_rows: Ids
    entry_values: Words
    entry_room: int
    entries_wanted: int
    values: Words
    """By place in the path, then by row."""
    value_room: int
    values_wanted: int

    finds: GainFind
    find_count: int
    find_limit: int
    find_items: Ids
    find_item_count: int
    find_item_limit: int
    """Past it there is still room for one itemset."""

    # Scratch, by item:
    meetings: Meeting
    met: Ids
    ascending: Ids
    net: Words
    # and by transaction:
    every_row: Ids
    holders: Ids
    marks: Words
    """The rows of the branch in hand are marked with `candidates`."""


@kernel
def advance(search: GainSearch) -> int:
    """Search until the work reaches `work_limit`, and return why it stopped. It can be called again."""
    while search.work_limit and search.judge.work < search.work_limit:
        if search.find_count >= search.find_limit or search.find_item_count >= search.find_item_limit:
            return OUTPUT_FULL
        if search.depth < 0:
            return FINISHED
        node = search.nodes[search.depth]
        if node.next == node.end:
            search.depth -= 1
            continue
        column = search.columns[node.next]
        search.judge.work += 4
        if column.pending:
            search.candidates += 1
            search.path[node.length] = column.item
            if not (_branch(search, node, column) if search.depth else _first_branch(search, node, column)):
                return NEEDS_MEMORY
        node.next += 1
    return YIELDED


@inline
def _promising(search: GainSearch, worth: int, length: int) -> bool:
    return worth > 0 and float(worth) * length * 100 >= search.bar


@inline
def _has_room(search: GainSearch, columns: int, entries: int, values: int) -> bool:
    search.columns_wanted, search.entries_wanted, search.values_wanted = columns, entries, values
    return columns <= search.column_room and entries <= search.entry_room and values <= search.value_room


@step
def _first_branch(search: GainSearch, node: GainNode, column: Extension) -> bool:
    """False, with nothing changed, if memory is short."""
    judge, items, length = search.judge, search.judge.items, node.length + 1
    earlier = min(column.item, items.optional_count)
    longest = min(node.longest, length + earlier)
    if longest < judge.conditions.min_length or not _promising(search, items.worth[column.item], longest):
        return True
    for n in range(1, length):
        if not _pairs_with_path(search, search.path[n], n):
            return True
    count = search.row_count = intersect(judge, search.path, length, -1)
    if count < judge.conditions.min_support:
        return True
    if not _has_room(search, 0, 0, (length + 1) * count):
        return False
    copy(judge.holders, count, search.transactions)
    for n in range(length):
        lists, item = items.by_item, search.path[n]
        place = lists.offsets[item]
        for row in range(count):
            place = seek(lists.members, place, lists.offsets[item + 1], search.transactions[row])
            search.values[n * count + row] = lists.values[place]
    may_extend, may_report = holders_verdict(judge.conditions, search.transactions, count)
    if not may_extend:
        return True
    child = _open_child(search, node, longest, search.transactions, count)
    if child.longest > length and not _list_companions(search, child, earlier):
        return False
    if may_report:
        _consider(search, length, search.every_row, search.transactions, count)
    search.depth += _may_have_categories(search, child)
    return True


@step
def _list_companions(search: GainSearch, child: GainNode, earlier: int) -> bool:
    """Make the child's columns of the items below rank `earlier` that its rows hold."""
    judge, lists, meetings, met = search.judge, search.judge.items.by_transaction, search.meetings, search.met
    members, values, last = lists.members, lists.values, search.values + (child.length - 1) * search.row_count
    met_count = 0
    for row in range(search.row_count):
        _fetch_ahead(search, row)
        transaction, value = search.transactions[row], max(last[row], 0)
        entry, end = lists.offsets[transaction], lists.offsets[transaction + 1]
        while entry < end and members[entry] < earlier:
            meeting = meetings[members[entry]]
            met[met_count] = members[entry]
            met_count += meeting.support == 0
            meeting.support, meeting.last = meeting.support + 1, meeting.last + value
            meeting.own += max(values[entry], 0)
            entry += 1
        judge.work += 4 + entry - lists.offsets[transaction]

    size_up(judge, search.path[0])
    kept = entries = 0
    for n in range(met_count):
        item, meeting = met[n], meetings[met[n]]
        support, worth = meeting.support, min(meeting.own, meeting.last)
        keep = support >= max(judge.conditions.min_support, 2) and _promising(search, worth, child.longest)
        if keep and child.length == 1:
            keep = companion_could_beat_chance(judge, search.path[0], item, support)
        meeting.support, meeting.own, meeting.last = support * keep, 0, 0
        met[kept] = item
        kept, entries = kept + keep, entries + support * keep
    fits = _has_room(search, child.first + kept, entries, 0)
    if fits and kept:
        _file_rows(search, child, kept, earlier)
    for n in range(kept):
        meetings[met[n]].support = meetings[met[n]].own = 0
    return fits


@inline
def _fetch_ahead(search: GainSearch, row: int) -> None:
    """Start loading later rows, which in large data lie far apart."""
    lists, last = search.judge.items.by_transaction, search.row_count - 1
    prefetch(lists.offsets + search.transactions[min(row + AHEAD, last)])
    start = lists.offsets[search.transactions[min(row + AHEAD // 2, last)]]
    prefetch(lists.members + start)
    prefetch(lists.values + start)


@step
def _file_rows(search: GainSearch, child: GainNode, kept: int, earlier: int) -> None:
    """List the rows of the first `kept` items of `met`. A meeting's `own` is where its next entry goes."""
    lists, meetings, columns = (
        search.judge.items.by_transaction,
        search.meetings,
        search.columns[child.first],
    )
    sort_ids(search.met, kept, search.ascending)
    for n in range(kept):
        column, meeting = columns[n], meetings[search.ascending[n]]
        column.item = search.ascending[n]
        column.start = meeting.own = child.entry_end
        column.stop = child.entry_end = column.start + meeting.support
    members, values, entry_rows, entry_values = (
        lists.members,
        lists.values,
        search.entry_rows,
        search.entry_values,
    )
    earlier = min(earlier, columns[kept - 1].item + 1)
    for row in range(search.row_count):
        _fetch_ahead(search, row)
        entry, end = lists.offsets[search.transactions[row]], lists.offsets[search.transactions[row] + 1]
        while entry < end and members[entry] < earlier:
            meeting = meetings[members[entry]]
            if meeting.support:
                entry_rows[meeting.own], entry_values[meeting.own] = row, values[entry]
                meeting.own += 1
            entry += 1
    for n in range(kept):
        _admit(search, child, columns[n].item, columns[n].start, columns[n].stop, 0)


@step
def _branch(search: GainSearch, node: GainNode, column: Extension) -> bool:
    """False, with nothing changed, if memory is short."""
    judge, length, earlier = search.judge, node.length + 1, node.next - node.first
    longest = min(node.longest, length + earlier)
    if longest < judge.conditions.min_length or not _promising(search, column.worth, longest):
        return True
    count, rows = column.stop - column.start, search.entry_rows + column.start
    entries = node.entry_end + (earlier * count + 1 if longest > length else 0)
    if not _has_room(search, node.end + earlier, entries, length * search.row_count):
        return False
    values, marks, mark = search.values + node.length * search.row_count, search.marks, search.candidates
    for n in range(count):
        values[rows[n]], marks[rows[n]] = search.entry_values[column.start + n], mark
        search.holders[n] = search.transactions[rows[n]]
    judge.work += count
    may_extend = may_report = True
    if judge.conditions.by_transaction:
        may_extend, may_report = holders_verdict(judge.conditions, search.holders, count)
    if not may_extend:
        return True
    if may_report and _promising(search, column.worth, length):
        _consider(search, length, rows, search.holders, count)
    child = _open_child(search, node, longest, search.holders, count)
    if child.longest == length or not _promising(search, column.worth, child.longest):
        return True
    entry_rows, entry_values = search.entry_rows, search.entry_values
    for place in range(node.first, node.next):
        sibling, end = search.columns[place], child.entry_end
        if _promising(search, sibling.worth, child.longest):
            for entry in range(sibling.start, sibling.stop):
                entry_rows[end], entry_values[end] = entry_rows[entry], entry_values[entry]
                end += marks[entry_rows[entry]] == mark
            judge.work += sibling.stop - sibling.start
            if _admit(search, child, sibling.item, child.entry_end, end, node.length):
                child.entry_end = end
    search.depth += _may_have_categories(search, child)
    return True


@inline
def _may_have_categories(search: GainSearch, node: GainNode) -> bool:
    """Whether the path and all the columns have between them the categories that an itemset needs."""
    conditions, count = search.judge.conditions, node.end - node.first
    if not conditions.by_category:
        return True
    for n in range(count):
        search.met[n] = search.columns[node.first + n].item
    return categories_allow(conditions, search.path, node.length, search.met, count)


@step
def _open_child(search: GainSearch, node: GainNode, longest: int, transactions: Ids, count: int) -> GainNode:
    child, length = node[1], node.length + 1
    if longest > length + _FEW_MORE:
        for n in range(length):
            longest = longest_surprise(search.judge, search.path[n], transactions, count, length, longest)
    child.length, child.longest, child.entry_end = length, longest, node.entry_end
    child.first = child.next = child.end = node.end
    return child


@step
def _admit(search: GainSearch, node: GainNode, item: int, start: int, stop: int, paired: int) -> bool:
    """Make the list a column, if it could lead anywhere. It pairs with the first `paired` items."""
    count, rows = stop - start, search.entry_rows + start
    if count < max(search.judge.conditions.min_support, 2):
        return False
    conditions, added = search.judge.conditions, search.path + node.length
    if conditions.wanted_count:
        added[0] = item
        if (
            node.length + 1 + lacking_categories(conditions, search.path, node.length, added, 1)
            > node.longest
        ):
            return False
    worth = _worth(search.entry_values + start, search.every_row, count)
    for n in range(node.length - 1, -1, -1):
        if not _promising(search, worth, node.longest):
            return False
        worth = min(worth, _worth(search.values + n * search.row_count, rows, count))
        search.judge.work += count
    if not _promising(search, worth, node.longest):
        return False
    for n in range(paired, node.length):
        if not pair_beats_chance(search.judge, search.path[n], item):
            return False
    column = search.columns[node.end]
    column.item, column.pending, column.start, column.stop, column.worth = item, 1, start, stop, worth
    node.end += 1
    return True


@inline
def _pairs_with_path(search: GainSearch, item: int, length: int) -> bool:
    paired = 0
    while paired < length and pair_beats_chance(search.judge, search.path[paired], item):
        paired += 1
    return paired == length


@inline
def _worth(values: Words, rows: Ids, count: int) -> int:
    positive = largest = 0
    for n in range(count):
        value = max(values[rows[n]], 0)
        positive, largest = positive + value, max(largest, value)
    return positive - largest


@step
def _consider(search: GainSearch, length: int, rows: Ids, transactions: Ids, count: int) -> None:
    """Report the path, all of whose pairs beat chance, if it qualifies."""
    judge, path, net = search.judge, search.path, search.net
    if length < 2 or not counts_qualify(judge.conditions, length, count):
        return
    utility, weakest = 0, 0
    for n in range(length):
        values, total = search.values + n * search.row_count, 0
        largest = values[rows[0]]
        for r in range(count):
            total, largest = total + values[rows[r]], max(largest, values[rows[r]])
        utility, net[n] = utility + total, total - largest
        weakest = n if net[n] < net[weakest] else weakest
    judge.work += length * count
    if not _promising(search, net[weakest], length) or not items_qualify(judge.conditions, path, length, 0):
        return
    gain, expected = np.inf, 0.0
    for turn in range(length):  # The least valuable item is the likeliest to end it.
        n = (weakest + turn) % length
        own = expected_support(judge, path, length, n)
        gain, expected = min(gain, np.rint(net[n] * (1 - own / count) * length * 100)), max(expected, own)
        if gain < search.bar or expected >= count:
            return
    customers = customers_of(judge, transactions, count)
    if not beats_chance(judge, length, count, expected, customers):
        return
    if judge.conditions.closed and closure_size(search.original, transactions, count) != length:
        return
    find = search.finds[search.find_count]
    find.length, find.utility, find.support = length, utility, count
    find.gain, find.affinity, find.customers = gain, count / expected, customers
    copy(path, length, search.find_items + search.find_item_count)
    search.find_count, search.find_item_count = search.find_count + 1, search.find_item_count + length
