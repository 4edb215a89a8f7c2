"""A node's rows on their way in. Hopeless items are dropped, in rounds, until few are left to drop.

Rows are short, and a loop per row would mispredict its end every time. So the draft lists its entries in
flat arrays, and each pass is a single loop, small enough to keep all that it needs in registers.
"""

from motherlode.analyses.itemsets.exact.bounds import add_to_base, weigh_columns
from motherlode.analyses.itemsets.exact.qualifying import extension_need
from motherlode.analyses.itemsets.exact.state import IDLE, NEVER, TO_SETTLE, TO_SUM, TO_WEIGH, Draft, Search
from motherlode.analyses.itemsets.exact.sums import clear_sums, row_room
from motherlode.kernels.jit import inline, step
from motherlode.kernels.pointers import Ids

# Another round of pruning pays while the last one dropped more than this part of the entries.
_WORTHWHILE_DROP = 4


@step
def drop_hopeless(search: Search) -> None:
    """Begin a round of pruning, once the items are summed."""
    need = extension_need(search, search.draft.length)
    continue_round(search, keep_supported(search, need, search.demands.min_support))


@step
def continue_round(search: Search, kept: int) -> None:
    """Go on from the items' sums, by which `kept` entries are still live."""
    draft = search.draft
    if not (kept and search.demands.weighs_columns):
        _end_round(search, kept)
        return
    if is_large_drop(draft.summed_count, kept):  # The stakes cost more than sifting.
        _sift(search, kept)
        draft.summed_count = kept
    draft.stage = TO_WEIGH


@step
def drop_useless(search: Search) -> None:
    """Go on with the round once the stakes are summed, by bounds that know of lengths, costs and ties."""
    draft, item_sums, stakes, live = search.draft, search.item_sums, search.stakes, search.draft.live
    need = extension_need(search, draft.length)
    if row_room(search, draft.length) > 1:
        for n in range(draft.live_count):
            item_sums[live[n]].bound = stakes[live[n]].bound
        keep_supported(search, need, 1)
    hopeful = weigh_draft(search)
    for n in range(draft.live_count):
        item_sums[live[n]].support *= hopeful & stakes[live[n]].useful
    _end_round(search, keep_supported(search, need, 1))


@step
def _end_round(search: Search, kept: int) -> None:
    """Dropping items lowers the rows' `most`, so another round may drop more, unless only supports count."""
    draft, demands = search.draft, search.demands
    _sift(search, kept)
    shortest = demands.min_length - draft.length
    if kept and shortest > 1:
        _drop_short_rows(search, shortest)
        kept = keep_supported(search, NEVER, 1)
    may_drop_more = shortest > 1 or demands.weighs_columns or extension_need(search, draft.length) > 0
    if not kept:
        draft.stage = IDLE
    elif may_drop_more and is_large_drop(draft.summed_count, kept):
        clear_sums(search.item_sums, draft.live, draft.live_count)
        draft.stage = TO_SUM
    else:
        draft.stage = TO_SETTLE


@inline
def is_large_drop(before: int, after: int) -> bool:
    return (before - after) * _WORTHWHILE_DROP > before


@step
def keep_supported(search: Search, need: int, min_support: int) -> int:
    """Cut the live items down to those worth keeping, clear the others' sums, and count the entries kept."""
    item_sums, live, count, entries = search.item_sums, search.draft.live, 0, 0
    for n in range(search.draft.live_count):
        item = live[n]
        bound, support = item_sums[item].bound, item_sums[item].support
        keep = (bound >= need) & (support >= min_support)
        item_sums[item].bound, item_sums[item].support = bound & -keep, support & -keep
        live[count] = item
        count, entries = count + keep, entries + (support & -keep)
    search.draft.live_count = count
    return entries


@step
def weigh_draft(search: Search) -> bool:
    draft, prefixes, base = search.draft, search.draft.prefixes, NEVER
    for r in range(draft.row_count):
        base = add_to_base(base, prefixes[r])
    return weigh_columns(search, draft.live, draft.live_count, draft.length, base, draft.row_count)


@step
def _sift(search: Search, kept: int) -> None:
    """Keep the `kept` entries of the live items, and the rows that hold any."""
    draft, item_sums, size = search.draft, search.item_sums, 0
    items, values, row_numbers = draft.items, draft.values, draft.row_numbers
    if 0 < kept < draft.entry_count:
        for n in range(draft.entry_count):
            item = items[n]
            items[size], values[size], row_numbers[size] = item, values[n], row_numbers[n]
            size += item_sums[item].support != 0
        _close_up_rows(search, size)


@step
def _drop_short_rows(search: Search, shortest: int) -> None:
    """Drop the rows that have fewer than `shortest` entries, and take them off their items' supports."""
    draft, item_sums, size, r = search.draft, search.item_sums, 0, 0
    items, values, row_numbers, offsets = draft.items, draft.values, draft.row_numbers, draft.offsets
    while r < draft.row_count and offsets[r + 1] - offsets[r] >= shortest:
        r += 1
    if r == draft.row_count:
        return
    size = offsets[r]
    for n in range(size, draft.entry_count):
        item, r = items[n], row_numbers[n]
        items[size], values[size], row_numbers[size] = item, values[n], r
        is_short = offsets[r + 1] - offsets[r] < shortest
        item_sums[item].support -= is_short
        size += not is_short
    _close_up_rows(search, size)


@step
def _close_up_rows(search: Search, size: int) -> None:
    draft, origins, before = search.draft, search.selected, 0
    transactions, prefixes, mosts = draft.transactions, draft.prefixes, draft.mosts
    for r in range(renumber_rows(draft, size, origins)):
        prefix, after = prefixes[origins[r]], mosts[r]
        transactions[r], prefixes[r] = transactions[origins[r]], prefix
        mosts[r], before = max(prefix + after - before, 0), after


@inline
def renumber_rows(draft: Draft, size: int, origins: Ids) -> int:
    """Number the rows of the draft's first `size` entries without gaps, and return how many they are.

    Each row's old number goes to `origins`. The caller gives the rows their transactions, prefixes and
    `mosts`, in which it finds the positive values summed from the first row to the end of each.
    """
    values, row_numbers, stops, mosts = draft.values, draft.row_numbers, draft.offsets + 1, draft.mosts
    r, last, total = -1, -1, 0
    for n in range(size):
        origin = row_numbers[n]
        r, last, total = r + (origin != last), origin, total + max(values[n], 0)
        row_numbers[n], origins[r], stops[r], mosts[r] = r, origin, n + 1, total
    draft.row_count, draft.entry_count = r + 1, size
    return r + 1
