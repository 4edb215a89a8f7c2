"""The arrays behind the structs of `state.py`."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from motherlode.analyses.itemsets.conditions import Conditions
from motherlode.analyses.itemsets.problem import Problem
from motherlode.analyses.rules.mining.collector import FIND
from motherlode.analyses.rules.mining.state import (
    GRID_SUPPORT,
    GRID_WORDS,
    BitGrid,
    Branch,
    Holder,
    ItemTally,
    MergedRow,
    Promise,
    RuleNode,
    RuleSearch,
    RuleTerms,
)
from motherlode.core.dataset import Dataset
from motherlode.core.spec_parts import MAX_COUNT
from motherlode.kernels.pointers import dtype_of
from motherlode.kernels.sorting import PADDING


def terms_of(problem: Problem) -> RuleTerms:
    """`rank` is left to the root, which counts the items."""
    data, spec = problem.data, problem.spec
    # No confidence lies between the one asked for and the nearest fraction that a confidence could be.
    asked = Fraction(spec.min_confidence or 0)
    nearest = asked.limit_denominator(MAX_COUNT)
    min_customers = 0 if data.customer_ids is None else spec.min_customers or 0
    return RuleTerms.of(
        conditions=Conditions.posed(replace(problem, spec=spec.model_copy(update={"measure": "support"}))),
        rank=np.empty(data.item_count, np.int32),
        required=problem.required,
        required_count=len(problem.required),
        min_length=problem.min_length,
        max_length=2 if spec.per_item else problem.max_length,
        min_support=problem.min_support,
        min_customers=min_customers,
        numerator=nearest.numerator,
        denominator=nearest.denominator,
        strictly=nearest < asked,
        per_item=spec.per_item or MAX_COUNT,
        by_confidence=spec.measure == "confidence",
        has_losses=data.has_losses,
        fits_floats=data.positive_units <= 2**53,
        grid_support=0 if min_customers else GRID_SUPPORT,
    )


def new_search(data: Dataset, terms: RuleTerms, find_limit: int) -> RuleSearch:
    items, depths = data.item_count + 1, min(data.longest, terms.max_length) + 2
    return RuleSearch.of(
        terms=terms,
        nodes=np.zeros(depths, dtype_of(RuleNode)),
        depth=-1,
        path=np.empty(depths + PADDING, np.int32),
        tallies=np.zeros(items, dtype_of(ItemTally)),
        met=np.empty(items, np.int32),
        frequent=np.empty(items, np.int32),
        promises=np.zeros(items, dtype_of(Promise)),
        standing=np.zeros(items, np.uint8),
        cursors=np.empty(items, np.int64),
        slots=np.empty(4 * data.transaction_count + 4, np.int32),
        grid=_empty_grid(items),
        finds=np.empty(find_limit + items, FIND),
        find_limit=find_limit,
        antecedent_items=np.empty(4 * find_limit + depths, np.int32),
        antecedent_ends=np.zeros(find_limit + 1, np.int64),
        antecedent_item_limit=4 * find_limit,
    )


def new_node(room: int) -> RuleNode:
    return RuleNode.of(
        room=room,
        rows=np.empty(room, dtype_of(MergedRow)),
        items=np.empty(room, np.int32),
        values=np.empty(room, np.int64),
        holders=np.empty(room, dtype_of(Holder)),
        branches=np.empty(room, dtype_of(Branch)),
        pending=np.empty(room, np.uint8),
        holding=np.empty(GRID_SUPPORT // 64 + 1, np.uint64),
    )


def _empty_grid(items: int) -> BitGrid:
    return BitGrid.of(
        column_of=np.empty(items, np.int32),
        bits=np.empty(GRID_WORDS, np.uint64),
        firsts=np.empty(GRID_WORDS, np.int32),
        prefixes=np.empty(GRID_SUPPORT, np.int64),
        weights=np.empty(GRID_SUPPORT, np.int32),
        holding=np.empty(GRID_SUPPORT // 64 + 1, np.uint64),
        worths=np.empty(GRID_SUPPORT, np.int64),
    )
