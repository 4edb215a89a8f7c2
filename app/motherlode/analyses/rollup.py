"""Transactions with a line for each group of items, in place of a line for each item."""

import numpy as np

from motherlode.core import ordering
from motherlode.core.arrays import Int32s, Int64s, batches
from motherlode.core.dataset import Dataset
from motherlode.kernels.jit import kernel
from motherlode.kernels.pointers import Bytes, Ids, Struct, Words, struct
from motherlode.kernels.sorting import PADDING, sort_ids


@struct
class Rollup(Struct):
    offsets: Words
    item_ids: Ids
    utilities: Words
    group_of: Ids
    sums: Words
    is_met: Bytes
    """By group, as are the sums. Both are 0 between transactions."""
    met: Ids
    new_offsets: Words
    new_ids: Ids
    new_utilities: Words


def added_up(data: Dataset, group_of: Int32s, group_count: int) -> tuple[Int64s, Int32s, Int64s]:
    """The offsets, ids and utilities."""
    offsets = np.zeros(len(data.offsets), np.int64)
    item_ids, utilities = np.empty(len(data.item_ids), np.int32), np.empty(len(data.item_ids), np.int64)
    rollup = Rollup.of(
        offsets=np.ascontiguousarray(data.offsets),
        item_ids=np.ascontiguousarray(data.item_ids),
        utilities=np.ascontiguousarray(data.utilities),
        group_of=np.ascontiguousarray(group_of),
        sums=np.zeros(group_count, np.int64),
        is_met=np.zeros(group_count, np.uint8),
        met=np.empty(group_count + PADDING, np.int32),
        new_offsets=offsets,
        new_ids=item_ids,
        new_utilities=utilities,
    )
    for rows in batches(np.diff(data.offsets), ordering.STEP_ROWS):
        roll_up(rollup, rows.start, rows.stop)
    return offsets, item_ids[: offsets[-1]], utilities[: offsets[-1]]


@kernel
def roll_up(rollup: Rollup, start: int, stop: int) -> None:
    item_ids, utilities, group_of = rollup.item_ids, rollup.utilities, rollup.group_of
    sums, is_met, met = rollup.sums, rollup.is_met, rollup.met
    for row in range(start, stop):
        count, first = 0, rollup.new_offsets[row]
        for line in range(rollup.offsets[row], rollup.offsets[row + 1]):
            group = met[count] = group_of[item_ids[line]]
            count += 1 - is_met[group]
            is_met[group] = 1
            sums[group] += utilities[line]
        groups, values = rollup.new_ids + first, rollup.new_utilities + first
        sort_ids(met, count, groups)
        for n in range(count):
            values[n] = sums[groups[n]]
            sums[groups[n]] = is_met[groups[n]] = 0
        rollup.new_offsets[row + 1] = first + count
