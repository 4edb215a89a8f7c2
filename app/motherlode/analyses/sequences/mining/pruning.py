"""Drafting a node's rows, and dropping items from them for as long as that pays.

Most drafts die after one pass over the parent's lines, before any is copied.
"""

from motherlode.analyses.sequences.mining.rows import line_up
from motherlode.analyses.sequences.mining.state import (
    BELOW_SIGN,
    End,
    Extension,
    ItemBound,
    Line,
    SequenceNode,
    SequenceSearch,
    items_left,
    least_wanted,
)
from motherlode.kernels.jit import inline, shared, step
from motherlode.kernels.pointers import Ids
from motherlode.kernels.vectors import choose, prefetch

# Another round follows one that dropped more than one line in so many.
_WORTH_A_ROUND = 8
# With more lines than this to an end, a loop for each row is the quicker way to tally.
_LONG_ROW = 16
_ENDS_AHEAD, _LINES_AHEAD = 3, 32


@step
def draft(search: SequenceSearch, node: SequenceNode, branch: Extension, lines: Line) -> bool:
    """Write the branch's rows to `lines` and the search's ends. False if nothing wanted can come of them."""
    source, given = node.lines, node.ends[branch.first]
    search.line_count, search.end_count = branch.size, branch.end - branch.first
    search.is_lined_up = False
    note_missing(search)
    is_copied = node.has_columns != 0
    if is_copied:
        _keep_useful(search, node, branch)
        if not sift(search, source, given, lines):
            return False
        search.work += 2 * branch.size
        if _is_settled(search, branch):
            return True
        source, given = lines, search.ends
    while True:
        before = search.line_count
        search.work += 2 * (before + search.end_count)
        items, item_count = (search.items, search.item_count) if is_copied else (node.items, node.item_count)
        if before > _LONG_ROW * search.end_count and before > item_count:
            tally_by_row(search, source, given)
            _list_tallied(search, items, item_count)
        else:
            _tally_lined_up(search, source, given)
        tallied = search.item_count
        if not judge_items(search, branch.base):
            return False
        if is_copied and search.item_count == tallied:
            return True
        if not sift(search, source, given, lines):
            return False
        if not is_worth_a_round(before, search.line_count):
            return True
        source, given, is_copied = lines, search.ends, True


@inline
def is_worth_a_round(lines_before: int, lines_after: int) -> bool:
    return (lines_before - lines_after) * _WORTH_A_ROUND > lines_before


@inline
def _keep_useful(search: SequenceSearch, node: SequenceNode, branch: Extension) -> None:
    kept, items, useful, count = search.kept, search.items, node.useful + branch.useful, 0
    for column in range(node.item_count):
        item, keep = node.items[column], useful[column >> 6] >> (column & 63) & 1
        kept[item], items[count], count = keep, item, count + keep
    search.item_count = count


@inline
def _is_settled(search: SequenceSearch, branch: Extension) -> bool:
    """Whether a round would tell little that looking ahead has not."""
    return (
        search.terms.by_value_alone != 0
        and not search.missing_count
        and items_left(search) > search.terms.few_items
        and branch.bound - search.most <= branch.bound // _WORTH_A_ROUND
    )


@inline
def note_missing(search: SequenceSearch) -> None:
    search.missing_count = 0
    for n in range(search.terms.required_count):
        item, is_missing = search.terms.required[n], True
        for place in range(search.length):
            is_missing &= search.path_items[place] != item
        search.missing[item] = is_missing
        search.missing_count += is_missing


@step
def tally_by_row(search: SequenceSearch, lines: Line, ends: End) -> None:
    """It lists no items, since where each went would have to wait for the sums of the one before."""
    bounds, count, n = search.item_bounds, search.end_count, 0
    while n < count:
        ahead = ends[min(n + _ENDS_AHEAD, count - 1)]
        for place in range(ahead.start, min(ahead.stop, ahead.start + _LINES_AHEAD), 2):
            prefetch(lines[place])
        start, stop, most = ends[n].start, ends[n].stop, 0
        while n < count and ends[n].stop == stop:
            most, n = max(most, ends[n].most), n + 1
        for place in range(start, stop):
            _tally(lines[place], most, bounds)


@inline
def _list_tallied(search: SequenceSearch, among: Ids, count: int) -> None:
    bounds, items, listed = search.item_bounds, search.items, 0
    for n in range(count):
        items[listed] = item = among[n]
        listed += bounds[item].rows > 0
    search.item_count = listed


@step
def _tally_lined_up(search: SequenceSearch, lines: Line, ends: End) -> None:
    line_up(search, ends)
    bounds, items, rows, opens_row = search.item_bounds, search.items, search.rows, search.opens_row
    item_count = row = 0
    for n in range(search.line_count):
        row += opens_row[n]
        line = lines[n + rows[row].offset]
        items[item_count] = line.item
        item_count += _tally(line, rows[row].most, bounds)
    search.item_count = item_count


@inline
def _tally(line: Line, most: int, bounds: ItemBound) -> int:
    """Returns 1 if its item is new."""
    item, last, own = line.item, line.own >> 63, line.own & BELOW_SIGN
    bound = bounds[item]
    rows = bound.rows
    bound.most, bound.own, bound.rows = bound.most + (most & last), bound.own + own, rows - last
    return (rows == 0) & last


@shared
def judge_items(search: SequenceSearch, base: int) -> bool:
    """Mark the items to keep, and clear their sums. False if they are too few, or worth too little."""
    terms, bounds, items, kept = search.terms, search.item_bounds, search.items, search.kept
    wanted, min_support = least_wanted(search, search.length + 1), terms.conditions.min_support
    for place in range(search.length if terms.distinct_items else 0):
        bounds[search.path_items[place]].rows = 0
    if search.missing_count or items_left(search) <= terms.few_items:
        _rule_out_by_length(search, base, wanted)
    count, most = 0, base
    for n in range(search.item_count):
        item = items[n]
        bound = bounds[item]
        keep = (bound.most >= wanted) & (bound.rows >= min_support)
        kept[item], items[count] = keep, item
        count, most = count + keep, most + (bound.own & -keep)
        bound.most = bound.own = bound.rows = 0
    search.item_count = count
    return count > 0 and (most >= wanted or terms.is_short != 0)


@step
def _rule_out_by_length(search: SequenceSearch, base: int, wanted: int) -> None:
    """Take its rows from each item that is too poor for the places that the missing items leave."""
    bounds, items, missing = search.item_bounds, search.items, search.missing
    min_support, best, reserved, present = search.terms.conditions.min_support, 0, 0, 0
    for n in range(search.item_count):
        bound = bounds[items[n]]
        if bound.most >= wanted and bound.rows >= min_support:
            best = max(best, bound.own)
            reserved, present = reserved + bound.own * missing[items[n]], present + missing[items[n]]
    search.best_item, search.reserved = best, reserved
    free, are_few = items_left(search) - search.missing_count, items_left(search) <= search.terms.few_items
    hopeless = (
        present < search.missing_count or free < 0 or (are_few and base + reserved + free * best < wanted)
    )
    least = wanted - (base + reserved + (free - 1) * best) if are_few else 0
    for n in range(search.item_count):
        if hopeless or (not missing[items[n]] and (free == 0 or bounds[items[n]].own < least)):
            bounds[items[n]].rows = 0


@step
def sift(search: SequenceSearch, source: Line, given: End, lines: Line) -> bool:
    """Copy the kept lines, and the ends that any of them follows. False if too little is left."""
    line_up(search, given)
    kept, moved, sums, rows, opens_row = search.kept, search.moved, search.sums, search.rows, search.opens_row
    row = size = total = 0
    for n in range(search.line_count):
        row += opens_row[n]
        line = source[n + rows[row].offset]
        keep, value = kept[line.item], line.value
        moved[n], lines[size], sums[size] = size, line, total
        size, total = size + keep, total + (max(value, 0) & -keep)
    moved[search.line_count], sums[size] = size, total
    ends = search.ends
    row = given_stop = end_count = row_count = bound = most = 0
    for n in range(search.end_count):
        old, end = given[n], ends[end_count]
        is_new, given_stop = old.stop != given_stop, old.stop
        row, before = row + is_new, choose(is_new, 0, most)
        start, stop = moved[old.start - rows[row].offset], moved[given_stop - rows[row].offset]
        own, keep = min(old.most, old.value + sums[stop] - sums[start]), start < stop
        end.value, end.step, end.customer = old.value, old.step, old.customer
        end.start, end.stop, end.most = start, stop, own
        most = max(before, own & -keep)
        bound, end_count, row_count = bound + most - before, end_count + keep, row_count + (is_new & keep)
    search.line_count, search.end_count, search.row_count, search.most = size, end_count, row_count, bound
    search.is_lined_up = False
    return (
        bound >= least_wanted(search, search.length + 1) and row_count >= search.terms.conditions.min_support
    )
