"""The passes that build the root, each over one thread's stretch of the customers."""

from motherlode.analyses.sequences.mining.branching import file_offers, make_offers, weigh
from motherlode.analyses.sequences.mining.pruning import note_missing, sift, tally_by_row
from motherlode.analyses.sequences.mining.state import Line, SequenceNode, SequenceSearch
from motherlode.kernels.jit import inline, shared
from motherlode.kernels.pointers import Bytes, Ids, Struct, Words, struct


@struct
class Histories(Struct):
    """A `Sequences`, with the items that may be mined."""

    offsets: Words
    step_offsets: Words
    item_ids: Ids
    utilities: Words
    allowed: Bytes
    later_buyer: Ids
    later_best: Words
    """By item, scratch. The first starts as -1."""


@struct
class CustomerStretch(Struct):
    """Its search has a draft of the empty pattern, which ends just before each customer's steps."""

    search: SequenceSearch
    histories: Histories
    first: int
    stop: int
    root: SequenceNode
    lines: Line
    first_line: int
    """Its part of the root's lines, and where that begins. The draft's places count from there."""
    first_branch: int
    branch_stop: int
    """The root's branches that it weighs."""


@shared
def lay_out(stretch: CustomerStretch) -> None:
    search, histories, lines = stretch.search, stretch.histories, stretch.lines
    terms = search.terms
    note_missing(search)
    for customer in range(stretch.first, stretch.stop):
        first_step, stop_step = histories.offsets[customer], histories.offsets[customer + 1]
        if stop_step - first_step < terms.min_steps:
            continue
        start = size = search.line_count
        for step in range(first_step, stop_step):
            for source in range(histories.step_offsets[step], histories.step_offsets[step + 1]):
                line, item = lines[size], histories.item_ids[source]
                line.value, line.item, line.step = histories.utilities[source], item, step
                size += histories.allowed[item]
        most, peak = _look_back(histories, customer, lines[start], size - start, terms.is_short)
        if terms.is_short:
            most = min(most, terms.conditions.max_length * peak)
        is_wanted = size > start
        for n in range(terms.required_count):
            is_wanted &= histories.later_buyer[terms.required[n]] == customer
        if is_wanted:
            end = search.ends[search.end_count]
            end.value, end.most, end.start, end.stop = 0, most, start, size
            end.step, end.customer = first_step - 1, customer
            search.end_count, search.line_count = search.end_count + 1, size


@inline
def _look_back(
    histories: Histories, customer: int, lines: Line, count: int, is_short: int
) -> tuple[int, int]:
    """Set `own` in one customer's lines, and return their positive value, and the greatest."""
    total = peak = 0
    for place in range(count - 1, -1, -1):
        line = lines[place]
        is_last = histories.later_buyer[line.item] != customer
        later = histories.later_best[line.item] if is_short and not is_last else 0
        own = max(line.value - later, 0)
        line.own = own | -is_last << 63
        histories.later_buyer[line.item], histories.later_best[line.item] = customer, later + own
        total, peak = total + max(line.value, 0), max(peak, line.value)
    return total, peak


@shared
def tally_lines(stretch: CustomerStretch) -> None:
    tally_by_row(stretch.search, stretch.lines, stretch.search.ends)


@shared
def sift_lines(stretch: CustomerStretch) -> None:
    sift(stretch.search, stretch.lines, stretch.search.ends, stretch.lines)


@shared
def count_offers(stretch: CustomerStretch) -> None:
    """Only their sums are kept. Making them again is quicker than finding the memory for them all."""
    for row in range(stretch.search.end_count):
        make_offers(stretch.search, stretch.lines, row, row + 1)


@shared
def file_ends(stretch: CustomerStretch) -> None:
    """The root has room for two ends to a line, and fills one at most. So each stretch has its own spare."""
    search, root, first_line = stretch.search, stretch.root, stretch.first_line
    for row in range(search.end_count):
        make_offers(search, stretch.lines, row, row + 1)
        file_offers(search, root, root.room + first_line, first_line)


@shared
def weigh_branches(stretch: CustomerStretch) -> None:
    """Those that can go on are left pending. The finds have one stem, which is empty."""
    root = stretch.root
    for n in range(stretch.first_branch, stretch.branch_stop):
        root.pending[n] = weigh(stretch.search, root, root.branches[n])
    stretch.search.stem_count = 1
