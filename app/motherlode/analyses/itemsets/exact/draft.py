"""A node's rows on their way in. Hopeless items are dropped, in rounds, until few are left to drop.

Rows are short, and a loop per row would mispredict its end every time. So the draft lists its entries in
flat arrays, and each pass is a single loop, small enough to keep all that it needs in registers.
"""

from motherlode.analyses.itemsets.exact.best_few import row_room
from motherlode.analyses.itemsets.exact.bounds import add_to_base, weigh_columns
from motherlode.analyses.itemsets.exact.qualifying import extension_need
from motherlode.analyses.itemsets.exact.state import (
    IDLE,
    NEVER,
    TO_SETTLE,
    TO_SIFT,
    TO_SUM,
    TO_THIN,
    TO_WEIGH,
    Search,
)
from motherlode.analyses.itemsets.exact.sums import clear_sums
from motherlode.kernels.jit import inline, step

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
    draft.stage = TO_WEIGH
    if is_large_drop(draft.summed_count, kept):  # The stakes cost more than sifting.
        draft.summed_count, draft.stage = kept, TO_THIN if kept < draft.entry_count else TO_WEIGH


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
    draft = search.draft
    if not kept:
        draft.stage = IDLE
    elif kept < draft.entry_count or search.demands.min_length > draft.length + 1:
        draft.stage = TO_SIFT
    else:
        review_round(search)


@step
def review_round(search: Search) -> None:
    """Dropping items lowers the rows' `most`, so another round may drop more, unless only supports count."""
    draft, demands = search.draft, search.demands
    shortest = demands.min_length - draft.length
    kept = keep_supported(search, NEVER, 1) if shortest > 1 else draft.entry_count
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
