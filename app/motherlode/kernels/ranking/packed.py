"""Itemsets packed into 24 bytes each, however long they are.

A record holds an itemset's utility and support, and names its items by a group and a mask. A group is a
stretch of the pool: the number of its fixed items, the number of its columns, the fixed items, and the
columns' items. The itemset is the fixed items and the columns whose bits are set in the mask. The exact
miner writes one group for all the finds of a dense subtree.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motherlode.core.arrays import Int32s, Int64s, offsets_of, pooled
from motherlode.core.checkpoints import checkpoint
from motherlode.core.errors import LimitError
from motherlode.core.itemsets import Itemsets
from motherlode.core.messages import Message
from motherlode.core.ordering import steps
from motherlode.kernels.pointers import address, dtype_of
from motherlode.kernels.ranking.records import (
    GROUP_HEADER,
    SHELF_SIZE,
    PackedItemset,
    Shelf,
    fingerprint,
    gather_groups,
)
from motherlode.kernels.ranking.unpacking import MASK_BITS, Unpacking, pick, sort_groups, unpack
from motherlode.kernels.sorting import PADDING

RECORD = np.dtype(PackedItemset)
LARGEST_POOL = np.iinfo(np.int32).max
_FIRST_ROOM = 4096
"""The items that are unpacked before guessing how many there will be in all."""
# numpy copies structured records field by field, and opaque ones several times as fast.
_OPAQUE = np.dtype((np.void, RECORD.itemsize))


@dataclass(frozen=True, eq=False)
class PackedItemsets:
    records: NDArray[Any]
    pool: Int32s
    are_groups_sorted: bool = False
    """Whether the columns ascend in each group that has no fixed items."""

    def __len__(self) -> int:
        return len(self.records)

    @staticmethod
    def of(itemsets: Itemsets) -> "PackedItemsets":
        """Each itemset as a group of its own, with no columns."""
        count, starts = len(itemsets), itemsets.offsets[:-1]
        _check_size(len(itemsets.item_ids) + GROUP_HEADER * count)
        headers = np.column_stack([itemsets.lengths, np.zeros(count, np.int64)]).ravel()
        pool = np.insert(itemsets.item_ids.astype(np.int32), np.repeat(starts, GROUP_HEADER), headers)
        records = np.zeros(count, RECORD)
        records["utility"], records["support"] = itemsets.utility, itemsets.support
        records["group"] = starts + GROUP_HEADER * np.arange(count)
        return PackedItemsets(records, pool)

    @staticmethod
    def join(parts: list["PackedItemsets"]) -> "PackedItemsets":
        """The parts as one. The list is emptied as they are copied, so that memory is not held twice."""
        if len(parts) == 1:
            return parts.pop()
        _check_size(pool_start := sum(len(part.pool) for part in parts))
        records, pool = np.empty(stop := sum(map(len, parts)), RECORD), np.zeros(pool_start, np.int32)
        try:
            while parts:
                checkpoint()
                part = parts[-1]
                pool_start -= len(part.pool)
                pool[pool_start : pool_start + len(part.pool)] = part.pool
                place = records[stop - len(part) : stop]
                place.view(_OPAQUE)[:] = part.records.view(_OPAQUE)
                place["group"] += pool_start
                stop -= len(part)
                del parts[-1]
        except BaseException:  # After Ctrl-C the list must still hold every itemset.
            parts.append(PackedItemsets(records[stop:], pool))
            raise
        return PackedItemsets(records, pool)

    def with_sorted_groups(self) -> "PackedItemsets":
        """The same itemsets in the same memory, most of which can then be unpacked without sorting."""
        old, bits = np.pad(self.pool, (0, PADDING)), np.zeros(MASK_BITS + PADDING, np.int64)
        sort_groups(address(self.records), len(self), address(old), address(self.pool), address(bits))
        return PackedItemsets(self.records, self.pool, are_groups_sorted=True)

    def subset(self, rows: Int64s) -> "PackedItemsets":
        """A copy of the chosen itemsets, given in ascending order, with only the groups that they use."""
        parts, pool = [], np.empty(len(self.pool), np.int32)
        for some in steps(len(rows)):
            picked = self._pick(rows[some])
            size = gather_groups(address(picked), address(self.pool), len(picked), address(pool))
            parts.append(PackedItemsets(picked, pool[:size].copy()))
        return PackedItemsets.join(parts)

    def distinct(self, for_proof: bool) -> "PackedItemsets":
        """Each itemset once. Equal means equal in 64 random bits or, for a complete answer, in twice that."""
        draw, is_first = Random(0), np.zeros(len(self), np.bool_)
        prints = np.empty(len(self), np.int64)
        for _ in range(2 if for_proof else 1):
            checkpoint()
            marks = np.frombuffer(draw.randbytes(8 * (int(self.pool.max(initial=0)) + 1)), np.int64)
            fingerprint(address(self.records), address(self.pool), len(self), address(marks), address(prints))
            is_first[_firsts(prints)] = True
        return self.subset(np.flatnonzero(is_first))

    def unpack(self, rows: Int64s) -> Itemsets:
        return Shelved([self]).unpack(rows)

    def _pick(self, rows: Int64s) -> NDArray[Any]:
        picked = np.empty(len(rows), RECORD)
        pick(address(self.records), address(rows), len(rows), address(picked))
        return picked


class Shelved:
    """Parts under one index, without a copy. Each begins a shelf, so the first one's indexes are its rows."""

    def __init__(self, parts: Sequence[PackedItemsets]) -> None:
        self.parts = tuple(parts)
        self.are_groups_sorted = all(part.are_groups_sorted for part in parts)
        bounds = offsets_of(np.array([-(-len(part) // SHELF_SIZE) for part in parts], np.int64)).tolist()
        self.indexes = [
            range(first * SHELF_SIZE, first * SHELF_SIZE + len(part))
            for first, part in zip(bounds, parts, strict=False)
        ]
        """Of each part's records."""
        self.shelves = np.empty(bounds[-1], dtype_of(Shelf))
        for part, (first, stop) in zip(parts, pairwise(bounds), strict=True):
            own = self.shelves[first:stop]
            own["records"] = address(part.records) + RECORD.itemsize * SHELF_SIZE * np.arange(len(own))
            own["pool"] = address(part.pool)

    def unpack(self, rows: Int64s) -> Itemsets:
        offsets, utility, support = (pooled(len(rows) + more, np.int64) for more in (1, 0, 0))
        offsets[0] = 0
        work = Unpacking.of(
            shelves=self.shelves,
            are_groups_sorted=self.are_groups_sorted,
            rows=rows,
            count=len(rows),
            offsets=offsets,
            utility=utility,
            support=support,
        )
        items, done = np.empty(_FIRST_ROOM + PADDING, np.int32), 0
        while (done := unpack(work, done, address(items), len(items) - PADDING)) < len(rows):
            so_far = items[: offsets[done]]
            likely = len(so_far) * len(rows) // max(done, 1)
            items = np.empty(max(likely, len(items)) * 3 // 2, np.int32)
            items[: len(so_far)] = so_far
        return Itemsets(offsets, items[: offsets[-1]], utility, support)


def _firsts(values: Int64s) -> Int64s:
    """Where each distinct one of evenly spread values first occurs. Several times as fast as hashing them."""
    bits = len(values).bit_length()
    coarse = values >> bits << bits
    coarse |= np.arange(len(values))
    checkpoint()
    coarse.sort()
    checkpoint()
    places, is_first = coarse & ((1 << bits) - 1), np.ones(len(values), np.bool_)
    coarse >>= bits
    suspects, gap = np.flatnonzero(coarse[1:] == coarse[:-1]) + 1, 1
    while len(suspects):
        repeats = values[places[suspects]] == values[places[suspects - gap]]
        is_first[places[suspects[repeats]]] = False
        suspects, gap = suspects[~repeats & (suspects > gap)], gap + 1
        suspects = suspects[coarse[suspects] == coarse[suspects - gap]]
    return np.flatnonzero(is_first)


def _check_size(pool_size: int) -> None:
    if pool_size > LARGEST_POOL:
        template = "The <itemsets> hold more than two billion items in all. Lower [max_results]."
        raise LimitError(Message("too_many_items_to_hold", template), field="max_results")
