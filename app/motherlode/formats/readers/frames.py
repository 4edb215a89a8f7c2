"""Typed columns as a grid: polars and pandas frames, and Parquet files."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import polars as pl

from motherlode.errors import InputError
from motherlode.formats.options import ReadLimits
from motherlode.formats.readers.grid import HEAD_ROWS, Grid, check_width, trimmed
from motherlode.formats.readers.sources import quoted

_BLOCK_ROWS = 1 << 19

Loader = Callable[[Sequence[int], int], Iterable[list[pl.Series]]]
"""Gives the wanted columns in blocks of so many rows."""


class TypedGrid(Grid):
    """The column names stand as row 1, as they would in a CSV file of the same data."""

    def __init__(self, names: list[str], load: Loader) -> None:
        check_width(len(names))
        if not names:
            raise InputError("The table has no columns.")
        self._names, self._load = names, load
        first = next(iter(load(range(len(names)), HEAD_ROWS)), [])
        cells = [_as_text(column).to_list() if _is_plain(column) else [""] * len(column) for column in first]
        super().__init__(trimmed([names, *zip(*cells, strict=True)]), header_row=1)

    def columns(self, skip: int, width: int, wanted: Sequence[int]) -> Iterator[pl.DataFrame]:
        if not skip:
            yield pl.DataFrame({str(n): [self._names[n]] for n in wanted})
        skip = max(skip - 1, 0)
        for block in self._load(wanted, _BLOCK_ROWS):
            for n, column in zip(wanted, block, strict=True):
                if not _is_plain(column):
                    raise InputError(
                        f"Column {quoted(self._names[n])} holds {column.dtype}, not text, numbers or times. "
                        "Give a row per order line.",
                        column=self._names[n],
                    )
            yield pl.DataFrame({str(n): _as_text(c.slice(skip)) for n, c in zip(wanted, block, strict=True)})
            skip = max(skip - _BLOCK_ROWS, 0)

    def rows(self) -> Iterator[pl.Series]:
        yield pl.Series([self._names])
        for block in self._load(range(len(self._names)), _BLOCK_ROWS):
            cells = [c.cast(pl.List(pl.String)) if c.dtype == pl.List else _as_text(c) for c in block]
            named = pl.DataFrame({str(n): column for n, column in enumerate(cells)})
            yield named.select(pl.concat_list(pl.all())).to_series()


def frame_grid(frame: Any, limits: ReadLimits) -> Grid:
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, pl.DataFrame):
        part = _polars_part
    elif hasattr(frame, "iloc") and hasattr(frame, "columns"):
        if any(name is not None and name not in frame.columns for name in frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        part = _pandas_part
    else:
        raise InputError(f"Give a path, or a pandas or polars frame, not {type(frame).__name__}.")
    limits.check("max_lines", len(frame))

    def load(wanted: Sequence[int], size: int) -> Iterator[list[pl.Series]]:
        return ([part(frame, n, start, size) for n in wanted] for start in range(0, len(frame), size))

    return TypedGrid([str(name) for name in frame.columns], load)


def parquet_grid(data: bytes, limits: ReadLimits) -> Grid:
    from pyarrow.parquet import ParquetFile

    with _parquet_damage_reported():
        file = ParquetFile(io.BytesIO(data))
        names, about = file.schema_arrow.names, file.metadata
        groups = [about.row_group(n) for n in range(about.num_row_groups)]
        limits.check("max_lines", sum(group.num_rows for group in groups))
        limits.check("max_decompressed_bytes", sum(group.total_byte_size for group in groups))
        # As dictionaries, a long text that many rows share is unpacked once.
        file = ParquetFile(io.BytesIO(data), read_dictionary=names)

    def load(wanted: Sequence[int], size: int) -> Iterator[list[pl.Series]]:
        with _parquet_damage_reported():
            for batch in file.iter_batches(size, columns=[names[n] for n in wanted]):
                batch.validate(full=True)
                yield [pl.Series(batch.column(names[n])) for n in wanted]

    return TypedGrid(names, load)


@contextmanager
def _parquet_damage_reported() -> Iterator[None]:
    from pyarrow import ArrowException

    try:
        yield
    except InputError:
        raise
    except (ArrowException, OSError, KeyError, ValueError, pl.exceptions.PolarsError) as failure:
        raise InputError(f"The Parquet file is damaged or cut short: {failure}") from None


def _polars_part(frame: Any, n: int, start: int, size: int) -> pl.Series:
    column: pl.Series = frame.to_series(n)
    return column.slice(start, size)


def _pandas_part(frame: Any, n: int, start: int, size: int) -> pl.Series:
    column = frame.iloc[start : start + size, n]
    if column.dtype == object:
        if column.head(HEAD_ROWS).map(type).isin([list, tuple, set]).any():
            return pl.Series(
                [[str(item) for item in cell or ()] for cell in column], dtype=pl.List(pl.String)
            )
        # A spreadsheet read by pandas has numbers and text in one column.
        column = column.astype("string")
    return pl.Series(pl.from_pandas(column.rename("cell")))


def _is_plain(column: pl.Series) -> bool:
    return not column.dtype.is_nested() and column.dtype not in (pl.Object, pl.Binary, pl.Duration)


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        # pandas holds whole numbers as floats once one is missing, and item 17850.0 is item 17850.
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if isinstance(column.dtype, pl.Datetime):
        return column.dt.replace_time_zone(None).dt.cast_time_unit("us").cast(pl.String)
    return column.cast(pl.String) if _is_plain(column) else pl.Series([None] * len(column), dtype=pl.String)
