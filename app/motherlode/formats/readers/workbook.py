"""A sheet of an xlsx or xls workbook as a grid."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from motherlode.errors import InputError
from motherlode.formats.options import ReadLimits
from motherlode.formats.readers.grid import FrameGrid, Grid
from motherlode.formats.readers.ledger import Ledger
from motherlode.formats.readers.sources import ZIP_MAGIC, choose, damage_reported, listing

# fastexcel lays a sheet out as one rectangle, however few of its cells are filled.
_BYTES_PER_CELL = 32
_FAR_COLUMN = re.compile(rb""" r=["']([A-Z]{2,3})\d""")
# The number of a row, or of a cell that lies beyond the last row that a sheet can have.
_ROW = re.compile(rb""" r=["'](?:[A-Z]+(?=\d{7}))?(\d{1,10})""")


def workbook_grid(
    data: bytes, sheet: str | None, suits: Callable[[Grid], bool], limits: ReadLimits, ledger: Ledger
) -> Grid:
    """The named sheet, or else the only one that `suits`, or else the only one with anything on it."""
    import fastexcel

    if data.startswith(ZIP_MAGIC):
        with damage_reported():
            _check_size(data, limits)
    with _damage_reported():
        book = fastexcel.read_excel(data)
        ledger.sheets = book.sheet_names
    grids: dict[str, Grid] = {}
    for name in [choose(sheet, ledger.sheets, "sheet")] if sheet else ledger.sheets:
        with _damage_reported():
            cells = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            limits.check("max_lines", cells.height)
            if cells.height and cells.width and (sheet or cells.visible == "visible"):
                grids[name] = FrameGrid(cells.to_polars())
    if not grids:
        raise InputError("The sheet is empty." if sheet else "The workbook is empty.")
    names = [name for name, grid in grids.items() if suits(grid)] or list(grids)
    if len(names) > 1:
        raise InputError(
            f"The data could be on any of the sheets {listing(names)}. Choose one with the option sheet.",
            field="sheet",
            candidates=names,
        )
    if others := [name for name in ledger.sheets if name != names[0]]:
        ledger.notes.append(f"Only sheet {names[0]!r} was read, not {listing(others)}.")
    grids[names[0]].dialect["sheet"] = names[0]
    return grids[names[0]]


@contextmanager
def _damage_reported() -> Iterator[None]:
    from fastexcel import FastExcelError

    try:
        yield
    except BaseException as failure:
        # A panic in Rust arrives as a class that cannot be imported and is no Exception.
        if not isinstance(failure, FastExcelError) and type(failure).__name__ != "PanicException":
            raise
        cause = str(failure).partition("\n")[0]
        raise InputError(f"The workbook is damaged, or locked with a password: {cause}") from None


def _check_size(data: bytes, limits: ReadLimits) -> None:
    """Unpack everything once, unkept: fastexcel trusts the file, and dies with the process if it is vast."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check("max_decompressed_bytes", sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            columns, rows, tail = 26, 0, b""
            with archive.open(member) as file:
                while chunk := file.read(1 << 22):
                    text, tail = tail + chunk, chunk[-20:]
                    columns = max([columns, *map(_column_number, set(_FAR_COLUMN.findall(text)))])
                    rows = max([rows, *map(int, _ROW.findall(text))])
            limits.check("max_decompressed_bytes", columns * rows * _BYTES_PER_CELL)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
