"""Sharing a pass over compressed rows among threads, each of which takes a stretch of the rows."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motherlode.core.arrays import Int64s

_FEWEST_ENTRIES, _ENTRIES_AN_ITEM = 100_000, 4


def entries_per_thread(items: int) -> int:
    """Fewer would not pay for starting a thread, and for adding up its sums for so many items."""
    return max(_FEWEST_ENTRIES, _ENTRIES_AN_ITEM * items)


def cut_evenly(offsets: Int64s, threads: int, items: int = 0) -> list[slice]:
    """A stretch for each thread that pays, and one at least. A long row may leave some of them empty."""
    entries = int(offsets[-1])
    count = max(min(threads, entries // entries_per_thread(items)), 1)
    cuts = np.searchsorted(offsets, np.arange(1, count) * entries // count).tolist()
    return [slice(first, stop) for first, stop in pairwise([0, *cuts, len(offsets) - 1])]


def first_places(starts: Int64s, counts: Sequence[NDArray[Any]]) -> Int64s:
    """By stretch and list: where its `counts` of entries go, after those of the stretches before it."""
    places: Int64s = starts + np.cumsum(counts, axis=0) - counts
    return places


def close_gaps(array: NDArray[Any], filled: Sequence[slice]) -> NDArray[Any]:
    """Move the parts that the stretches filled to the front, and return that."""
    count = 0
    for part in filled:
        first, count = count, count + part.stop - part.start
        array[first:count] = array[part]
    return array[:count]
