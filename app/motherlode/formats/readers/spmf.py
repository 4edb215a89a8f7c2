"""SPMF's files, `items:total:utilities[:timestamp]` or `items[|timestamp]`, and PAMI's, which have tabs."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from motherlode.errors import InputError
from motherlode.formats.options import ReadLimits
from motherlode.formats.readers.amounts import Amounts, plain_amounts
from motherlode.formats.readers.coded import TEXT, Coded, Coder, joined
from motherlode.formats.readers.ledger import SAMPLE_ROWS, Ledger, counted
from motherlode.formats.readers.lines import Lines
from motherlode.formats.readers.sources import quoted
from motherlode.formats.readers.text import Text, lines_of
from motherlode.formats.readers.times import from_epoch
from motherlode.mining.arrays import Bools, Int64s, offsets_of

_NUMBER = r"[-+]?[\d.]+(?:[eE][-+]?\d+)?"
_WITH_UTILITIES = re.compile(rf"[^:]*:\s*{_NUMBER}\s*:[-+\d\s.,eE]*(?::[\d\s]*)?|\d+(?:[ \t]+\d+)+\s*:[^:]*")
_ITEMS_ONLY = re.compile(r"\d+(?: +-?\d+)*\s*(?:\|\s*\d+)?")
# A table's row that ends in a time has two colons too.
_DATE_AND_CLOCK = re.compile(r"\d[-/.]\w{1,3}[-/.]\d{1,4}[ T,;\t]+\d\d?:\d\d:\d\d|[,;]\d\d?:\d\d:\d\d$")
_FIELDS = ["items", "total", "utilities", "timestamp"]
_NOT_DATA = "#%@`"
_SNIFFED_LINES = 20


def is_spmf(text: Text) -> bool:
    if text.name.lower().endswith(".spmf") or text.head.startswith(("@CONVERTED_FROM_TEXT", "@ITEM=")):
        return True
    lines = _first_lines(text)
    if not lines or _DATE_AND_CLOCK.search(lines[-1]):
        return False
    fitting = sum(bool(_WITH_UTILITIES.fullmatch(line) or _ITEMS_ONLY.fullmatch(line)) for line in lines)
    return fitting == len(lines) or (2 * fitting >= len(lines) and any(map(_WITH_UTILITIES.fullmatch, lines)))


def read_spmf(text: Text, limits: ReadLimits, ledger: Ledger) -> Lines:
    reader = _Reader(ledger)
    for block, _ in text.blocks():
        reader.add(block)
        limits.check("max_lines", reader.entries)
    return reader.finish()


class _Reader:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._fields, self._timed, self._tabbed = 0, False, False
        self._tokens = Coder([])
        self._by_row = Coder(["total", "timestamp"])
        self._rows: list[Int64s] = []
        self._lengths: list[Int64s] = []
        self._declarations: list[pl.Series] = []
        self.entries = 0

    def add(self, block: bytes) -> None:
        lines, rows = self._data_lines(block)
        if not len(rows):
            return
        if not self._fields:
            self._learn_form(lines.head(_SNIFFED_LINES).to_list())
        fields = self._cut(lines, rows)
        tokens = self._split(fields, tidy=self._tabbed or b"\t" in block)
        lengths = tokens["items"].list.len().to_numpy()
        if self._fields > 1:
            values = tokens["utilities"].list.len().to_numpy()
            _refuse(
                lengths != values,
                rows,
                lambda n: f"has {counted(lengths[n], 'item')} but {counted(values[n], 'utility value')}",
            )
        self._tokens.add(pl.DataFrame([column.explode(empty_as_null=False) for column in tokens]))
        if not lengths.all():
            self._ledger.skip("no item", rows[lengths == 0])
            fields, rows, lengths = fields.filter(lengths > 0), rows[lengths > 0], lengths[lengths > 0]
        self._by_row.add(fields)
        self._rows.append(rows)
        self._lengths.append(lengths)
        self.entries += int(lengths.sum())

    def finish(self) -> Lines:
        rows, lengths = joined(self._rows, np.int64), joined(self._lengths, np.int64)
        if not len(rows):
            raise InputError("The file has no transactions.")
        transaction = np.repeat(np.arange(len(rows), dtype=np.int32), lengths)
        tokens, by_row = self._tokens.finish(), self._by_row.finish()
        items = tokens["items"]

        def refuse_token(bad: Bools, column: Coded, problem: str) -> None:
            if bad.any():
                _refuse(bad, rows[transaction], lambda n: f"has {quoted(column[n])}, which {problem}")

        if self._tabbed:
            items = items.tidied()
            refuse_token(~items.filled, items, "is no item")
        else:
            odd = items.where(TEXT.str.contains(r"[,;|\x00-\x1f]|^-\d+$"))
            refuse_token(odd, items, "is no item: items stand between spaces, and none is negative")
        lines = Lines(transaction, rows, items, case_sensitive=True)
        if self._fields > 1:
            lines.value = plain_amounts(tokens["utilities"])
            if lines.value.units.null_count():
                refuse_token(lines.value.missing, tokens["utilities"], "is not a number")
            self._check_totals(by_row["total"], lines.value, rows, lengths)
        if self._timed:
            stamps = by_row["timestamp"]
            times = stamps.evaluate(from_epoch(TEXT.cast(pl.Int64, strict=False))).gather(stamps.codes)
            _refuse(times.is_null().to_numpy(), rows, lambda n: f"has {quoted(stamps[n])} for a timestamp")
            lines.times = times
        self._declare(lines)
        return lines

    def _learn_form(self, first: list[str]) -> None:
        """The first line sets the form that all must have."""
        self._fields = {0: 1, 3: 4}.get(first[0].count(":"), 3)
        self._timed = self._fields == 4 or (self._fields == 1 and "|" in first[0])
        # Between tabs, PAMI's items may hold spaces and commas.
        items = "".join(line.partition(":")[0].strip() for line in first)
        self._tabbed = "\t" in items and bool(re.search(r"[^\d\s|]", items))
        self._tokens = Coder(["items", "utilities"] if self._fields > 1 else ["items"])
        self._ledger.columns = _FIELDS[: self._fields]
        self._ledger.sample = [[*line.split(":")[: self._fields]] for line in first[:SAMPLE_ROWS]]

    def _data_lines(self, block: bytes) -> tuple[pl.Series, Int64s]:
        lines = lines_of(block).str.strip_chars()
        rows = np.arange(len(lines)) + self._ledger.rows_read + 1
        self._ledger.rows_read += len(lines)
        is_data = lines.str.contains(f"^[^{_NOT_DATA}\x1a]")
        if is_data.all():
            return lines, rows
        blank, data = (lines == "").to_numpy(), is_data.to_numpy()
        self._ledger.skip("blank", rows[blank])
        self._ledger.skip("comment or declaration", rows[~blank & ~data])
        self._declarations.append(lines.filter(lines.str.starts_with("@")))
        return lines.filter(is_data), rows[data]

    def _cut(self, lines: pl.Series, rows: Int64s) -> pl.DataFrame:
        """The `items`, `total`, `utilities` and `timestamp` of each line, null where the file has none."""
        names = [*_FIELDS, "rest"]
        fields = lines.str.split_exact(":", 4).struct.rename_fields(names).struct.unnest()
        last, beyond = fields[names[self._fields - 1]], fields[names[self._fields]]
        if last.null_count() or beyond.null_count() < len(beyond):
            form = ":".join(names[: self._fields]) if self._fields > 1 else "items alone, as the first is"
            _refuse(
                (last.is_null() | beyond.is_not_null()).to_numpy(),
                rows,
                lambda _: f"is not of the form {form}",
            )
        if self._fields == 1 and self._timed:
            parts = lines.str.splitn("|", 2).struct.rename_fields(["items", "timestamp"]).struct.unnest()
            fields = fields.with_columns(parts)
        return fields.with_columns(pl.col("total", "timestamp").str.strip_chars())

    def _split(self, fields: pl.DataFrame, tidy: bool) -> pl.DataFrame:
        columns = ["items", "utilities"] if self._fields > 1 else ["items"]
        if not tidy:
            tokens = fields.select(pl.col(columns).str.split(" "))
            if not any((column.explode().str.len_bytes() == 0).any() for column in tokens):
                return tokens
        word = r"[^\t ](?:[^\t]*[^\t ])?" if self._tabbed else r"\S+"
        return fields.select(
            pl.col(name).str.extract_all(word if name == "items" else r"\S+") for name in columns
        )

    def _check_totals(self, written: Coded, values: Amounts, rows: Int64s, lengths: Int64s) -> None:
        totals = written.spellings.cast(pl.Float64, strict=False).gather(written.codes).to_numpy()
        _refuse(
            ~np.isfinite(totals),
            rows,
            lambda n: f"has {quoted(written[n])} for a total, which is not a number",
        )
        starts, amounts = offsets_of(lengths)[:-1], values.roughly()

        def differ(sums: np.ndarray) -> Bools:
            # The program that wrote the total may have added in floating point.
            return np.abs(sums - totals) > 1e-7 + 1e-13 * np.abs(totals)

        wrong = differ(np.add.reduceat(amounts, starts))
        if wrong.any():
            wrong &= differ(np.add.reduceat(np.maximum(amounts, 0), starts))
        self._ledger.total_mismatches = count = int(wrong.sum())
        if count:
            self._ledger.notes.append(
                f"On {counted(count, 'line')}, first line {rows[wrong.argmax()]}, the total is not the sum of the "
                "utilities. The utilities were used."
            )

    def _declare(self, lines: Lines) -> None:
        """Apply `@ITEM=key=name`, and `@SCALE=decimals`, which our own export adds."""
        if not self._declarations:
            return
        declared = pl.concat(self._declarations)
        names = declared.str.extract_groups(r"^@ITEM=\s*(?<key>[^=]*?)\s*=\s*(?<name>.+)$").struct.unnest()
        lines.item_names = names.drop_nulls().unique("key", keep="first")
        scales = declared.str.extract(r"^@SCALE=([0-6])$").drop_nulls()
        if lines.value is not None and len(scales):
            scale = int(scales[0])
            lines.value = replace(lines.value, scale=lines.value.scale + scale, in_cents=scale == 2)


def _first_lines(text: Text) -> list[str]:
    lines = (line.strip() for line in text.head.split("\n", 2000)[:2000])
    return [line for line in lines if line and line[0] not in _NOT_DATA][:_SNIFFED_LINES]


def _refuse(bad: Bools, rows: Int64s, problem: Callable[[int], str]) -> None:
    if bad.any():
        first = int(bad.argmax())
        raise InputError(f"SPMF line {rows[first]} {problem(first)}.", row=int(rows[first]))
