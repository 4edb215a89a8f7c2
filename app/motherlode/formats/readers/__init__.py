"""From a file or a frame to a `Dataset`."""

import gzip
import os
from pathlib import Path
from typing import IO, Any, NamedTuple

import polars as pl

from motherlode.errors import InputError
from motherlode.formats.options import ReadLimits, ReadOptions
from motherlode.formats.readers.report import ImportReport, Preview
from motherlode.mining.arrays import offsets_of
from motherlode.mining.dataset import ITEM_SCHEMA, TAG_SCHEMA, TRANSACTION_SCHEMA, Dataset
from motherlode.mining.keys import matching_form, natural_order
from motherlode.mining.money import to_decimal

__all__ = ["ImportReport", "Preview", "Source", "Upload", "preview", "read_dataset"]


class Upload(NamedTuple):
    name: str
    file: IO[bytes]


Source = str | os.PathLike[str] | Upload | Any
_LIMITS = ReadLimits()
_USUAL = {
    "transaction": "Order ID", "item": "SKU", "name": "Product name", "category": "Category",
    "time": "Date", "quantity": "Quantity", "price": "Unit price",
}  # fmt: skip


def _load(source: Any) -> bytes:
    raw = source.file.read() if isinstance(source, Upload) else Path(source).read_bytes()
    return gzip.decompress(raw) if raw[:2] == b"\x1f\x8b" else raw


def preview(
    source: Source, options: ReadOptions, *, catalog: Source = None, limits: ReadLimits = _LIMITS
) -> Preview:
    frame = pl.read_csv(_load(source), infer_schema=False, n_rows=10)
    rows = [list(row) for row in frame.rows()]
    return Preview(
        format="table", columns=frame.columns, rows=rows, mapping={}, dialect={}, sheets=[], problem=None
    )


def read_dataset(
    source: Source, options: ReadOptions, *, catalog: Source = None, limits: ReadLimits = _LIMITS
) -> Dataset:
    try:
        return _read(source, options, catalog)
    except (pl.exceptions.PolarsError, OSError, UnicodeError) as failure:
        raise InputError(f"The file cannot be read: {failure}") from None


def _read(source: Source, options: ReadOptions, catalog: Source) -> Dataset:
    raw, money = b"" if isinstance(source, pl.DataFrame) else _load(source), pl.Decimal(38, 6)
    first, c = raw.split(b"\n", 1)[0], pl.col
    spmf = first.startswith(b"@") or (b":" in first and b"," not in first)
    if spmf:
        text = pl.Series("line", raw.decode().splitlines()).to_frame().filter(c("line").str.contains(r"^\w"))
        part = [c("line").str.split(":").list.get(n).str.strip_chars().str.split(" ") for n in (0, 2)]
        lines = (
            text.select(item=part[0], utility=part[1])
            .with_row_index("transaction")
            .explode("item", "utility")
        )
    elif options.format == "baskets":
        text = pl.Series("item", raw.decode().splitlines()).str.split(",").to_frame()
        lines = text.with_row_index("transaction").explode("item").filter(c("item") != "")
    else:
        table = (
            source.cast(pl.String)
            if not raw
            else pl.read_csv(raw, infer_schema=False, separator="\t" if b"\t" in first else ",")
        )
        roles = {r: n for r, n in _USUAL.items() if n in table.columns}
        roles |= options.model_dump(include={*_USUAL, "utility"}, exclude_none=True)
        named = {r: c(n if isinstance(n, str) else n[0]) for r, n in roles.items()}
        lines = table.select(**named, **{f"keep {n}": c(n) for n in options.keep or []})
    missing = [r for r in ("name", "category", "time") if r not in lines.columns]
    lines = lines.with_columns(pl.lit(None, pl.String).alias(r) for r in missing)
    factors = (
        ["utility"]
        if "utility" in lines.columns
        else [r for r in ("quantity", "price") if r in lines.columns]
    )
    value = pl.lit(10**6, pl.Int64)
    for factor in factors:
        value = value * c(factor).cast(money).to_physical() // 10**6
    lines = lines.with_columns(
        units=value.cast(pl.Int64), form=matching_form(c("item"), options.case_sensitive)
    )
    scale = next(s for s in range(7) if ((lines["units"] % 10 ** (6 - s)) == 0).all())
    items = lines.group_by("form").agg(
        c("item").first().str.strip_chars().alias("key"), c("name", "category").first()
    )
    items = items[natural_order(items["key"])].with_row_index("id")
    if catalog is not None:
        profits = pl.read_csv(_load(catalog), infer_schema=False).select(
            key="item", profit_numerator=c("profit").cast(money).to_physical(), profit_denominator=10**6
        )
        items = items.join(profits, on="key", how="left", maintain_order="left")
    else:
        items = items.with_columns(profit_numerator=None, profit_denominator=None)
    orders = lines.group_by("transaction", maintain_order=True).agg(c("time").first()).with_row_index("t")
    lines = lines.join(items.select("form", "id"), on="form").join(
        orders.select("transaction", "t"), on="transaction"
    )
    entries = lines.group_by("t", "id").agg(c("units").sum() // 10 ** (6 - scale)).sort("t", "id")
    tags = [
        lines.select(transaction="t", column=pl.lit(n), value=f"keep {n}").unique().sort("transaction")
        for n in options.keep or []
    ]
    report = ImportReport(
        format="spmf" if spmf else "table", value="utility", rows_read=lines.height, rows_used=lines.height,
        rows_skipped=0, skipped=[], transactions=orders.height, items=items.height,
        total_utility=str(to_decimal(int(entries["units"].sum()), scale)), lines_merged=0, returns=0,
        zero_lines=0, rounded_lines=0, total_mismatches=0, largest_baskets=[], notes=[],
    )  # fmt: skip
    return Dataset(
        offsets=offsets_of(entries["t"].rle().struct["len"].cast(pl.Int64).to_numpy()),
        item_ids=entries["id"].cast(pl.Int32).to_numpy(writable=True),
        utilities=entries["units"].to_numpy(writable=True),
        scale=scale,
        items=items.select(ITEM_SCHEMA.names()).cast(ITEM_SCHEMA),
        transactions=orders.select(
            key=None if spmf else "transaction", time=c("time").str.to_datetime("%Y-%m-%d", strict=False)
        ).cast(TRANSACTION_SCHEMA),
        tags=pl.concat([pl.DataFrame(schema=TAG_SCHEMA), *tags]),
        case_sensitive=options.case_sensitive,
        report=report.model_dump(mode="json"),
    )
