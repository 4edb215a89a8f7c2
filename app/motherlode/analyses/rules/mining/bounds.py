"""Which items a longer antecedent could still offer in a rule that reaches the bar.

Such a rule's transactions are some of the rows that hold the item now, since rows are never split again, and
there are `min_support` of them at least. Its expected utility is no more than the item's mean value in them.
"""

from motherlode.analyses.rules.mining.grid import count_promise
from motherlode.analyses.rules.mining.state import Branch, RuleNode, RuleSearch, add_to_promise, is_wanted
from motherlode.kernels.jit import inline, step

# Any level gives a bound. This share of the bar gave the best on real sales.
_LEVEL = 0.6
_ROUNDING = 1 + 1e-6


@inline
def is_beaten(search: RuleSearch, length: int) -> bool:
    """Whether enough certain rules are held to beat all of this antecedent's, and of longer ones."""
    return search.terms.by_confidence != 0 and not is_wanted(search, 1.0, length + 1, search.first_item)


@step
def may_reach_bar(search: RuleSearch, node: RuleNode, branch: Branch, length: int) -> bool:
    """Move the promising items to the front of `frequent`. False if there is none.

    A longer antecedent may have any first item.
    """
    terms, frequent, shortest = search.terms, search.frequent, max(length + 2, search.terms.min_length)
    search.promising_count = search.offer_count
    if terms.by_confidence:
        return search.offer_count > 0 and is_wanted(search, 1.0, shortest, 0)
    if is_wanted(search, 0.0, shortest, 0):
        return search.offer_count > 0
    level, count = _LEVEL * search.bar, 0
    for n in range(search.offer_count):
        promise = search.promises[frequent[n]]
        promise.best = promise.excess = 0.0
        if node.item_count:
            count_promise(search, frequent[n], level)
    if not node.item_count:
        _sum_promises(search, node, branch, level)
    for n in range(search.offer_count):
        if is_wanted(search, _most_expected(search, frequent[n], level), shortest, 0):
            frequent[count], frequent[n] = frequent[n], frequent[count]
            count += 1
    search.promising_count = count
    return count > 0


@inline
def _sum_promises(search: RuleSearch, node: RuleNode, branch: Branch, level: float) -> None:
    promises, items, values = search.promises, node.items, node.values
    for place in range(branch.first, branch.end):
        row = node.rows[node.holders[place].row]
        weight = row.weight
        for entry in range(row.start, row.end):
            add_to_promise(promises[items[entry]], values[entry], weight, level)


@inline
def _most_expected(search: RuleSearch, item: int, level: float) -> float:
    """A mean is at most the best row's, and at most any level plus the excess spread over the fewest."""
    terms, promise = search.terms, search.promises[item]
    most = min(promise.best, (level + promise.excess / terms.min_support) * _ROUNDING)
    if not terms.has_losses:
        most = min(most, search.tallies[item].value / terms.min_support)
    return most if terms.fits_floats else most * _ROUNDING
