"""The arrays behind the structs of `state.py`, and the finds that are taken out of them."""

import numpy as np

from motherlode.analyses.itemsets.conditions import Conditions
from motherlode.analyses.itemsets.problem import Problem
from motherlode.analyses.sequences.columns import SEQUENCE_COLUMNS
from motherlode.analyses.sequences.mining.lookahead import WORDS_A_MASK
from motherlode.analyses.sequences.mining.state import (
    MASK_WORDS,
    MOST_COLUMNS,
    MOST_TABLED_ROWS,
    CodeBound,
    End,
    Extension,
    ItemBound,
    Line,
    MaskedRow,
    Row,
    SequenceFind,
    SequenceNode,
    SequenceSearch,
    SequenceTerms,
)
from motherlode.core.money import MAX_TOTAL
from motherlode.core.sequences import Sequences
from motherlode.core.table import Lists, Table, Values
from motherlode.kernels.pointers import dtype_of

_FEW_ITEMS = 16
_CELLS_A_LINE = 12


class Allocator:
    """It makes nodes and searches of the size that one problem needs."""

    def __init__(self, problem: Problem, sequences: Sequences) -> None:
        self._items, self._customers = problem.data.item_count, len(sequences.offsets) - 1
        self._longest = int(np.diff(sequences.step_offsets[sequences.offsets]).max(initial=0))
        self._depths = min(self._longest, problem.max_length) + 2
        self._terms = _terms(problem, sequences)

    def new_node(self, room: int) -> SequenceNode:
        codes = 2 * min(room, self._items) + 1
        return SequenceNode.of(
            room=room,
            lines=np.empty(room + 1, dtype_of(Line)),
            ends=np.empty(2 * room + 1, dtype_of(End)),
            branches=np.empty(codes, dtype_of(Extension)),
            pending=np.empty(codes, np.uint8),
            # A node may take over its parent's columns, though it has no line of some.
            items=np.empty(min(max(room, MOST_COLUMNS), self._items), np.int32),
            useful=np.empty(2 * MOST_COLUMNS * MASK_WORDS, np.int64),
        )

    def new_search(self, lines: int, find_limit: int) -> SequenceSearch:
        """For drafts of at most so many lines."""
        items, depths, tabled = self._items + 1, self._depths, min(self._customers, MOST_TABLED_ROWS)
        return SequenceSearch.of(
            terms=self._terms,
            nodes=np.zeros(depths, dtype_of(SequenceNode)),
            depth=-1,
            path=np.empty(depths, np.int32),
            path_items=np.empty(depths, np.int32),
            ends=np.empty(lines, dtype_of(End)),
            rows=np.empty(min(self._customers, lines) + 1, dtype_of(Row)),
            opens_row=np.empty(lines, np.uint8),
            moved=np.empty(lines + 1, np.int32),
            sums=np.empty(lines + 1, np.int64),
            items=np.empty(items, np.int32),
            item_bounds=np.zeros(items, dtype_of(ItemBound)),
            kept=np.empty(items, np.uint8),
            missing=np.zeros(items, np.uint8),
            peaks=np.empty(lines, np.int64),
            queue=np.empty(self._longest, np.int32),
            offers=np.empty(2 * lines, dtype_of(End)),
            offer_codes=np.empty(2 * lines, np.int32),
            code_bounds=np.zeros(2 * items, dtype_of(CodeBound)),
            column_of=np.empty(items, np.int32),
            table=np.empty(tabled * MASK_WORDS * WORDS_A_MASK, np.int64),
            table_row=np.empty(self._customers, np.int32),
            later=np.empty(lines * MASK_WORDS, np.int64),
            masked_rows=np.empty(tabled, dtype_of(MaskedRow)),
            masks=np.empty(tabled * MASK_WORDS, np.int64),
            finds=np.empty(find_limit + 2 * items, dtype_of(SequenceFind)),
            find_limit=find_limit,
            stems=np.empty(8 * find_limit + depths, np.int32),
            stem_ends=np.zeros(find_limit + 1, np.int64),
            stem_limit=8 * find_limit,
        )


def _terms(problem: Problem, sequences: Sequences) -> SequenceTerms:
    gap = problem.spec.max_gap
    # So many times the value of an item must not overflow.
    few_items = min(_FEW_ITEMS, MAX_TOTAL // max(problem.data.positive_units, 1))
    return SequenceTerms.of(
        conditions=Conditions.posed(problem),
        earliest=sequences.earliest(gap) if gap else np.empty(0, np.int64),
        has_gap=gap is not None,
        step_ends=sequences.offsets[1:].copy(),
        required=problem.required,
        required_count=len(problem.required),
        min_steps=problem.spec.min_steps or 1,
        distinct_items=problem.spec.distinct_items,
        few_items=few_items,
        cells_a_line=_CELLS_A_LINE,
        unit_shift=max(int(problem.data.positive_units).bit_length() - 30, 0),
        by_value_alone=problem.min_support <= 1 and not problem.spec.distinct_items,
        dives=not problem.overflows and problem.max_length > few_items,
        is_short=problem.max_length <= few_items,
    )


def take_finds(search: SequenceSearch, keep: int) -> Table:
    """Those that are beaten by more than `keep` others are not spelt out, as they may be very long."""
    held = search.held
    finds, ends = held.finds[: search.find_count], held.stem_ends[: search.stem_count + 1]
    if len(finds) > keep:
        finds = finds[finds["utility"] >= np.partition(finds["utility"], -keep - 1)[-keep - 1]]
    stems = Lists(ends, held.stems)[finds["stem"].astype(np.int64)]
    codes = np.insert(stems.flat, stems.offsets[1:], finds["code"])
    values: dict[str, Values] = {name: finds[name].copy() for name in ("utility", "support")}
    search.find_count = search.stem_count = 0
    return Table(
        SEQUENCE_COLUMNS, {"steps": Lists(stems.offsets + np.arange(len(finds) + 1), codes)} | values
    )
