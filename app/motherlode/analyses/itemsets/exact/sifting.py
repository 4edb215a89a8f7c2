"""Taking the dropped items' entries out of the draft, and the rows that have too few left."""

from motherlode.analyses.itemsets.exact.state import Draft, Search, Stretch
from motherlode.kernels.jit import inline, step
from motherlode.kernels.pointers import Ids


@step
def sift(search: Search, stretch: Stretch) -> None:
    draft, item_sums, size = search.draft, search.item_sums, stretch.first_entry
    items, values, row_numbers = draft.items, draft.values, draft.row_numbers
    for n in range(stretch.first_entry, stretch.entry_stop):
        item = items[n]
        items[size], values[size], row_numbers[size] = item, values[n], row_numbers[n]
        size += item_sums[item].support != 0
    _close_up_rows(search, stretch, size)


@step
def drop_short_rows(search: Search, stretch: Stretch, shortest: int) -> None:
    """Drop the rows that have fewer than `shortest` entries, and take them off their items' supports.

    The first stretch's supports are those that the others are sifting by. One that they need stays above 0.
    """
    draft, start, size = search.draft, stretch.first_entry, stretch.first_entry
    items, values, row_numbers = draft.items, draft.values, draft.row_numbers
    for r in range(stretch.first, stretch.stop):
        length = draft.offsets[r + 1] - start
        if length < shortest:
            for n in range(start, start + length):
                stretch.item_sums[items[n]].support -= 1
        else:
            for n in range(length if size < start else 0):
                items[size + n], values[size + n] = items[start + n], values[start + n]
                row_numbers[size + n] = r
            size += length
        start += length
    _close_up_rows(search, stretch, size)


@step
def _close_up_rows(search: Search, stretch: Stretch, entry_stop: int) -> None:
    if entry_stop == stretch.entry_stop:
        return
    draft, origins, before = search.draft, search.selected, 0
    stop = renumber_rows(draft, stretch.first, stretch.first_entry, entry_stop, origins)
    for r in range(stretch.first, stop):
        before = finish_row(draft, r, draft.transactions[origins[r]], draft.prefixes[origins[r]], before)
    stretch.stop, stretch.entry_stop = stop, entry_stop


@inline
def renumber_rows(draft: Draft, first: int, first_entry: int, entry_stop: int, origins: Ids) -> int:
    """Number the rows of a range of entries from `first` on, without gaps. Returns the next number.

    Each row's old number goes to `origins`. Until `finish_row`, its `most` is the sum of the positive values
    from the first row to its own end.
    """
    values, row_numbers, stops, mosts = draft.values, draft.row_numbers, draft.offsets + 1, draft.mosts
    r, last, total = first - 1, -1, 0
    for n in range(first_entry, entry_stop):
        origin = row_numbers[n]
        r, last, total = r + (origin != last), origin, total + max(values[n], 0)
        row_numbers[n], origins[r], stops[r], mosts[r] = r, origin, n + 1, total
    return r + 1


@inline
def finish_row(draft: Draft, r: int, transaction: int, prefix: int, before: int) -> int:
    """`before` is what this returned for the row before, or else 0."""
    after = draft.mosts[r]
    draft.transactions[r], draft.prefixes[r], draft.mosts[r] = (
        transaction,
        prefix,
        max(prefix + after - before, 0),
    )
    return after


@step
def close_gaps(draft: Draft) -> None:
    """Move what each stretch has kept up to the one before."""
    items, values, row_numbers = draft.items, draft.values, draft.row_numbers
    count, size = draft.stretches.stop, draft.stretches.entry_stop
    for later in range(1, draft.stretch_count):
        stretch = draft.stretches[later]
        gap, row_gap = stretch.first_entry - size, stretch.first - count
        if gap:
            for n in range(stretch.first_entry, stretch.entry_stop):
                items[n - gap], values[n - gap] = items[n], values[n]
                row_numbers[n - gap] = row_numbers[n] - row_gap
            for r in range(stretch.first, stretch.stop):
                to = r - row_gap
                draft.transactions[to], draft.prefixes[to] = draft.transactions[r], draft.prefixes[r]
                draft.offsets[to + 1], draft.mosts[to] = draft.offsets[r + 1] - gap, draft.mosts[r]
        count, size = stretch.stop - row_gap, stretch.entry_stop - gap
    draft.row_count, draft.entry_count = count, size
