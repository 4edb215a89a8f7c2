"""The passes that sum a stretch of the draft's rows by item. Each stretch has sums of its own."""

from motherlode.analyses.itemsets.exact.state import MAX_ROW_ROOM, ItemSums, Search, Stretch
from motherlode.kernels.jit import inline, step
from motherlode.kernels.lists import clear
from motherlode.kernels.pointers import Ids
from motherlode.kernels.sorting import keep_best


@inline
def add_row(sums: ItemSums, most: int) -> None:
    sums.bound, sums.support = sums.bound + most, sums.support + 1


@step
def clear_sums(item_sums: ItemSums, items: Ids, count: int) -> None:
    for n in range(count):
        sums = item_sums[items[n]]
        sums.bound = sums.support = 0


@inline
def row_room(search: Search, length: int) -> int:
    """How many items `max_length` leaves room for, if that is few enough to bound a row by. Otherwise 0."""
    room = search.demands.max_length - length
    return room if search.demands.caps_length and room <= MAX_ROW_ROOM else 0


@step
def sum_items(search: Search, stretch: Stretch) -> None:
    draft, item_sums = search.draft, stretch.item_sums
    items, row_numbers, mosts = draft.items, draft.row_numbers, draft.mosts
    for n in range(draft.offsets[stretch.first], draft.offsets[stretch.stop]):
        add_row(item_sums[items[n]], mosts[row_numbers[n]])


@step
def sum_stakes(search: Search, stretch: Stretch) -> None:
    """Work out the live items' stakes. Nothing reads those of the others."""
    draft, stakes = search.draft, stretch.stakes
    items, values, row_numbers, prefixes = draft.items, draft.values, draft.row_numbers, draft.prefixes
    for n in range(draft.live_count):
        stake = stakes[draft.live[n]]
        stake.own = stake.base = stake.bound = 0
    for n in range(draft.offsets[stretch.first], draft.offsets[stretch.stop]):
        stake, value, prefix = stakes[items[n]], values[n], prefixes[row_numbers[n]]
        stake.own, stake.base = stake.own + max(value, 0), stake.base + max(prefix, 0)
    if row_room(search, draft.length) > 1:
        _bound_by_best_few(search, stretch, row_room(search, draft.length))


@inline
def _bound_by_best_few(search: Search, stretch: Stretch, room: int) -> None:
    draft, item_sums, stakes, best = search.draft, search.item_sums, stretch.stakes, stretch.scratch
    items, values = draft.items, draft.values
    for r in range(stretch.first, stretch.stop):
        start, stop = draft.offsets[r], draft.offsets[r + 1]
        clear(best, room)
        for n in range(start, stop):
            keep_best(best, room, values[n] & -(item_sums[items[n]].support != 0))
        others, last = draft.prefixes[r], best[room - 1]
        for n in range(room - 1):
            others += best[n]
        for n in range(start, stop):
            stakes[items[n]].bound += max(others + min(values[n], last), 0)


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
