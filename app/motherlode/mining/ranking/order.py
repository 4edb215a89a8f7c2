"""The order of packed itemsets: one vectorized sort on coarse keys, then a kernel for the ties."""

import numpy as np

from motherlode.mining.arrays import Int64s
from motherlode.mining.native.memory import address
from motherlode.mining.native.sorting import PADDING
from motherlode.mining.ranking import kernels
from motherlode.mining.ranking.packed import Packed
from motherlode.mining.spec import Measure


class Order:
    """Sorts when it is made, but breaks ties only in the places that are asked for."""

    def __init__(self, packed: Packed, measure: Measure) -> None:
        self._packed, self._measure = packed, measure
        keys, lengths = np.empty(len(packed), np.int64), np.empty(len(packed), np.int32)
        with packed.shelf(measure) as shelf:
            kernels.measure_all(shelf, address(keys), address(lengths))
        self._longest = int(lengths.max(initial=0))
        self._index_bits = len(packed).bit_length()

        # A word is as much of (best score - score, length) as fits above the record's index.
        np.subtract(keys.max(initial=-(2**62)), keys, out=keys)
        spare_bits = 63 - self._index_bits - int(keys.max(initial=0)).bit_length()
        if spare_bits < 0:
            keys >>= -spare_bits
        elif spare_bits >= self._longest.bit_length() and measure != "average_utility":
            keys <<= self._longest.bit_length()
            keys |= lengths
        keys <<= self._index_bits
        keys |= np.arange(len(packed), dtype=np.uint32)
        keys.sort()
        self._words = keys
        self._settled = (0, 0)

    def rows(self, start: int, stop: int) -> Int64s:
        """The records that rank from `start` up to `stop`."""
        stop = min(stop, len(self._words))
        if start < stop:
            first, last = self._settled
            if not first <= start <= last:
                first = last = self.run(start)[0]
            if stop > last:
                self._break_ties(last, last := self.run(stop - 1)[1])
            self._settled = first, last
        return self.rows_in_any_order(start, stop)

    def rows_in_any_order(self, start: int, stop: int) -> Int64s:
        """The same records as `rows`, provided that neither end falls inside a run of unbroken ties."""
        return self._words[start:stop] & ((1 << self._index_bits) - 1)

    def run(self, place: int) -> tuple[int, int]:
        """The range of places that share a coarse key with `place`."""
        word, low_bits = int(self._words[place]), (1 << self._index_bits) - 1
        start, stop = np.searchsorted(self._words, [word & ~low_bits, word | low_bits])
        return int(start), int(stop)

    def _break_ties(self, start: int, stop: int) -> None:
        item_count = self._packed.item_count
        width, room = kernels.key_width(item_count, self._longest), 1024
        with self._packed.shelf(self._measure, self._longest, item_count) as shelf:
            while start < stop:
                room = max(room, self.run(start)[1] - start)
                scratch = np.empty(room * (width + 3) + PADDING, np.int64)
                start = kernels.break_ties(
                    shelf, address(self._words), start, stop, self._index_bits, width, address(scratch), room
                )
