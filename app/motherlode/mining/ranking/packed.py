"""Itemsets packed into 24 bytes each, however long they are.

A record holds an itemset's utility and support, and names its items by a group and a mask. A group is a
stretch of the pool: the number of its fixed items, the number of its columns, the fixed items, and the
columns' items. The itemset is the fixed items and the columns whose bits are set in the mask. The exact
miner writes one group for all the finds of a dense subtree.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from motherlode.mining.arrays import Int32s, Int64s, offsets_of
from motherlode.mining.itemsets import Itemsets
from motherlode.mining.native.memory import address
from motherlode.mining.native.sorting import PADDING
from motherlode.mining.ranking import kernels
from motherlode.mining.ranking.kernels import GROUP_HEADER, Record, Shelf
from motherlode.mining.spec import Measure

RECORD = np.dtype(Record)
Records = NDArray[Any]
# numpy copies structured records field by field, and opaque ones several times as fast.
_OPAQUE = np.dtype((np.void, RECORD.itemsize))


@dataclass(frozen=True, eq=False)
class Packed:
    records: Records
    pool: Int32s

    def __len__(self) -> int:
        return len(self.records)

    @staticmethod
    def of(itemsets: Itemsets) -> "Packed":
        """Each itemset as a group of its own, with no columns."""
        count, starts = len(itemsets), itemsets.offsets[:-1]
        headers = np.column_stack([itemsets.lengths, np.zeros(count, np.int64)]).ravel()
        pool = np.insert(itemsets.item_ids.astype(np.int32), np.repeat(starts, GROUP_HEADER), headers)
        records = np.zeros(count, RECORD)
        records["utility"], records["support"] = itemsets.utility, itemsets.support
        records["group"] = starts + GROUP_HEADER * np.arange(count)
        return Packed(records, _addressable(pool))

    @staticmethod
    def join(parts: list["Packed"]) -> "Packed":
        """The parts as one. The list is emptied as they are copied, so that memory is not held twice."""
        if len(parts) == 1:
            return parts.pop()
        pool = _addressable(np.concatenate([np.empty(0, np.int32), *(part.pool for part in parts)]))
        records = np.empty(sum(map(len, parts)), RECORD)
        stop, pool_start = len(records), len(pool)
        while parts:
            part = parts.pop()
            pool_start -= len(part.pool)
            place = records[stop - len(part) : stop]
            place.view(_OPAQUE)[:] = part.records.view(_OPAQUE)
            place["group"] += pool_start
            stop -= len(part)
        return Packed(records, pool)

    def pick(self, rows: Int64s | Sequence[int]) -> Records:
        return self.records.view(_OPAQUE).take(rows).view(RECORD)

    def subset(self, rows: Int64s) -> "Packed":
        """A copy of the chosen itemsets, given in ascending order, without the groups that they do not use."""
        records, pool = self.pick(rows), np.empty(len(self.pool), np.int32)
        with Packed(records, self.pool).shelf() as shelf:
            size = kernels.gather_groups(shelf, address(pool))
        return Packed(records, pool[:size].copy())

    def unpack(self, rows: Int64s | Sequence[int]) -> Itemsets:
        records = self.pick(rows)
        lengths = self.pool[records["group"]] + np.bitwise_count(records["mask"])
        offsets = offsets_of(lengths)
        items = np.empty(offsets[-1], np.int32)
        with self.shelf(longest=int(lengths.max(initial=0))) as shelf:
            kernels.unpack(shelf, address(records), len(records), address(items))
        return Itemsets(offsets, items, records["utility"].copy(), records["support"].astype(np.int64))

    @cached_property
    def item_count(self) -> int:
        """More than any item's id."""
        return int(self.pool.max(initial=0)) + 1

    @contextmanager
    def shelf(self, measure: Measure = "utility", longest: int = 0, item_count: int = 0) -> Iterator[int]:
        """The address of a `Shelf` for the kernels, valid inside the block."""
        scratch = np.empty((2, longest + PADDING), np.int32)
        shelf = Shelf(
            records=address(self.records),
            count=len(self),
            pool=address(self.pool),
            measure=get_args(Measure).index(measure),
            item_count=item_count,
            loose=address(scratch[0]),
            sorted=address(scratch[1]),
        )
        yield address(shelf)


def _addressable(pool: Int32s) -> Int32s:
    if len(pool) > np.iinfo(np.int32).max:
        raise MemoryError("The itemsets hold more than two billion items in all. Lower max_results.")
    return pool
