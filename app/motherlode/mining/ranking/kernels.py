"""Kernels on packed itemsets. `packed.py` describes the layout."""

from motherlode.mining.jit import inline, kernel, step
from motherlode.mining.native.lanes import LANES, at_least, choose, count_bits, load, lowest_bit, prefetch
from motherlode.mining.native.memory import Ids, Int32, Struct, Words, caster, ids, struct, words
from motherlode.mining.native.sorting import sort_ids

UTILITY, AVERAGE_UTILITY, SUPPORT = range(3)
GROUP_HEADER = 2
KEY_HEADER = 2
_ITEMS_PER_WORD = 63
_LOOK_AHEAD = 16


@struct
class Record(Struct):
    mask: int
    utility: int
    support: Int32
    group: Int32


@struct
class Shelf(Struct):
    """Packed itemsets, as the kernels below see them."""

    records: Record
    count: int
    pool: Ids
    measure: int
    item_count: int
    loose: Ids
    sorted: Ids
    """Two scratch lists, each with room for the longest itemset."""


_shelf = caster(Shelf)
_records = caster(Record)


@inline
def _length(shelf: Shelf, record: Record) -> int:
    return shelf.pool[record.group] + count_bits(record.mask)


@inline
def _score(shelf: Shelf, record: Record) -> int:
    """The measure, rounded down to a whole unit."""
    if shelf.measure == AVERAGE_UTILITY:
        return record.utility // _length(shelf, record)
    return record.support if shelf.measure == SUPPORT else record.utility


@inline
def _spell(shelf: Shelf, record: Record) -> int:
    """Write the itemset's items to `shelf.loose`, in no order, and return how many there are."""
    group, loose = shelf.pool + record.group, shelf.loose
    length, mask = group[0], record.mask
    for n in range(length):
        loose[n] = group[GROUP_HEADER + n]
    columns = group + (GROUP_HEADER + length)
    while mask:
        loose[length] = columns[lowest_bit(mask)]
        length, mask = length + 1, mask & (mask - 1)
    return length


@kernel
def measure_all(shelf_at: int, scores_at: int, lengths_at: int) -> None:
    shelf, scores, lengths = _shelf(shelf_at), words(scores_at), ids(lengths_at)
    for n in range(shelf.count):
        scores[n], lengths[n] = _score(shelf, shelf.records[n]), _length(shelf, shelf.records[n])


@kernel
def unpack(shelf_at: int, records_at: int, count: int, items_at: int) -> None:
    """Write the items of `count` records end to end, each itemset in ascending order."""
    shelf, records, items = _shelf(shelf_at), _records(records_at), ids(items_at)
    for n in range(count):
        length = _spell(shelf, records[n])
        sort_ids(shelf.loose, length, items)
        items = items + length


@kernel
def gather_groups(shelf_at: int, pool_at: int) -> int:
    """Copy the groups that the records use to a new pool, point the records there, and return its size."""
    shelf, pool = _shelf(shelf_at), ids(pool_at)
    size, previous, start = 0, -1, 0
    for n in range(shelf.count):
        record = shelf.records[n]
        if record.group != previous:
            previous, start, group = record.group, size, shelf.pool + record.group
            size += GROUP_HEADER + group[0] + group[1]
            for place in range(size - start):
                pool[start + place] = group[place]
        record.group = start
    return size


@kernel
def break_ties(
    shelf_at: int,
    order_at: int,
    start: int,
    stop: int,
    index_bits: int,
    width: int,
    scratch_at: int,
    room: int,
) -> int:
    """Finish sorting `order[start:stop]`, whose words are a coarse key above a record's index.

    Each run of equal coarse keys is sorted by full keys of `width` words. The scratch memory has room for
    runs of `room` records; the return value is `stop`, or the start of a run that is longer.
    """
    shelf, order, scratch = _shelf(shelf_at), words(order_at), words(scratch_at)
    index_mask = (1 << index_bits) - 1
    while start < stop:
        end = start + 1
        while end < stop and order[end] >> index_bits == order[start] >> index_bits:
            end += 1
        count = end - start
        if count > room:
            break
        if count > 1:
            keys = scratch + 2 * count
            for n in range(count):
                prefetch(shelf.records[order[min(start + n + _LOOK_AHEAD, stop - 1)] & index_mask])
                scratch[n] = n * (width + 1)
                _write_key(shelf, shelf.records[order[start + n] & index_mask], keys + scratch[n], width)
                keys[scratch[n] + width] = order[start + n]
            places = _merge_sort(scratch, scratch + count, count, keys, width)
            for n in range(count):
                order[start + n] = keys[places[n] + width]
        start = end
    return start


def key_width(item_count: int, longest: int) -> int:
    """The words of a full key: its header, then the items as a bit set or as a list, whichever is shorter."""
    return KEY_HEADER + min(item_count // _ITEMS_PER_WORD + 1, longest)


@inline
def _write_key(shelf: Shelf, record: Record, key: Words, width: int) -> None:
    """Words that, compared in turn, are lower for the itemset that ranks higher."""
    length, score = _spell(shelf, record), _score(shelf, record)
    key[0], key[1] = -score, length
    if shelf.measure == AVERAGE_UTILITY:
        key[1] -= ((record.utility - score * length) << 40) // length << 22
    items = key + KEY_HEADER
    for n in range(width - KEY_HEADER):
        items[n] = 0
    if (width - KEY_HEADER) * _ITEMS_PER_WORD > shelf.item_count:
        for n in range(length):
            word = shelf.loose[n] // _ITEMS_PER_WORD
            items[word] -= 1 << (_ITEMS_PER_WORD * (word + 1) - 1 - shelf.loose[n])
    else:
        sort_ids(shelf.loose, length, shelf.sorted)
        for n in range(length):
            items[n] = shelf.sorted[n]


@inline
def _precedes(left: Words, right: Words, width: int) -> bool:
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
