"""The passes that sum a stretch of the draft's rows by item. Each stretch has sums of its own."""

from motherlode.analyses.itemsets.exact.best_few import admit, no_values, row_room
from motherlode.analyses.itemsets.exact.state import ItemSums, Search, Stretch
from motherlode.kernels.jit import inline, step
from motherlode.kernels.pointers import Ids, Words
from motherlode.kernels.vectors import choose, first_lane


@inline
def add_row(sums: ItemSums, most: int) -> None:
    sums.bound, sums.support = sums.bound + most, sums.support + 1


@step
def clear_sums(item_sums: ItemSums, items: Ids, count: int) -> None:
    for n in range(count):
        sums = item_sums[items[n]]
        sums.bound = sums.support = 0


@step
def sum_items(search: Search, stretch: Stretch) -> None:
    draft, item_sums = search.draft, stretch.item_sums
    items, row_numbers, mosts = draft.items, draft.row_numbers, draft.mosts
    for n in range(stretch.first_entry, stretch.entry_stop):
        add_row(item_sums[items[n]], mosts[row_numbers[n]])


@step
def sum_stakes(search: Search, stretch: Stretch) -> None:
    """Work out the live items' stakes. Nothing reads those of the others."""
    draft, stakes, room = search.draft, stretch.stakes, row_room(search, search.draft.length)
    items, values, row_numbers, prefixes = draft.items, draft.values, draft.row_numbers, draft.prefixes
    for n in range(draft.live_count):
        stake = stakes[draft.live[n]]
        stake.own = stake.base = stake.bound = 0
    others, leasts = search.row_words, search.more_row_words
    if room > 1:
        _sum_best_few(search, stretch, room, others, leasts)
    for n in range(stretch.first_entry, stretch.entry_stop):
        stake, value, r = stakes[items[n]], values[n], row_numbers[n]
        stake.own, stake.base = stake.own + max(value, 0), stake.base + max(prefixes[r], 0)
        if room > 1:  # An item is one of its row's best few, or else takes the place of the least of them.
            stake.bound += max(others[r] + min(value, leasts[r]), 0)


@step
def _sum_best_few(search: Search, stretch: Stretch, room: int, others: Words, leasts: Words) -> None:
    """By row, the least of its best few live values, and the sum of the others and the prefix."""
    draft, item_sums, best, last, most = search.draft, search.item_sums, no_values(), -1, 0
    items, values, row_numbers, prefixes = draft.items, draft.values, draft.row_numbers, draft.prefixes
    for n in range(stretch.first_entry, stretch.entry_stop):
        r = row_numbers[n]
        best, gain = admit(best, room, values[n] & -(item_sums[items[n]].support != 0), r != last)
        most, last = choose(r != last, prefixes[r], most) + gain, r
        others[r], leasts[r] = most - first_lane(best[0]), first_lane(best[0])


@step
def gather_sums(search: Search) -> None:
    """Add the later stretches' item sums to the first's, which are the search's own."""
    draft = search.draft
    for later in range(1, draft.stretch_count):
        for item in range(search.item_count):
            sums, more = search.item_sums[item], draft.stretches[later].item_sums[item]
            sums.bound, sums.support = sums.bound + more.bound, sums.support + more.support
            more.bound = more.support = 0


@step
def gather_stakes(search: Search) -> None:
    draft = search.draft
    for later in range(1, draft.stretch_count):
        for n in range(draft.live_count):
            stake, more = search.stakes[draft.live[n]], draft.stretches[later].stakes[draft.live[n]]
            stake.own, stake.base = stake.own + more.own, stake.base + more.base
            stake.bound += more.bound
