"""The items that could be part of an answer, ranked from the most valuable, with all that is read of them."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motherlode.analyses.itemsets.expectation import SizeBands, surprise_needed
from motherlode.analyses.itemsets.problem import Problem
from motherlode.core.arrays import Int32s, Int64s, offsets_of
from motherlode.core.parallel_chunks import map_at_once
from motherlode.core.stretches import close_gaps, cut_evenly
from motherlode.kernels import item_index
from motherlode.kernels.bitsets import bit
from motherlode.kernels.item_index import ItemIndex, bitset_room
from motherlode.kernels.jit import kernel
from motherlode.kernels.pointers import Bits, Doubles, Ids, Struct, Words, address, dtype_of, struct
from motherlode.kernels.sorting import PADDING, sort_ids
from motherlode.kernels.vectors import prefetch

# How many entries ahead memory is asked for, where each lies far from the last.
AHEAD, _SIZES_AHEAD = 16, 48


@struct
class Listing(Struct):
    """Compressed rows. List n has the ascending `members` from `offsets[n]` up to `offsets[n + 1]`."""

    count: int
    offsets: Words
    members: Ids
    values: Words


@struct
class ItemTotal(Struct):
    support: int
    positive: int
    largest: int


@struct
class RankedItems(Struct):
    """Kernels know an item by its rank. The required items come last, after the optional ones."""

    count: int
    optional_count: int
    ids: Ids
    worth: Words
    """The most that its value less its largest can be, over any of its transactions."""
    by_item: Listing
    by_transaction: Listing

    words: int
    bitset_row: Ids
    """-1 for an item that is too rare to have one."""
    bitsets: Bits

    sizes: Words
    """By transaction: all its items, ranked or not."""
    band_of: Words
    """By size."""
    band_count: int
    band_lines: Words
    band_caps: Doubles
    """At most 1 over any size n of the band. So `joining(n, 1, rate) >= (n - 1) * min(rate, cap)`."""
    rates: Doubles
    """By item, then band."""
    by_size: Listing
    """For each item, the sizes of its transactions (in no order), with how many have each as the value."""

    longest: int
    needed: Doubles
    """By length, up to `longest`: the surprise that beats chance."""


def build(problem: Problem) -> RankedItems:
    data, bands, threads = problem.data, SizeBands.of(problem.data), problem.spec.thread_count
    lines = _listing(data.offsets, data.item_ids, data.utilities)
    stretches = cut_evenly(data.offsets, threads, data.item_count)
    totals = np.array(map_at_once(partial(_totals_of, lines, data.item_count), stretches, len(stretches)))
    support = totals["support"].sum(axis=0)
    needed = surprise_needed(int(np.count_nonzero(support)), min(data.longest, problem.max_length))

    worth = totals["positive"].sum(axis=0) - totals["largest"].max(axis=0)
    usable = problem.allowed & (support >= max(problem.min_support, 2)) & (worth > 0)
    usable &= worth * float(len(needed) - 1) * 100 >= problem.least_gain
    usable[problem.required] = False
    optional = np.flatnonzero(usable)
    ids = np.concatenate([optional[np.argsort(-worth[optional], kind="stable")], problem.required])
    rank_of = np.full(data.item_count, -1, np.int32)
    rank_of[ids] = np.arange(len(ids))

    by_transaction = _renumbered(lines, rank_of, stretches, totals["support"][:, ids].sum(axis=1))
    listed = by_transaction.held
    index = ItemIndex.of_rows(listed.offsets, listed.members, listed.values, len(ids), threads=threads)

    support, words = index.support, -(-data.transaction_count // 64)
    common = np.argsort(-support, kind="stable")[: bitset_room(len(data.item_ids), words)]
    common = common[support[common] * 32 > words]
    bitset_row = np.full(len(ids), -1, np.int32)
    bitset_row[common] = np.arange(len(common))
    items = RankedItems.of(
        count=len(ids),
        optional_count=len(optional),
        ids=ids.astype(np.int32),
        worth=worth[ids],
        by_item=_listing(index.offsets, index.rows, index.utilities),
        by_transaction=by_transaction,
        words=words,
        bitset_row=bitset_row,
        bitsets=np.zeros((len(common), words), np.uint64),
        sizes=bands.sizes,
        band_of=bands.band_of,
        band_count=len(bands.lines),
        band_lines=bands.lines,
        band_caps=1 / np.searchsorted(bands.band_of, np.arange(len(bands.lines)), side="right"),
        rates=np.zeros((len(ids), len(bands.lines))),
        longest=len(needed) - 1,
        needed=needed,
    )
    items.held.by_size = _described(items, index.offsets, data.longest, threads)
    items.by_size = address(items.held.by_size)
    return items


def _totals_of(lines: Listing, item_count: int, stretch: slice) -> NDArray[Any]:
    totals = np.zeros(item_count, dtype_of(ItemTotal))
    _add_up(lines, _Totals.of(by_item=totals), *lines.held.offsets[[stretch.start, stretch.stop]])
    return totals


def _renumbered(lines: Listing, rank_of: Int32s, stretches: list[slice], entries: Int64s) -> Listing:
    """`entries` is how many lines of each stretch have a rank."""
    target, starts = _empty(lines.count, int(entries.sum())), offsets_of(entries)

    def fill(n: int) -> None:
        unsorted = np.empty(len(rank_of) + PADDING + 1, np.int32)
        value_of = np.empty(len(rank_of) + 1, np.int64)
        work = _Renumbering.of(number_of=rank_of, unsorted=unsorted, value_of=value_of, target=target)
        _renumber(lines, work, stretches[n].start, stretches[n].stop, starts[n])

    map_at_once(fill, range(len(stretches)), len(stretches))
    return target


def _described(items: RankedItems, offsets: Int64s, longest: int, threads: int) -> Listing:
    """Fill in the bitsets and the rates, and return `by_size`. `offsets` are those of `by_item`."""
    room = offsets_of(np.minimum(np.diff(offsets), longest + 1))  # One spare, which saves a jump.
    by_size, lengths = _empty(items.count, int(room[-1])), np.empty(items.count, np.int64)

    def fill(stretch: slice) -> slice:
        work = _Describing.of(counts=np.zeros(longest + 1, np.int64), target=by_size, lengths=lengths)
        start = room[stretch.start]
        return slice(start, _describe(items, work, stretch.start, stretch.stop, start))

    stretches = cut_evenly(offsets, threads)
    parts, listed = map_at_once(fill, stretches, len(stretches)), by_size.held
    return _listing(offsets_of(lengths), close_gaps(listed.members, parts), close_gaps(listed.values, parts))


def warm_up() -> None:
    item_index.warm_up()
    _add_up(Listing(), _Totals(), 0, 0)
    _renumber(Listing(), _Renumbering(), 0, 0, 0)
    _describe(RankedItems(), _Describing(), 0, 0, 0)


def _listing(offsets: Any, members: Any, values: Any) -> Listing:
    return Listing.of(
        count=len(offsets) - 1,
        offsets=np.ascontiguousarray(offsets, np.int64),
        members=np.ascontiguousarray(members, np.int32),
        values=np.ascontiguousarray(values, np.int64),
    )


def _empty(count: int, entries: int) -> Listing:
    return _listing(np.zeros(count + 1, np.int64), np.empty(entries, np.int32), np.empty(entries, np.int64))


@struct
class _Renumbering(Struct):
    number_of: Ids
    unsorted: Ids
    value_of: Words
    """By number plus 1."""
    target: Listing


@struct
class _Totals(Struct):
    by_item: ItemTotal


@struct
class _Describing(Struct):
    counts: Words
    """By size. All 0 between items."""
    target: Listing
    lengths: Words
    """Of the target's lists, whose offsets are not set."""


@kernel
def _add_up(lines: Listing, totals: _Totals, start: int, stop: int) -> None:
    for line in range(start, stop):
        total, value = totals.by_item[lines.members[line]], max(lines.values[line], 0)
        total.support, total.positive = total.support + 1, total.positive + value
        total.largest = max(total.largest, value)


@kernel
def _renumber(source: Listing, work: _Renumbering, first: int, stop: int, start: int) -> None:
    """From the entry `start` on, write these lists' members that have a number, in the order of those."""
    for n in range(first, stop):
        unsorted, value_of, target, count = work.unsorted, work.value_of + 1, work.target, 0
        for entry in range(source.offsets[n], source.offsets[n + 1]):
            number = unsorted[count] = work.number_of[source.members[entry]]
            value_of[number] = source.values[entry]
            count += number >= 0
        sort_ids(unsorted, count, target.members + start)
        for entry in range(start, start + count):
            target.values[entry] = value_of[target.members[entry]]
        start = target.offsets[n + 1] = start + count


@kernel
def _describe(items: RankedItems, work: _Describing, first: int, stop: int, end: int) -> int:
    """These items' sizes are listed after `end`. Returns their own end."""
    for item in range(first, stop):
        lists, by_size, counts, start = items.by_item, work.target, work.counts, end
        members, sizes, listed = lists.members, items.sizes, by_size.members
        entries, last = range(lists.offsets[item], lists.offsets[item + 1]), lists.offsets[items.count] - 1
        for entry in entries:
            prefetch(sizes + members[min(entry + _SIZES_AHEAD, last)])
            size = listed[end] = sizes[members[entry]]
            end += counts[size] == 0
            counts[size] += 1
        if items.bitset_row[item] >= 0:
            bits = items.bitsets + items.bitset_row[item] * items.words
            for entry in entries:
                bits[members[entry] >> 6] |= bit(members[entry])
        work.lengths[item], rates = end - start, items.rates + item * items.band_count
        for entry in range(start, end):
            size = by_size.members[entry]
            by_size.values[entry], counts[size] = counts[size], 0
            rates[items.band_of[size]] += by_size.values[entry]
        for band in range(items.band_count):
            rates[band] /= items.band_lines[band]
    return end
