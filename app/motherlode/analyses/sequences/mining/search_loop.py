"""The kernels that Python calls: one lays out the data and builds the root, and one searches for a while."""

from motherlode.analyses.search.tasks import FINISHED, NEEDS_MEMORY, OUTPUT_FULL, YIELDED
from motherlode.analyses.sequences.mining.branching import branch_out
from motherlode.analyses.sequences.mining.pruning import draft
from motherlode.analyses.sequences.mining.state import Line, SequenceNode, SequenceSearch, least_wanted
from motherlode.kernels.jit import inline, kernel
from motherlode.kernels.pointers import Bytes, Ids, Struct, Words, struct


@struct
class Histories(Struct):
    """A `Sequences`, with the items that may be mined."""

    count: int
    offsets: Words
    step_offsets: Words
    item_ids: Ids
    utilities: Words
    allowed: Bytes
    later_buyer: Ids
    later_best: Words
    """By item, scratch. The first starts as -1."""


@kernel
def build_root(search: SequenceSearch, histories: Histories, whole: SequenceNode, root: SequenceNode) -> None:
    """`whole` gets one branch: the empty pattern, which ends just before each customer's steps.

    It has the root's lines, which are sifted in place.
    """
    if not histories.count:
        return
    terms, branch = search.terms, whole.branches[0]
    for customer in range(histories.count):
        first_step, stop_step = histories.offsets[customer], histories.offsets[customer + 1]
        if stop_step - first_step < terms.min_steps:
            continue
        start = size = branch.size
        for step in range(first_step, stop_step):
            for source in range(histories.step_offsets[step], histories.step_offsets[step + 1]):
                line, item = whole.lines[size], histories.item_ids[source]
                line.value, line.item, line.step = histories.utilities[source], item, step
                size += histories.allowed[item]
        most, peak = _look_back(histories, customer, whole.lines[start], size - start, terms.is_short)
        if terms.is_short:
            most = min(most, terms.conditions.max_length * peak)
        is_wanted = size > start
        for n in range(terms.required_count):
            is_wanted &= histories.later_buyer[terms.required[n]] == customer
        if is_wanted:
            end = whole.ends[branch.end]
            end.value, end.most, end.start, end.stop = 0, most, start, size
            end.step, end.customer = first_step - 1, customer
            branch.end, branch.size = branch.end + 1, size
    if draft(search, whole, branch, root.lines):
        branch_out(search, root)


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


@kernel
def advance(search: SequenceSearch) -> int:
    while search.depth >= 0:
        depth = search.depth
        node, child = search.nodes[depth], search.nodes[depth + 1]
        while node.next < node.branch_count and not node.pending[node.next]:
            node.next += 1
        if node.next == node.branch_count:
            search.depth -= 1
            continue
        if not node.room:
            search.room_wanted = 0
            return NEEDS_MEMORY
        branch = node.branches[node.next]
        if branch.bound >= least_wanted(search, depth + 2):
            if child.room < branch.size:
                search.room_wanted = branch.size
                return NEEDS_MEMORY
            search.path[depth], search.path_items[depth] = branch.code, branch.code >> 1
            search.length, child.steps = depth + 1, node.steps + (branch.code & 1)
            if draft(search, node, branch, child.lines):
                branch_out(search, child)
                search.depth += 1
        node.pending[node.next] = 0
        search.candidates += 1
        if search.find_count >= search.find_limit or search.stem_ends[search.stem_count] >= search.stem_limit:
            return OUTPUT_FULL
        if search.work >= search.work_limit:
            return YIELDED
    return FINISHED
