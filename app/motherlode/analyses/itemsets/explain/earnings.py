"""Going back to the transactions: what each of many itemsets earns, item by item, and from whom."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from motherlode.analyses.itemsets.explain.index import (
    WORK_PER_CALL,
    Finder,
    SizedIndex,
    bitset_of,
    list_shared,
    places_of,
    shared_bits,
    suits_bitsets,
    take_up,
)
from motherlode.core.arrays import Int64s
from motherlode.core.checkpoints import checkpoint
from motherlode.core.table import Lists
from motherlode.kernels.bitsets import ONE, bit, count_members, holds
from motherlode.kernels.jit import inline, kernel, step
from motherlode.kernels.lists import clear, seek
from motherlode.kernels.pointers import Bits, Bytes, Ids, Struct, Words, dtype_of, struct
from motherlode.kernels.vectors import LANES, choose, count_bits, load, splat, store, total, where

COUNTED, VALUED, DETAILED = range(3)
"""How far to go: the support, then the contributions, then all the figures."""
# An itemset in one of so many transactions is summed by columns, if those are short enough to stay in cache.
DENSE_IS_ONE_IN = 8
LONGEST_COLUMN, COLUMN_CELLS = 1 << 17, 1 << 23


@struct
class Figures(Struct):
    """Of one itemset. All but `reach` are 0 if no transaction holds it."""

    support: int
    largest: int
    """Its greatest utility in one transaction."""
    richest: int
    """The first such transaction."""
    customers: int
    largest_by_customer: int
    reach: int
    """The transactions that hold any of its items."""


@struct
class Earning(Finder):
    depth: int
    utilities: Words
    contributions: Words
    figures: Figures
    totals: Words
    """Beside `found`: the itemset's utility there."""
    column_count: int
    columns: Words
    """The commonest items' utilities by place, each filled when it is first needed."""
    is_filled: Bytes
    seen: Bits
    """Empty between itemsets."""
    has_customers: int
    customer_of: Ids
    met_in: Ids
    """By customer: 1 + the last itemset that they bought."""
    spent: Words


def supports_of(index: SizedIndex, itemsets: Lists) -> Int64s:
    return _earn(index, itemsets, COUNTED, index.lines.utilities)[1]["support"].copy()


def worth_of(index: SizedIndex, itemsets: Lists, utilities: Int64s) -> Int64s:
    """`utilities` gives the worth of each line of the index."""
    return np.add.reduceat(_earn(index, itemsets, VALUED, utilities)[0], itemsets.offsets[:-1])


def earnings_of(index: SizedIndex, itemsets: Lists) -> tuple[Int64s, NDArray[Any]]:
    """Each item's utility in the transactions that hold its whole itemset, and each itemset's `Figures`."""
    return _earn(index, itemsets, DETAILED, index.lines.utilities)


def _earn(index: SizedIndex, itemsets: Lists, depth: int, utilities: Int64s) -> tuple[Int64s, NDArray[Any]]:
    places, customer_of = 64 * index.lookup.words, index.data.customer_ids if depth == DETAILED else None
    customers = 0 if customer_of is None else len(customer_of)
    dense = int(np.count_nonzero(index.support[: index.lookup.bitset_count] * DENSE_IS_ONE_IN >= places))
    column_count = min(dense, COLUMN_CELLS // places) if 0 < places <= LONGEST_COLUMN else 0
    state = Earning.over(
        index,
        itemsets,
        depth=depth,
        utilities=utilities,
        contributions=np.zeros(len(itemsets.flat), np.int64),
        figures=np.zeros(len(itemsets), dtype_of(Figures)),
        totals=np.empty(places, np.int64),
        column_count=column_count,
        columns=np.empty(column_count * places, np.int64),
        is_filled=np.zeros(column_count, np.uint8),
        seen=np.zeros(index.lookup.words, np.uint64),
        has_customers=customer_of is not None,
        customer_of=np.empty(0, np.int32) if customer_of is None else customer_of,
        met_in=np.zeros(customers, np.int32),
        spent=np.empty(customers, np.int64),
    )
    done = 0
    while done < len(itemsets):
        checkpoint()
        done = earn(state, done, len(itemsets))
    return state.held.contributions, state.held.figures


@kernel
def earn(state: Earning, start: int, stop: int) -> int:
    """Returns the itemset that it reached."""
    index, members, state.work = state.index, state.members, 0
    for row in range(start, stop):
        if state.work > WORK_PER_CALL:
            return row
        length, figures = take_up(state, row), state.figures[row]
        rarest = members[length - 1]
        if state.depth == COUNTED and suits_bitsets(index, rarest):
            figures.support = count_members(shared_bits(state, members, length), index.words)
            continue
        count = figures.support = list_shared(state, members, length, 0)
        if count and state.depth >= VALUED:
            if rarest < state.column_count and count * DENSE_IS_ONE_IN >= 64 * index.words:
                _add_columns(state, row, shared_bits(state, members, length), count)
            else:
                _add_lines(state, row, count)
            state.work += 4 * count * length
        if state.depth == DETAILED:
            figures.reach = _reach(state, length)
            if count:
                _find_largest(state, figures)
                _count_customers(state, row, figures)
    return stop


@inline
def _add_lines(state: Earning, row: int, count: int) -> None:
    index, found, totals = state.index, state.found, state.totals
    clear(totals, count)
    for entry in range(state.ends[row], state.ends[row + 1]):
        item, line, added = index.number[state.item_ids[entry]], 0, 0
        values, places = state.utilities + index.starts[item], places_of(index, item)
        has_bitset, end = item < index.bitset_count, index.support[item]
        bits, first_lines = bitset_of(index, item), index.first_lines + item * index.words
        for n in range(count):
            place = found[n]
            if has_bitset:
                line = first_lines[place >> 6] + count_bits(bits[place >> 6] & (bit(place) - ONE))
            else:
                line = seek(places, line, end, place)
            added += values[line]
            totals[n] += values[line]
        state.contributions[entry] = added


@inline
def _add_columns(state: Earning, row: int, held: Bits, count: int) -> None:
    index, found, totals, words = state.index, state.found, state.totals, state.index.words
    clear(totals, 64 * words)
    for entry in range(state.ends[row], state.ends[row + 1]):
        item, added = index.number[state.item_ids[entry]], splat(0)
        column = state.columns + 64 * words * item
        if not state.is_filled[item]:  # The places that lack the item are masked whenever they are read.
            values, places = state.utilities + index.starts[item], places_of(index, item)
            for line in range(index.support[item]):
                column[places[line]] = values[line]
            state.is_filled[item] = 1
        for word in range(words):
            bits = int(np.int64(held[word]))
            for shift in range(0, 64, LANES):
                place = 64 * word + shift
                lanes = where(bits >> shift, load(column + place))
                added = added + lanes
                store(totals + place, load(totals + place) + lanes)
        state.contributions[entry] = total(added)
    for n in range(count):
        totals[n] = totals[found[n]]


@inline
def _find_largest(state: Earning, figures: Figures) -> None:
    found, totals, transaction_at = state.found, state.totals, state.index.transaction_at
    largest, richest = totals[0], 64 * state.index.words
    for n in range(figures.support):
        largest = max(largest, totals[n])
    for n in range(figures.support):
        if totals[n] == largest:
            richest = min(richest, transaction_at[found[n]])
    figures.largest, figures.richest = largest, richest


@inline
def _count_customers(state: Earning, row: int, figures: Figures) -> None:
    """This turns `found` into customers."""
    if not state.has_customers:
        figures.customers, figures.largest_by_customer = figures.support, figures.largest
        return
    found, spent, met_in, count = state.found, state.spent, state.met_in, 0
    for n in range(figures.support):
        customer = found[n] = state.customer_of[state.index.transaction_at[found[n]]]
        is_new = met_in[customer] != row + 1
        spent[customer] = choose(is_new, 0, spent[customer]) + state.totals[n]
        met_in[customer], count = row + 1, count + is_new
    largest = spent[found[0]]
    for n in range(figures.support):
        largest = max(largest, spent[found[n]])
    figures.customers, figures.largest_by_customer = count, largest


@step
def _reach(state: Earning, length: int) -> int:
    """The common items' bitsets are joined, and then the rare items' lines are met one by one."""
    index, members, seen, joined = state.index, state.members, state.seen, state.shared
    words, commons, reach, covered = index.words, 0, 0, seen
    if members[0] < index.bitset_count:
        commons, reach, covered = 1, index.support[members[0]], bitset_of(index, members[0])
    while commons < length and suits_bitsets(index, members[commons]):
        bits, reach = bitset_of(index, members[commons]), 0
        for word in range(words):
            joined[word] = covered[word] | bits[word]
            reach += count_bits(joined[word])
        commons, covered = commons + 1, joined
    for n in range(commons, length):
        places = places_of(index, members[n])
        for line in range(index.support[members[n]]):
            place = places[line]
            reach += 1 - (holds(covered, place) | holds(seen, place))
            seen[place >> 6] |= bit(place)
        state.work += 2 * index.support[members[n]]
    for n in range(commons, length):
        places = places_of(index, members[n])
        for line in range(index.support[members[n]]):
            seen[places[line] >> 6] = 0
    state.work += commons * words
    return reach
