"""The exact miner. `state.py` explains the search, and `kernel.py` runs it."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

from motherlode.mining.control import Control
from motherlode.mining.cores import available_cores
from motherlode.mining.exact.collector import Collector
from motherlode.mining.exact.kernel import advance
from motherlode.mining.exact.state import Search
from motherlode.mining.exact.tasks import Root, Task, from_shard, to_shards
from motherlode.mining.exact.team import Team
from motherlode.mining.exact.terms import Terms
from motherlode.mining.itemsets import Itemsets, chunks
from motherlode.mining.jit import announcing_compilation
from motherlode.mining.native.memory import address
from motherlode.mining.outcome import Findings, StopReason
from motherlode.mining.problem import Problem
from motherlode.mining.ranking import rank
from motherlode.mining.ranking.packed import Packed


def search(problem: Problem, control: Control, shard: bytes | None = None) -> Findings:
    with announcing_compilation(control):
        warm_up()
    control.raise_if_cancelled()
    whole: list[Task] = [Root(problem.required.tolist(), 1.0)]
    terms = Terms(problem)
    tasks, bar = from_shard(shard) if shard else (whole if len(problem.required) <= terms.longest else [], None)
    collector = Collector(problem, bar)
    team = Team(terms, collector, control, tasks, problem.spec.threads or available_cores())
    team.run()
    ranking = collector.ranking()
    control.found = len(ranking)
    paused = team.tasks and not team.timed_out
    return Findings(
        ranking,
        _stop_reason(problem, team.timed_out, collector.overflowed),
        {"candidates": team.candidates, "threads": team.threads_used},
        to_shards(team.tasks, control.pieces, collector.bar) if paused else (),
    )


def merge(problem: Problem, parts: Iterable[Findings]) -> Findings:
    collector, reasons = Collector(problem), set()
    stats: dict[str, Any] = {"candidates": 0, "seconds": 0.0}
    for part in parts:
        reasons.add(part.stop_reason)
        for name in stats:
            stats[name] += part.stats.get(name, 0)
        for chunk in chunks(part.ranking):
            collector.add(Packed.of(chunk))
    overflowed = collector.overflowed or "max_results" in reasons
    return Findings(collector.ranking(), _stop_reason(problem, "time_limit" in reasons, overflowed), stats)


def _stop_reason(problem: Problem, timed_out: bool, overflowed: bool) -> StopReason | None:
    if timed_out:
        return "time_limit"
    return "max_results" if overflowed and problem.overflows else None


@cache
def warm_up() -> None:
    """Run every kernel on nothing, so that compiling them is neither a surprise nor part of a time limit."""
    idle = Search()
    idle.draft = idle.output = address(idle)
    advance(address(idle))
    one = np.ones(1, np.int64)
    itemsets = Itemsets(np.arange(2), np.zeros(1, np.int32), one, one)
    rank(itemsets, "utility", 1).slice(0, 1)
    Packed.of(itemsets).subset(one - 1)
