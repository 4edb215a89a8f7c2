"""Results as an Excel workbook: a sheet of itemsets, and a sheet about them."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import polars as pl
import xlsxwriter

from motherlode.errors import LimitError
from motherlode.formats.writers import text
from motherlode.formats.writers.lines import LIST_SEPARATOR, quote_in_list
from motherlode.formats.writers.summary import Summary
from motherlode.insight.describe import Labels, figures
from motherlode.mining.itemsets import Itemsets

MAX_ITEMSETS = 1_048_575
MAX_CELL_LENGTH = 32_767


def write_xlsx(chunks: Iterable[Itemsets], labels: Labels, summary: Summary) -> Iterator[bytes]:
    _check_count(summary.count)  # Now, rather than once a response has begun.
    return _workbook(chunks, labels, summary)


def _check_count(count: int) -> None:
    if count > MAX_ITEMSETS:
        raise LimitError(
            f"An Excel sheet holds {MAX_ITEMSETS:,} itemsets, and this result has {count:,}. "
            "Choose csv or parquet, or mine fewer.",
            field="format",
        )


def _workbook(chunks: Iterable[Itemsets], labels: Labels, summary: Summary) -> Iterator[bytes]:
    with tempfile.TemporaryDirectory(prefix="motherlode-") as folder, tempfile.TemporaryFile() as file:
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        with xlsxwriter.Workbook(file, options) as book:
            _fill_itemsets(book, chunks, labels, summary)
            about = book.add_worksheet("About")
            about.set_column(0, 1, 24)
            for row, cells in enumerate(_facts(summary)):
                for column, cell in enumerate(cells):
                    about.write_string(row, column, cell)
        file.seek(0)
        yield from iter(partial(file.read, 1 << 20), b"")


def _facts(summary: Summary) -> Iterator[tuple[str, str]]:
    yield "complete", f"no: {summary.stop_reason}" if summary.stop_reason else "yes"
    yield from (("note", note) for note in summary.notes)
    for name, value in summary.spec.items():
        if value not in (None, [], {}):
            yield name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _fill_itemsets(book: Any, chunks: Iterable[Itemsets], labels: Labels, summary: Summary) -> None:
    sheet = book.add_worksheet(f"Incomplete ({summary.stop_reason})" if summary.stop_reason else "Itemsets")
    lists = {name: text.ItemLists(t, quote_in_list, LIST_SEPARATOR) for name, t in labels.texts.items()}
    row = 0
    for number, chunk in enumerate(chunks):
        _check_count(row + len(chunk))
        listed = [pl.Series(name, write(chunk)) for name, write in lists.items()]
        frame = pl.DataFrame([*listed, *map(_plain, figures(chunk, labels.scale))])
        if number == 0:
            _lay_out(book, sheet, frame, labels.scale)
        _check_cells(frame)
        # Naming the type keeps text from being taken for a number, a link or a formula.
        writes = [sheet.write_string if kind == pl.String else sheet.write_number for kind in frame.dtypes]
        for cells in frame.iter_rows():
            row += 1
            for column, cell in enumerate(cells):
                if cell is not None:
                    writes[column](row, column, cell)
    sheet.autofilter(0, 0, row, frame.width - 1)


def _plain(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.List):
        return pl.Series(column.name, text.numbers(column, "", LIST_SEPARATOR))
    return column.cast(pl.Float64)


def _check_cells(frame: pl.DataFrame) -> None:
    if frame.select(pl.any_horizontal(pl.col(pl.String).str.len_chars() > MAX_CELL_LENGTH).any()).item():
        raise LimitError(
            f"An itemset overflows an Excel cell ({MAX_CELL_LENGTH:,} characters). Choose csv or parquet.",
            field="format",
        )


def _lay_out(book: Any, sheet: Any, frame: pl.DataFrame, scale: int) -> None:
    amount = "#,##0" + ("." + "0" * scale if scale else "")
    for column, (name, kind) in enumerate(frame.schema.items()):
        if kind == pl.String:
            width, shape = min(80, frame[name].head(100).str.len_chars().to_numpy().max(initial=0)), "@"
        elif name.endswith("share"):
            width, shape = 0, "0.00%"
        elif name.endswith("utility"):
            width, shape = 14, amount if scale or name != "average_utility" else "#,##0.00"
        else:
            width, shape = 0, "General"
        sheet.set_column(
            column, column, max(width, len(name) + 2) + 2, book.add_format({"num_format": shape})
        )
    sheet.write_row(0, 0, frame.columns, book.add_format({"bold": True}))
    sheet.freeze_panes(1, 0)
