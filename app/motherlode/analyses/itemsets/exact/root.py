"""The root's rows. Its first round of pruning reads the dataset, and only what that keeps is copied."""

from motherlode.analyses.itemsets.conditions import lacking_categories
from motherlode.analyses.itemsets.exact.draft import keep_supported
from motherlode.analyses.itemsets.exact.path import judge_path
from motherlode.analyses.itemsets.exact.qualifying import extension_need
from motherlode.analyses.itemsets.exact.state import IDLE, TO_COPY, TO_TALLY, Search, Stretch
from motherlode.analyses.itemsets.exact.sums import add_row
from motherlode.kernels.jit import inline, step
from motherlode.kernels.lists import seek
from motherlode.kernels.pointers import Ids


@step
def start_root(search: Search) -> None:
    """List the transactions that hold the path: the included items, or the path of a shard.

    One that is too short, or lacks a wanted category, holds no itemset that qualifies, and is left out.
    """
    draft, demands = search.draft, search.demands
    offsets, items = search.original.offsets, search.original.item_ids
    length, count, size, utility = draft.length, 0, 0, 0
    for transaction in range(demands.transaction_count):
        start, stop = offsets[transaction], offsets[transaction + 1]
        held, prefix = 0, 0
        while held < length:
            place = _find(items, start, stop, search.path[held])
            if place < 0:
                break
            held, prefix = held + 1, prefix + search.utilities[place]
        if demands.wanted_count and lacking_categories(demands, items + start, stop - start, items, 0):
            continue
        if held == length and stop - start >= demands.min_length:
            draft.transactions[count], draft.prefixes[count] = transaction, prefix
            count, size, utility = count + 1, size + stop - start, utility + prefix
            draft.offsets[count] = size
    draft.row_count, draft.entry_count = count, size
    may_report = length > 0 and not search.in_shard
    goes_on = count > 0 and judge_path(search, draft.transactions, count, utility, may_report)
    draft.stage = TO_TALLY if goes_on else IDLE


@inline
def _find(items: Ids, start: int, stop: int, item: int) -> int:
    place = seek(items, start, stop, item)
    return place if place < stop and items[place] == item else -1


@step
def tally(search: Search, stretch: Stretch) -> None:
    """Sum the stretch's transactions by item."""
    draft, root_rank, item_sums = search.draft, search.root_rank, stretch.item_sums
    offsets, items, values = search.original.offsets, search.original.item_ids, search.utilities
    for r in range(stretch.first, stretch.stop):
        transaction, most = draft.transactions[r], draft.prefixes[r]
        start, stop = offsets[transaction], offsets[transaction + 1]
        if search.demands.needs_utility:
            for line in range(start, stop):
                most += max(values[line] & -(root_rank[items[line]] >= 0), 0)
        for line in range(start, stop):
            add_row(item_sums[items[line]], max(most, 0))


@step
def choose_items(search: Search) -> None:
    draft = search.draft
    for item in range(search.item_count):
        draft.live[item] = item
        search.item_sums[item].support *= search.root_rank[item] >= 0
    draft.live_count, draft.in_order = search.item_count, False
    kept = keep_supported(search, extension_need(search, draft.length), search.demands.min_support)
    draft.stage = TO_COPY if kept else IDLE


@step
def copy_lines(search: Search, stretch: Stretch) -> None:
    """Draft the live lines of the stretch."""
    draft, item_sums = search.draft, search.item_sums
    offsets, item_ids, utilities = search.original.offsets, search.original.item_ids, search.utilities
    items, values, row_numbers = draft.items, draft.values, draft.row_numbers
    count, size = stretch.first, stretch.first_entry
    for r in range(stretch.first, stretch.stop):
        transaction, prefix, start = draft.transactions[r], draft.prefixes[r], size
        most = prefix
        for line in range(offsets[transaction], offsets[transaction + 1]):
            item, value = item_ids[line], utilities[line]
            items[size], values[size], row_numbers[size] = item, value, count
            is_live = item_sums[item].support != 0
            size, most = size + is_live, most + max(value & -is_live, 0)
        draft.transactions[count], draft.prefixes[count] = transaction, prefix
        draft.offsets[count + 1], draft.mosts[count] = size, max(most, 0)
        count += size > start
    stretch.stop, stretch.entry_stop = count, size
