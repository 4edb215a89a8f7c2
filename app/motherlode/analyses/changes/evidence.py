"""The transactions behind a change: those of both sides together, or of one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from motherlode.analyses.changes.sides import sides_of
from motherlode.analyses.changes.spec import SIDES
from motherlode.analyses.itemsets.explain import Explainer
from motherlode.analyses.itemsets.explain.short_list import pick_families
from motherlode.analyses.selection import take
from motherlode.core.dataset import Dataset
from motherlode.core.groups import find_group
from motherlode.core.itemsets import Itemsets
from motherlode.core.keys import find_items
from motherlode.core.table import Table


class ChangeEvidence(Explainer):
    def __init__(self, selected: Dataset, include: Sequence[str] = ()) -> None:
        self._include = include
        self._selected = replace(selected, tags=selected.tags.clear())
        self._sides: dict[int, Explainer] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return ChangeEvidence, (self._selected, self._include)

    @cached_property
    def data(self) -> Dataset:  # type: ignore[override]
        marks = self._selected.transactions
        return take(self._selected, (marks[SIDES[0]] | marks[SIDES[1]]).arg_true().to_numpy().astype(int))

    def within(self, group: str) -> Explainer:
        """`before` or `after`."""
        if (side := find_group(SIDES, group)) not in self._sides:
            self._sides[side] = Explainer(take(self._selected, sides_of(self._selected).members[side]))
        return self._sides[side]

    def explain(self, rows: Table) -> Table:
        together = self._on_both_sides(rows)
        explained = super().explain(together)
        added = explained.columns[len(together.columns) :]
        return rows.beside(Table(added, {column.name: explained.values[column.name] for column in added}))

    def short_list(self, pool: Table, size: int) -> Table:
        included = find_items(self.data, self._include, "include")
        return pool.take(pick_families(self.index, self._on_both_sides(pool), size, included)[0])

    def _on_both_sides(self, rows: Table) -> Itemsets:
        items = rows.lists("items")
        return Itemsets(items.offsets, items.flat, self.utility(items), self.support(items))
