"""A dataset as each customer's steps in order: what sequences are mined from, explained by and written as."""

from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from typing import Self

import numpy as np

from motherlode.core.arrays import Bools, Int32s, Int64s, offsets_of, take_rows
from motherlode.core.checkpoints import checkpoint
from motherlode.core.dataset import Dataset
from motherlode.core.errors import SpecError
from motherlode.core.messages import Message
from motherlode.core.ordering import stable_order
from motherlode.core.parallel_chunks import map_at_once
from motherlode.core.stretches import close_gaps, cut_evenly

MICROSECONDS_A_DAY = 86_400_000_000
_LINES_AT_A_TIME = 2**15  # So that the temporaries stay in the cache.


def is_sequence_file(data: Dataset) -> bool:
    """Then each transaction is a step, in the order of the file. No other SPMF file has customers."""
    return data.report.get("format") == "spmf" and "customer" in data.transactions.columns


def require_sequences(data: Dataset, field: str) -> None:
    """Refuse data that does not say who bought when. `field` is the option that asked for sequences."""
    times = data.transactions["time"]
    if "customer" not in data.transactions.columns:
        template = "Sequences follow each customer, and this data was read with no [customer] column."
        raise SpecError(Message("needs_customers", template), field=field)
    if times.null_count() == len(times) > 0 and not is_sequence_file(data):
        template = "Sequences go by time, and this data was read with no [time] column."
        raise SpecError(Message("needs_times", template), field=field)


@dataclass(frozen=True, eq=False)
class Sequences:
    """Customer c has the steps `offsets[c]:offsets[c + 1]`, which are compressed rows like a dataset's.

    A customer's transactions at one time make one step. Those with no time are left out.
    """

    offsets: Int64s
    step_offsets: Int64s
    item_ids: Int32s
    utilities: Int64s
    times: Int64s | None
    """Of each step, in microseconds. A sequence file has none."""
    is_guest: Bools
    """By customer: whether it is only a transaction that names none."""

    @classmethod
    def of(cls, data: Dataset, threads: int = 1) -> Self:
        rows = times = np.arange(data.transaction_count)
        if timed := not is_sequence_file(data):
            customers = rows if data.customer_ids is None else data.customer_ids
            column = data.transactions["time"].to_physical()
            rows, times = rows[column.is_not_null().to_numpy()], column.fill_null(0).to_numpy()
            rows = rows[stable_order(customers[rows], times[rows])]
        else:
            column = data.transactions["customer"]
            customers = (column != column.shift()).fill_null(True).cum_sum().to_numpy()
        opens_sequence = np.diff(customers[rows], prepend=-1) != 0
        opens_step = opens_sequence | (np.diff(times[rows], prepend=0) != 0)
        offsets = np.flatnonzero(np.append(opens_sequence[opens_step], True))
        is_guest = data.transactions["customer"].is_null().to_numpy()[rows[opens_sequence]]
        step_times = times[rows[opens_step]] if timed else None
        return cls(offsets, *_steps(data, rows, opens_step, threads), step_times, is_guest)

    @property
    def customers(self) -> Int64s:
        """Of each step."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    def earliest(self, max_gap: Decimal | None) -> Int64s:
        """For each step, its customer's first that lies no more than `max_gap` days before it."""
        customers = self.customers
        if max_gap is None or self.times is None:
            return self.offsets[customers]
        moments, ranks = np.unique(self.times, return_inverse=True)
        reached = np.searchsorted(moments, moments - min(int(max_gap * MICROSECONDS_A_DAY), 2**62))
        return np.searchsorted(customers << 32 | ranks, customers << 32 | reached[ranks])


def _steps(data: Dataset, rows: Int64s, opens_step: Bools, threads: int) -> tuple[Int64s, Int32s, Int64s]:
    """These transactions' lines, with those of one step and item added up."""
    if opens_step.all() and np.array_equal(rows, np.arange(data.transaction_count)):
        return data.offsets, data.item_ids, data.utilities
    firsts = np.flatnonzero(np.append(opens_step, True))
    before = offsets_of(np.diff(data.offsets)[rows])[firsts]
    sizes, item_ids, utilities = (
        np.empty_like(firsts[1:]),
        *map(np.empty_like, (data.item_ids, data.utilities)),
    )

    def fill(steps: slice) -> slice:
        """Returns the lines that it filled. They begin where they would if none were added up."""
        filled = before[steps.start]
        cuts = np.flatnonzero(np.diff(before[steps] // _LINES_AT_A_TIME, prepend=-1, append=-1))
        for first, stop in pairwise(steps.start + cuts):
            checkpoint()
            own = slice(firsts[first], firsts[stop])
            starts, ids, values = _merged(data, rows[own], opens_step[own])
            lines = slice(filled, filled := filled + len(ids))
            sizes[first:stop], item_ids[lines], utilities[lines] = np.diff(starts), ids, values
        return slice(before[steps.start], filled)

    stretches = cut_evenly(before, threads)
    parts = map_at_once(fill, stretches, len(stretches))
    return offsets_of(sizes), close_gaps(item_ids, parts), close_gaps(utilities, parts)


def _merged(data: Dataset, rows: Int64s, opens_step: Bools) -> tuple[Int64s, Int32s, Int64s]:
    offsets, lines = take_rows(data.offsets, rows)
    if opens_step.all():
        return offsets, data.item_ids.take(lines), data.utilities.take(lines)
    cells = np.repeat(np.cumsum(opens_step) << 32, np.diff(offsets)) | data.item_ids[lines]
    order = np.argsort(cells, kind="stable")
    starts = np.flatnonzero(np.diff(cells[order], prepend=-1))
    lines = lines[order]
    return (
        np.searchsorted(starts, offsets[np.append(opens_step, True)]),
        data.item_ids[lines[starts]],
        np.add.reduceat(data.utilities[lines], starts),
    )
