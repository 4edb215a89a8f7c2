"""Going back to the transactions: what each of many itemsets earns, item by item.

There are two ways, and the cheaper is chosen for each group of itemsets of one length. Where itemsets
occur in few of the transactions, bitsets find those and each line is looked up. Where they occur in many,
as in dense data, two matrix products do all the sums.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from motherlode.insight.describe import renumber
from motherlode.insight.index import ItemIndex, Words
from motherlode.mining.arrays import Int32s, Int64s, offsets_of
from motherlode.mining.itemsets import Itemsets

# Array elements that a batch works on: enough to hide Python's overhead, few enough to stay in cache.
BATCH_CELLS = 1 << 18
MATRIX_CELLS = 1 << 23
# Rough nanoseconds to look up one line, against 2 for each cell of a matrix product.
LOOKUP_COST = 12


@dataclass(frozen=True, eq=False)
class Tally:
    contributions: Int64s
    """Beside `Itemsets.item_ids`: the item's utility in the transactions that hold the whole itemset."""
    largest: Int64s
    """The itemset's greatest utility in one transaction."""
    reach: Int64s
    """The transactions that hold any of its items."""


def tally(index: ItemIndex, itemsets: Itemsets, utilities: Int64s) -> Tally:
    """`utilities` gives the worth of each line of `index`. Each itemset must occur, with its true support."""
    found = Tally(*(np.zeros(n, np.int64) for n in (len(itemsets.item_ids), len(itemsets), len(itemsets))))
    lengths = itemsets.lengths
    for length in np.unique(lengths):
        rows = np.flatnonzero(lengths == length)
        places = itemsets.offsets[rows] + np.arange(length)[:, None]
        ids, support = itemsets.item_ids[places], itemsets.support[rows]
        for batch, part in _group(index, ids, support, utilities):
            found.contributions[places[:, batch]] = part.contributions
            found.largest[rows[batch]] = part.largest
            found.reach[rows[batch]] = part.reach
    return found


def _group(
    index: ItemIndex, ids: Int32s, support: Int64s, utilities: Int64s
) -> Iterator[tuple[slice, Tally]]:
    """Tally itemsets of one length, a column of `ids` each, in batches."""
    length, count = ids.shape
    items, places = renumber(ids.ravel(), len(index.support))
    places = places.reshape(ids.shape)
    by_lookup = LOOKUP_COST * length * int(support.sum())
    by_matrix = index.transaction_count * (count * (2 + len(items) / 16) + 4 * len(items))
    dense = len(items) * index.transaction_count <= MATRIX_CELLS and by_matrix < by_lookup
    if dense and (matrix := _matrix(index, items, utilities)) is not None:
        bits = index.bitsets(items)
        for batch in _batches(np.full(count, index.transaction_count), BATCH_CELLS):
            yield batch, _multiply(matrix, bits, places[:, batch])
        return
    # Bitsets are costly to make for popular items, so make each once for as many itemsets as memory allows.
    fits = len(items) * index.words <= MATRIX_CELLS
    for span in [slice(0, count)] if fits else _batches(np.full(count, length * index.words), MATRIX_CELLS):
        items, places = renumber(ids[:, span].ravel(), len(index.support))
        places, bits = places.reshape(length, -1), index.bitsets(items)
        counts = np.bitwise_count(bits)
        first_lines = np.cumsum(counts, axis=1, dtype=np.int32)
        first_lines += index.offsets[items][:, None].astype(np.int32)
        first_lines -= counts
        for batch in _batches(index.words + 4 * support[span], BATCH_CELLS):
            shifted = slice(span.start + batch.start, span.start + batch.stop)
            yield shifted, _look_up(bits, first_lines, utilities, places[:, batch])


def _batches(costs: Int64s, budget: int) -> Iterator[slice]:
    spent, start = offsets_of(costs), 0
    while start < len(costs):
        stop = max(start + 1, int(np.searchsorted(spent, spent[start] + budget, side="right")) - 1)
        yield slice(start, stop)
        start = stop


def _intersect(bits: Words, places: Int32s) -> tuple[Words, Int64s]:
    """Each itemset's transactions as a bitset, and its reach."""
    every = bits[places[0]]
    some = every.copy()
    for column in places[1:]:
        held = bits[column]
        every &= held
        some |= held
    return every, np.bitwise_count(some).sum(axis=1, dtype=np.int64)


def _unpack(words: Words) -> np.typing.NDArray[np.bool_]:
    return np.unpackbits(words.view(np.uint8), axis=-1, bitorder="little").view(np.bool_)


def _look_up(bits: Words, first_lines: Int32s, utilities: Int64s, places: Int32s) -> Tally:
    """An item's line in transaction t is the first line of t's word, plus the bits set below t's."""
    every, reach = _intersect(bits, places)
    width = every.shape[1]
    filled = np.flatnonzero(every != 0)
    hits = np.flatnonzero(_unpack(every.ravel()[filled]))
    cells = filled[hits >> 6]
    starts = np.searchsorted(cells, np.arange(len(every) + 1) * width)
    support = np.diff(starts)
    below = (np.uint64(1) << (hits & 63).view(np.uint64)) - np.uint64(1)
    totals, contributions = np.zeros(len(hits), np.int64), np.empty(places.shape, np.int64)
    for column, contribution in zip(places, contributions, strict=True):
        word = cells + np.repeat((column - np.arange(len(column))) * width, support)
        values = utilities.take(first_lines.take(word) + np.bitwise_count(bits.take(word) & below))
        contribution[:] = np.add.reduceat(values, starts[:-1])
        totals += values
    return Tally(contributions, np.maximum.reduceat(totals, starts[:-1]), reach)


def _matrix(index: ItemIndex, items: Int64s, utilities: Int64s) -> np.typing.NDArray[np.floating] | None:
    """Utilities by item and transaction, in the narrowest floats whose sums are exact, if any are."""
    lines, rows = index.lines(items)
    values = utilities[lines]
    total = int(np.abs(values).sum())
    if total > 2**53:
        return None
    matrix = np.zeros((len(items), index.words * 64), np.float32 if total <= 2**24 else np.float64)
    matrix[rows, index.transactions[lines]] = values
    return matrix


def _multiply(matrix: np.typing.NDArray[np.floating], bits: Words, places: Int32s) -> Tally:
    every, reach = _intersect(bits, places)
    holds, itemset = _unpack(every).astype(matrix.dtype), np.arange(len(every))
    contributions = (holds @ matrix.T)[itemset, places]
    members = np.zeros((len(every), len(matrix)), matrix.dtype)
    members[itemset, places] = 1
    totals = members @ matrix
    totals *= holds
    largest = totals.max(axis=1)
    # The zero of a transaction that lacks the itemset may have won over its losses.
    unsure = np.flatnonzero(largest == 0)
    largest[unsure] = np.where(holds[unsure] > 0, totals[unsure], -np.inf).max(axis=1)
    return Tally(contributions.astype(np.int64), largest.astype(np.int64), reach)
