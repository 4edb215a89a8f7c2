"""The order of packed itemsets: one vectorized sort on coarse keys, then a kernel for the ties.

A long run of ties is first split by further vectorized sorts, so no step is long and none needs much memory.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from motherlode.core.arrays import Int64s
from motherlode.core.checkpoints import checkpoint
from motherlode.core.itemsets import Measure
from motherlode.core.parallel_chunks import map_at_once
from motherlode.kernels.measures import MEASURE_NUMBERS
from motherlode.kernels.pointers import address
from motherlode.kernels.ranking import keys
from motherlode.kernels.ranking.keys import Sorting
from motherlode.kernels.ranking.packed import PackedItemsets, Shelved
from motherlode.kernels.ranking.unpacking import MASK_BITS
from motherlode.kernels.sorting import PADDING

_MOST_BIT_WORDS = 6
LONGEST_RUN = 2**16
"""The most ties that are sorted by their full keys, and the most records that one call of a kernel takes."""


class _Stretch(NamedTuple):
    """Neighbouring records of one part."""

    first: int
    size: int
    place: int
    """Where their words begin."""


class Order:
    """Sorts when it is made, but breaks ties only in the places that are asked for."""

    def __init__(self, parts: list[PackedItemsets], measure: Measure, threads: int = 1) -> None:
        checkpoint()
        shelved = self.shelved = Shelved(parts)
        self._words = np.empty(sum(map(len, shelved.parts)), np.int64)
        self._number = np.zeros(max(int(part.pool.max(initial=0)) for part in shelved.parts) + 1, np.int32)
        sorting = self._sorting = Sorting(
            shelves=address(shelved.shelves),
            are_groups_sorted=shelved.are_groups_sorted,
            measure=MEASURE_NUMBERS[measure],
            order=address(self._words),
            number=address(self._number),
        )
        stretches = list(_stretches(shelved))
        surveys = map_at_once(lambda one: keys.survey(sorting, one.first, one.size), stretches, threads)
        bests, worsts, lengths = zip(*surveys or [(0, 0, 0)], strict=True)
        sorting.best, sorting.used = max(bests), int(self._number.sum())
        self.longest: int = max(lengths)
        bit_words = sorting.used // keys.ITEMS_PER_WORD + 1
        self._number[:] = self._number.cumsum() - 1
        self._scratch = [np.empty(self.longest + PADDING, np.int32) for _ in range(2)]
        sorting.loose, sorting.sorted = map(address, self._scratch)
        sorting.items_as_bits = bit_words <= min(self.longest, max(_MOST_BIT_WORDS, self.longest // 4))
        sorting.width = keys.KEY_HEADER + (bit_words if sorting.items_as_bits else self.longest)
        if sorting.items_as_bits:
            self._number += self._number // keys.ITEMS_PER_WORD

        sorting.index_bits = shelved.indexes[-1].stop.bit_length()
        spare_bits = 63 - sorting.index_bits - (sorting.best - min(worsts)).bit_length()
        sorting.score_bits_dropped = max(-spare_bits, 0)
        # An average's score lacks its fraction, which outranks the length.
        if spare_bits >= self.longest.bit_length() and measure != "average_utility":
            sorting.length_bits = self.longest.bit_length()
            sorting.item_bits = min(spare_bits - sorting.length_bits, 62)
        self._sort(stretches, threads)
        self._keyed_by_place = False
        self._settled = (0, 0)

    def _sort(self, stretches: list[_Stretch], threads: int) -> None:
        def write(stretch: _Stretch) -> None:
            scratch = np.zeros(MASK_BITS + PADDING, np.int64)
            keys.write_words(self._sorting, *stretch, address(scratch))

        checkpoint()
        map_at_once(write, stretches, threads)
        cuts = [len(self._words) * n // threads for n in range(threads + 1)]
        for start, cut in pairwise(cuts[:-1]):  # numpy is far slower at several cuts at once.
            checkpoint()
            self._words[start:].partition(cut - start)
        checkpoint()
        map_at_once(np.ndarray.sort, [self._words[start:stop] for start, stop in pairwise(cuts)], threads)

    def rows(self, start: int, stop: int) -> Int64s:
        """The indexes of the records that rank from `start` up to `stop`."""
        stop = min(stop, len(self._words))
        if start < stop:
            first, last = self._settled
            if not first <= start <= last:
                first = last = self._short_run(start)[0]
            while last < stop:
                checkpoint()
                self._break_ties(last, last := self._short_run(min(last + LONGEST_RUN, stop) - 1)[1])
            self._settled = first, last
        return self.rows_in_any_order(start, stop)

    def rows_in_any_order(self, start: int, stop: int) -> Int64s:
        """The same records as `rows`, provided that neither end falls inside a run of unbroken ties."""
        return self._words[start:stop] & ((1 << self._sorting.index_bits) - 1)

    def run(self, place: int) -> tuple[int, int]:
        """The range of places that share a coarse key with `place`."""
        word, low_bits = int(self._words[place]), (1 << self._sorting.index_bits) - 1
        start, stop = np.searchsorted(self._words, [word & ~low_bits, word | low_bits])
        return int(start), int(stop)

    def _short_run(self, place: int) -> tuple[int, int]:
        start, stop = self.run(place)
        while stop - start > LONGEST_RUN:
            self._split(start, stop)
            start, stop = self.run(place)
        return start, stop

    def _split(self, start: int, stop: int) -> None:
        """Sort a run by the first bits in which its full keys differ."""
        sorting, bits = self._sorting, self._sorting.index_bits
        if not self._keyed_by_place:
            self._key_by_place(0, self._words)
            self._keyed_by_place = True
        scratch, found = np.zeros(2 * sorting.width, np.int64), np.empty(stop - start, np.int64)
        word = min(
            keys.first_difference(sorting, *part, start, address(scratch)) for part in _parts(start, stop)
        )
        for first, last in _parts(start, stop):
            keys.read_key_word(
                sorting, first, last, word, address(scratch), address(found) + 8 * (first - start)
            )
        low, high = int(found.min()), int(found.max())
        assert low < high, "The itemsets must be distinct."
        found -= low  # This may wrap around, and is right when read without a sign.
        found.view(np.uint64)[:] >>= max((high - low).bit_length() + bits - 63, 0)
        found <<= bits
        found |= self.rows_in_any_order(start, stop)
        checkpoint()
        found.sort()
        self._key_by_place(start, found)

    def _key_by_place(self, start: int, words: Int64s) -> None:
        """Put sorted words at `start`, each with the place where its run begins as its key.

        Runs can then be split without disturbing the order of the words around them.
        """
        bits, key, place = self._sorting.index_bits, -1, start
        for first, last in _parts(0, len(words)):
            coarse = words[first:last] >> bits
            begins = np.diff(coarse, prepend=key) != 0
            places = np.maximum.accumulate(np.where(begins, np.arange(start + first, start + last), place))
            self._words[start + first : start + last] = places << bits | words[first:last] & ((1 << bits) - 1)
            key, place = int(coarse[-1]), int(places[-1])

    def _break_ties(self, start: int, stop: int) -> None:
        room = 1024
        while start < stop:
            room = max(room, self.run(start)[1] - start)
            scratch = np.empty(room * (self._sorting.width + 3) + PADDING, np.int64)
            start = keys.break_ties(self._sorting, start, stop, address(scratch), room)


def _stretches(shelved: Shelved) -> Iterator[_Stretch]:
    place = 0
    for indexes in shelved.indexes:
        for first in indexes[::LONGEST_RUN]:
            yield _Stretch(first, size := min(LONGEST_RUN, indexes.stop - first), place)
            place += size


def _parts(start: int, stop: int) -> Iterator[tuple[int, int]]:
    for first in range(start, stop, LONGEST_RUN):
        checkpoint()
        yield first, min(first + LONGEST_RUN, stop)
