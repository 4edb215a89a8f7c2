"""One thread's search for rules: the calls that steer the kernel, and take its finds."""

import numpy as np

from motherlode.analyses.rules.mining.collector import FIND, FoundRules, RuleCollector
from motherlode.analyses.rules.mining.memory import new_node, new_search
from motherlode.analyses.rules.mining.root import Root
from motherlode.analyses.rules.mining.search_loop import advance
from motherlode.analyses.rules.mining.state import RuleNode, RuleSearch
from motherlode.analyses.search.nodes import NodeSearcher
from motherlode.core.table import Lists

_FINDS_AT_A_TIME = 2**14


class RuleSearcher(NodeSearcher[RuleSearch]):
    _extended_by, _bar_fields = "item", ("bar", "bar_length", "bar_item")

    def __init__(self, root: Root, collector: RuleCollector) -> None:
        search = new_search(root.data, root.terms, min(_FINDS_AT_A_TIME, collector.batch_size))
        super().__init__(search, root.node, collector)

    def _advance(self) -> int:
        return advance(self._search)

    def _new_node(self, room: int) -> RuleNode:
        return new_node(room)

    def hand_in(self, may_trim: bool = True) -> None:
        search, held = self._search, self._held
        if search.find_count:
            ends = held.antecedent_ends[: search.antecedent_count + 1].copy()
            finds = held.finds[: search.find_count].view(np.uint8).copy().view(FIND)
            search.find_count = search.antecedent_count = 0
            self._collector.add(
                FoundRules(finds, Lists(ends, held.antecedent_items[: ends[-1]].copy())), may_trim
            )
