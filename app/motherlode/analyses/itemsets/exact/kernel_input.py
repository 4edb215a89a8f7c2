"""What the kernels are given: the data as plain arrays, and the demands on an itemset."""

import numpy as np

from motherlode.analyses.itemsets.closure import original_rows
from motherlode.analyses.itemsets.exact.collector import Bar
from motherlode.analyses.itemsets.exact.state import Demands
from motherlode.analyses.itemsets.problem import NO_FLOOR, Problem
from motherlode.core.errors import LimitError
from motherlode.core.messages import Message
from motherlode.core.money import MAX_TOTAL
from motherlode.core.spec_parts import MAX_COUNT

# A wide node numbers its entries in 32 bits, and each line may be a row of its own, with a header.
_MOST_LINES = MAX_COUNT // 2


class KernelInput:
    """The arrays that all threads read, and the source of each thread's `Demands`."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        data, spec = problem.data, problem.spec
        if len(data.item_ids) > _MOST_LINES:
            raise LimitError(
                Message(
                    "too_many_lines_to_mine",
                    "The exact miner takes at most {most:,} order lines.",
                    most=_MOST_LINES,
                )
            )
        self.original = original_rows(problem)
        self.utilities = np.ascontiguousarray(data.utilities, np.int64)
        self.longest = data.longest
        self.threads = spec.thread_count
        self._caps_length = problem.max_length < self.longest
        self._always_weighs = self._caps_length or spec.measure == "average_utility" or problem.by_category

        # A free column must be one whose omission can only lower an itemset's chances.
        self._may_be_free = np.full(data.item_count, not self._always_weighs, np.int32)
        if data.has_losses and not self._always_weighs:
            self._may_be_free[data.item_ids[data.utilities < 0]] = False

    def demands(self, bar: Bar | None) -> Demands:
        problem, spec = self.problem, self.problem.spec
        max_length = min(problem.max_length, self.longest)
        demands = Demands.posed(
            problem,
            credit=-int(problem.cost.min(initial=0)) * max_length,
            min_length=min(problem.min_length, max_length + 1),
            max_length=max_length,
            needs_utility=spec.measure != "support" or problem.floor != NO_FLOOR,
            caps_length=self._caps_length,
            may_be_free=self._may_be_free,
            tie_items=np.array(bar.items if bar else (), np.int32),
        )
        if bar and self._raise(demands, bar) and bar.crowded:
            demands.tie_length = len(bar.items)
        # Rows' bounds are never negative, so they cannot prune against a negative bar.
        below_zero = spec.measure == "utility" and demands.floor < 0 and problem.data.has_losses
        demands.weighs_columns = self._always_weighs or demands.tie_length > 0 or below_zero
        return demands

    def _raise(self, demands: Demands, bar: Bar) -> bool:
        """Raise the demands to the bar. False if they stay a little below it, to rule out overflow."""
        measure, length = self.problem.spec.measure, len(bar.items)
        if measure == "utility":
            demands.floor = max(demands.floor, bar.utility)
        elif measure == "support":
            demands.min_support = max(demands.min_support, bar.support)
        elif self.problem.data.absolute_units * (self.longest + 1) <= MAX_TOTAL:
            demands.average_total, demands.average_length = bar.utility, length
        else:
            safe = MAX_TOTAL // (self.longest + 1)
            if bar.utility // length >= -safe:
                demands.average_total, demands.average_length = min(bar.utility // length, safe), 1
            return False
        return True
