"""What reading has found out so far. The report is made from it, and so is a preview of a file that fails."""

import secrets
from dataclasses import dataclass, field

import polars as pl

from motherlode.core.arrays import Int64s
from motherlode.core.messages import Message
from motherlode.io.options import Format
from motherlode.io.read.report import SkippedRows

SAMPLE_ROWS = 10

# Why a row is skipped, where several readers share the reason.
BLANK = Message("blank_row", "blank")
ABOVE_HEADER = Message("above_header", "above the header")
COMMENT = Message("comment", "comment")
NO_ITEM = Message("no_item", "no item")


@dataclass
class Ledger:
    format: Format | None = None
    sheets: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    sample: list[list[str | None]] = field(default_factory=list)
    mapping: dict[str, str | list[str]] = field(default_factory=dict)
    dialect: dict[str, str | int] = field(default_factory=dict)
    proposed_keep: list[str] = field(default_factory=list)
    customer_key: bytes = field(default_factory=lambda: secrets.token_bytes(16))
    catalog: pl.DataFrame | None = None
    """As `Dataset.catalog`."""
    catalog_is_proven: bool = False
    """It matched earlier data, so a day may sell nothing that it lists."""
    keeps_points: bool = False
    """Item 7.0 is not item 7, as this file, its catalog or the data before it has shown."""
    catalog_columns: list[str] = field(default_factory=list)
    catalog_sheets: list[str] = field(default_factory=list)
    unlisted_items: list[str] = field(default_factory=list)
    unsold_keys: list[pl.Series] = field(default_factory=list)
    """Those of the transactions with lines that were cancelled."""
    rows_read: int = 0
    total_mismatches: int = 0
    skipped: dict[str, SkippedRows] = field(default_factory=dict)
    notes: list[Message] = field(default_factory=list)

    def skip(self, reason: Message, rows: Int64s) -> None:
        if len(rows):
            empty = SkippedRows(reason=reason, message=reason.to_json(), count=0, rows=[])
            entry = self.skipped.setdefault(reason, empty)
            entry.count += len(rows)
            entry.rows = [*entry.rows, *rows[:SAMPLE_ROWS].tolist()][:SAMPLE_ROWS]
