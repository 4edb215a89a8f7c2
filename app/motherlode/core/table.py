"""The one kind of result: rows, best first, whose columns declare a role.

The store, the writers, sorting, filters, the terminal and the page all work from the roles, and know no
analysis. Values lie in Arrow's layout, as numpy arrays, so there is never a Python object per row.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from motherlode.core.arrays import Bools, Int64s, ascending_within, offsets_of, take_rows
from motherlode.core.checkpoints import checkpoint
from motherlode.core.money import ESTIMATE_DECIMALS

CHUNK_SIZE, CHUNK_ITEMS = 65_536, 2**20
"""The most rows, and the most items in them all, that are unpacked at once."""

Role = Literal[
    "items", "names", "item", "name", "steps", "step_names", "group",
    "money", "average", "estimate", "count", "ratio", "share",
]  # fmt: skip
"""
| Role      | Holds                                                                        |
| `items`   | A list of item ids, ascending, shown as their keys                           |
| `names`   | Nothing: it shows the items of its `source` by name, if the data has names   |
| `item`    | One item id, shown as its key                                                |
| `name`    | Nothing: it shows the item of its `source` by name, if the data has names    |
| `steps`   | A list of itemsets, as one list: twice each id, plus 1 if it opens a step    |
| `step_names` | Nothing: it shows the steps of its `source` by name, likewise             |
| `group`   | A place in the column's `groups`, shown as that text                         |
| `money`   | Whole units of the dataset's scale                                           |
| `average` | Nothing: it shows the money of its `source` over the row's number of items   |
| `estimate`| Money with further `decimals`: whole numbers of those, as floats             |
| `count`   | Whole numbers                                                                |
| `ratio`   | Floats, with NaN for none                                                    |
| `share`   | The same, read as a percentage                                               |
"""
_TYPES: dict[Role, type[np.number[Any]]] = {
    "items": np.int32,
    "item": np.int32,
    "steps": np.int32,
    "estimate": np.float64,
    "ratio": np.float64,
    "share": np.float64,
}


@dataclass(frozen=True)
class Column:
    name: str
    role: Role
    meaning: str = ""
    heading: str | None = None
    """A shorter name, for a terminal."""
    source: str | None = None
    """The column that this one is worked out from as it is shown."""
    per_item: bool = False
    """Whether each row has a list, with a value for each of its items."""
    decimals: int = ESTIMATE_DECIMALS
    """Of an estimate, beyond the dataset's scale."""
    groups: tuple[str, ...] = ()
    """Of a group: every group that was asked, in order, whether or not it has rows."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "groups", tuple(self.groups))  # JSON gives a list.

    @property
    def is_text(self) -> bool:
        return self.role in ("items", "names", "item", "name", "group") or self.in_steps

    @property
    def in_steps(self) -> bool:
        return self.role in ("steps", "step_names")

    @property
    def holds_items(self) -> bool:
        return self.role in ("items", "item", "steps")

    @property
    def is_list(self) -> bool:
        return self.role in ("items", "names") or self.in_steps or self.per_item

    @property
    def dtype(self) -> type[np.number[Any]]:
        return _TYPES.get(self.role, np.int64)


Columns = tuple[Column, ...]


def stored(columns: Iterable[Column]) -> Columns:
    """Those that have values of their own."""
    return tuple(column for column in columns if column.source is None)


def group_column(columns: Iterable[Column]) -> Column | None:
    return next((column for column in columns if column.role == "group"), None)


@dataclass(frozen=True, eq=False)
class Lists:
    """List n is `flat[offsets[n]:offsets[n + 1]]`, and `offsets[0]` is 0."""

    offsets: Int64s
    flat: NDArray[Any]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Int64s:
        return np.diff(self.offsets)

    def __getitem__(self, rows: slice | Int64s | Bools) -> "Lists":
        if isinstance(rows, slice):
            start, stop, _ = rows.indices(len(self))
            offsets = self.offsets[start : max(start, stop) + 1]
            return Lists(offsets - offsets[0], self.flat[offsets[0] : offsets[-1]])
        if rows.dtype == np.bool_:
            lengths = self.lengths
            return Lists(offsets_of(lengths[rows]), self.flat[np.repeat(rows, lengths)])
        offsets, places = take_rows(self.offsets, np.asarray(rows, np.int64))
        return Lists(offsets, self.flat[places])


def split_steps(steps: Lists) -> Lists:
    """For each row of a `steps` column, the places in `steps.flat` where its steps begin."""
    starts = np.flatnonzero(steps.flat & 1)
    return Lists(np.searchsorted(starts, steps.offsets), starts)


Values = NDArray[Any] | Lists


def _end_to_end(parts: Sequence[Any]) -> Values:
    if isinstance(parts[0], Lists):
        lengths = np.concatenate([part.lengths for part in parts])
        return Lists(offsets_of(lengths), np.concatenate([part.flat for part in parts]))
    return np.concatenate(parts)


class Table:
    """Rows in memory: a whole result, or a chunk of one."""

    def __init__(self, columns: Iterable[Column], values: Mapping[str, Values]) -> None:
        self.columns: Columns = tuple(columns)
        self.values = values
        """By name, for each stored column. An entry that no column names stays with its rows, unseen."""

    @staticmethod
    def empty(columns: Columns) -> "Table":
        flats = ((column, np.empty(0, column.dtype)) for column in stored(columns))
        return Table(columns, {c.name: Lists(np.zeros(1, np.int64), v) if c.is_list else v for c, v in flats})

    def __len__(self) -> int:
        return len(next(iter(self.values.values())))

    def numbers(self, name: str) -> NDArray[Any]:
        values = self.values[name]
        assert not isinstance(values, Lists)
        return values

    def lists(self, name: str) -> Lists:
        values = self.values[name]
        assert isinstance(values, Lists)
        return values

    def as_lists(self, name: str) -> Lists:
        """With a single value as a list of one, and steps as their items' ids."""
        values = self.values[name]
        if not isinstance(values, Lists):
            return Lists(np.arange(len(values) + 1), values)
        in_steps = any(column.in_steps for column in self.columns if column.name == name)
        return Lists(values.offsets, values.flat >> 1) if in_steps else values

    @property
    def item_lists(self) -> list[Lists]:
        return [self.as_lists(column.name) for column in self.columns if column.holds_items]

    @property
    def all_items(self) -> Lists:
        """Each row's items from all its columns, ascending."""
        whole = self.unsorted_items
        if len(self.item_lists) == 1:
            return whole
        return Lists(whole.offsets, ascending_within(whole.offsets, whole.flat))

    @property
    def unsorted_items(self) -> Lists:
        """The same, column after column."""
        whole, *rest = self.item_lists
        for more in rest:
            flat = np.insert(whole.flat, np.repeat(whole.offsets[1:], more.lengths), more.flat)
            whole = Lists(whole.offsets + more.offsets, flat)
        return whole

    @property
    def lengths(self) -> Int64s:
        """The number of items in each row."""
        first, *rest = (items.lengths for items in self.item_lists)
        return sum(rest, first)

    @property
    def longest(self) -> int:
        return int(self.lengths.max(initial=0))

    def slice(self, start: int, stop: int) -> Self:
        return self._holding({name: values[start:stop] for name, values in self.values.items()})

    def take(self, rows: Int64s | Bools) -> Self:
        """By their places, or by a mark for each row."""
        return self._holding({name: values[rows] for name, values in self.values.items()})

    def followed_by(self, others: Sequence["Table"]) -> Self:
        if not others:
            return self
        parts: list[Table] = [self, *others]
        return self._holding({name: _end_to_end([p.values[name] for p in parts]) for name in self.values})

    def beside(self, other: "Table") -> "Table":
        """With the other's columns too, in place of any of the same name."""
        columns = {column.name: column for column in (*self.columns, *other.columns)}
        return Table(columns.values(), {**self.values, **other.values})

    def _holding(self, values: Mapping[str, Values]) -> Self:
        table = object.__new__(type(self))
        table.columns, table.values = self.columns, values
        return table


class Ranking(Protocol):
    """Rows, best first, that are unpacked only as they are read. A sorted `Table` is one too."""

    @property
    def columns(self) -> Columns: ...

    @property
    def longest(self) -> int:
        """No row has more items than this."""

    def __len__(self) -> int: ...

    def slice(self, start: int, stop: int) -> Table: ...


def rows_at_once(longest: int, most: int = CHUNK_SIZE) -> int:
    """`most`, or a lower power of two if rows are so long. Stored results were cut by this rule."""
    return min(most, 1 << max(CHUNK_ITEMS // max(longest, 1), 1).bit_length() - 1)


def chunks(
    ranking: Ranking, size: int = CHUNK_SIZE, start: int = 0, stop: int | None = None
) -> Iterator[Table]:
    """The rows from `start` up to `stop`, at most `size` at a time."""
    size, stop = (
        rows_at_once(ranking.longest, size),
        len(ranking) if stop is None else min(stop, len(ranking)),
    )
    for first in range(start, stop, size):
        checkpoint()
        yield ranking.slice(first, min(first + size, stop))


def leading(ranking: Ranking, count: int, most_items: int) -> Table:
    """The first `count` rows, or as many of them as hold no more than `most_items` together."""
    parts, held = [], 0
    for chunk in chunks(ranking, stop=count):
        ends = held + np.cumsum(chunk.lengths)
        parts.append(chunk.slice(0, int(np.searchsorted(ends, most_items, side="right"))))
        if (held := int(ends[-1])) > most_items:
            break
    return concat(ranking.columns, parts) if parts else ranking.slice(0, 0)


def concat(columns: Columns, parts: Sequence[Table]) -> Table:
    return parts[0].followed_by(parts[1:]) if parts else Table.empty(columns)
