"""A dataset turned on its side: for each item, the transactions that hold it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from motherlode.mining.arrays import Int32s, Int64s, take_rows
from motherlode.mining.dataset import Dataset

Words = NDArray[np.uint64]


@dataclass(frozen=True, eq=False)
class ItemIndex:
    """The dataset's lines in order of item, then transaction. Item i has `offsets[i]:offsets[i + 1]`."""

    offsets: Int64s
    transactions: Int32s
    utilities: Int64s
    support: Int64s
    transaction_count: int

    @classmethod
    def of(cls, data: Dataset) -> Self:
        # Sorting item and place as one integer is several times as fast as a stable argsort.
        places = data.item_ids.astype(np.int64) << 32
        places |= np.arange(len(places), dtype=np.uint32)
        places.sort()
        offsets = np.searchsorted(places, np.arange(data.item_count + 1) << 32)
        places &= 0xFFFF_FFFF
        owners = np.repeat(np.arange(data.transaction_count, dtype=np.int32), np.diff(data.offsets))
        return cls(offsets, owners[places], data.utilities[places], np.diff(offsets), data.transaction_count)

    @property
    def words(self) -> int:
        return -(-self.transaction_count // 64)

    def lines(self, items: Int32s | Int64s) -> tuple[Int64s, Int64s]:
        """Every line of these items, and for each the item's place in `items`."""
        return take_rows(self.offsets, items)[1], np.repeat(np.arange(len(items)), self.support[items])

    def bitsets(self, items: Int64s) -> Words:
        """A row per item, in which bit t is set if transaction t holds it."""
        lines, rows = self.lines(items)
        held = self.transactions[lines]
        bits = np.zeros(len(items) * self.words, np.uint64)
        np.add.at(bits, rows * self.words + (held >> 6), np.uint64(1) << (held & 63).astype(np.uint64))
        return bits.reshape(len(items), self.words)

    def occurrences(self, items: Int32s | Int64s) -> tuple[Int32s, Int64s]:
        """The transactions that hold all these items, and a row of lines in them for each item."""
        runs = [self.transactions[self.offsets[item] : self.offsets[item + 1]] for item in items]
        holders = min(runs, key=len)
        for run in sorted(runs, key=len)[1:]:
            holders = holders[run.take(np.searchsorted(run, holders), mode="clip") == holders]
        places = np.array([np.searchsorted(run, holders) for run in runs])
        return holders, places + self.offsets[items][:, None]
