"""What chance alone would give, allowing for the sizes of transactions.

A transaction of n items is in the size band floor(2 log2 n), and an item's *rate* in a band is its share of
that band's lines. For an itemset with support s, and each of its items i:

    E(i)     = the sum of `joining` over the transactions that hold the other items
    affinity = s / the greatest E(i)

So popular items that meet only in large baskets, or an item that rides along with a real pair, get about 1.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from motherlode.core.arrays import Int32s, Int64s, offsets_of
from motherlode.core.dataset import Dataset
from motherlode.core.ordering import stable_order
from motherlode.kernels.jit import inline

Floats = NDArray[np.float64]
_FALSE_ALARM = 0.05


@inline
def joining(size: Any, others: Any, rate: Any) -> Any:
    """The chance that a transaction of `size` items, `others` of which are known, holds an item by chance."""
    alone = np.minimum(1.0, size * rate)
    return alone * np.maximum(size - others, 0) / np.maximum(size - alone * others, 1.0)


def surprise(count: Any, mean: Any) -> Any:
    """Minus the logarithm of the chance that a Poisson count with a lower `mean` reaches `count`."""
    tail, term, beyond = 1.0, 1.0, count
    while term > 1e-16 * tail:
        beyond += 1
        term *= mean / beyond
        tail += term
    return mean - count * math.log(mean) + math.lgamma(count + 1.0) - math.log(tail)


def surprise_needed(item_count: int, longest: int) -> Floats:
    """By length k: the `surprise` that beats chance, given how many such itemsets there could be."""
    lengths = np.arange(min(longest, item_count) + 1)
    choices = np.cumsum(np.log([1, *((item_count - lengths[:-1]) / lengths[1:])]))
    needed: Floats = choices + (lengths - 1) * math.log(2) - math.log(_FALSE_ALARM)
    return needed


@dataclass(frozen=True, eq=False)
class SizeBands:
    sizes: Int64s
    """By transaction."""
    band_of: Int64s
    """By size."""
    lines: Int64s
    """By band, and at least 1."""

    @classmethod
    def of(cls, data: Dataset) -> Self:
        sizes, every = np.diff(data.offsets), np.arange(data.longest + 1)
        band_of = np.maximum(np.frexp(every.astype(np.float64) ** 2)[1] - 1, 0).astype(np.int64)
        lines = np.bincount(band_of, every * np.bincount(sizes, minlength=len(every)))
        return cls(sizes, band_of, np.maximum(lines, 1).astype(np.int64))


@dataclass(frozen=True, eq=False)
class SizeOrder:
    """The transactions as bits, listed by size, with each size from the start of a word."""

    sizes: Int64s
    """Those that occur."""
    counts: Int64s
    first_words: Int64s
    """Beside `sizes`, and then the end."""
    transaction_at: Int32s
    """By bit; -1 where a size leaves the rest of its last word."""

    @classmethod
    def of(cls, sizes: Int64s) -> Self:
        counts = np.bincount(sizes, minlength=1)
        occurring = np.flatnonzero(counts)
        counts = counts[occurring]
        first_words = offsets_of(-(-counts // 64))
        ends = np.repeat(np.cumsum(counts), -counts % 64)
        return cls(occurring, counts, first_words, np.insert(stable_order(sizes).view(np.int32), ends, -1))

    @property
    def words(self) -> int:
        return int(self.first_words[-1])
