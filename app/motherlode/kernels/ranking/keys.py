"""Kernels that make and compare sort keys. Keys are lower for the itemset that ranks higher.

Among itemsets of one length, the one that holds the lowest item that the other lacks comes first. So with
the items in use numbered in order, an itemset's *absent* items, as bits from the top down, are a key.
"""

from motherlode.kernels.jit import inline, kernel, step
from motherlode.kernels.measures import AVERAGE_UTILITY, SUPPORT
from motherlode.kernels.pointers import Ids, Struct, Words, struct, words
from motherlode.kernels.ranking.records import (
    GROUP_HEADER,
    SHELF_BITS,
    PackedItemset,
    Shelf,
    group_at,
    record_at,
)
from motherlode.kernels.ranking.unpacking import LOOK_AHEAD, spell_ascending, sum_chosen
from motherlode.kernels.vectors import (
    LANES,
    at_least,
    bit_length,
    choose,
    count_bits,
    load,
    lowest_bit,
    prefetch,
)

KEY_HEADER = 2
ITEMS_PER_WORD = 63


@struct
class Sorting(Struct):
    shelves: Shelf
    are_groups_sorted: int
    measure: int
    order: Words
    """A word per record: as much of its key as fits, above its index."""

    # What `survey` finds.
    best: int
    used: int
    """How many items are in use."""
    number: Ids
    """By item: 1 if it is in use, which Python then replaces with its place among those in use.

    For `items_as_bits` the places skip each word's sign, so that they give a word and a bit without dividing.
    """

    # The layout of a word, from the top: score, length, items, index.
    score_bits_dropped: int
    length_bits: int
    item_bits: int
    index_bits: int

    # The full key: a header, then the items as bits or as a list.
    width: int
    items_as_bits: int
    loose: Ids
    sorted: Ids


@inline
def _score(sorting: Sorting, record: PackedItemset, length: int) -> int:
    """The measure, rounded down to a whole unit."""
    if sorting.measure == AVERAGE_UTILITY:
        return record.utility // length
    return record.support if sorting.measure == SUPPORT else record.utility


@kernel
def survey(sorting: Sorting, first: int, count: int) -> tuple[int, int, int]:
    """Of neighbours in one part: the best and worst scores, and the greatest length. Marks their items."""
    records, pool = record_at(sorting.shelves, first), sorting.shelves[first >> SHELF_BITS].pool
    best, worst, longest, used = -(2**62), 2**62, 0, 0
    for n in range(count):
        record, group = records[n], pool + records[n].group
        length = group[0] + count_bits(record.mask)
        score = _score(sorting, record, length)
        best, worst, longest, used = (
            max(best, score),
            min(worst, score),
            max(longest, length),
            used | record.mask,
        )
        if n + 1 == count or records[n + 1].group != record.group:
            for place in range(group[0] + group[1]):
                item = group[GROUP_HEADER + place]
                if not sorting.number[item] and (place < group[0] or used >> (place - group[0]) & 1):
                    sorting.number[item] = 1  # Other threads may write the same, and nothing else.
            used = 0
    return best, worst, longest


@inline
def _item_bit(number: int, bits: int) -> int:
    return choose((number >= 0) & (number < bits), 1 << ((bits - 1 - number) & 63), 0)


@kernel
def write_words(sorting: Sorting, first: int, count: int, at: int, scratch_at: int) -> None:
    """Where items are too many to be bits, the number of the lowest one stands for them.

    The scratch memory holds, for the group at hand, each column's bit among `item_bits`.
    """
    records, pool = record_at(sorting.shelves, first), sorting.shelves[first >> SHELF_BITS].pool
    number, item_bits = sorting.number, sorting.item_bits
    as_bits, number_bits_dropped = sorting.items_as_bits, max(bit_length(sorting.used) - item_bits, 0)
    previous_group, absent, lowest_fixed, column_bits = -1, 0, 0, words(scratch_at)
    for n in range(count):
        record, group = records[n], pool + records[n].group
        columns = group + (GROUP_HEADER + group[0])
        if record.group != previous_group:
            previous_group, absent, lowest_fixed = record.group, (1 << item_bits) - 1, sorting.used
            for place in range(group[1] if as_bits else 0):
                column_bits[place] = _item_bit(number[columns[place]], item_bits)
            for place in range(group[0]):
                absent ^= _item_bit(number[group[GROUP_HEADER + place]], item_bits)
                lowest_fixed = min(lowest_fixed, number[group[GROUP_HEADER + place]])
        if as_bits:
            items = absent ^ sum_chosen(column_bits, group[1], record.mask)
        else:
            lowest, mask = lowest_fixed, record.mask
            while mask:
                lowest, mask = min(lowest, number[columns[lowest_bit(mask)]]), mask & (mask - 1)
            items = lowest >> number_bits_dropped
        length = group[0] + count_bits(record.mask)
        word = (sorting.best - _score(sorting, record, length)) >> sorting.score_bits_dropped
        if sorting.length_bits:
            word = (word << sorting.length_bits | length) << item_bits | items
        sorting.order[at + n] = word << sorting.index_bits | first + n


@kernel
def break_ties(sorting: Sorting, start: int, stop: int, scratch_at: int, room: int) -> int:
    """Sort by full keys each run in `order[start:stop]` of words that differ in their index alone.

    The scratch memory has room for runs of `room` records. Returns `stop`, or the start of a longer run.
    """
    scratch, shelves = words(scratch_at), sorting.shelves
    order, index_bits, width = sorting.order, sorting.index_bits, sorting.width
    index_mask, fetched = (1 << index_bits) - 1, start
    while start < stop:
        end = start + 1
        while end < stop and order[end] >> index_bits == order[start] >> index_bits:
            end += 1
        count = end - start
        if count > room:
            break
        if count > 1:
            keys, fetched = scratch + 2 * count, max(fetched, start)
            for n in range(count):
                while fetched < min(start + n + LOOK_AHEAD, stop):
                    prefetch(record_at(shelves, order[fetched] & index_mask))
                    fetched += 1
                later = order[min(start + n + LOOK_AHEAD // 2, stop - 1)]
                prefetch(group_at(shelves, later & index_mask))
                scratch[n] = n * (width + 1)
                _write_key(sorting, start + n, keys + scratch[n])
                keys[scratch[n] + width] = order[start + n]
            places = _merge_sort(scratch, scratch + count, count, keys, width)
            for n in range(count):
                order[start + n] = keys[places[n] + width]
        start = end
    return start


@kernel
def first_difference(sorting: Sorting, start: int, stop: int, model: int, scratch_at: int) -> int:
    """The first word of the full key in which any of `order[start:stop]` differs from `order[model]`."""
    ours, theirs, first = words(scratch_at), words(scratch_at) + sorting.width, sorting.width
    _write_key(sorting, model, ours)
    for place in range(start, stop):
        _write_key(sorting, place, theirs)
        word = 0
        while word < first and ours[word] == theirs[word]:
            word += 1
        first = word
    return first


@kernel
def read_key_word(sorting: Sorting, start: int, stop: int, word: int, scratch_at: int, found_at: int) -> None:
    """Write that word of the full key of each of `order[start:stop]`."""
    key, found = words(scratch_at), words(found_at)
    for place in range(start, stop):
        _write_key(sorting, place, key)
        found[place - start] = key[word]


@step
def _write_key(sorting: Sorting, place: int, key: Words) -> None:
    index = sorting.order[place] & ((1 << sorting.index_bits) - 1)
    record, group = record_at(sorting.shelves, index), group_at(sorting.shelves, index)
    spelt, items = sorting.sorted, key + KEY_HEADER
    length = group[0] + count_bits(record.mask)
    score = _score(sorting, record, length)
    key[0], key[1] = -score, length
    if sorting.measure == AVERAGE_UTILITY:
        key[1] -= ((record.utility - score * length) << 40) // length << 22
    if sorting.items_as_bits:
        for word in range(sorting.width - KEY_HEADER):
            items[word] = 0
        for n in range(group[0]):
            _subtract_item(items, sorting.number[group[GROUP_HEADER + n]])
        columns, mask = group + (GROUP_HEADER + group[0]), record.mask
        while mask:
            _subtract_item(items, sorting.number[columns[lowest_bit(mask)]])
            mask &= mask - 1
    else:
        spell_ascending(group, record.mask, sorting.are_groups_sorted, sorting.loose, spelt)
        for n in range(length):
            items[n] = spelt[n]


@inline
def _subtract_item(items: Words, number: int) -> None:
    items[number >> 6] -= 1 << (ITEMS_PER_WORD - 1 - (number & 63))


@inline
def _precedes(left: Words, right: Words, width: int) -> bool:
    """Distinct itemsets' keys differ before either ends, so what lies after them does not matter."""
    for start in range(0, width, LANES):
        ours, theirs = load(left + start), load(right + start)
        no_lower = at_least(ours, theirs)
        different = no_lower ^ at_least(theirs, ours)
        if different:
            return no_lower & different & -different == 0
    return False


@step
def _merge_sort(places: Words, spare: Words, count: int, keys: Words, width: int) -> Words:
    """Sort `places` by the keys found there, and return whichever of the two lists holds the result."""
    size = 1
    while size < count:
        for start in range(0, count, 2 * size):
            middle, stop = min(start + size, count), min(start + 2 * size, count)
            left, right = start, middle
            while left < middle and right < stop:
                swap = _precedes(keys + places[right], keys + places[left], width)
                spare[left + right - middle] = places[choose(swap, right, left)]
                left, right = left + (not swap), right + swap
            rest = right if left == middle else left
            for n in range(stop - (left + right - middle)):
                spare[left + right - middle + n] = places[rest + n]
        places, spare, size = spare, places, 2 * size
    return places
