"""Rows turned on their side: for each item, the rows that hold it."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from motherlode.core.arrays import Bools, Int32s, Int64s, offsets_of
from motherlode.core.checkpoints import checkpoint
from motherlode.core.ordering import steps
from motherlode.core.parallel_chunks import map_at_once
from motherlode.core.stretches import cut_evenly, first_places
from motherlode.kernels.jit import kernel
from motherlode.kernels.pointers import Ids, Struct, Words, struct
from motherlode.kernels.vectors import prefetch

# Bitsets may always take this many words, and beyond that one for every two lines of the data.
BITSET_WORDS = 1 << 21
MAX_BITSETS = 4096
_LINES_PER_CALL = 1 << 20
_ROWS_AHEAD = 8


def bitset_room(lines: int, words: int) -> int:
    """How many items may have a bitset."""
    return min(MAX_BITSETS, max(BITSET_WORDS, lines // 2) // max(words, 1))


@dataclass(frozen=True, eq=False)
class ItemIndex:
    """Lines in order of item, then row. Item i has `offsets[i]:offsets[i + 1]`."""

    offsets: Int64s
    rows: Int32s
    utilities: Int64s
    support: Int64s
    """By item, whether or not its lines are here."""

    @classmethod
    def of_rows(
        cls,
        row_offsets: Int64s,
        item_ids: Int32s,
        utilities: Int64s | None,
        item_count: int,
        *,
        only: Bools | None = None,
        order: Int32s | None = None,
        threads: int = 1,
    ) -> Self:
        """From compressed rows, in which the items may come in any order.

        With `only`, other items seem to have no lines, which is far quicker. With `order`, row n here is the
        given row `order[n]`, or is empty if that is -1. It lists each given row once.
        `threads` serve only rows in their own order.
        """
        row_offsets, item_ids = np.ascontiguousarray(row_offsets), np.ascontiguousarray(item_ids)
        stretches = cut_evenly(row_offsets, threads if order is None else 1, item_count)
        own_ids = [item_ids[row_offsets[cut.start] : row_offsets[cut.stop]] for cut in stretches]
        counts = map_at_once(partial(_counted, item_count), own_ids, len(stretches))
        support = np.sum(counts, axis=0)
        offsets = offsets_of(support if only is None else support * only)
        kept = int(offsets[-1])
        if order is None:
            order = np.arange(len(row_offsets) - 1, dtype=np.int32)
        else:
            stretches = [slice(0, len(order))]
        rows, values = np.empty(kept + 1, np.int32), np.empty(0 if utilities is None else kept + 1, np.int64)
        given_values = values if utilities is None else np.ascontiguousarray(utilities)
        cursors = np.where(np.diff(offsets), first_places(offsets[:-1], counts), kept)
        filings = [
            Filing.of(
                items=item_ids,
                cursors=own,
                offsets=row_offsets,
                order=order,
                first_row=cut.start,
                row_stop=cut.stop,
                has_values=utilities is not None,
                given_values=given_values,
                kept=kept,
                rows=rows,
                values=values,
            )
            for cut, own in zip(stretches, cursors, strict=True)
        ]
        map_at_once(_file, filings, len(filings))
        return cls(offsets, rows[:kept], values[:kept], support)

    def holders(self, item: int) -> Int32s:
        return self.rows[self.offsets[item] : self.offsets[item + 1]]

    def occurrences(self, items: Int32s | Int64s) -> tuple[Int32s, Int64s]:
        """The rows that hold all these items, and for each item its lines in them."""
        runs = [self.holders(item) for item in items.tolist()]
        holders = min(runs, key=len)
        for run in sorted(runs, key=len)[1:]:
            checkpoint()
            holders = holders[run.take(np.searchsorted(run, holders), mode="clip") == holders]
        places = np.array([np.searchsorted(run, holders) for run in runs])
        return holders, places + self.offsets[items][:, None]


@struct
class Filing(Struct):
    items: Ids
    cursors: Words
    """By item: where its next line goes."""
    offsets: Words
    order: Ids
    first_row: int
    row_stop: int
    has_values: int
    given_values: Words
    kept: int
    """The spare place after the last, where unwanted lines go. That leaves no branch to mispredict."""
    rows: Ids
    values: Words


def _counted(item_count: int, item_ids: Int32s) -> Int64s:
    counting = Filing.of(items=item_ids, cursors=(counts := np.zeros(item_count, np.int64)))
    for lines in steps(len(item_ids)):
        count_lines(counting, lines.start, min(lines.stop, len(item_ids)))
    return counts


def _file(filing: Filing) -> None:
    row = filing.first_row
    while row < filing.row_stop:
        checkpoint()
        row = file_lines(filing, row)


@kernel
def count_lines(filing: Filing, start: int, stop: int) -> None:
    items, counts = filing.items, filing.cursors
    for line in range(start, stop):
        counts[items[line]] += 1


@kernel
def file_lines(filing: Filing, start: int) -> int:
    """Returns the row that it reached."""
    items, cursors, offsets, order = filing.items, filing.cursors, filing.offsets, filing.order
    rows, values, given_values = filing.rows, filing.values, filing.given_values
    has_values, kept, count, done = filing.has_values, filing.kept, filing.row_stop, 0
    for row in range(start, count):
        if done > _LINES_PER_CALL:
            return row
        prefetch(offsets + order[min(row + 2 * _ROWS_AHEAD, count - 1)])
        ahead = offsets[max(order[min(row + _ROWS_AHEAD, count - 1)], 0)]
        prefetch(items + ahead)
        if has_values:
            prefetch(given_values + ahead)
            prefetch(given_values + ahead + 8)
        if order[row] < 0:
            continue
        first, end = offsets[order[row]], offsets[order[row] + 1]
        for line in range(first, end):
            item = items[line]
            place = cursors[item]
            rows[place] = row
            prefetch(rows + (place + 16))  # The item's next line of the cache.
            if has_values:
                values[place] = given_values[line]
                prefetch(values + (place + 8))
            cursors[item] = place + (place < kept)
        done += end - first
    return count


def warm_up() -> None:
    count_lines(Filing(), 0, 0)
    file_lines(Filing(), 0)
