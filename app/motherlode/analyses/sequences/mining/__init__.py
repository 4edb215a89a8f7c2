"""The exact miner of sequential patterns, as a `registry.Miner`. `state.py` explains the search."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from motherlode.analyses.itemsets.problem import Problem
from motherlode.analyses.outcome import Findings
from motherlode.analyses.sequences.columns import SEQUENCE_COLUMNS
from motherlode.analyses.sequences.mining import root
from motherlode.analyses.sequences.mining.collector import SequenceCollector, best_patterns
from motherlode.analyses.sequences.mining.search_loop import advance
from motherlode.analyses.sequences.mining.stages import Stages
from motherlode.analyses.sequences.mining.state import SequenceSearch
from motherlode.core.control import Control
from motherlode.core.table import Lists, Table
from motherlode.kernels.jit import announcing_compilation


def search(problem: Problem, control: Control, shard: bytes | None = None) -> Findings:
    with announcing_compilation(control):
        warm_up()
    control.phase = "preparing"
    return Stages(problem, control).search(shard)


def merge(problem: Problem, parts: Iterable[Findings]) -> Findings:
    return SequenceCollector(problem).merge(parts, problem.overflows)


@cache
def warm_up() -> None:
    """Try every kernel, so that compiling them is neither a surprise nor part of a time limit."""
    root.warm_up()
    advance(SequenceSearch(depth=-1))
    steps = Lists(np.arange(3), np.array([1, 3], np.int32))  # Only a tie needs the kernels.
    best_patterns(Table(SEQUENCE_COLUMNS, {"steps": steps, "utility": np.ones(2, np.int64)}), 1)
