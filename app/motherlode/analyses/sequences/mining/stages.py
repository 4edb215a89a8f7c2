"""One search, in stages that each set a bar for the next.

A search for the k best starts with no bar, and may dive into the subsets of one long sequence for ages before
the bar catches up. So the short patterns of a few leading items come first, which often set nearly the
last bar at a small part of the cost. Then come those of all items, by length. The collector drops repeats.
"""

import time
from dataclasses import replace

import numpy as np

from motherlode.analyses.itemsets.problem import Problem
from motherlode.analyses.outcome import Findings
from motherlode.analyses.search.extensions import Extensions, from_shard, search_extensions
from motherlode.analyses.search.passes import Passes
from motherlode.analyses.sequences.mining.collector import SequenceCollector
from motherlode.analyses.sequences.mining.root import Root
from motherlode.analyses.sequences.mining.searcher import SequenceSearcher
from motherlode.core.arrays import Bools
from motherlode.core.control import Control
from motherlode.core.money import MAX_TOTAL
from motherlode.core.sequences import Sequences

_LEADING_ITEMS, _LEADING_LENGTH = 256, 3
_LENGTHS: tuple[int, ...] = (2, 4, 8, 16)
# A stage cannot pause, and is left to the last one if its search takes longer than this.
_SECONDS_A_STAGE = 2.0
_PROGRESS_A_STAGE = 0.05


class Stages:
    """A shard is of the last stage. Its first byte is the length that the earlier ones reached."""

    def __init__(self, problem: Problem, control: Control) -> None:
        self._problem, self._control, self._reached = problem, control, 0
        # The passes must not refer back to this, or the root would stay until garbage is collected.
        self._roots = roots = list[Root]()
        """Only that of the stage in hand."""
        self._passes: Passes[Extensions, SequenceCollector] = Passes(
            lambda collector: SequenceSearcher(roots[0], collector), problem.spec, problem.keep, control
        )
        self._sequences = Sequences.of(problem.data, problem.spec.thread_count)
        self._best = SequenceCollector(problem)

    def search(self, shard: bytes | None) -> Findings:
        problem, best, passes = self._problem, self._best, self._passes
        if shard:
            self._reached, best.bar = shard[0], from_shard(shard[1:])[1]
        elif not problem.overflows:
            self._search_early_stages()
        if passes.timed_out:
            return Findings(best.ranking(), "time_limit", passes.stats)
        tasks = self._begin(problem, gives_finds=not shard)
        found = search_extensions(
            passes, shard[1:] if shard else tasks, best, self._control, problem.overflows
        )
        return replace(found, remaining=tuple(bytes([self._reached]) + rest for rest in found.remaining))

    def _search_early_stages(self) -> None:
        problem, lengths = self._problem, _LENGTHS
        if problem.allowed.sum() > 2 * _LEADING_ITEMS:
            length = min(problem.max_length, _LEADING_LENGTH)
            self._finishes(replace(problem, allowed=_leading_items(problem), max_length=length))
            if self._best.count >= problem.keep:  # Then there is a bar for so short patterns already.
                lengths = tuple(longer for longer in lengths if longer > length)
        for length in lengths:
            if self._passes.timed_out or length >= problem.max_length:
                return
            if not self._finishes(replace(problem, max_length=length)):
                return
            self._reached = length

    def _begin(self, stage: Problem, gives_finds: bool = True) -> list[Extensions]:
        """Build the root of the stage's patterns that are longer than those reached."""
        self._roots.clear()  # First, as each may be as large as the data.
        shortest = max(stage.min_length, self._reached + 1)
        self._roots.append(root := Root(replace(stage, min_length=shortest), self._sequences, self._best.bar))
        if gives_finds:
            self._best.add(root.finds)
        return Extensions.whole(root.branches["code"].astype(np.int64))

    def _finishes(self, stage: Problem) -> bool:
        tasks, deadline = self._begin(stage), time.monotonic() + _SECONDS_A_STAGE
        left = self._passes.run(tasks, self._best, lambda: time.monotonic() > deadline, _PROGRESS_A_STAGE)
        self._best.raise_bar()
        return not left


def _leading_items(problem: Problem) -> Bools:
    """Those that make the most money, and those that are required."""
    data, leading = problem.data, np.zeros_like(problem.allowed)
    totals = np.zeros(data.item_count, np.int64)
    np.add.at(totals, data.item_ids, data.utilities)
    totals[~problem.allowed] = -MAX_TOTAL
    leading[np.argsort(-totals)[:_LEADING_ITEMS]] = leading[problem.required] = True
    return leading
