"""The walk over antecedents: what each one reports, and whether longer ones can still give a rule."""

from motherlode.analyses.itemsets.conditions import categories_allow
from motherlode.analyses.rules.mining.bounds import is_beaten, may_reach_bar
from motherlode.analyses.rules.mining.grid import branch_out, fill, room_in_grid, tally_bits, weigh
from motherlode.analyses.rules.mining.nodes import build, forget, room_needed, tally
from motherlode.analyses.rules.mining.state import Branch, RuleFind, RuleNode, RuleSearch, is_wanted
from motherlode.analyses.search.tasks import FINISHED, NEEDS_MEMORY, OUTPUT_FULL, YIELDED
from motherlode.kernels.jit import inline, kernel, step
from motherlode.kernels.sorting import sort_ids

NO_BAR = -1e300
_NONE, _SEVERAL = -1, -2


@kernel
def advance(search: RuleSearch) -> int:
    """Take one branch at least, and go on until the work is spent or Python is needed."""
    while search.depth >= 0:
        node = search.nodes[search.depth]
        while node.next < node.branch_count and not node.pending[node.next]:
            node.next += 1
        if node.next == node.branch_count:
            search.depth -= 1
            continue
        if not _take(search, node, node.branches[node.next]):
            return NEEDS_MEMORY
        held = search.antecedent_ends[search.antecedent_count]
        if search.find_count >= search.find_limit or held >= search.antecedent_item_limit:
            return OUTPUT_FULL
        if search.work >= search.work_limit:
            return YIELDED
    return FINISHED


@inline
def _take(search: RuleSearch, node: RuleNode, branch: Branch) -> bool:
    """False, with nothing changed, if the child lacks room."""
    length, child = search.depth + 1, search.nodes[search.depth + 1]
    search.path[search.depth] = branch.item
    search.first_item = branch.item
    for n in range(search.depth):
        search.first_item = min(search.first_item, search.path[n])
    if is_beaten(search, length):
        node.next, search.candidates = node.next + 1, search.candidates + 1
        return True
    in_grid = node.item_count > 0
    if in_grid:
        tally_bits(search, node, branch)
    else:
        tally(search, node, branch)
    goes_on = _may_grow(search, length) and may_reach_bar(search, node, branch, length)
    new_grid = room_in_grid(search, branch) if goes_on and not in_grid else 0
    search.room_wanted = 0
    if goes_on:
        search.room_wanted = search.frequent_count + 1 if in_grid else new_grid or room_needed(search)
    fits = search.room_wanted <= child.room
    if fits:
        node.next += 1
        if not search.retracing:
            search.candidates += search.met_count
            _report(search, length, in_grid)
        if new_grid:
            fill(search, node, branch, child)
        if goes_on:
            if in_grid or new_grid:
                branch_out(search, search.terms.rank[branch.item], child)
            else:
                build(search, node, branch, search.terms.rank[branch.item], child)
            search.depth += 1
    forget(search)
    return fits


@inline
def _on_path(search: RuleSearch, length: int, item: int) -> bool:
    found = False
    for n in range(length):
        found |= search.path[n] == item
    return found


@inline
def _may_grow(search: RuleSearch, length: int) -> bool:
    terms, count = search.terms, search.frequent_count
    if count < 2 or length + 2 > terms.max_length or length + count < terms.min_length:
        return False
    rank, missing, passed = terms.rank[search.path[length - 1]], 0, 0
    for n in range(terms.required_count):
        item = terms.required[n]
        if not _on_path(search, length, item):
            if search.tallies[item].support < terms.min_support:
                return False
            missing += 1
            passed += terms.rank[item] > rank  # It can now only be the item that is offered.
    if passed > 1 or length + missing > terms.max_length:
        return False
    branches = 0
    for n in range(count):
        branches += terms.rank[search.frequent[n]] < rank
    return branches > 0 and length + branches + 1 >= terms.min_length


@inline
def _must_offer(search: RuleSearch, length: int) -> int:
    """The one required item that the antecedent lacks."""
    lacking = _NONE
    for n in range(search.terms.required_count):
        if not _on_path(search, length, search.terms.required[n]):
            lacking = search.terms.required[n] if lacking == _NONE else _SEVERAL
    return lacking


@step
def _report(search: RuleSearch, length: int, in_grid: bool) -> None:
    terms, base, only = search.terms, search.support, _must_offer(search, length)
    if length + 1 < terms.min_length or only == _SEVERAL:
        return
    first_item = search.first_item
    first, count, least = search.find_count, 0, base * terms.numerator + terms.strictly
    for n in range(search.offer_count):
        item = search.path[length] = search.frequent[n]
        sums = search.tallies[item]
        if sums.support * terms.denominator < least or (only != _NONE and item != only):
            continue
        if in_grid and (
            not terms.by_confidence or is_wanted(search, sums.support / base, length + 1, first_item)
        ):
            weigh(search, item)
        score = (sums.support if terms.by_confidence else sums.value) / base
        if is_wanted(search, score, length + 1, first_item) and _has_categories(search, length + 1):
            find = search.finds[first + count]
            find.score, find.then_utility, find.utility = score, sums.value, sums.value + sums.prefix
            find.antecedent, find.then = search.antecedent_count, item
            find.support, find.items_support = sums.support, base
            count += 1
    if count > terms.per_item:
        _move_best_to_front(search.finds[first], count, terms.per_item)
    if count:
        search.find_count += min(count, terms.per_item)
        end = search.antecedent_ends[search.antecedent_count]
        sort_ids(search.path, length, search.antecedent_items + end)
        search.antecedent_count += 1
        search.antecedent_ends[search.antecedent_count] = end + length


@inline
def _has_categories(search: RuleSearch, length: int) -> bool:
    conditions = search.terms.conditions
    return not conditions.by_category or categories_allow(conditions, search.path, length, search.path, 0)


@inline
def _is_better(one: RuleFind, other: RuleFind) -> bool:
    return one.score > other.score or (one.score == other.score and one.then < other.then)


@step
def _move_best_to_front(finds: RuleFind, count: int, keep: int) -> None:
    """They are kept as a heap with the worst on top. `finds[count]` is spare."""
    for n in range(keep // 2 - 1, -1, -1):
        finds[count] = finds[n]
        _sink(finds, keep, n, finds[count])
    for n in range(keep, count):
        if _is_better(finds[n], finds[0]):
            _sink(finds, keep, 0, finds[n])


@inline
def _sink(heap: RuleFind, count: int, place: int, find: RuleFind) -> None:
    while 2 * place + 1 < count:
        child = 2 * place + 1
        child += child + 1 < count and _is_better(heap[child], heap[child + 1])
        if _is_better(heap[child], find):
            break
        heap[place], place = heap[child], child
    heap[place] = find
