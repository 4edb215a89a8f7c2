"""The affinity of many itemsets, as `expectation.py` defines it.

A result's itemsets overlap heavily, so this remembers, for each one that it meets, the sizes of the
transactions that hold it and its greatest E(i). An itemset is known by the sum of its items' 128-bit codes.
"""

from collections.abc import Callable, Iterator
from functools import partial
from operator import call

import numpy as np

from motherlode.analyses.itemsets.expectation import Floats, joining
from motherlode.analyses.itemsets.explain.index import (
    WORK_PER_CALL,
    Finder,
    SizedIndex,
    list_shared,
    shared_bits,
    suits_bitsets,
    take_up,
)
from motherlode.core.arrays import Int64s
from motherlode.core.checkpoints import checkpoint
from motherlode.core.ordering import stable_order
from motherlode.core.parallel_chunks import map_at_once
from motherlode.core.table import Lists
from motherlode.kernels.bitsets import ONE
from motherlode.kernels.jit import inline, kernel, step
from motherlode.kernels.lists import copy
from motherlode.kernels.pointers import (
    Bits,
    Doubles,
    Int32,
    Struct,
    UInt64,
    Words,
    address,
    dtype_of,
    struct,
)
from motherlode.kernels.pointers import words as words_at
from motherlode.kernels.vectors import count_bits

_ROWS_AT_A_TIME = 2**13
_SLOTS_PER_ROW, _FIRST_SLOTS, _MOST_SLOTS = 4, 2**14, 2**21
_COUNTS_PER_SLOT = 8


@struct
class Remembered(Struct):
    low: UInt64
    high: UInt64
    expected: float
    first: Int32
    end: Int32
    """Its stretch of the counts. This and `expected` are 0 until they are known."""


@struct
class SizeCount(Struct):
    size: Int32
    count: Int32


@struct
class Memory(Struct):
    slots: Remembered
    slot_count: int
    slots_used: int
    counts: SizeCount
    count_room: int
    counts_used: int


@struct
class Expecting(Finder):
    codes: Bits
    support: Words
    expected: Doubles


def affinities_of(index: SizedIndex, itemsets: Lists, support: Int64s, threads: int = 1) -> Floats:
    """NaN where no transaction holds enough of the items to expect anything."""
    expected = np.empty(len(itemsets))
    if not len(itemsets):
        return expected
    rarest = np.maximum.reduceat(index.number[itemsets.flat], itemsets.offsets[:-1])
    codes = np.random.default_rng(0).integers(2**64, size=2 * (rarest.max() + 1), dtype=np.uint64)
    given = {"codes": codes, "support": np.ascontiguousarray(support, np.int64), "expected": expected}
    # Rows with the same rarest item have the most to share, so they go to one thread, one after another.
    order = stable_order(rarest).astype(np.int64)
    waiting = iter(np.array_split(order, -(-len(order) // _ROWS_AT_A_TIME)))
    work = partial(_work_through, waiting, partial(Expecting.over, index, itemsets, **given), itemsets)
    threads = max(min(threads, len(order) // _ROWS_AT_A_TIME), 1)
    map_at_once(call, [work] * threads, threads)
    with np.errstate(invalid="ignore"):
        return support / expected


def _work_through(batches: Iterator[Int64s], new_state: Callable[[], Expecting], itemsets: Lists) -> None:
    def remembering(slots: int) -> Memory:
        room = _COUNTS_PER_SLOT * slots + 2 * longest * state.held.index.size_count
        return Memory.of(
            slots=np.zeros(slots, dtype_of(Remembered)),
            slot_count=slots,
            counts=np.empty(room, dtype_of(SizeCount)),
            count_room=room,
        )

    state, longest, likely = new_state(), int(itemsets.lengths.max()), _SLOTS_PER_ROW * len(itemsets)
    memory = remembering(1 << max(min(likely, _FIRST_SLOTS), 4 * longest + 4).bit_length())
    most_slots = max(min(_MOST_SLOTS, 2 << likely.bit_length()), memory.slot_count)
    for batch in batches:
        done = 0
        while done < len(batch):
            checkpoint()
            before, done = done, expect(state, memory, address(batch), done, len(batch))
            if done == before:  # Its memory is full: move to a larger one, or start afresh.
                old, memory = memory, remembering(min(4 * memory.slot_count, most_slots))
                if memory.slot_count > old.slot_count:
                    move_memory(old, memory)


@kernel
def move_memory(old: Memory, new: Memory) -> None:
    for n in range(old.slot_count):
        if old.slots[n].low | old.slots[n].high:
            _recall(new, old.slots[n].low, old.slots[n].high)[0] = old.slots[n]
    for n in range(old.counts_used):
        new.counts[n] = old.counts[n]
    new.counts_used = old.counts_used


@kernel
def expect(state: Expecting, memory: Memory, batch: int, start: int, stop: int) -> int:
    """Returns the place in the batch that it reached when its work was spent or its memory full."""
    members, others, codes, state.work = state.members, state.spare, state.codes, 0
    for place in range(start, stop):
        row = words_at(batch)[place]
        length = take_up(state, row)
        has_slots = 2 * (memory.slots_used + length + 1) <= memory.slot_count
        has_room = memory.counts_used + length * state.index.size_count <= memory.count_room
        if (place > start and state.work > WORK_PER_CALL) or not (has_slots and has_room):
            return place
        low = high = ONE  # So that the empty set is not taken for an empty slot.
        for n in range(length):
            low, high = low + codes[2 * members[n]], high + codes[2 * members[n] + 1]
        whole = _recall(memory, low, high)
        if not whole.expected:
            copy(members + 1, length - 1, others)
            for n in range(length):
                item = members[n]
                rest = _recall(memory, low - codes[2 * item], high - codes[2 * item + 1])
                if not rest.end:
                    rest.first = memory.counts_used
                    rest.end = _count_sizes(state, memory, length - 1, state.support[row])
                whole.expected = max(whole.expected, _expected(state, memory, rest, length - 1, item))
                others[n] = item
        state.expected[row] = whole.expected
    return stop


@inline
def _recall(memory: Memory, low: UInt64, high: UInt64) -> Remembered:
    mask = memory.slot_count - 1
    place = int(np.int64(low >> np.uint64(1))) & mask
    while True:
        slot = memory.slots[place]
        if slot.low == low and slot.high == high:
            return slot
        if not (slot.low | slot.high):
            slot.low, slot.high = low, high
            memory.slots_used += 1
            return slot
        place = (place + 1) & mask


@inline
def _expected(state: Expecting, memory: Memory, rest: Remembered, others: int, item: int) -> float:
    band_of, rates, total = state.index.band_of, state.index.rates + item * state.index.band_count, 0.0
    for n in range(rest.first, rest.end):
        size = memory.counts[n].size
        total += memory.counts[n].count * joining(size, others, rates[band_of[size]])
    state.work += 4 * (rest.end - rest.first)
    return total


@step
def _count_sizes(state: Expecting, memory: Memory, length: int, least: int) -> int:
    """Append, by size, the transactions that hold the items in `spare`. Returns the counts' new end."""
    index, items, counts, used = state.index, state.spare, memory.counts, memory.counts_used
    if not length:
        for n in range(index.size_count):
            counts[used].size, counts[used].count = index.sizes[n], index.transactions_of_size[n]
            used += 1
    elif suits_bitsets(index, items[length - 1]):
        # Counting up to each word, and then taking differences, leaves no branch to mispredict.
        shared, so_far, held = shared_bits(state, items, length), state.found, 0
        for word in range(index.words):
            held += count_bits(shared[word])
            so_far[word] = held
        held = 0
        for n in range(index.size_count):
            through = so_far[index.first_words[n + 1] - 1]
            counts[used].size, counts[used].count = index.sizes[n], through - held
            used, held = used + (through > held), through
    else:
        size, count = -1, list_shared(state, items, length, least)
        for n in range(count):
            before, size = size, index.size_of_word[state.found[n] >> 6]
            if size != before:
                counts[used].size, counts[used].count, used = size, 0, used + 1
            counts[used - 1].count += 1
        state.work += count
    memory.counts_used = used
    return used
