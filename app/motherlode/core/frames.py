"""A table as people read it: keys, names and money in place of ids and units."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from motherlode.core.arrays import Int64s, batches, pooled
from motherlode.core.dataset import Dataset
from motherlode.core.parallel_chunks import map_ahead
from motherlode.core.table import Column, Columns, Lists, Role, Table, Values, split_steps

if TYPE_CHECKING:
    import pandas as pd

# An average is seldom a whole number of units, so it gets this many decimals beyond the dataset's scale.
AVERAGE_DECIMALS = 4
_POWERS_OF_TEN = np.array([float(10**n) for n in range(309)])
_ITEMS_IN_CACHE = 2**19
_MANY_OBJECTS = 100_000


@dataclass(frozen=True, eq=False)
class Labels:
    """All that it takes to read a table, with no transactions: the mined dataset's `items` and scale."""

    items: pl.DataFrame
    """A row per item id. Only `key` and `name` are used."""
    scale: int
    case_sensitive: bool = True
    named: bool = False
    """Whether the data has names even if `items` shows none, as when an empty result is read back."""
    shown_scale: int | None = None
    """The decimals that a person is shown, if not all of them."""

    @classmethod
    def of(cls, data: Dataset) -> Self:
        return cls(data.items, data.scale, data.case_sensitive, shown_scale=data.shown_scale)

    @cached_property
    def texts(self) -> dict[Role, pl.Series]:
        """By role and item id: keys, and names if the data has any. An item with no name goes by its key."""
        keys, names = self.items["key"], self.items["name"]
        texts: dict[Role, pl.Series] = {"items": keys, "item": keys, "steps": keys}
        if names.null_count() == len(names) and not self.named:
            return texts
        names = names.fill_null(keys) if names.has_nulls() else names
        return texts | {"names": names, "name": names, "step_names": names}

    def texts_of(self, column: Column) -> pl.Series:
        """What each value of a column of text stands for."""
        if column.role == "group":
            return pl.Series(column.groups, dtype=pl.String)
        return self.texts[column.role]

    def shown(self, columns: Columns) -> Columns:
        return tuple(c for c in columns if c.role in self.texts or not (c.is_text and c.source))


def to_polars(table: Table, labels: Labels) -> pl.DataFrame:
    return pl.DataFrame([series(table, column, labels) for column in labels.shown(table.columns)])


def chunks_to_polars(chunks: Iterable[Table], labels: Labels) -> pl.DataFrame:
    """Of one chunk or more, none of them empty."""
    return pl.concat(map_ahead(partial(to_polars, labels=labels), chunks), rechunk=False)


def to_pandas(table: Table, labels: Labels) -> "pd.DataFrame":
    """With lists as Python lists and decimals as floats, which pandas can plot."""
    try:
        import pandas as pd
    except ImportError:
        raise ImportError("to_pandas needs pandas: pip install pandas") from None

    def convert(column: Column) -> Any:
        name = column.source or column.name
        if column.is_text:  # Taken by id, each item's text is one object, however many rows hold it.
            objects, places = labels.texts_of(column).to_numpy(), table.as_lists(name).flat
        else:
            exact = flat_series(table, column, labels)
            objects = (exact.cast(pl.Float64) if exact.dtype.is_decimal() else exact).to_numpy()
            if not column.is_list:
                return objects
            places = np.arange(len(objects))
        if not column.is_list:
            return objects[places]
        for offsets in nesting(column, table.values[name]):
            objects, places = _python_lists(objects, Lists(offsets, places)), np.arange(len(offsets) - 1)
        return pd.Series(objects, dtype=object, copy=False)

    with _no_garbage_collection():
        return pd.DataFrame({column.name: convert(column) for column in labels.shown(table.columns)})


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Python would search the new lists for cycles again and again, which takes longer than making them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if gc.get_count()[0] > _MANY_OBJECTS and not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()  # They now count as old, without the two searches that would have made them so.
        if was_enabled:
            gc.enable()


def _python_lists(objects: NDArray[Any], places: Lists) -> NDArray[np.object_]:
    """numpy makes lists with no Python per row, if they are of one length."""
    made, lengths = np.empty(len(places), object), places.lengths
    for batch in batches(lengths, _ITEMS_IN_CACHE):
        rows = batch.start + np.argsort(lengths[batch].astype(np.uint16), kind="stable")
        for alike in np.split(rows, np.flatnonzero(np.diff(lengths[rows])) + 1):
            windows = sliding_window_view(places.flat, lengths[alike[0]])
            listed = objects.take(windows[places.offsets[alike]]).tolist()
            made[alike] = np.fromiter(listed, object, len(alike))
    return made


def series(table: Table, column: Column, labels: Labels) -> pl.Series:
    flat, values = flat_series(table, column, labels), table.values[column.source or column.name]
    for offsets in nesting(column, values):
        flat = lists(column.name, offsets, flat)
    return flat.alias(column.name)


def nesting(column: Column, values: Values) -> list[Int64s]:
    """The offsets of each level of lists in a column, the innermost first."""
    if not isinstance(values, Lists):
        return []
    if not column.in_steps:
        return [values.offsets]
    starts = split_steps(values)
    return [np.append(starts.flat, len(values.flat)), starts.offsets]


def flat_series(table: Table, column: Column, labels: Labels) -> pl.Series:
    """The column's values, with those of its lists laid end to end."""
    values, scale = table.values[column.source or column.name], labels.scale
    flat = values.flat if isinstance(values, Lists) else values
    match column.role:
        case "items" | "names" | "item" | "name" | "group":
            return taken(labels.texts_of(column), flat)
        case "steps" | "step_names":
            return taken(labels.texts_of(column), flat >> 1)
        case "money":
            return money(flat, scale)
        case "average":
            sign, (units, beyond) = np.sign(flat), average_size(flat, table.lengths)
            return _as_decimals(_with_decimals(sign * units, sign * beyond), scale + AVERAGE_DECIMALS)
        case "estimate":
            return _as_decimals(_wide_integers(flat), scale + column.decimals)
        case "count" | "ratio" | "share":
            return pl.Series(flat, nan_to_null=True)


def taken(texts: pl.Series, places: NDArray[Any]) -> pl.Series:
    """Each text is a view of 16 bytes, which numpy copies sooner than polars gathers it."""
    source = texts.to_arrow(compat_level=pl.CompatLevel.newest())
    _, views, *contents = source.buffers()
    chosen = pooled(len(places), "V16")
    np.frombuffer(views or b"", "V16")[source.offset :].take(places, out=chosen, mode="clip")
    return from_arrow(
        pa.Array.from_buffers(source.type, len(places), [None, pa.py_buffer(chosen), *contents])
    )


def average_size(totals: Int64s, lengths: Int64s) -> tuple[Int64s, Int64s]:
    """The absolute averages, as whole units and the next AVERAGE_DECIMALS digits, rounded."""
    one = 10**AVERAGE_DECIMALS
    units, left = np.divmod(np.abs(totals), lengths)
    left *= one
    beyond = left / lengths
    return units, np.minimum(np.rint(beyond, out=beyond), one - 1, out=left, casting="unsafe")


def ratios(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """A column's values: six significant digits, and none for what is undefined or too large for a float."""
    with np.errstate(all="ignore"):
        places = np.fmax(np.fmin(5 - np.floor(np.log10(np.abs(values))), 308), -308).astype(np.int64)
        # One of the two is 1. A negative power of ten is never exact, and would leave stray digits.
        up, down = _POWERS_OF_TEN.take(places, mode="clip"), _POWERS_OF_TEN.take(-places, mode="clip")
        rounded: NDArray[np.float64] = np.rint(values * up / down) * down / up
    rounded[np.isinf(rounded)] = np.nan
    return rounded


def money(units: Int64s, scale: int) -> pl.Series:
    """Exact amounts: integers if the data has only whole amounts, else decimals at its scale."""
    return _decimals(units, scale) if scale else pl.Series(units, dtype=pl.Int64)


def _pairs(low: Int64s, high: Int64s) -> Int64s:
    return np.stack([low, high], axis=1, out=pooled(2 * len(low), np.int64).reshape(-1, 2))


def _decimals(units: Int64s, scale: int) -> pl.Series:
    return _as_decimals(_pairs(units, units >> 63), scale)


def _with_decimals(units: Int64s, beyond: Int64s) -> Int64s:
    """The words of `units` and AVERAGE_DECIMALS further digits, multiplied out by halves."""
    one = 10**AVERAGE_DECIMALS
    carry = (units & 0xFFFF_FFFF) * one + beyond >> 32
    return _pairs(units * one + beyond, (units >> 32) * one + carry >> 32)


def _wide_integers(whole: NDArray[np.float64]) -> Int64s:
    if np.abs(whole).max(initial=0) < 2**63:
        return _pairs(narrow := whole.astype(np.int64), narrow >> 63)
    return np.frombuffer(
        b"".join(int(n).to_bytes(16, "little", signed=True) for n in whole), np.int64
    ).reshape(-1, 2)


def _as_decimals(wide: Int64s, scale: int) -> pl.Series:
    """From the low and the high word of each 128-bit integer."""
    return from_arrow(pa.Array.from_buffers(pa.decimal128(38, scale), len(wide), [None, pa.py_buffer(wide)]))


def lists(name: str, offsets: Int64s, values: pl.Series) -> pl.Series:
    """Compressed rows as a column of lists, without a copy."""
    flat = values.to_arrow(compat_level=pl.CompatLevel.newest())
    return from_arrow(pa.LargeListArray.from_arrays(to_arrow(offsets), flat), name)


def from_arrow(array: pa.Array, name: str = "") -> pl.Series:
    """As `polars.Series`, which imports `pyarrow.compute` unless all that it sees is Arrow's C interface."""
    interface: Any = SimpleNamespace(__arrow_c_array__=array.__arrow_c_array__)
    return pl.Series(name, interface).alias(name)


def to_arrow(numbers: NDArray[Any]) -> pa.Array:
    """As `pyarrow.array`, which would spend a third of a second importing pandas."""
    buffer = pa.py_buffer(np.ascontiguousarray(numbers))
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), [None, buffer])
