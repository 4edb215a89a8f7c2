"""Gathering the best finds from all threads, in bounded memory."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sized
from typing import Generic, TypeVar

from motherlode.analyses.outcome import Findings
from motherlode.analyses.search.passes import pool_findings, stop_reason
from motherlode.core.table import Table

Part = TypeVar("Part", bound=Sized)
Bar = TypeVar("Bar")


class BestCollector(ABC, Generic[Part, Bar]):
    """Keeps the best `keep` of the parts it is given. A find may come twice only if `_best` drops repeats."""

    def __init__(self, keep: int, bar: Bar) -> None:
        self.bar = bar
        """The least that is wanted, as JSON data. It rises each time that finds are dropped."""
        self.count = 0
        self.seen = 0
        """The finds so far, with those that have been dropped."""
        self.keep = keep
        self.batch_size = keep // 4 + 8
        self._parts: list[Part] = []
        self._lock = threading.Lock()

    @abstractmethod
    def _best(self, parts: list[Part]) -> Part:
        """The best `keep`, best first."""

    @abstractmethod
    def _bar_of(self, best: Part) -> Bar:
        """What a find must reach to match the last of these."""

    @abstractmethod
    def _from_table(self, rows: Table) -> Part: ...

    @abstractmethod
    def _to_table(self, part: Part) -> Table: ...

    def add(self, part: Part, may_trim: bool = True) -> None:
        with self._lock:
            self._parts.append(part)
            self.count += len(part)
            self.seen += len(part)
            if may_trim and self.count >= self.keep + self.batch_size:
                self._parts, self.count = [best := self._best(self._parts)], self.keep
                self.bar = self._bar_of(best)

    def ranking(self) -> Table:
        return self._to_table(self._best(self._parts))

    def merge(self, shards: Iterable[Findings], overflows: bool) -> Findings:
        """`overflows` says that dropping a find makes the answer partial."""
        stats, reasons = pool_findings(shards, lambda rows: self.add(self._from_table(rows)))
        overflowed = overflows and (self.seen > self.keep or "max_results" in reasons)
        return Findings(self.ranking(), stop_reason("time_limit" in reasons, overflowed), stats)
