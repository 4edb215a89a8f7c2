"""`find: changes`, as a `solver.Procedure`. `run` finds each side's itemsets, and `conclude` compares."""

from dataclasses import replace

import numpy as np
import polars as pl

from motherlode.analyses.changes import sides
from motherlode.analyses.changes.advice import AS_ITEMSETS, advise, cautions
from motherlode.analyses.changes.columns import CHANGE_COLUMNS
from motherlode.analyses.changes.evidence import ChangeEvidence
from motherlode.analyses.changes.significance import discoveries, fisher
from motherlode.analyses.changes.spec import SIDES
from motherlode.analyses.groups.answers import gravest
from motherlode.analyses.groups.division import Division, resolved_for_all
from motherlode.analyses.groups.gathering import REFUSED, SEARCHED, UNFINISHED, merge
from motherlode.analyses.groups.spread import search as run
from motherlode.analyses.itemsets import procedure as itemsets
from motherlode.analyses.outcome import Evidence, Outcome
from motherlode.analyses.spec import Spec
from motherlode.core.dataset import Dataset
from motherlode.core.errors import SpecError
from motherlode.core.frames import lists, ratios
from motherlode.core.itemsets import Itemsets
from motherlode.core.messages import Message
from motherlode.core.money import ESTIMATE_DECIMALS
from motherlode.core.parallel_chunks import map_at_once
from motherlode.core.stretches import entries_per_thread
from motherlode.core.table import Columns, Lists, Ranking, Table

__all__ = ["advise", "cautions", "columns", "conclude", "evidence", "merge", "pose", "run"]


def columns(spec: Spec) -> Columns:
    return itemsets.columns(spec)


def pose(dataset: Dataset, spec: Spec) -> Division:
    dataset, notes = sides.marked(dataset, spec)
    whole = itemsets.pose(dataset, spec)
    both = sides.sides_of(whole.data)
    notes = [*whole.notes, *notes, *sides.check(both, spec)]
    return Division(whole.data, resolved_for_all(spec, whole.spec, both), notes, both, AS_ITEMSETS)


def conclude(dataset: Dataset, outcome: Outcome) -> Outcome:
    for _, reason in outcome.stats[REFUSED]:
        raise SpecError(Message.load(reason))
    found = _distinct(outcome.ranking)
    threads = outcome.spec.thread_count if len(outcome.data.item_ids) >= entries_per_thread(0) else 1
    changes, most = _changes(ChangeEvidence(outcome.data), found, threads), outcome.spec.max_results
    template = "Of the {found:of itemset} found on either side, {changed:,} differ by more than chance."
    note = Message("changes_summary", template, found=len(found), changed=len(changes))
    stats = {name: value for name, value in outcome.stats.items() if name not in (SEARCHED, REFUSED)}
    return replace(
        outcome,
        ranking=changes.slice(0, most),
        stop_reason=gravest([outcome.stop_reason, "max_results" if len(changes) > most else None]),
        stats=stats | {"compared": len(found), UNFINISHED: [SIDES[side] for side in stats[UNFINISHED]]},
        notes=(*outcome.notes, *[note] * bool(len(changes))),
    )


def evidence(data: Dataset, spec: Spec) -> Evidence:
    return ChangeEvidence(data, spec.include)


def _distinct(found: Ranking) -> Lists:
    items = found.slice(0, len(found)).lists("items")
    return items[
        lists("items", items.offsets, pl.Series(items.flat)).arg_unique().to_numpy().astype(np.int64)
    ]


def _changes(evidence: ChangeEvidence, items: Lists, threads: int) -> Table:
    """Those whose rates differ, the largest change in either direction first."""
    from motherlode.analyses.itemsets.gain.collector import best_first

    before, after = map_at_once(lambda side: evidence.within(side).only(items), SIDES, threads)
    size_before, size_after = before.data.transaction_count, after.data.transaction_count
    supports = before.support(items), after.support(items)
    differs = discoveries(fisher(*supports, size_before, size_after))
    if not differs.any():
        return Table.empty(CHANGE_COLUMNS)
    items, support_before, support_after = items[differs], supports[0][differs], supports[1][differs]
    utility_before, utility_after = before.utility(items), after.utility(items)
    # In Python's integers, so that a small change in a large amount is not lost.
    excess = utility_after.astype(object) * size_before - utility_before.astype(object) * size_after
    change = np.rint((excess * 10**ESTIMATE_DECIMALS / size_before).astype(np.float64))
    with np.errstate(divide="ignore"):
        index = ratios(support_after * size_before / (support_before * size_after))
    values = (items, change, index, support_before, support_after, utility_before, utility_after)
    names = (column.name for column in CHANGE_COLUMNS if not column.source)
    rows = Table(CHANGE_COLUMNS, dict(zip(names, values, strict=True)))
    shapes = Itemsets(items.offsets, items.flat, utility_after, support_after)
    # Floats that are not negative are in the order of their bits.
    return rows.take(best_first(shapes, np.abs(change).view(np.int64), len(rows)))
