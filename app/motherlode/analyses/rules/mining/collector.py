"""Rules as the search reports them, and their order."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motherlode.analyses.itemsets.problem import Problem
from motherlode.analyses.rules.columns import FOUND_COLUMNS
from motherlode.analyses.rules.mining.search_loop import NO_BAR
from motherlode.analyses.rules.mining.state import RuleFind
from motherlode.analyses.search.collector import BestCollector
from motherlode.core.arrays import Int32s, Int64s, offsets_of, renumber
from motherlode.core.spec_parts import MAX_COUNT
from motherlode.core.table import Lists, Table, Values
from motherlode.kernels.pointers import dtype_of

FIND = dtype_of(RuleFind)
_COUNTS = ("support", "utility", "items_support", "then_utility")
# numpy copies structured records field by field, and opaque ones several times as fast.
_OPAQUE = np.dtype((np.void, FIND.itemsize))


@dataclass(frozen=True, eq=False)
class FoundRules:
    finds: NDArray[Any]
    antecedents: Lists
    """Many finds share one."""

    def __len__(self) -> int:
        return len(self.finds)

    @staticmethod
    def join(parts: Sequence["FoundRules"]) -> "FoundRules":
        finds = np.concatenate([np.empty(0, _OPAQUE), *(p.finds.view(_OPAQUE) for p in parts)]).view(FIND)
        start = known = 0
        for part in parts:
            finds["antecedent"][start : start + len(part)] += known
            start, known = start + len(part), known + len(part.antecedents)
        lengths = np.concatenate([np.empty(0, np.int64), *(part.antecedents.lengths for part in parts)])
        flat = np.concatenate([np.empty(0, np.int32), *(part.antecedents.flat for part in parts)])
        return FoundRules(finds, Lists(offsets_of(lengths), flat))

    @staticmethod
    def of(rules: Table, measure: str) -> "FoundRules":
        finds = np.empty(len(rules), FIND)
        for name in ("then", *_COUNTS):
            finds[name] = rules.numbers(name)
        finds["score"] = (
            finds["support" if measure == "confidence" else "then_utility"] / finds["items_support"]
        )
        finds["antecedent"] = np.arange(len(rules))
        return FoundRules(finds, rules.lists("items"))

    def table(self) -> Table:
        values: dict[str, Values] = {name: self.finds[name].astype(np.int64) for name in _COUNTS}
        values |= {"items": self.antecedents[self.finds["antecedent"]], "then": self.finds["then"].copy()}
        return Table(FOUND_COLUMNS, values)

    def best(self, keep: int) -> "FoundRules":
        """By score, then the shorter, then by `items`, then by `then`."""
        finds = self.finds
        by_items = _order(_ranks(self.antecedents)[finds["antecedent"]], finds["then"])
        scores = -finds["score"][by_items]
        # Two plain sorts are several times as fast as a stable one.
        places = np.argsort(scores)
        scores = scores[places]
        places[1:] |= np.cumsum(scores[1:] != scores[:-1]) << 32
        places.sort()
        kept = finds.view(_OPAQUE).take(by_items[places[:keep] & 0xFFFF_FFFF]).view(FIND)
        if len(kept) == len(finds):
            return FoundRules(kept, self.antecedents)
        used, kept["antecedent"] = renumber(kept["antecedent"], len(self.antecedents))
        return FoundRules(kept, self.antecedents[used])


def _order(ranks: Int64s, then: Int32s) -> Int64s:
    """Where there is room, the places ride along in a plain sort, which is several times as fast."""
    keys, bits = ranks * (int(then.max(initial=0)) + 1) + then, len(ranks).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        return np.argsort(keys)
    return np.sort(keys << bits | np.arange(len(keys))) & ((1 << bits) - 1)


def _ranks(lists: Lists) -> Int64s:
    """Numbers in the order of length, then of the ids. Equal lists get the same."""
    lengths, ranks, taken = lists.lengths, np.empty(len(lists), np.int64), 0
    bits = int(lists.flat.max(initial=1)).bit_length()
    for length in np.flatnonzero(np.bincount(lengths)).tolist():
        members = np.flatnonzero(lengths == length)
        starts, keys, width = lists.offsets[members], np.zeros(len(members), np.int64), 0
        for place in range(length):
            if width + bits > 63:
                keys, width = np.unique(keys, return_inverse=True)[1], len(members).bit_length()
            keys, width = keys << bits | lists.flat[starts + place], width + bits
        ranks[members] = taken + np.unique(keys, return_inverse=True)[1]
        taken += len(members)
    return ranks


class RuleCollector(BestCollector[FoundRules, tuple[float, int, int]]):
    """Its bar is the last wanted rule's score, its length, and the first of its `items`."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.keep, (NO_BAR, MAX_COUNT, MAX_COUNT))
        self._measure = problem.spec.ranked_by

    def _best(self, parts: list[FoundRules]) -> FoundRules:
        return FoundRules.join(parts).best(self.keep)

    def _bar_of(self, best: FoundRules) -> tuple[float, int, int]:
        last = best.finds[-1]
        items = best.antecedents[best.finds["antecedent"][-1:]].flat
        return float(last["score"]), len(items) + 1, int(items[0])

    def _from_table(self, rows: Table) -> FoundRules:
        return FoundRules.of(rows, self._measure)

    def _to_table(self, part: FoundRules) -> Table:
        return part.table()
