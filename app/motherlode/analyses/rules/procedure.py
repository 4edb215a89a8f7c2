"""`find: rules`, as a `solver.Procedure`. The miner, and so numba, is loaded only when a search runs."""

from dataclasses import replace

import numpy as np

from motherlode.analyses.itemsets.explain.affinity import affinities_of
from motherlode.analyses.itemsets.explain.index import SizedIndex
from motherlode.analyses.itemsets.holdout import with_holdout
from motherlode.analyses.itemsets.problem import pose
from motherlode.analyses.itemsets.procedure import merge, run
from motherlode.analyses.outcome import Evidence, Outcome
from motherlode.analyses.rules.advice import advise, cautions
from motherlode.analyses.rules.columns import EXPECTED_UTILITY, FOUND_COLUMNS, RULE_COLUMNS
from motherlode.analyses.rules.explain import RuleExplainer
from motherlode.analyses.rules.holdout import with_offers_tested
from motherlode.analyses.spec import Spec
from motherlode.core.dataset import Dataset
from motherlode.core.frames import ratios
from motherlode.core.ordering import stable_order
from motherlode.core.table import Columns, Table

__all__ = ["advise", "cautions", "columns", "conclude", "evidence", "merge", "pose", "run"]


def columns(spec: Spec) -> Columns:
    return FOUND_COLUMNS


def conclude(dataset: Dataset, outcome: Outcome) -> Outcome:
    rules = _measured(outcome)
    if outcome.spec.is_item_by_item:
        rules = _item_by_item(rules)
    outcome = replace(outcome, ranking=rules)
    if not outcome.spec.holdout:
        return outcome
    return with_offers_tested(dataset, with_holdout(dataset, outcome), rules)


def _item_by_item(pairs: Table) -> Table:
    """The best sellers' offers come first. By score alone, rare items that met a bulk order would lead."""
    order = stable_order(-pairs.numbers("items_support"), pairs.lists("items").flat)
    return pairs.take(order.astype(np.int64))


def _measured(outcome: Outcome) -> Table:
    found, data = outcome.ranking.slice(0, len(outcome.ranking)), outcome.data
    items = found.unsorted_items
    index = SizedIndex(data, only=items.flat, with_utilities=False)
    then, support, base = map(found.numbers, ("then", "support", "items_support"))
    confidence, threads = support / base, outcome.spec.thread_count
    # The exact counts stay with their rows, unseen.
    values = {**found.values} | {
        "expected_utility": np.rint(found.numbers("then_utility") / base * 10**EXPECTED_UTILITY.decimals)
        + 0.0,
        "confidence": confidence,
        "lift": ratios(confidence * data.transaction_count / index.lines.support[then]),
        "affinity": ratios(affinities_of(index, items, support, threads)),
    }
    return Table(RULE_COLUMNS, values)


def evidence(data: Dataset, spec: Spec) -> Evidence:
    return RuleExplainer(data)
