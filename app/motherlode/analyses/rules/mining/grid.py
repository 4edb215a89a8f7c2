"""A node's rows as a bitset for each frequent item, in which its whole subtree is counted.

On sparse data few rows merge, and copying them for each longer antecedent costs far more than intersecting
bitsets. Values are read only for the rules that are sure enough. A thread's path has one grid at most.
"""

import numpy as np

from motherlode.analyses.rules.mining.state import (
    GRID_WORDS,
    BitGrid,
    Branch,
    RuleNode,
    RuleSearch,
    add_to_promise,
)
from motherlode.kernels.bitsets import ONE, bit, count_members, count_shared
from motherlode.kernels.jit import inline, step
from motherlode.kernels.lists import clear, copy
from motherlode.kernels.pointers import UInt64
from motherlode.kernels.vectors import count_bits, lowest_bit

# The share of a grid's bits that are set. Below the first, rows are quicker to read. Above the second they
# soon merge, which pays unless they are few.
_SPARSEST, _DENSEST = 1 / 32, 1 / 4
_FEW = 128


@inline
def room_in_grid(search: RuleSearch, branch: Branch) -> int:
    """What a grid of the branch that was tallied needs for its values, or 0 if rows suit it better."""
    support, columns, room = search.support, search.frequent_count, 1
    words = (support + 63) >> 6
    if support > search.terms.grid_support or (columns + 1) * words > GRID_WORDS:
        return 0
    for n in range(columns):
        room += search.tallies[search.frequent[n]].support
    density, rows = room / (support * columns), branch.end - branch.first
    is_unmerged = density <= _DENSEST and support <= 2 * rows
    return room if support <= _FEW or (is_unmerged and density >= _SPARSEST) else 0


@step
def fill(search: RuleSearch, node: RuleNode, branch: Branch, child: RuleNode) -> None:
    """Make the grid of the branch that was tallied, with its values in `child`."""
    grid, words, first = search.grid, (search.support + 63) >> 6, 1
    column_of, cursors, bits, values = grid.column_of, search.cursors, grid.bits, child.values
    grid.words, grid.top, cursors[0] = words, search.depth + 1, 0
    for n in range(search.met_count):
        column_of[search.met[n]] = 0
    for n in range(search.frequent_count):
        column_of[search.frequent[n]], cursors[n + 1] = n + 1, first
        first += search.tallies[search.frequent[n]].support
    clear(bits, (search.frequent_count + 1) * words)
    number, items, old_values = 0, node.items, node.values
    for place in range(branch.first, branch.end):
        row = node.rows[node.holders[place].row]
        for repeat in range(row.weight):
            word, flag, is_first = bits + (number >> 6), bit(number), int(repeat == 0)
            grid.prefixes[number] = (row.prefix + node.holders[place].value) * is_first
            grid.weights[number] = row.weight
            for entry in range(row.start, row.end):
                column = column_of[items[entry]]
                word[column * words] |= flag
                values[cursors[column]] = old_values[entry] * is_first
                cursors[column] += column > 0
            number += 1
    first = 1
    for place in range(words, (search.frequent_count + 1) * words):
        grid.firsts[place] = first
        first += count_bits(bits[place])
    for n in range(words):
        grid.holding[n] = ~np.uint64(0)


@step
def tally_bits(search: RuleSearch, node: RuleNode, branch: Branch) -> None:
    """As `tally`, but with supports alone."""
    grid, items, tallies, frequent = search.grid, node.items, search.tallies, search.frequent
    words, bits, column_of, holding = grid.words, grid.bits, grid.column_of, grid.holding
    own, least, kept = bits + column_of[branch.item] * words, search.terms.min_support, 0
    for n in range(words):
        holding[n] = node.holding[n] & own[n]
    supports, item, offers, offer_count = search.cursors, branch.item, 0, node.offer_count
    # An antecedent that cannot grow has no use for the items that it cannot offer.
    count = offer_count if search.depth + 3 > search.terms.max_length else node.item_count
    for n in range(count):
        support = supports[kept] = count_shared(holding, bits + column_of[items[n]] * words, words)
        frequent[kept] = items[n]
        kept += (support >= least) & (items[n] != item)
        offers = kept if n < offer_count else offers
    for n in range(kept):
        tallies[frequent[n]].support = supports[n]
    search.support, search.frequent_count = count_members(holding, words), kept
    search.met_count, search.offer_count = count, offers
    search.work += count * (words + 2) // 2 + 30
    grid.has_worths = False


@step
def branch_out(search: RuleSearch, below: int, child: RuleNode) -> None:
    """As `build`, for a node in the grid."""
    count = kept = 0
    for n in range(search.frequent_count):
        item = child.items[kept] = child.branches[count].item = search.frequent[n]
        child.pending[count], is_branch = 1, search.terms.rank[item] < below
        count, kept = count + is_branch, kept + (is_branch | (n < search.promising_count))
    child.item_count, child.offer_count = kept, search.promising_count
    child.branch_count, child.next = count, 0
    copy(search.grid.holding, search.grid.words, child.holding)


@inline
def _value(search: RuleSearch, grid: BitGrid, item: int, word: int, rest: UInt64) -> int:
    """The item's value in the first of the rows in `rest`."""
    place = grid.column_of[item] * grid.words + word
    earlier = count_bits(grid.bits[place] & (rest - ONE) & ~rest)
    return search.nodes[grid.top].values[grid.firsts[place] + earlier]


@inline
def _shared(grid: BitGrid, item: int, word: int) -> UInt64:
    return grid.holding[word] & grid.bits[grid.column_of[item] * grid.words + word]


@step
def weigh(search: RuleSearch, item: int) -> None:
    """Give a tally its `value` and `prefix`."""
    grid, value, prefix = search.grid, 0, 0
    if not grid.has_worths:
        _find_worths(search, grid)
    for word in range(grid.words):
        rest = _shared(grid, item, word)
        while rest:
            value += _value(search, grid, item, word, rest)
            prefix += grid.worths[64 * word + lowest_bit(rest)]
            rest &= rest - ONE
    sums = search.tallies[item]
    sums.value, sums.prefix = value, prefix
    search.work += sums.support


@inline
def _find_worths(search: RuleSearch, grid: BitGrid) -> None:
    for word in range(grid.words):
        rest = grid.holding[word]
        while rest:
            number = 64 * word + lowest_bit(rest)
            worth = grid.prefixes[number]
            for depth in range(grid.top, search.depth + 1):
                worth += _value(search, grid, search.path[depth], word, rest)
            grid.worths[number] = worth
            rest &= rest - ONE
    grid.has_worths = True


@step
def count_promise(search: RuleSearch, item: int, level: float) -> None:
    """Its tally gets its `value` too."""
    grid, promise, total = search.grid, search.promises[item], 0
    for word in range(grid.words):
        rest = _shared(grid, item, word)
        while rest:
            value = _value(search, grid, item, word, rest)
            add_to_promise(promise, value, grid.weights[64 * word + lowest_bit(rest)], level)
            total += value
            rest &= rest - ONE
    search.tallies[item].value = total
    search.work += search.tallies[item].support
