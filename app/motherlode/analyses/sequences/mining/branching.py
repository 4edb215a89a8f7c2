"""From a draft to a node: each way to extend its pattern, reported if wanted and kept if it may lead on."""

from motherlode.analyses.itemsets.conditions import categories_allow, counts_qualify
from motherlode.analyses.sequences.mining.lookahead import find_useful, tabulate
from motherlode.analyses.sequences.mining.state import (
    MASK_WORDS,
    End,
    Extension,
    Line,
    SequenceNode,
    SequenceSearch,
    items_left,
    least_wanted,
)
from motherlode.kernels.jit import inline, shared, step
from motherlode.kernels.lists import copy
from motherlode.kernels.vectors import choose, prefetch

_ENDS_AHEAD, _ENDS_A_LINE = 16, 2


@step
def branch_out(search: SequenceSearch, node: SequenceNode) -> None:
    reported = search.find_count
    make_offers(search, node.lines, 0, search.end_count)
    branches, listed, count = node.branches, list_branches(search, node), 0
    if listed:
        file_offers(search, node, branches[listed - 1].end, 0)
    for n in range(listed):
        branches[count] = branches[n]
        count += weigh(search, node, branches[count])
    finish_node(search, node, count, True)
    if search.find_count > reported:
        start = search.stem_ends[search.stem_count]
        copy(search.path, search.length, search.stems + start)
        search.stem_count += 1
        search.stem_ends[search.stem_count] = start + search.length
    search.work += 4 * search.offer_count


@shared
def finish_node(search: SequenceSearch, node: SequenceNode, count: int, looks_ahead: bool) -> None:
    """Its first so many branches are weighed, and can go on. Weed them out, and put them in order."""
    branches = node.branches
    node.item_count = search.item_count if count else 0
    copy(search.items, node.item_count, node.items)
    node.has_columns = looks_ahead and count > 0 and tabulate(search, node)
    if node.has_columns:
        weighed, count = count, 0
        for n in range(weighed):
            branches[count] = branches[n]
            branches[count].useful = MASK_WORDS * count
            count += find_useful(search, node, branches[count], node.useful + MASK_WORDS * count)
    _best_first(branches, count, search.terms.dives)
    node.branch_count, node.next = count, 0
    for n in range(count):
        node.pending[n] = 1


@step
def make_offers(search: SequenceSearch, lines: Line, first: int, end_stop: int) -> None:
    """List the end that each line would make, in the step of one of these ends or in a later one."""
    terms, ends, queue = search.terms, search.ends, search.queue
    further = items_left(search) - 1 if items_left(search) <= terms.few_items else -1
    has_gap, count = terms.has_gap != 0 and search.length > 0, 0
    while first < end_stop:
        stop, peak = ends[first].stop, 0
        if further >= 0:
            for place in range(stop - 1, ends[first].start - 1, -1):
                search.peaks[place], peak = peak, max(peak, lines[place].value)
        # The queue has the ends that are near enough and that no later one beats. Its head is the best.
        head = tail = 0
        is_last = False
        while not is_last:
            end = ends[first]
            joining, is_last = end.start, first + 1 == end_stop or ends[first + 1].stop != stop
            while joining < stop and lines[joining].step == end.step:
                _offer(search, count, lines[joining], 0, end, joining, further)
                joining, count = joining + 1, count + 1
            while head < tail and ends[queue[tail - 1]].value <= end.value:
                tail -= 1
            queue[tail], tail, first = first, tail + 1, first + 1
            # It serves up to the close of the next end's step.
            until = stop if is_last else ends[first].start
            while until < stop and lines[until].step == ends[first].step:
                until += 1
            best = ends[queue[head]]
            for place in range(joining, until):
                if has_gap:
                    while head < tail and ends[queue[head]].step < terms.earliest[lines[place].step]:
                        head += 1
                    if head == tail:
                        break
                    best = ends[queue[head]]
                _offer(search, count, lines[place], 1, best, place, further)
                count += 1
    search.offer_count = count


@inline
def _offer(
    search: SequenceSearch, number: int, line: Line, opens: int, end: End, place: int, further: int
) -> None:
    """`further` is how many items may follow this one, or -1 if they are many."""
    code, value, stop = 2 * line.item + opens, end.value + line.value, end.stop
    rest = search.sums[stop] - search.sums[place + 1]
    most = value + (rest if further < 0 else min(rest, further * search.peaks[place]))
    offer, bound = search.offers[number], search.code_bounds[code]
    offer.step, offer.customer = line.step, end.customer
    offer.value, offer.most, offer.start, offer.stop = value, most, place + 1, stop
    search.offer_codes[number] = code
    before = choose(bound.row == stop, bound.row_most, 0)
    bound.row, bound.row_most = stop, max(most, before)
    bound.most, bound.count = bound.most + max(most, before) - before, bound.count + 1


@shared
def list_branches(search: SequenceSearch, node: SequenceNode) -> int:
    """Make a branch of each code that may be worth it, with room for its offers. Returns their number."""
    bounds, items, count, filled = search.code_bounds, search.items, 0, 0
    wanted, min_support = least_wanted(search, search.length + 1), search.terms.conditions.min_support
    for n in range(2 * search.item_count):
        code = 2 * items[n >> 1] + (n & 1)
        bound = bounds[code]
        bound.cursor = -1
        search.candidates += bound.count > 0
        if bound.most >= wanted and bound.count >= max(min_support, 1):
            branch = node.branches[count]
            branch.code, branch.first, branch.end = code, filled, filled + bound.count
            bound.cursor, filled, count = filled, filled + bound.count, count + 1
        bound.most = bound.count = bound.row = 0
    return count


@inline
def file_offers(search: SequenceSearch, node: SequenceNode, spare: int, first_line: int) -> None:
    """Make them the ends of their branches. The others go to `spare`, which leaves no jump to mispredict."""
    bounds, offers, offer_codes, ends = search.code_bounds, search.offers, search.offer_codes, node.ends
    for n in range(search.offer_count):
        bound, offer = bounds[offer_codes[n]], offers[n]
        cursor = bound.cursor
        is_filed = cursor >= 0
        end = ends[cursor if is_filed else spare]
        end[0], bound.cursor = offer, cursor + is_filed
        prefetch(end[_ENDS_A_LINE])
        if first_line:
            end.start, end.stop = offer.start + first_line, offer.stop + first_line


@step
def weigh(search: SequenceSearch, node: SequenceNode, branch: Extension) -> bool:
    """Report the branch's own pattern, and keep the ends from which it can go on. False if it cannot."""
    terms, ends, length = search.terms, node.ends, search.length + 1
    lines_wanted = max(terms.conditions.min_length - length, 1)
    steps_wanted = terms.min_steps - node.steps - (branch.code & 1)
    lines, step_ends, has_gap = node.lines, terms.step_ends, terms.has_gap != 0
    utility = support = bound = base = rows = size = stop = best = most = kept_stop = row_base = 0
    kept, last = branch.first, branch.end - 1
    # Rows are short, so no jump hangs on where one ends: each sum grows by what an end adds to its row.
    for n in range(branch.first, branch.end):
        prefetch(lines[ends[min(n + _ENDS_AHEAD, last)].start])
        end = ends[n]
        value, start, is_new, stop = end.value, end.start, end.stop != stop, end.stop
        best, most, row_base = choose(is_new, 0, best), choose(is_new, 0, most), choose(is_new, 0, row_base)
        is_better = is_new | (value > best)
        gain = choose(is_better, value - best, 0)
        utility, support, best = utility + gain, support + is_new, best + gain
        # An earlier end that is worth as much serves for later steps, unless it is too long ago.
        keep = (stop - start >= lines_wanted) & (is_better | has_gap | (lines[start].step == end.step))
        if steps_wanted > 0:
            keep &= step_ends[end.customer] - end.step > steps_wanted
        more, higher = max(end.most - most, 0) & -keep, max(value - row_base, 0) & -keep
        bound, most, base, row_base = bound + more, most + more, base + higher, row_base + higher
        is_first = keep & (stop != kept_stop)
        rows, size, kept_stop = (
            rows + is_first,
            size + (stop - start & -is_first),
            choose(keep, stop, kept_stop),
        )
        ends[kept], kept = end, kept + keep

    is_missing = search.missing[branch.code >> 1]
    missing, further = search.missing_count - is_missing, items_left(search) - 1
    if utility >= least_wanted(search, length) and steps_wanted <= 0 and not missing:
        _report(search, branch.code, utility, support)
    if further < max(1, missing, steps_wanted) or rows < terms.conditions.min_support:
        return False
    if further < terms.few_items:
        bound = min(bound, base + search.reserved + (further - missing) * search.best_item)
    branch.bound, branch.base, branch.end, branch.size = bound, base, kept, size
    return bound >= least_wanted(search, length + 1)


@step
def _report(search: SequenceSearch, code: int, utility: int, support: int) -> None:
    conditions, items, length = search.terms.conditions, search.path_items, search.length + 1
    items[length - 1] = code >> 1
    if search.retracing or not counts_qualify(conditions, length, support):
        return
    if not conditions.by_category or categories_allow(conditions, items, length, items, 0):
        find = search.finds[search.find_count]
        find.utility, find.support, find.code, find.stem = utility, support, code, search.stem_count
        search.find_count += 1


@inline
def _promise(branch: Extension, dives: int) -> int:
    return branch.bound if dives else branch.base


@inline
def _best_first(branches: Extension, count: int, dives: int) -> None:
    """So that the bar rises early. A shell sort, which borrows the place after the last."""
    gap = count
    while gap > 1:
        gap = max(gap // 3, 1) | 1
        for n in range(gap, count):
            branches[count], place = branches[n], n
            while place >= gap and _promise(branches[place - gap], dives) < _promise(branches[count], dives):
                branches[place], place = branches[place - gap], place - gap
            branches[place] = branches[count]
