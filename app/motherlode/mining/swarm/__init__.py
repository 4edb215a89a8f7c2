"""The swarm miners: VBPSO, BPSO and AFSA, each as published and guided.

Python steers and the kernels loop. All of a run's state is in arrays, and a kernel returns at a given turn,
so progress, cancellation and the time limit are handled here and have no bearing on the search itself.
A run uses one thread.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from motherlode.errors import SpecError
from motherlode.mining.control import Control
from motherlode.mining.itemsets import Itemsets
from motherlode.mining.jit import announcing_compilation
from motherlode.mining.outcome import Findings
from motherlode.mining.problem import Problem
from motherlode.mining.swarm import fish, particles
from motherlode.mining.swarm.fitness import EVALUATIONS, TURNS, VISITS, Landscape, new_landscape
from motherlode.mining.swarm.guide import new_guide
from motherlode.mining.swarm.harvest import Harvest
from motherlode.mining.swarm.matrix import Table, tabulate
from motherlode.mining.swarm_parameters import require_threshold

MAX_SWARM_BITS = 2**27
"""The most that population times dimensions may be. A particle takes six bytes for each."""
_SLICE_SECONDS = 0.02
_CURVE_POINTS = 60


def search(problem: Problem, control: Control) -> Findings:
    began, spec = time.perf_counter(), problem.spec
    require_threshold(spec.algorithm, spec.top_k, spec.has_goal)
    assert spec.swarm is not None, "the spec is resolved"
    parameters = spec.swarm.model_dump()
    population, iterations = parameters["population"], parameters["iterations"]
    allowance = fish.allowance(parameters) if spec.algorithm == "afsa" else 1

    table = tabulate(problem)
    curve: dict[str, list[int]] = {"iteration": [], "evaluations": [], "itemsets": []}
    stats = {"budget": population * iterations * allowance, "dimensions": table.dimensions}
    if 0 in table.values.shape:
        nothing = {"candidates": 0, "visits": 0, "iterations": 0, "truncated": False, "convergence": curve}
        return Findings(Itemsets.concat([]), "heuristic", stats | nothing)
    land = new_landscape(problem, table, allowance, population * iterations)
    advance = _release(problem, table, land, parameters)
    prepared = time.perf_counter()
    with announcing_compilation(control):
        advance(0)
    began += time.perf_counter() - prepared  # Compiling is not mining.

    harvest, turns, stride, in_time = Harvest(problem, table, land), 0, 1, True
    for iteration in np.unique(np.geomspace(1, iterations, _CURVE_POINTS).round().astype(int)).tolist():
        while turns < iteration * population and in_time:
            control.raise_if_cancelled()
            slice_began = time.perf_counter()
            advance(min(turns + stride, iteration * population))
            taken, turns = int(land.tally[TURNS]) - turns, int(land.tally[TURNS])
            pace = taken / (time.perf_counter() - slice_began + 1e-9)
            stride = max(1, min(2 * stride, int(pace * _SLICE_SECONDS)))
            harvest.collect()
            control.progress, control.found = turns / (population * iterations), len(harvest)
            in_time = time.perf_counter() - began < spec.time_limit
        harvest.drop_repeats()
        curve["iteration"].append(-(-turns // population))
        curve["evaluations"].append(int(land.tally[EVALUATIONS]))
        curve["itemsets"].append(len(harvest))
        if not in_time:
            break

    ranking = harvest.ranking()
    counts = {
        "candidates": int(land.tally[EVALUATIONS]),
        "visits": int(land.tally[VISITS]),
        "iterations": turns // population,
        "truncated": harvest.overflowed,
        "convergence": curve,
        "seconds": time.perf_counter() - began,
    }
    return Findings(
        ranking, "heuristic" if turns == population * iterations else "time_limit", stats | counts
    )


def _release(
    problem: Problem, table: Table, land: Landscape, parameters: dict[str, Any]
) -> Callable[[int], None]:
    """Make the swarm, and return the function that runs it up to a given turn."""
    spec = problem.spec
    width = land.longest if land.guided and spec.algorithm != "afsa" else table.dimensions
    if parameters["population"] * width > MAX_SWARM_BITS:
        raise SpecError(
            f"swarm.population: with {width:,} dimensions it can be at most {MAX_SWARM_BITS // width:,}.",
            field="swarm.population",
        )
    guide = new_guide(table, parameters, by_support=spec.measure == "support")
    if spec.algorithm == "afsa":
        return partial(fish.swim, land, guide, fish.new_school(table, parameters))
    return partial(
        particles.fly, land, guide, particles.new_flock(land, spec.algorithm == "vbpso", parameters)
    )
