"""Kernels that turn packed itemsets into lists of ascending items."""

from motherlode.kernels.jit import inline, kernel
from motherlode.kernels.pointers import Ids, Struct, Words, ids, struct, words
from motherlode.kernels.ranking.records import GROUP_HEADER, Shelf, as_records, group_at, record_at, spell
from motherlode.kernels.sorting import rank_of, sort_ids
from motherlode.kernels.vectors import LANES, count_bits, load, lowest_bit, prefetch, splat, total, where

LOOK_AHEAD = 24
MASK_BITS = 63


@inline
def spell_ascending(group: Ids, mask: int, are_groups_sorted: int, loose: Ids, items: Ids) -> None:
    """Write an itemset's items in order, and up to three stray values after them."""
    if group[0] or not are_groups_sorted:
        sort_ids(loose, spell(group, mask, loose), items)
        return
    while mask:  # Four at a time, since the end of this loop is hard to predict.
        for n in range(4):
            items[n] = group[GROUP_HEADER + (lowest_bit(mask) & MASK_BITS)]
            mask &= mask - 1
        items = items + 4


@inline
def sum_chosen(values: Words, count: int, mask: int) -> int:
    """The sum of those of `count` values whose bits are set, with no branch on the mask."""
    sums = splat(0)
    for n in range(0, count, LANES):
        sums += where(mask >> n, load(values + n))
    return total(sums)


@kernel
def sort_groups(records_at: int, count: int, old_pool_at: int, pool_at: int, bits_at: int) -> None:
    """Where a mask can name all of a group's items, make them all columns, in ascending order."""
    records, bits, start = as_records(records_at), words(bits_at), 0
    while start < count:
        at, stop = records[start].group, start + 1
        old, new = ids(old_pool_at) + at, ids(pool_at) + at
        fixed, size, members = old[0], old[0] + old[1], old + GROUP_HEADER
        if fixed < size <= MASK_BITS:
            new[0], new[1], always = 0, size, 0
            for n in range(size):
                place = rank_of(members[n], members, size)
                new[GROUP_HEADER + place], bits[n] = members[n], 1 << place
                always |= (n < fixed) << place
            stop = start
            while stop < count and records[stop].group == at:
                records[stop].mask = always | sum_chosen(bits + fixed, size - fixed, records[stop].mask)
                stop += 1
        start = stop


@kernel
def pick(records_at: int, rows_at: int, count: int, picked_at: int) -> None:
    records, rows, picked = as_records(records_at), words(rows_at), as_records(picked_at)
    for n in range(count):
        prefetch(records[rows[min(n + LOOK_AHEAD, count - 1)]])
        picked[n] = records[rows[n]]


@struct
class Unpacking(Struct):
    shelves: Shelf
    are_groups_sorted: int
    rows: Words
    count: int
    offsets: Words
    utility: Words
    support: Words


@kernel
def unpack(work: Unpacking, start: int, items_at: int, room: int) -> int:
    """Unpack the rows from `start` on while `room` items would hold one twice, and return where it stopped.

    What lies beyond a row is used to sort it. Records are fetched far ahead, and their groups half as far.
    """
    shelves, rows, last, end = work.shelves, work.rows, work.count - 1, work.offsets[start]
    offsets, utility, support, are_sorted = work.offsets, work.utility, work.support, work.are_groups_sorted
    for n in range(start, last + 1):
        ahead = record_at(shelves, rows[min(n + 2 * LOOK_AHEAD, last)])
        prefetch(ahead)
        prefetch(ahead[1])  # A record may straddle two cache lines.
        prefetch(group_at(shelves, rows[min(n + LOOK_AHEAD // 2, last)]))
        record, group, items = record_at(shelves, rows[n]), group_at(shelves, rows[n]), ids(items_at) + end
        length = group[0] + count_bits(record.mask)
        end += length
        if end + length > room:
            return n
        offsets[n + 1], utility[n], support[n] = end, record.utility, record.support
        spell_ascending(group, record.mask, are_sorted, items + length, items)
    return last + 1
