"""Kernels that read and copy packed itemsets. `packed.py` describes the layout."""

from motherlode.kernels.jit import inline, kernel
from motherlode.kernels.pointers import Ids, Int32, Struct, caster, ids, struct, words
from motherlode.kernels.vectors import lowest_bit

GROUP_HEADER = 2
SHELF_BITS = 13
SHELF_SIZE = 1 << SHELF_BITS


@struct
class PackedItemset(Struct):
    mask: int
    utility: int
    support: Int32
    group: Int32


@struct
class Shelf(Struct):
    """Up to SHELF_SIZE records in a row. An index gives a shelf in its high bits, and a place on it."""

    records: PackedItemset
    pool: Ids


as_records = caster(PackedItemset)


@inline
def record_at(shelves: Shelf, index: int) -> PackedItemset:
    return shelves[index >> SHELF_BITS].records[index & (SHELF_SIZE - 1)]


@inline
def group_at(shelves: Shelf, index: int) -> Ids:
    return shelves[index >> SHELF_BITS].pool + record_at(shelves, index).group


@inline
def write(record: PackedItemset, mask: int, utility: int, support: int, group: int) -> None:
    record.mask, record.utility, record.support, record.group = mask, utility, support, group


@inline
def spell(group: Ids, mask: int, items: Ids) -> int:
    """Write an itemset's items, in no order, and return how many there are."""
    length = group[0]
    for n in range(length):
        items[n] = group[GROUP_HEADER + n]
    columns = group + (GROUP_HEADER + length)
    while mask:
        items[length] = columns[lowest_bit(mask)]
        length, mask = length + 1, mask & (mask - 1)
    return length


@kernel
def fingerprint(records_at: int, pool_at: int, count: int, marks_at: int, prints_at: int) -> None:
    """Write for each record the exclusive or of its items' marks."""
    records, marks, previous_group, previous_mask, mixed = as_records(records_at), words(marks_at), -1, 0, 0
    for n in range(count):
        record, group = records[n], ids(pool_at) + records[n].group
        if record.group != previous_group:
            previous_group, previous_mask, mixed = record.group, 0, 0
            for place in range(group[0]):
                mixed ^= marks[group[GROUP_HEADER + place]]
        changed, previous_mask = record.mask ^ previous_mask, record.mask
        while changed:
            mixed ^= marks[group[GROUP_HEADER + group[0] + lowest_bit(changed)]]
            changed &= changed - 1
        words(prints_at)[n] = mixed


@kernel
def gather_groups(records_at: int, pool_at: int, count: int, new_pool_at: int) -> int:
    """Copy the groups that the records use to a new pool, point the records there, and return its size."""
    records, new_pool = as_records(records_at), ids(new_pool_at)
    size, previous, start = 0, -1, 0
    for n in range(count):
        if records[n].group != previous:
            previous, start, group = records[n].group, size, ids(pool_at) + records[n].group
            size += GROUP_HEADER + group[0] + group[1]
            for place in range(size - start):
                new_pool[start + place] = group[place]
        records[n].group = start
    return size
