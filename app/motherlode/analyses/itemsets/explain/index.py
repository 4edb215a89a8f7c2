"""The index behind every explanation, and the steps that find an itemset's transactions in it.

Transactions are listed by size, each size from the start of a word, and are known by their *place* in that
list. Counting those of each size, as affinity needs, is then a sum of population counts. Items are known by
their *number*, the commonest first. The first few also have a bitset.
"""

from typing import Self

import numpy as np

from motherlode.analyses.itemsets.expectation import SizeBands, SizeOrder
from motherlode.core.arrays import Int32s, Int64s, batches
from motherlode.core.checkpoints import checkpoint
from motherlode.core.dataset import Dataset
from motherlode.core.ordering import stable_order
from motherlode.core.table import Lists
from motherlode.kernels.bitsets import bit, holds, list_members
from motherlode.kernels.item_index import ItemIndex, bitset_room
from motherlode.kernels.jit import inline, kernel, step
from motherlode.kernels.lists import copy, seek
from motherlode.kernels.pointers import Bits, Doubles, Ids, Struct, Words, struct
from motherlode.kernels.sorting import PADDING, sort_ids
from motherlode.kernels.vectors import count_bits

WORK_PER_CALL = 10_000_000
# An item with fewer lines than one for so many words is quicker to seek in its list than to give a bitset.
_WORDS_PER_LINE = 32


@struct
class Lookup(Struct):
    number: Ids
    """By item id. The rest goes by that number."""
    starts: Words
    support: Words
    places: Ids
    """Each item's lines, from its start."""
    bitset_count: int
    bitsets: Bits
    first_lines: Ids
    """Beside `bitsets`: how many of the item's lines come before that word."""
    words: int
    transaction_at: Ids
    size_count: int
    sizes: Words
    transactions_of_size: Words
    first_words: Words
    """Beside `sizes`, and then the end."""
    size_of_word: Words
    band_of: Words
    band_count: int
    band_lines: Words
    rates: Doubles


class SizedIndex:
    """Any thread may use it."""

    def __init__(self, data: Dataset, only: Int32s | None = None, *, with_utilities: bool = True) -> None:
        """It knows `only` these items, if they are given, and is far quicker to make."""
        bands = SizeBands.of(data)
        checkpoint()
        order, known = SizeOrder.of(bands.sizes), np.full(data.item_count, only is None)
        known[slice(0) if only is None else only] = True
        self.data, self.transaction_at = data, order.transaction_at
        self.lines = ItemIndex.of_rows(
            data.offsets,
            data.item_ids,
            data.utilities if with_utilities else None,
            data.item_count,
            only=known,
            order=order.transaction_at,
        )
        items = np.flatnonzero(known)
        items = items[stable_order(-self.lines.support[items])]
        self.number, self.support = np.full(data.item_count, -1, np.int32), self.lines.support[items]
        self.number[items] = np.arange(len(items))
        common = int(np.count_nonzero(self.support * _WORDS_PER_LINE > order.words))
        bitset_count = min(common, bitset_room(len(data.item_ids), order.words))
        self.lookup = Lookup.of(
            number=self.number,
            starts=self.lines.offsets[items],
            support=self.support,
            places=self.lines.rows,
            bitset_count=bitset_count,
            bitsets=np.zeros(bitset_count * order.words, np.uint64),
            first_lines=np.empty(bitset_count * order.words, np.int32),
            words=order.words,
            transaction_at=order.transaction_at,
            size_count=len(order.sizes),
            sizes=order.sizes,
            transactions_of_size=order.counts,
            first_words=order.first_words,
            size_of_word=np.repeat(order.sizes, np.diff(order.first_words)),
            band_of=bands.band_of,
            band_count=len(bands.lines),
            band_lines=bands.lines,
            rates=np.zeros(len(items) * len(bands.lines)),
        )
        for numbers in batches(self.support, WORK_PER_CALL):
            describe(self.lookup, numbers.start, numbers.stop)

    def sales(self, items: Int32s | Int64s) -> tuple[Int32s, Int64s]:
        """The transactions that hold all these items, in order, and a row of values in them for each item."""
        places, lines = self.lines.occurrences(items)
        order = stable_order(transactions := self.transaction_at[places])
        return transactions[order], self.lines.utilities[lines[:, order]]


@kernel
def describe(index: Lookup, start: int, stop: int) -> None:
    """Fill in these items' rates, and their bitsets."""
    words, band_of, size_of_word = index.words, index.band_of, index.size_of_word
    for item in range(start, stop):
        places, rates = places_of(index, item), index.rates + item * index.band_count
        if item < index.bitset_count:
            bits, first_lines, lines = bitset_of(index, item), index.first_lines + item * words, 0
            for n in range(index.support[item]):
                bits[places[n] >> 6] |= bit(places[n])
            for word in range(words):
                first_lines[word] = lines
                lines += count_bits(bits[word])
            for n in range(index.size_count):
                end = index.first_words[n + 1]
                before = first_lines[index.first_words[n]]
                rates[band_of[index.sizes[n]]] += (first_lines[end] if end < words else lines) - before
        else:
            for n in range(index.support[item]):
                rates[band_of[size_of_word[places[n] >> 6]]] += 1
        for band in range(index.band_count):
            rates[band] /= index.band_lines[band]


@inline
def places_of(index: Lookup, item: int) -> Ids:
    return index.places + index.starts[item]


@inline
def bitset_of(index: Lookup, item: int) -> Bits:
    return index.bitsets + item * index.words


@struct
class Finder(Struct):
    """One thread's means of finding the transactions of one itemset after another."""

    index: Lookup
    ends: Words
    item_ids: Ids
    members: Ids
    """The itemset at hand, by rising number, so the rarest is last."""
    spare: Ids
    shared: Bits
    found: Ids
    work: int

    @classmethod
    def over(cls, index: SizedIndex, itemsets: Lists, **fields: object) -> Self:
        longest = int(itemsets.lengths.max(initial=0))
        return cls.of(
            index=index.lookup,
            ends=np.ascontiguousarray(itemsets.offsets, np.int64),
            item_ids=np.ascontiguousarray(itemsets.flat, np.int32),
            members=np.empty(longest, np.int32),
            spare=np.empty(longest + PADDING, np.int32),
            shared=np.empty(index.lookup.words, np.uint64),
            found=np.empty(64 * index.lookup.words, np.int32),
            **fields,
        )


@step
def take_up(finder: Finder, row: int) -> int:
    """Make this itemset the one at hand, and return its length."""
    first, length = finder.ends[row], finder.ends[row + 1] - finder.ends[row]
    for n in range(length):
        finder.spare[n] = finder.index.number[finder.item_ids[first + n]]
    sort_ids(finder.spare, length, finder.members)
    finder.work += 10 * length
    return length


@inline
def suits_bitsets(index: Lookup, rarest: int) -> bool:
    return rarest < index.bitset_count and 2 * index.support[rarest] > index.words


@step
def shared_bits(finder: Finder, items: Ids, length: int) -> Bits:
    """The places that hold all these items, each of which has a bitset."""
    words, shared, so_far = finder.index.words, finder.shared, bitset_of(finder.index, items[0])
    for n in range(1, length):
        bits = bitset_of(finder.index, items[n])
        for word in range(words):
            shared[word] = so_far[word] & bits[word]
        so_far = shared
    finder.work += length * words
    return so_far


@step
def list_shared(finder: Finder, items: Ids, length: int, least: int) -> int:
    """Put in `found` the places that hold all these items, by rising number. At least `least` do."""
    index, found, rarest = finder.index, finder.found, items[length - 1]
    if suits_bitsets(index, rarest):
        return list_members(shared_bits(finder, items, length), index.words, found)
    count = index.support[rarest]
    copy(places_of(index, rarest), count, found)
    for n in range(length - 2, -1, -1):
        finder.work += count
        if count == least:
            break
        count = _keep_holders(index, items[n], found, count)
    return count


@inline
def _keep_holders(index: Lookup, item: int, found: Ids, count: int) -> int:
    kept = 0
    if item < index.bitset_count:
        bits = bitset_of(index, item)
        for n in range(count):
            place = found[kept] = found[n]
            kept += holds(bits, place)
        return kept
    places, line, end = places_of(index, item), 0, index.support[item]
    for n in range(count):
        place = found[kept] = found[n]
        line = seek(places, line, end, place)
        kept += line < end and places[line] == place
    return kept
