"""Tallying the items beside an antecedent, and building its node."""

import numpy as np

from motherlode.analyses.rules.mining.state import (
    BRANCH,
    DROPPED,
    KEPT,
    Branch,
    ItemTally,
    RuleNode,
    RuleSearch,
)
from motherlode.kernels.jit import inline, step
from motherlode.kernels.lists import clear
from motherlode.kernels.vectors import prefetch

_AHEAD = 6
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@step
def tally(search: RuleSearch, node: RuleNode, branch: Branch) -> None:
    """Sum up the rows of a branch, and list the items that are frequent in them. Only those keep a tally."""
    sum_rows(search, node, branch)
    terms, tallies, met = search.terms, search.tallies, search.met
    frequent, kept, least = search.frequent, 0, terms.min_support
    for n in range(search.met_count):
        item, sums = met[n], tallies[met[n]]
        often = sums.support >= least and sums.customers >= terms.min_customers
        if often and item != branch.item and terms.rank[item] >= 0:
            frequent[kept] = item
            kept += 1
        else:
            _reset(sums)
    search.frequent_count = search.offer_count = kept


@inline
def sum_rows(search: RuleSearch, node: RuleNode, branch: Branch) -> None:
    rows, holders, items, values = node.rows, node.holders, node.items, node.values
    tallies, met, count, support, work = search.tallies, search.met, 0, 0, 0
    for place in range(branch.first, branch.end):
        _fetch_ahead(node, place, branch.end - 1)
        row = rows[holders[place].row]
        weight, prefix, start, end = row.weight, row.prefix + holders[place].value, row.start, row.end
        support += weight
        work += end - start
        for entry in range(start, end):
            sums = tallies[items[entry]]
            met[count] = items[entry]
            count += sums.rows == 0
            sums.rows += 1
            sums.support += weight
            sums.value += values[entry]
            sums.prefix += prefix
    search.support, search.met_count = support, count
    search.work += 2 * work + 30
    if search.terms.min_customers:
        _count_customers(search, node, branch)


@inline
def _fetch_ahead(node: RuleNode, place: int, last: int) -> None:
    """Start loading later rows, which in large data lie far apart."""
    prefetch(node.rows[node.holders[min(place + 2 * _AHEAD, last)].row])
    start = node.rows[node.holders[min(place + _AHEAD, last)].row].start
    prefetch(node.items + start)
    prefetch(node.values + start)
    prefetch(node.values + (start + 8))


@inline
def _count_customers(search: RuleSearch, node: RuleNode, branch: Branch) -> None:
    for place in range(branch.first, branch.end):
        row = node.rows[node.holders[place].row]
        for entry in range(row.start, row.end):
            sums = search.tallies[node.items[entry]]
            sums.customers += (sums.customers == 0) | (sums.last_customer != row.customer)
            sums.last_customer = row.customer


@inline
def forget(search: RuleSearch) -> None:
    tallies, frequent = search.tallies, search.frequent
    for n in range(search.frequent_count):
        _reset(tallies[frequent[n]])


@inline
def _reset(sums: ItemTally) -> None:
    sums.value = sums.prefix = sums.rows = sums.support = sums.customers = sums.last_customer = 0


@inline
def room_needed(search: RuleSearch) -> int:
    room = 1
    for n in range(search.frequent_count):
        room += search.tallies[search.frequent[n]].rows
    return room


@step
def build(search: RuleSearch, node: RuleNode, branch: Branch, below: int, child: RuleNode) -> None:
    """Make `child` of the branch that was tallied. Its own branches are the frequent items ranked `below`."""
    standing, cursors, count, first = search.standing, search.cursors, 0, 0
    for n in range(search.frequent_count):
        item = search.frequent[n]
        standing[item] = KEPT if n < search.promising_count else DROPPED
        if search.terms.rank[item] < below:
            standing[item], cursors[item] = BRANCH, first
            child.branches[count].item, child.branches[count].first = item, first
            child.pending[count] = 1
            first += search.tallies[item].rows
            count += 1
    child.item_count, child.branch_count, child.next = 0, count, 0
    file_holders(search, child, 0, project(search, node, branch, child, 0, 0))
    for n in range(count):
        child.branches[n].end = cursors[child.branches[n].item]
    for n in range(search.frequent_count):
        standing[search.frequent[n]] = DROPPED


@inline
def file_holders(search: RuleSearch, node: RuleNode, first: int, stop: int) -> None:
    """List these rows under each branch's item that they hold, at its cursor."""
    standing, cursors = search.standing, search.cursors
    rows, holders, items, values = node.rows, node.holders, node.items, node.values
    for number in range(first, stop):
        for entry in range(rows[number].start, rows[number].end):
            item = items[entry]
            if standing[item] == BRANCH:
                holder = holders[cursors[item]]
                holder.row, holder.value = number, values[entry]
                cursors[item] += 1


@inline
def project(
    search: RuleSearch, node: RuleNode, branch: Branch, child: RuleNode, first_row: int, first_entry: int
) -> int:
    """Copy the rows that some branch of the child needs, merging equal ones. Returns where they stop."""
    standing, slots, size = search.standing, search.slots, 4
    while size < 2 * (branch.end - branch.first):
        size *= 2
    clear(slots, size)
    old_items, old_values, items, values = node.items, node.values, child.items, child.values
    count, start = first_row, first_entry
    for place in range(branch.first, branch.end):
        source, end, marks = node.rows[node.holders[place].row], start, 0
        for entry in range(source.start, source.end):
            item = items[end] = old_items[entry]
            values[end] = old_values[entry]
            marks |= standing[item]
            end += standing[item] != DROPPED
        if not marks & BRANCH:
            continue
        code = np.uint64(source.customer)
        for entry in range(start, end):
            code = (code + np.uint64(items[entry] + 1)) * _MIXER
        slot = int(np.int64(code >> np.uint64(32))) & (size - 1)
        while slots[slot] and not _is_same(child, slots[slot] - 1, start, end, source.customer):
            slot = (slot + 1) & (size - 1)
        prefix = source.prefix + node.holders[place].value
        if slots[slot]:
            row = child.rows[slots[slot] - 1]
            row.weight += source.weight
            row.prefix += prefix
            merged = values + row.start
            for n in range(end - start):
                merged[n] += values[start + n]
        else:
            row = child.rows[count]
            row.start, row.end, row.prefix = start, end, prefix
            row.weight, row.customer = source.weight, source.customer
            count, start = count + 1, end
            slots[slot] = count
    return count


@inline
def _is_same(node: RuleNode, number: int, start: int, end: int, customer: int) -> bool:
    row, items = node.rows[number], node.items
    if row.end - row.start != end - start or row.customer != customer:
        return False
    differences, known = 0, items + row.start
    for n in range(end - start):
        differences |= known[n] ^ items[start + n]
    return differences == 0
