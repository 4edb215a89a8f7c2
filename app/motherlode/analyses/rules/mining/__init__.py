"""The exact miner of rules, as a `registry.Miner`. `state.py` explains the search."""

from collections.abc import Iterable
from functools import cache

from motherlode.analyses.itemsets import explain
from motherlode.analyses.itemsets.problem import Problem
from motherlode.analyses.outcome import Findings
from motherlode.analyses.rules.mining import root, search_loop
from motherlode.analyses.rules.mining.collector import RuleCollector
from motherlode.analyses.rules.mining.searcher import RuleSearcher
from motherlode.analyses.rules.mining.state import RuleSearch
from motherlode.analyses.search.extensions import Extensions, search_extensions
from motherlode.analyses.search.passes import Passes
from motherlode.core.control import Control
from motherlode.kernels.jit import announcing_compilation


def search(problem: Problem, control: Control, shard: bytes | None = None) -> Findings:
    with announcing_compilation(control):
        warm_up()
    control.phase = "preparing"
    passes: Passes[Extensions, RuleCollector] = Passes(
        lambda collector: RuleSearcher(top, collector), problem.spec, problem.keep, control
    )
    top = root.Root(problem)
    whole = Extensions.whole(top.items)
    return search_extensions(passes, shard or whole, RuleCollector(problem), control, problem.overflows)


def merge(problem: Problem, parts: Iterable[Findings]) -> Findings:
    return RuleCollector(problem).merge(parts, problem.overflows)


@cache
def warm_up() -> None:
    """Run every kernel on nothing, so that compiling them is neither a surprise nor part of a time limit."""
    root.warm_up()
    search_loop.advance(RuleSearch(depth=-1))
    explain.warm_up()
