"""The way in to every miner. Importing this loads no numba; running a miner does."""

import time
from collections.abc import Iterable

from motherlode.mining.control import Control
from motherlode.mining.dataset import Dataset
from motherlode.mining.outcome import Findings, Outcome
from motherlode.mining.problem import Problem, pose
from motherlode.mining.spec import Spec


def solve(
    dataset: Dataset, spec: Spec, control: Control | None = None, shard: bytes | None = None
) -> Outcome:
    """Mine `dataset`, or only `shard` of the search: one of an earlier outcome's `remaining`."""
    began = time.perf_counter()
    control = control or Control()
    problem = pose(dataset, spec)
    if spec.algorithm == "exact":
        from motherlode.mining import exact

        findings = exact.search(problem, control, shard)
    else:
        from motherlode.mining import swarm

        findings = swarm.search(problem, control)
    findings.stats.setdefault("seconds", time.perf_counter() - began)
    if not findings.remaining:
        control.progress = 1.0
    return _outcome(problem, findings)


def merge(dataset: Dataset, spec: Spec, parts: Iterable[Findings]) -> Outcome:
    """Join the findings of a paused search and of all its shards into what one search would have given.

    `parts` is read one at a time, and memory stays in proportion to `max_results`.
    """
    from motherlode.mining import exact

    problem = pose(dataset, spec)
    return _outcome(problem, exact.merge(problem, parts))


def warm_up() -> None:
    """Compile or load the exact miner, so that the first job does not wait for it."""
    from motherlode.mining import exact

    exact.warm_up()


def _outcome(problem: Problem, findings: Findings) -> Outcome:
    return Outcome(**vars(findings), spec=problem.spec, data=problem.data, notes=problem.notes)
