"""Array types, and helpers for compressed rows: row r is `values[offsets[r]:offsets[r + 1]]`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from motherlode.core.checkpoints import checkpoint

Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]
Bools = NDArray[np.bool_]

_CACHED = 1 << 15


def pooled(count: int, dtype: DTypeLike) -> NDArray[Any]:
    """As `numpy.empty`, from Arrow's pool. That uses its pages again, where malloc would give them back."""
    return np.frombuffer(pa.allocate_buffer(count * np.dtype(dtype).itemsize), dtype)


def offsets_of(lengths: Int32s | Int64s) -> Int64s:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def look_up(table: NDArray[Any], codes: Int32s) -> NDArray[Any]:
    """`table[codes]`, in steps. At once, numpy would first copy all the codes to 64 bits."""
    found = np.empty(len(codes), table.dtype)
    for start in range(0, len(codes), _CACHED):
        table.take(codes[start : start + _CACHED], out=found[start : start + _CACHED], mode="clip")
    return found


def with_room(array: NDArray[Any], used: int, more: int) -> NDArray[Any]:
    """The array, or a far longer one with the same start. What is never written to takes no memory."""
    if len(array) >= used + more:
        return array
    longer = np.empty(3 * (used + more) if used else more, array.dtype)
    longer[:used] = array[:used]
    return longer


def batches(costs: Int64s, budget: int) -> Iterator[slice]:
    """Runs of rows that cost no more than `budget`, unless one does so alone."""
    spent, start = offsets_of(costs), 0
    while start < len(costs):
        checkpoint()
        stop = max(start + 1, int(np.searchsorted(spent, spent[start] + budget, side="right")) - 1)
        yield slice(start, stop)
        start = stop


def take_rows(offsets: Int64s, rows: Int32s | Int64s) -> tuple[Int64s, Int64s]:
    """The offsets of the chosen rows laid end to end, and the place that each of their values comes from."""
    starts = offsets[rows]
    lengths = offsets[rows + 1] - starts
    taken = offsets_of(lengths)
    return taken, np.repeat(starts - taken[:-1], lengths) + np.arange(taken[-1])


def ascending_within(offsets: Int64s, ids: Int32s | Int64s) -> Int32s:
    """The same rows, each one sorted."""
    owners = np.repeat(np.arange(len(offsets) - 1) << 32, np.diff(offsets))
    return np.asarray(np.sort(owners + ids) - owners, np.int32)


def renumber(item_ids: Int32s, item_count: int) -> tuple[Int64s, Int32s]:
    """The distinct ids, ascending, and each id's place among them."""
    if len(item_ids) * 16 < item_count:
        distinct, places = np.unique(item_ids, return_inverse=True)
        return distinct.astype(np.int64), places.astype(np.int32)
    used = np.zeros(item_count, np.bool_)
    used[item_ids] = True
    return np.flatnonzero(used), (np.cumsum(used, dtype=np.int32) - 1).take(item_ids)
