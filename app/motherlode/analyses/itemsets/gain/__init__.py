"""The exact miner for `measure: gain`. `search_loop.py` explains the search, and `judging.py` the measure."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from motherlode.analyses.itemsets.gain import ranked_items, search_loop
from motherlode.analyses.itemsets.gain.collector import GainCollector, best_first
from motherlode.analyses.itemsets.gain.searcher import GainSearcher
from motherlode.analyses.itemsets.problem import Problem
from motherlode.analyses.outcome import Findings
from motherlode.analyses.search.extensions import Extensions, search_extensions
from motherlode.analyses.search.passes import Passes
from motherlode.core.control import Control
from motherlode.core.itemsets import Itemsets
from motherlode.kernels.jit import announcing_compilation


def search(problem: Problem, control: Control, shard: bytes | None = None) -> Findings:
    with announcing_compilation(control):
        warm_up()
    control.phase = "preparing"
    passes: Passes[Extensions, GainCollector] = Passes(
        lambda collector: GainSearcher(problem, items, collector), problem.spec, problem.keep, control
    )
    items = ranked_items.build(problem)
    collector = GainCollector(problem.keep, problem.least_gain)
    return search_extensions(passes, shard or _whole(problem, items), collector, control, problem.overflows)


def merge(problem: Problem, parts: Iterable[Findings]) -> Findings:
    return GainCollector(problem.keep, problem.least_gain).merge(parts, problem.overflows)


@cache
def warm_up() -> None:
    """Run every kernel on nothing, so that compiling them is neither a surprise nor part of a time limit."""
    ranked_items.warm_up()
    search_loop.advance(search_loop.GainSearch())
    tied = np.ones(2, np.int64)
    best_first(Itemsets(np.arange(3), np.arange(2, dtype=np.int32), tied, tied), tied, 1)


def _whole(problem: Problem, items: ranked_items.RankedItems) -> list[Extensions]:
    if required := list(range(items.optional_count, items.count)):
        fits = len(required) <= min(problem.data.longest, items.longest)
        return Extensions.whole(np.array(required[-1:]), required[:-1]) if fits else []
    return Extensions.whole(np.arange(items.count))
