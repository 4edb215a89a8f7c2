"""A mined result. It is the same class whether its rows are in memory, in the database or from a server."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl

from motherlode.analyses import solver
from motherlode.analyses.groups.spec import PERIODS, Period
from motherlode.analyses.itemsets.columns import EVERY_COLUMN, EXPLANATIONS
from motherlode.analyses.outcome import Evidence, Outcome, narrowed
from motherlode.analyses.rules.columns import THEN
from motherlode.analyses.rules.recommend import DEFAULT_OFFERS, Recommender
from motherlode.analyses.spec import SPEC_VERSION, Spec
from motherlode.core import frames
from motherlode.core.control import Control, StopReason
from motherlode.core.errors import MotherlodeError, SpecError
from motherlode.core.frames import Labels
from motherlode.core.groups import first_of_each
from motherlode.core.keys import find_items
from motherlode.core.messages import Deferred, Message
from motherlode.core.queries import RowFilter, Sort
from motherlode.core.table import CHUNK_SIZE, Columns, Ranking, Table, chunks, concat, leading
from motherlode.io import write as writers
from motherlode.io.write.files import Buffer, write_file
from motherlode.sdk import display

if TYPE_CHECKING:
    import pandas as pd

Items = str | int | Sequence[str | int]
SHOWN_ROWS = 20
SHORT_LIST_CANDIDATES = 10_000
ITEMS_PER_CANDIDATE = 200
"""A short list draws on fewer candidates if they are longer than this on average."""
EXPLAINED_AT_ONCE = 8_192
_UNSORTED = "place before sorting"


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Rows, best first. Names and explanations are worked out only for those that are read."""

    spec: Spec
    """The spec, with its defaults written out."""
    stop_reason: StopReason | None
    """Why this may not be the whole answer: `heuristic`, `time_limit` or `max_results`."""
    stats: dict[str, Any]
    """What the search took, such as `seconds` and `candidates`."""
    messages: Sequence[Message]
    """How the spec was applied, and what would work if the result is empty or cut short."""
    ranking: Ranking
    labels: Labels
    evidence: Evidence | None = None

    @classmethod
    def of(cls, outcome: Outcome, advice: Sequence[Message] = (), control: Control | None = None) -> Self:
        spec, data, steps = outcome.spec, outcome.data, solver.procedure(outcome.spec)
        # Cautions need the best rows, and a large result is sorted only when it is read.
        said = Deferred(lambda: [*outcome.notes, *advice, *steps.cautions(outcome, control or Control())])
        evidence = steps.evidence(data, spec)
        return cls(spec, outcome.stop_reason, outcome.stats, said, outcome.ranking, Labels.of(data), evidence)

    @classmethod
    def from_parquet(
        cls, source: bytes | str | os.PathLike[str], stats: dict[str, Any] | None = None
    ) -> Self:
        """A result that was written or downloaded as Parquet, with every column that it was written with."""
        from motherlode.io.write.parquet import read_parquet

        file = source if isinstance(source, bytes) else Path(source)
        table, labels, summary = read_parquet(file, EVERY_COLUMN)
        spec = Spec.restore(summary.spec, summary.spec_version)
        return cls(spec, summary.stop_reason, stats or {}, tuple(summary.notes), table, labels)

    @property
    def complete(self) -> bool:
        """Whether this is proven to be the whole answer."""
        return self.stop_reason is None

    @property
    def notes(self) -> tuple[str, ...]:
        """The sentences of `messages`."""
        return tuple(map(str, self.messages))

    @property
    def columns(self) -> Columns:
        """Each column's `name`, `role` and `meaning`."""
        return self.labels.shown(self.ranking.columns)

    def __len__(self) -> int:
        return len(self.ranking)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """Each row of `to_polars` as a dictionary."""
        for chunk in chunks(self.ranking, 4096):
            yield from frames.to_polars(chunk, self.labels).iter_rows(named=True)

    def to_polars(self, *, explain: bool = False) -> pl.DataFrame:
        """The `columns`, with exact money. `explain` adds those that say why each row is worth what it is."""
        if not len(self):
            return frames.to_polars(self.rows(0, 0, explain), self.labels)
        return frames.chunks_to_polars(self.chunks(0, len(self), explain), self.labels)

    def to_pandas(self, *, explain: bool = False) -> "pd.DataFrame":
        """As `to_polars`, with lists as Python lists and decimals as floats, which pandas can plot."""
        return frames.to_pandas(self.rows(0, len(self), explain), self.labels)

    def rows(self, start: int, stop: int, explain: bool = False) -> Table:
        rows = self.ranking.slice(start, stop)
        return self._explained(rows) if explain else rows

    def chunks(self, start: int, stop: int, explain: bool = False) -> Iterator[Table]:
        """The same as `rows`, in parts of a bounded size."""
        parts = chunks(self.ranking, EXPLAINED_AT_ONCE if explain else CHUNK_SIZE, start, stop)
        return map(self._explained, parts) if explain else parts

    def _explained(self, rows: Table) -> Table:
        # A result that was saved with its explanations still has them.
        was_explained = self.evidence is None and EXPLANATIONS[0] in rows.columns
        return rows if was_explained else self._evidence.explain(rows)

    def stream(self, format: writers.ResultFormat, *, explain: bool = False) -> Iterator[bytes]:
        """The bytes of a file in this format, a piece at a time."""
        return (bytes(piece) for piece in self.buffers(format, explain=explain))

    def buffers(self, format: writers.ResultFormat, *, explain: bool = False) -> Iterator[Buffer]:
        """The same without a copy, for a file or a socket."""
        columns = self.rows(0, 0, explain).columns if explain else self.ranking.columns
        spec = self.spec.model_dump(mode="json")
        scope = self.evidence.scope() if format == "xlsx" and self.evidence else None
        summary = writers.Summary(
            columns, len(self), self.stop_reason, spec, SPEC_VERSION, self.messages, scope
        )
        return writers.stream(format, self.chunks(0, len(self), explain), self.labels, summary)

    def write(
        self,
        path: str | os.PathLike[str],
        format: writers.ResultFormat | None = None,
        *,
        explain: bool = False,
    ) -> None:
        """Write csv, xlsx, json, ndjson, parquet or spmf: by default, what the file's suffix says."""
        path = Path(path).expanduser()
        write_file(path, self.buffers(writers.format_of(path, format), explain=explain))

    def head(self, count: int = SHOWN_ROWS) -> Self:
        """The first `count` rows."""
        if count < 0:
            raise SpecError(Message("negative_count", "[count]: give 0 or more."), field="count")
        return self._narrowed(self.rows(0, count))

    def filter(self, items: Items = (), *, group: str | None = None, **bounds: int | None) -> Self:
        """The rows that hold all of `items`, within bounds such as `min_length` and `max_support`.

        `length` and every column of counts has a `min_` and a `max_`, which are inclusive. `group` keeps
        the rows of one group of `by`.
        """
        wanted = RowFilter.of(self.columns, find_items(self.labels, item_keys(items), "items"), bounds, group)
        return self._narrowed(wanted.apply(self.ranking)) if wanted else self

    def sort(self, by: str, *, descending: bool = True) -> Self:
        """In the order of a column of numbers, or of `length`. Ties keep their order."""
        order, rows = Sort.of(self.columns, by, descending), self.rows(0, len(self))
        if _UNSORTED not in rows.values:
            rows = rows.beside(Table((), {_UNSORTED: np.arange(len(rows))}))
        ranks = order.ranks(rows, RowFilter()).astype(np.int64)
        return replace(self, ranking=rows.take(ranks), messages=self._with_note(order.note))

    def _best(self, count: int) -> list[Table]:
        """Of each group, in the order of the search, whatever `sort` has done since."""
        ranking = self.ranking
        if isinstance(ranking, Table) and _UNSORTED in ranking.values:
            ranking = ranking.take(np.argsort(ranking.numbers(_UNSORTED)))
        most_items = max(count, SHORT_LIST_CANDIDATES) * ITEMS_PER_CANDIDATE
        return [leading(own, count, most_items) for own in first_of_each(ranking, count)]

    def _with_note(self, note: Message) -> Sequence[Message]:
        """Notes that wait to be read keep the whole ranking alive, so those of a large one do not wait."""
        earlier = self.messages
        return Deferred(lambda: (*earlier, note)) if len(self) <= CHUNK_SIZE else (*earlier, note)

    def _narrowed(self, part: Table) -> Self:
        if len(part) == len(self):
            return self
        template = "Narrowed to {kept:,} of {count:of {noun}}."
        note = Message("narrowed", template, kept=len(part), count=len(self), noun=self.spec.analysis.noun)
        return replace(self, ranking=part, messages=self._with_note(note))

    def short_list(self, size: int = SHOWN_ROWS, *, candidates: int = SHORT_LIST_CANDIDATES) -> Self:
        """Up to `size` of the best `candidates`, ranked by the `added_utility` beyond those above them.

        Under `by`, each group has a short list of its own.
        """
        if min(size, candidates) < 1:
            raise SpecError(
                Message("empty_short_list", "[size] and [candidates] must be 1 or more."), field="size"
            )
        pools, notes = self._best(candidates), tuple(self.messages)
        lists = [self._evidence.short_list(pool, size) for pool in pools]
        picked, pooled = concat(lists[0].columns, lists), sum(map(len, pools))
        if len(self) > pooled:
            template = "The short list is drawn from the best {candidates:,} of {count:,} <itemsets>."
            notes += (Message("short_list_of_best", template, candidates=pooled, count=len(self)),)
        return replace(self, ranking=picked, messages=notes)

    def recommend(self, items: Items, limit: int = DEFAULT_OFFERS) -> pl.DataFrame:
        """Of rules: what a basket lacks, ranked by its best matching rule. Unknown items are passed over."""
        return self.offers(items, limit).to_polars()

    def offers(self, items: Items, limit: int = DEFAULT_OFFERS) -> Self:
        """The same as a result, which can be shown or written."""
        if limit < 1:
            raise SpecError(Message("no_offers_wanted", "[limit]: give 1 or more."), field="limit")
        return replace(
            self, ranking=self.recommender.offers(item_keys(items), limit), messages=(), evidence=None
        )

    @cached_property
    def recommender(self) -> Recommender:
        """The index of the rules, which is built when first asked for."""
        if THEN not in self.ranking.columns:
            template = "Only rules can recommend. Mine them with [find=rules]."
            raise SpecError(Message("needs_rules", template), field="find")
        rules, *others = self._best(len(self))
        if others:
            template = "These rules are of several groups. Narrow them to one [group] to recommend from."
            raise SpecError(Message("needs_group", template), field="group")
        return Recommender(rules, self.spec.ranked_by, self.labels)

    def transactions(self, items: Items, *, group: str | None = None) -> pl.DataFrame:
        """The transactions that hold all of `items`, those where they are worth most first.

        `group` keeps to one group of `by`, or to the side `before` or `after` of a change.
        """
        return narrowed(self._evidence, group).transactions(_some_keys(items))[0]

    def history(
        self, items: Items, period: Period | None = None, *, group: str | None = None
    ) -> pl.DataFrame:
        """The `support` and `utility` of `items` in each day, week, month, quarter or year.

        By default the period suits the span of the data. Data with no times gives no rows.
        """
        if period not in (None, *PERIODS):
            message = Message("unknown_period", "[period]: give one of {known}.", known=", ".join(PERIODS))
            raise SpecError(message, field="period", candidates=list(PERIODS))
        return narrowed(self._evidence, group).history(_some_keys(items), period)

    @property
    def _evidence(self) -> Evidence:
        if self.evidence is None:
            template = (
                "This result came without its <transactions>. Mine the file locally, or ask the server."
            )
            raise MotherlodeError(Message("no_evidence", template))
        return self.evidence

    def view(self, rows: int = SHOWN_ROWS, *, skip: int = 0, explain: bool = False) -> display.View:
        """Some of the rows, to be shown to a person."""
        page, noun = self.rows(skip, skip + rows, explain), self.spec.analysis.noun
        return display.View(page, self.labels, noun, skip, len(self), self.stop_reason, self.messages)

    def __repr__(self) -> str:
        return self.view().as_text()

    def _repr_html_(self) -> str:
        return self.view().as_html()


def _some_keys(items: Items) -> list[str]:
    if not (keys := item_keys(items)):
        raise SpecError(Message("no_items", "[items]: name at least one."), field="items")
    return keys


def item_keys(items: Items) -> list[str]:
    keys = [items] if isinstance(items, str | int) else list(items)
    if any(isinstance(key, Iterable) and not isinstance(key, str) for key in keys):
        template = "[items]: give plain items, not the steps of a sequence. Order plays no part here."
        raise SpecError(Message("steps_for_items", template), field="items")
    return [str(key) for key in keys]
