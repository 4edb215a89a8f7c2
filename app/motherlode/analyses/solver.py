"""The way in to every analysis. Importing this loads no numba; running one does."""

import time
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

from motherlode.analyses.outcome import Evidence, Findings, Outcome
from motherlode.analyses.registry import DEFAULT_ALGORITHM, by_group
from motherlode.analyses.spec import Spec
from motherlode.core.control import Control
from motherlode.core.dataset import Dataset
from motherlode.core.messages import Message
from motherlode.core.table import Columns


class Posed(Protocol):
    """A spec applied to a dataset, in an analysis's own form. `Outcome` explains these members."""

    @property
    def data(self) -> Dataset: ...
    @property
    def spec(self) -> Spec: ...
    @property
    def notes(self) -> Sequence[Message]: ...


class Procedure(Protocol):
    """An analysis's module, which the registry names."""

    def columns(self, spec: Spec) -> Columns:
        """Those of what `run` finds."""

    def pose(self, dataset: Dataset, spec: Spec) -> Posed:
        """Raises `SpecError` where the two do not fit."""

    def run(self, problem: Any, control: Control, shard: bytes | None) -> Findings: ...

    def merge(self, problem: Any, parts: Iterable[Findings]) -> Findings: ...

    def conclude(self, dataset: Dataset, outcome: Outcome) -> Outcome:
        """Add what needs the whole answer, once no shard is left."""

    def cautions(self, outcome: Outcome, control: Control) -> list[Message]:
        """What could mislead in the result. It reads the best rows."""

    def advise(self, outcome: Outcome, control: Control) -> list[Message]:
        """What the user should know or try. It may mine again, briefly."""

    def evidence(self, data: Dataset, spec: Spec) -> Evidence:
        """For the data that was mined. Making it costs nothing until it is asked."""


def procedure(spec: Spec) -> Procedure:
    return by_group() if spec.by else spec.analysis.procedure


def solve(
    dataset: Dataset, spec: Spec, control: Control | None = None, shard: bytes | None = None
) -> Outcome:
    """Mine `dataset`, or only `shard` of the search: one of an earlier outcome's `remaining`."""
    steps, control = procedure(spec), control or Control()
    began = time.perf_counter()
    problem = steps.pose(dataset, spec)
    with control.supervising():
        findings = steps.run(problem, control, shard)
    findings.stats.setdefault("seconds", time.perf_counter() - began)
    if not findings.remaining:
        control.progress = 1.0
    outcome = outcome_of(problem, findings)
    with control.supervising():
        return outcome if shard or findings.remaining else steps.conclude(dataset, outcome)


def merge(dataset: Dataset, spec: Spec, parts: Iterable[Findings]) -> Outcome:
    """Join the findings of a paused search and of all its shards into what one search would have given.

    `parts` is read one at a time, and memory stays in proportion to `max_results`.
    """
    steps = procedure(spec)
    problem = steps.pose(dataset, spec)
    return steps.conclude(dataset, outcome_of(problem, steps.merge(problem, parts)))


def warm_up() -> None:
    """Compile or load the default analysis, so that the first job does not wait for it."""
    from motherlode.analyses.itemsets import explain

    explain.warm_up()
    for measure in Spec().analysis.measures:
        DEFAULT_ALGORITHM.miner(measure).warm_up()


def outcome_of(problem: Posed, findings: Findings) -> Outcome:
    return Outcome(**vars(findings), spec=problem.spec, data=problem.data, notes=tuple(problem.notes))
