"""Whether an itemset beats chance, and by how much. `expectation.py` defines E(i) and affinity.

For an itemset of k items with support s, and v(i) the value of item i in its transactions less the largest:

    gain = k * the least of v(i) * (1 - E(i) / s)

Every sum here runs in the order of the data, so a figure does not depend on how the search reached it.
"""

import math

from motherlode.analyses.itemsets import expectation
from motherlode.analyses.itemsets.conditions import Conditions, count_customers
from motherlode.analyses.itemsets.expectation import joining
from motherlode.analyses.itemsets.gain.ranked_items import RankedItems
from motherlode.kernels.bitsets import holds, list_members
from motherlode.kernels.jit import inline, step
from motherlode.kernels.lists import clear, copy, seek
from motherlode.kernels.pointers import Bits, Doubles, Ids, Struct, Words, struct

MOST_VERDICT_BITS = 18
_JUST_BELOW = 1 - 1e-9
_SCRAMBLER = 0x2545F4914F6CDD1D

surprise = step(expectation.surprise)


@struct
class Judge(Struct):
    """One thread's means of judging."""

    items: RankedItems
    conditions: Conditions
    has_customers: int
    work: int
    holders: Ids
    """What `intersect` found."""
    bits: Bits
    pair: Ids
    band_room: Doubles
    """By band: the other lines in the transactions of the item that `size_up` was last given."""
    verdict_bits: int
    verdicts: Words
    """Recent pairs, each as twice its key plus 1 if it beats chance. A collision only costs a second test."""


@inline
def support_of(items: RankedItems, item: int) -> int:
    return items.by_item.offsets[item + 1] - items.by_item.offsets[item]


@step
def intersect(judge: Judge, itemset: Ids, length: int, skipped: int) -> int:
    """List in `holders` the transactions that hold the itemset but for place `skipped`, and count them."""
    items, lists, holders, rarest = judge.items, judge.items.by_item, judge.holders, -1
    for n in range(length):
        if n != skipped and (rarest < 0 or support_of(items, itemset[n]) < support_of(items, rarest)):
            rarest = itemset[n]
    count, words, as_bits = support_of(items, rarest), items.words, True
    for n in range(length):
        as_bits &= n == skipped or items.bitset_row[itemset[n]] >= 0
    if as_bits and 4 * count > words:
        bits = judge.bits
        copy(items.bitsets + items.bitset_row[rarest] * words, words, bits)
        for n in range(length):
            if n != skipped and itemset[n] != rarest:
                own = items.bitsets + items.bitset_row[itemset[n]] * words
                for word in range(words):
                    bits[word] &= own[word]
        judge.work += words
        return list_members(bits, words, holders)
    judge.work += count * length
    copy(lists.members + lists.offsets[rarest], count, holders)
    for n in range(length):
        item, kept = itemset[n], 0
        if n == skipped or item == rarest:
            continue
        place, end, row = lists.offsets[item], lists.offsets[item + 1], items.bitset_row[item]
        for r in range(count):
            transaction = holders[kept] = holders[r]
            if row >= 0:
                kept += holds(items.bitsets + row * words, transaction)
            else:
                place = seek(lists.members, place, end, transaction)
                kept += place < end and lists.members[place] == transaction
        count = kept
    return count


@inline
def _chance_in(items: RankedItems, size: int, others: int, item: int) -> float:
    return float(joining(size, others, items.rates[item * items.band_count + items.band_of[size]]))


@step
def _expected_beside(judge: Judge, item: int, other: int) -> float:
    by_size, expected = judge.items.by_size, 0.0
    for entry in range(by_size.offsets[other], by_size.offsets[other + 1]):
        expected += by_size.values[entry] * _chance_in(judge.items, by_size.members[entry], 1, item)
    judge.work += by_size.offsets[other + 1] - by_size.offsets[other]
    return expected


@step
def expected_support(judge: Judge, itemset: Ids, length: int, place: int) -> float:
    """E(i), for the item at `place`."""
    items, item = judge.items, itemset[place]
    if length == 2:
        return _expected_beside(judge, item, itemset[1 - place])
    count, expected = intersect(judge, itemset, length, place), 0.0
    for n in range(count):
        expected += _chance_in(items, items.sizes[judge.holders[n]], length - 1, item)
    judge.work += 2 * count
    return expected


@inline
def customers_of(judge: Judge, transactions: Ids, count: int) -> int:
    return count_customers(judge.conditions, transactions, count, count) if judge.has_customers else count


@step
def beats_chance(judge: Judge, length: int, support: int, expected: float, customers: int) -> bool:
    if expected >= support:
        return False
    mean, needed = customers * expected / support, judge.items.needed[length]
    # The tail is at least its first term, which Stirling's formula bounds. That settles most itemsets.
    if mean - customers + customers * math.log(customers / mean) + 1 + math.log(customers) / 2 <= needed:
        return False
    return bool(surprise(customers, mean) > needed)


@step
def pair_could_beat_chance(judge: Judge, one: int, other: int, support: int, customers: int) -> bool:
    """Fewer customers make a pair less surprising, so their number may be overstated."""
    if not beats_chance(judge, 2, support, _expected_beside(judge, other, one), customers):
        return False
    return beats_chance(judge, 2, support, _expected_beside(judge, one, other), customers)


@step
def size_up(judge: Judge, item: int) -> None:
    items, by_size = judge.items, judge.items.by_size
    clear(judge.band_room, items.band_count)
    for entry in range(by_size.offsets[item], by_size.offsets[item + 1]):
        size = by_size.members[entry]
        judge.band_room[items.band_of[size]] += by_size.values[entry] * (size - 1)


@inline
def companion_could_beat_chance(judge: Judge, item: int, other: int, support: int) -> bool:
    """Of the item that was sized up. A bound on E(other), by band and not by size, settles most pairs."""
    items, least = judge.items, 0.0
    rates = items.rates + other * items.band_count
    for band in range(items.band_count):
        least += judge.band_room[band] * min(rates[band], items.band_caps[band])
    if least > 0 and not beats_chance(judge, 2, support, least * _JUST_BELOW, support):
        return False
    return pair_could_beat_chance(judge, item, other, support, support)


@step
def pair_beats_chance(judge: Judge, one: int, other: int) -> bool:
    key = max(one, other) * judge.items.count + min(one, other)
    slot = (key * _SCRAMBLER) >> (64 - judge.verdict_bits) & ((1 << judge.verdict_bits) - 1)
    if judge.verdicts[slot] >> 1 != key:
        judge.pair[0], judge.pair[1] = one, other
        support = intersect(judge, judge.pair, 2, -1)
        customers = customers_of(judge, judge.holders, support)
        judge.verdicts[slot] = 2 * key + pair_could_beat_chance(judge, one, other, support, customers)
    return judge.verdicts[slot] & 1 == 1


@step
def longest_surprise(judge: Judge, item: int, transactions: Ids, count: int, shortest: int, most: int) -> int:
    """The greatest length up to `most` at which an itemset with `item`, in some of these, could beat chance.

    A transaction that the item joins with chance p adds at most p - 1 - ln p to the surprise. In very large
    baskets that is little, and long itemsets need much, which is what ends a search with no `max_length`.
    """
    items, slack = judge.items, 1 + math.log(count) / 2
    while most > shortest:
        at_length = at_any = slack
        for n in range(count):
            size = items.sizes[transactions[n]]
            if size > shortest:
                chance = _chance_in(items, size, min(most, size) - 1, item)
                adds = chance - 1 - math.log(chance)
                at_length, at_any = at_length + adds * (size >= most), at_any + adds
        judge.work += 8 * count
        if at_length > items.needed[most]:
            break
        most -= 1
        while most > shortest and at_any <= items.needed[most]:
            most -= 1
    return most
