"""Pruning a branch's items before it is drafted, where a node has so few that a row's are a bit mask.

The rounds are those of `pruning.py`, on vectors. They take an item's value over the whole of the parent's
row, so repeats only make them weaker. Most branches die here, at a fraction of the cost of a draft.
Two columns share a word, so values are rounded up to a unit in which the data's total fits half of one.
"""

from motherlode.analyses.sequences.mining.rows import line_up
from motherlode.analyses.sequences.mining.state import (
    MASK_WORDS,
    MOST_COLUMNS,
    MOST_TABLED_ROWS,
    Extension,
    SequenceNode,
    SequenceSearch,
    least_wanted,
)
from motherlode.kernels.jit import inline, step
from motherlode.kernels.lists import clear, copy
from motherlode.kernels.pointers import Words
from motherlode.kernels.vectors import (
    ID_LANES,
    LANES,
    choose,
    halves_at_least,
    load,
    splat,
    splat_halves,
    total,
    where_halves,
)

# Of the table, for the 64 columns of one word of a mask.
WORDS_A_MASK = 32
_HALF = 2**31 - 1


@inline
def _mask_words(columns: int) -> int:
    return (columns + 63) >> 6


@inline
def _rounded_up(value: int, shift: int) -> int:
    return -(-max(value, 0) >> shift)


@step
def tabulate(search: SequenceSearch, node: SequenceNode) -> bool:
    """Give the draft's items columns, and sum each row's values by column. False if that would not pay."""
    columns, rows, shift = search.item_count, search.row_count, search.terms.unit_shift
    if (
        columns > MOST_COLUMNS
        or rows > MOST_TABLED_ROWS
        or rows * columns > search.terms.cells_a_line * search.line_count
    ):
        return False
    column_of, table, lines, ends = search.column_of, search.table, node.lines, search.ends
    words, later = _mask_words(columns), search.later
    for column in range(columns):
        column_of[node.items[column]] = column
    clear(table, rows * words * WORDS_A_MASK)
    width, table_row, opens_row = words * WORDS_A_MASK, search.table_row, search.opens_row
    line_up(search, ends)
    row, stop = -width, 0
    for n in range(search.end_count):
        row, stop = row + (width & -(ends[n].stop != stop)), ends[n].stop
        table_row[ends[n].customer] = row
    a = b = c = d = 0  # The MASK_WORDS, in registers.
    for place in range(search.line_count - 1, -1, -1):
        column, goes_on = column_of[lines[place].item], opens_row[place] - 1
        table[row + (column >> 1)] += _rounded_up(lines[place].value, shift) << 32 * (column & 1)
        if words == 1:
            later[place] = a = a | 1 << column
        else:
            word, bit, mask = column >> 6, 1 << (column & 63), later + MASK_WORDS * place
            a, b = a | bit & -(word == 0), b | bit & -(word == 1)
            c, d = c | bit & -(word == 2), d | bit & -(word == 3)
            mask[0], mask[1], mask[2], mask[3] = a, b, c, d
        a, b, c, d, row = a & goes_on, b & goes_on, c & goes_on, d & goes_on, row - (width & ~goes_on)
    return True


@step
def find_useful(search: SequenceSearch, node: SequenceNode, branch: Extension, useful: Words) -> bool:
    """Set the bits of the columns that a wanted pattern of this branch may hold. False if there is none."""
    words = _mask_words(node.item_count)
    # Most nodes have one word, and a constant makes their loops much shorter.
    return (
        _rounds(search, node, branch, useful, 1)
        if words == 1
        else _rounds(search, node, branch, useful, words)
    )


@inline
def _rounds(search: SequenceSearch, node: SequenceNode, branch: Extension, useful: Words, words: int) -> bool:
    count, bound = _list_rows(search, node, branch, words)
    wanted = least_wanted(search, search.length + 2)
    for word in range(words):
        columns = node.item_count - 64 * word
        useful[word] = -1 if columns >= 64 else (1 << columns) - 1
    while bound >= wanted:
        search.work += 4 * count * words
        dropped = 0
        for word in range(words):
            if useful[word]:
                short = useful[word] & ~_reaching(search, count, word, wanted)
                dropped, useful[word] = dropped | short, useful[word] ^ short
        if not dropped:
            branch.bound = min(branch.bound, bound)
            return True
        bound = wanted + _lower_bounds(search, count, words, useful, bound - wanted)
    return False


@inline
def _list_rows(search: SequenceSearch, node: SequenceNode, branch: Extension, words: int) -> tuple[int, int]:
    """Returns their number and their `most`. Going backwards leaves each row with its first end's mask."""
    rows, ends, later, masks, table_row = (
        search.masked_rows,
        node.ends,
        search.later,
        search.masks,
        search.table_row,
    )
    last, stop, value, most, bound, shift = -1, 0, 0, 0, 0, search.terms.unit_shift
    for n in range(branch.end - 1, branch.first - 1, -1):
        end = ends[n]
        is_new, stop = end.stop != stop, end.stop
        before, last = choose(is_new, 0, most), last + is_new
        value, most = max(choose(is_new, end.value, value), end.value), max(before, end.most)
        row, mask, bound = rows[last], masks + MASK_WORDS * last, bound + most - before
        if words == 1:
            mask[0] = later[end.start]
        else:
            copy(later + MASK_WORDS * end.start, MASK_WORDS, mask)
        row.start, row.value, row.most = table_row[end.customer], value, most
        row.rounded = _rounded_up(most, shift)
    return last + 1, bound


@inline
def _reaching(search: SequenceSearch, count: int, word: int, wanted: int) -> int:
    """The bits of those of one word's columns whose rows may be worth enough."""
    rows, masks = search.masked_rows, search.masks + word
    a = b = c = d = splat(0)
    for n in range(count):
        mask, most = masks[MASK_WORDS * n], splat_halves(rows[n].rounded)
        a, b = a + where_halves(mask, most), b + where_halves(mask >> ID_LANES, most)
        c, d = c + where_halves(mask >> 2 * ID_LANES, most), d + where_halves(mask >> 3 * ID_LANES, most)
    least = splat_halves(min(_rounded_up(wanted, search.terms.unit_shift), _HALF))
    low = halves_at_least(a, least) | halves_at_least(b, least) << ID_LANES
    return low | (halves_at_least(c, least) | halves_at_least(d, least) << ID_LANES) << 2 * ID_LANES


@inline
def _lower_bounds(search: SequenceSearch, count: int, words: int, useful: Words, spare: int) -> int:
    """Count only the useful columns in each row's `most`. Returns what is left of `spare`, or any loss."""
    rows, masks, table, shift = search.masked_rows, search.masks, search.table, search.terms.unit_shift
    for n in range(count):
        row, rest, held = rows[n], splat(0), 0
        for word in range(words):
            mask, cells = (
                masks[MASK_WORDS * n + word] & useful[word],
                table + (row.start + WORDS_A_MASK * word),
            )
            held |= mask
            for part in range(4):
                rest += where_halves(mask >> part * ID_LANES, load(cells + part * LANES))
        halves = total(rest)
        most = max(row.value + ((halves >> 32) + (halves & _HALF) << shift), 0)
        most = choose(held, min(row.most, most), 0)
        spare -= row.most - most
        row.most, row.rounded = most, _rounded_up(most, shift)
        if spare < 0:
            break
    return spare
