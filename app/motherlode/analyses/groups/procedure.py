"""Any analysis with `by`, as a `solver.Procedure`."""

from dataclasses import replace
from typing import Any

import numpy as np

from motherlode.analyses.groups.advice import advise, cautions, in_group, notes_on_refusals
from motherlode.analyses.groups.answers import Answers, gravest, trimmed
from motherlode.analyses.groups.division import Division, resolved_for_all
from motherlode.analyses.groups.evidence import GroupEvidence
from motherlode.analyses.groups.gathering import REFUSED, SEARCHED, UNFINISHED, DivisionAnswers, merge
from motherlode.analyses.groups.partition import Partition, kept_columns, partition
from motherlode.analyses.groups.spec import GROUP
from motherlode.analyses.groups.spread import search as run
from motherlode.analyses.outcome import Evidence, Outcome
from motherlode.analyses.spec import Spec
from motherlode.core.checkpoints import checkpoint
from motherlode.core.dataset import Dataset
from motherlode.core.errors import SpecError
from motherlode.core.messages import Message
from motherlode.core.table import Columns, Table

__all__ = ["advise", "cautions", "columns", "conclude", "evidence", "merge", "pose", "run"]

# Past this many groups, what each says of its own answer would bury the other notes.
NOTED_GROUPS = 24
_FOR_ONE: dict[str, object] = {"by": None}


def columns(spec: Spec) -> Columns:
    return spec.analysis.procedure.columns(spec)


def pose(dataset: Dataset, spec: Spec) -> Division:
    assert spec.by
    whole = spec.analysis.procedure.pose(dataset, spec.model_copy(update={"by": None, "holdout": None}))
    groups = partition(whole.data, spec.by, kept_columns(dataset))
    resolved = whole.spec.model_copy(update={"by": spec.by, "holdout": spec.holdout})
    notes = [*whole.notes, *_notes(whole.data, spec, groups)]
    return Division(whole.data, resolved_for_all(spec, resolved, groups), notes, groups, _FOR_ONE)


def conclude(dataset: Dataset, outcome: Outcome) -> Outcome:
    found, steps = outcome.ranking, outcome.spec.analysis.procedure
    assert isinstance(found, DivisionAnswers)
    division, names = Division(outcome.data, outcome.spec, (), found.groups, _FOR_ONE), found.groups.names
    refused = outcome.stats[REFUSED]
    if refused and len(refused) == len(names):
        raise SpecError(notes_on_refusals(names, refused)[0], field="by")
    answers, notes, figures = {}, [], {}
    for group, answer in sorted(found.by_group.items(), key=lambda entry: -entry[1].data.transaction_count):
        checkpoint()
        # Only a holdout makes the data that was searched differ from the group's.
        answers[group] = steps.conclude(
            division.data_of(group) if answer.spec.holdout else answer.data, answer
        )
        notes += [in_group(names[group], note) for note in answers[group].notes[len(answer.notes) :]]
        if "holdout" in answers[group].stats:
            figures[names[group]] = answers[group].stats["holdout"]
    if len(notes) > NOTED_GROUPS:
        template = "{count:,} more notes on smaller groups are left out."
        notes[NOTED_GROUPS:] = [Message("more_group_notes", template, count=len(notes) - NOTED_GROUPS)]
    answers = trimmed(answers, outcome.spec.max_results)
    own = next(iter(answers.values()), None) or steps.conclude(dataset, _nothing(outcome))
    stats = {name: value for name, value in outcome.stats.items() if name not in (SEARCHED, REFUSED)}
    stats[UNFINISHED] = [names[group] for group in stats[UNFINISHED]]
    return replace(
        outcome,
        ranking=Answers((replace(GROUP, groups=names), *own.ranking.columns), answers),
        stop_reason=gravest([outcome.stop_reason, *(answer.stop_reason for answer in answers.values())]),
        stats=stats | {"groups": len(names)} | ({"holdout": figures} if figures else {}),
        notes=(*outcome.notes, *notes_on_refusals(names, refused), *notes),
    )


def _nothing(outcome: Outcome) -> Outcome:
    """An answer with no rows, whose conclusion has the columns that any would have."""
    spec = outcome.spec.model_copy(update=_FOR_ONE | {"holdout": None})
    stats: dict[str, Any] = {REFUSED: [], UNFINISHED: []}
    return replace(outcome, ranking=Table.empty(outcome.ranking.columns), spec=spec, stats=stats)


def evidence(data: Dataset, spec: Spec) -> Evidence:
    return GroupEvidence(data, spec, _FOR_ONE)


def _notes(data: Dataset, spec: Spec, groups: Partition) -> list[Message]:
    sizes = [len(rows) for rows in groups.members] or [0]
    times = np.bincount(
        np.concatenate([np.empty(0, np.int64), *groups.members]), minlength=data.transaction_count
    )
    template = "Asked for each {by}: {count:of group}, with {fewest:,} to {most:of transaction}."
    notes = [
        Message("grouped", template, by=spec.by, count=len(groups.names), fewest=min(sizes), most=max(sizes))
    ]
    if count := np.count_nonzero(times == 0):
        template = "<Transactions> with no {by} are left out: {count:,}."
        notes.append(Message("in_no_group", template, by=spec.by, count=count))
    if count := np.count_nonzero(times > 1):
        template = "<Transactions> with more than one {by} count whole in each: {count:,}."
        notes.append(Message("in_several_groups", template, by=spec.by, count=count))
    return notes
