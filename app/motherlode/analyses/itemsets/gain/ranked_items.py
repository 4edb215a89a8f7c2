"""The items that could be part of an answer, ranked from the most valuable, with all that is read of them."""

from operator import call
from typing import Any

import numpy as np

from motherlode.analyses.itemsets.expectation import SizeBands, surprise_needed
from motherlode.analyses.itemsets.problem import Problem
from motherlode.core.arrays import offsets_of
from motherlode.core.control import Control
from motherlode.core.parallel_chunks import map_at_once
from motherlode.kernels.bitsets import bit
from motherlode.kernels.item_index import bitset_room
from motherlode.kernels.jit import kernel
from motherlode.kernels.pointers import Bits, Doubles, Ids, Struct, Words, dtype_of, struct
from motherlode.kernels.sorting import PADDING, sort_ids
from motherlode.kernels.vectors import prefetch

# How many entries ahead memory is asked for, where each lies far from the last.
AHEAD = 16
_WORTH_THREADS = 100_000  # entries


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


def build(problem: Problem, control: Control) -> RankedItems:
    data, bands = problem.data, SizeBands.of(problem.data)
    lines = _listing(data.offsets, data.item_ids, data.utilities)
    totals = np.zeros(data.item_count, dtype_of(ItemTotal))
    _add_up(lines, _Totals.of(by_item=totals))
    needed = surprise_needed(int(np.count_nonzero(totals["support"])), min(data.longest, problem.max_length))

    worth = totals["positive"] - totals["largest"]
    usable = problem.allowed & (totals["support"] >= max(problem.min_support, 2)) & (worth > 0)
    usable &= worth * float(len(needed) - 1) * 100 >= problem.least_gain
    usable[problem.required] = False
    optional = np.flatnonzero(usable)
    ids = np.concatenate([optional[np.argsort(-worth[optional], kind="stable")], problem.required])
    rank_of = np.full(data.item_count, -1, np.int32)
    rank_of[ids] = np.arange(len(ids))

    support, transactions = totals["support"][ids], data.transaction_count
    offsets = offsets_of(support)
    by_item, by_transaction = _empty(offsets, offsets[-1]), _empty(np.zeros(transactions + 1), offsets[-1])

    words = -(-transactions // 64)
    common = np.argsort(-support, kind="stable")[: bitset_room(len(data.item_ids), words)]
    common = common[support[common] * 32 > words]
    bitset_row = np.full(len(ids), -1, np.int32)
    bitset_row[common] = np.arange(len(common))
    most_sizes = int(np.minimum(support, data.longest).sum())
    items = RankedItems.of(
        count=len(ids),
        optional_count=len(optional),
        ids=ids.astype(np.int32),
        worth=worth[ids],
        by_item=by_item,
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
        by_size=_empty(np.zeros(len(ids) + 1), most_sizes),
        longest=len(needed) - 1,
        needed=needed,
    )

    def list_by_item() -> None:
        _turn(lines, _Turning.of(list_of=rank_of, filled=offsets.copy(), target=by_item))
        control.raise_if_cancelled()
        _describe(items, _Numbers.of(at=np.zeros(data.longest + 1, np.int64)))

    def list_by_transaction() -> None:
        control.raise_if_cancelled()
        unsorted = np.empty(len(rank_of) + PADDING + 1, np.int32)
        value_of = np.empty(len(rank_of) + 1, np.int64)
        _renumber(
            lines,
            _Renumbering.of(number_of=rank_of, unsorted=unsorted, value_of=value_of, target=by_transaction),
        )

    threads = problem.spec.thread_count if offsets[-1] >= _WORTH_THREADS else 1
    map_at_once(call, [list_by_item, list_by_transaction], threads)
    return items


def warm_up() -> None:
    _add_up(Listing(), _Totals())
    _turn(Listing(), _Turning())
    _renumber(Listing(), _Renumbering())
    _describe(RankedItems(), _Numbers())


def _listing(offsets: Any, members: Any, values: Any) -> Listing:
    return Listing.of(
        count=len(offsets) - 1,
        offsets=np.ascontiguousarray(offsets, np.int64),
        members=np.ascontiguousarray(members, np.int32),
        values=np.ascontiguousarray(values, np.int64),
    )


def _empty(offsets: Any, entries: int) -> Listing:
    return _listing(offsets, np.empty(entries, np.int32), np.empty(entries, np.int64))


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
class _Numbers(Struct):
    at: Words


@struct
class _Turning(Struct):
    list_of: Ids
    filled: Words
    target: Listing


@kernel
def _add_up(lines: Listing, totals: _Totals) -> None:
    for line in range(lines.offsets[lines.count] if lines.count else 0):
        total, value = totals.by_item[lines.members[line]], max(lines.values[line], 0)
        total.support, total.positive = total.support + 1, total.positive + value
        total.largest = max(total.largest, value)


@kernel
def _turn(source: Listing, turning: _Turning) -> None:
    """For each member that `list_of` numbers, list the source's lists that hold it."""
    for n in range(source.count):
        list_of, filled, members, values = (
            turning.list_of,
            turning.filled,
            turning.target.members,
            turning.target.values,
        )
        last = source.offsets[source.count] - 1
        for entry in range(source.offsets[n], source.offsets[n + 1]):
            prefetch(list_of + source.members[min(entry + 3 * AHEAD, last)])
            prefetch(filled + list_of[source.members[min(entry + 2 * AHEAD, last)]])
            coming = filled[max(list_of[source.members[min(entry + AHEAD, last)]], 0)]
            prefetch(members + coming)
            prefetch(values + coming)
            owner = list_of[source.members[entry]]
            if owner >= 0:
                place = filled[owner]
                members[place], values[place], filled[owner] = n, source.values[entry], place + 1


@kernel
def _renumber(source: Listing, work: _Renumbering) -> None:
    """Write the same lists, of the members that have a number, in the order of those."""
    for n in range(source.count):
        unsorted, value_of, target, count = work.unsorted, work.value_of + 1, work.target, 0
        for entry in range(source.offsets[n], source.offsets[n + 1]):
            number = unsorted[count] = work.number_of[source.members[entry]]
            value_of[number] = source.values[entry]
            count += number >= 0
        start = target.offsets[n]
        sort_ids(unsorted, count, target.members + start)
        for entry in range(start, start + count):
            target.values[entry] = value_of[target.members[entry]]
        target.offsets[n + 1] = start + count


@kernel
def _describe(items: RankedItems, counts: _Numbers) -> None:
    """Fill in the bitsets, the rates and `by_size`. `counts` is zeros, by size."""
    end = 0
    for item in range(items.count):
        lists, by_size, start = items.by_item, items.by_size, end
        for entry in range(lists.offsets[item], lists.offsets[item + 1]):
            prefetch(items.sizes + lists.members[min(entry + AHEAD, lists.offsets[items.count] - 1)])
            transaction = lists.members[entry]
            size = items.sizes[transaction]
            if not counts.at[size]:
                by_size.members[end] = size
                end += 1
            counts.at[size] += 1
            if items.bitset_row[item] >= 0:
                items.bitsets[items.bitset_row[item] * items.words + (transaction >> 6)] |= bit(transaction)
        by_size.offsets[item + 1], rates = end, items.rates + item * items.band_count
        for entry in range(start, end):
            size = by_size.members[entry]
            by_size.values[entry], counts.at[size] = counts.at[size], 0
            rates[items.band_of[size]] += by_size.values[entry]
        for band in range(items.band_count):
            rates[band] /= items.band_lines[band]
