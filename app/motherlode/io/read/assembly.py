"""From order lines to a dataset and its import report."""

from functools import cache

import numpy as np
import polars as pl

from motherlode.core.arrays import Bools, Int32s, Int64s, look_up
from motherlode.core.dataset import ITEM_SCHEMA, TAG_SCHEMA, TRANSACTION_SCHEMA, Dataset
from motherlode.core.errors import InputError
from motherlode.core.keys import natural_order, points_matter
from motherlode.core.messages import Message, phrase
from motherlode.core.points import has_decimals, has_fractions
from motherlode.io.options import ReadLimits
from motherlode.io.read.amounts import Amounts, LineValues, to_money
from motherlode.io.read.catalog import Catalog
from motherlode.io.read.charges import charges_note, find_charges
from motherlode.io.read.coded import Coded
from motherlode.io.read.distinct import run_starts
from motherlode.io.read.ledger import Ledger
from motherlode.io.read.lines import Lines
from motherlode.io.read.report import ImportReport, LargeBasket
from motherlode.io.read.second_thread import together
from motherlode.io.read.sources import listing

_LARGEST_BASKETS = 5
UNLISTED_KEPT, _UNLISTED_SHOWN = 1000, 10


def assemble(
    lines: Lines, catalog: Catalog | None, skip_unlisted: bool, limits: ReadLimits, ledger: Ledger
) -> Dataset:
    ids, keys = _number_items(lines, limits)
    ledger.keeps_points |= lines.case_sensitive
    may_join = not ledger.keeps_points and has_decimals(keys)
    ledger.keeps_points |= may_join and has_fractions(lines.item.matching_forms(case_sensitive=False))
    if catalog:
        key_column = catalog.key_column(keys, lines.case_sensitive, ledger)
        ledger.keeps_points = ledger.keeps_points or points_matter(catalog.cells[key_column].spellings)
    if may_join and not ledger.keeps_points:
        lines.item = lines.item.unified(case_sensitive=False, keeps_points=False)
        ids, keys = _number_items(lines, limits)
    entries, profits = None, None
    if catalog:
        entries = catalog.look_up(keys, key_column, lines.case_sensitive, ledger)
        needs_profits = catalog.profits is not None and lines.value is None
        lacking = entries["profit" if needs_profits else "key"].is_null()
        if lacking.any():
            _report_unlisted(
                lines, ids, keys.filter(lacking), lacking.to_numpy(), needs_profits, skip_unlisted, ledger
            )
        if lacking.any() and skip_unlisted:
            lines, entries = _without(lines, lacking.to_numpy()[ids], ledger), entries.filter(~lacking)
            ids, keys = _number_items(lines, limits)
        if catalog.profits is not None:
            profits = Amounts(entries["profit"], catalog.profits.scale, catalog.profits.in_cents)
        elif lines.value is None and (unused := catalog.unused_figures(ledger)):
            ledger.notes.append(
                Message(
                    "unused_catalog_figures",
                    "The catalog's figures in {columns} were not used. "
                    "To value the lines by one of these, <set> [catalog_profit].",
                    columns=listing(unused),
                    cures=[{"catalog_profit": name} for name in unused],
                )
            )
    value, source = _value(lines, ids, profits, catalog.column("profit") if catalog and profits else None)
    money = to_money(value)
    has_labels = bool(lines.name or lines.category or lines.quantity)
    compressed, described = together(
        lambda: _compress(lines, ids, money.units, len(keys)),
        lambda: _labels(lines, ids, keys, entries) | _unit_profits(lines, ids, money, len(keys), profits),
        len(ids) * has_labels,
    )
    transactions = _frame({"key": lines.keys, "time": lines.times}, TRANSACTION_SCHEMA, len(lines.rows))
    if lines.customers is not None:
        transactions = transactions.with_columns(customer=lines.customers)
    data = Dataset(
        *compressed,
        money.scale,
        items=_frame({"key": keys, **described}, ITEM_SCHEMA, len(keys)),
        transactions=transactions,
        tags=_tags(lines),
        case_sensitive=lines.case_sensitive,
        customer_key=None if lines.customers is None else ledger.customer_key,
    )
    data.report.update(_report(data, money, source, ledger).model_dump(mode="json"))
    return data


def _number_items(lines: Lines, limits: ReadLimits) -> tuple[Int32s, pl.Series]:
    """Each line's item id, and the keys in natural order."""
    item = lines.item
    codes = np.flatnonzero(item.spellings.is_not_null().to_numpy())
    limits.check("max_items", len(codes))
    if not lines.items_are_ordered:
        codes = codes[natural_order(item.spellings.drop_nulls()).to_numpy()]
    elif len(codes) == len(item.spellings) - 1:
        return item.codes - 1, item.spellings[1:]
    ids = np.zeros(len(item.spellings), np.int32)
    ids[codes] = np.arange(len(codes))
    return item.spread(ids), item.spellings.gather(codes)


def _report_unlisted(
    lines: Lines,
    ids: Int32s,
    keys: pl.Series,
    lacking: Bools,
    needs_profits: bool,
    skip: bool,
    ledger: Ledger,
) -> None:
    """`keys` are those of the items that the catalog is `lacking`."""
    ledger.unlisted_items = keys.head(UNLISTED_KEPT).to_list()
    message = Message(
        "catalog_lacks_profits" if needs_profits else "catalog_lacks_items",
        "The catalog {lacks} {count:of item} of the data, on {lines:of line}: {items}{more}.",
        lacks="has no profit for" if needs_profits else "lacks",
        count=len(keys),
        lines=int(lacking[ids].sum()),
        items=listing(ledger.unlisted_items[:_UNLISTED_SHOWN]),
        more=" and others" if len(keys) > _UNLISTED_SHOWN else "",
    )
    if skip and not lacking.all():
        ledger.notes.append(message.then(phrase("They were left out.")))
        return
    if not lacking.all():
        message = message.then(
            phrase("To leave them out, <set> [skip_unlisted].", cures=[{"skip_unlisted": True}])
        )
    if needs_profits:
        row = int(lines.rows[lines.transaction[lacking[ids].argmax()]])
        raise InputError(message, field="catalog", row=row, candidates=ledger.unlisted_items)
    ledger.notes.append(message)


def _without(lines: Lines, unlisted: Bools, ledger: Ledger) -> Lines:
    rest = lines.take(np.flatnonzero(~unlisted))
    ledger.skip(Message("unlisted", "not in the catalog"), np.setdiff1d(lines.used_rows(), rest.used_rows()))
    return rest


def _value(
    lines: Lines, ids: Int32s, profits: Amounts | None, profit_column: str | None
) -> tuple[Amounts, str]:
    """Each line's value, and what that is in words."""
    if lines.value is not None:
        return lines.value, lines.value_source
    counts, source = (
        (lines.quantity, "quantity") if lines.quantity else (Amounts.ones(len(ids)), "1 per occurrence")
    )
    if profits is None:
        return counts, source
    return counts.times(profits.take(ids)), f"{source} times the catalog's {profit_column}"


def _compress(lines: Lines, ids: Int32s, units: Int64s, items: int) -> tuple[Int64s, Int32s, Int64s]:
    """Sort the lines by transaction and item, and add up those that share both."""
    offsets = lines.offsets
    if offsets is None and len(starts := run_starts(lines.transaction)) == len(lines.rows):
        offsets = np.append(starts, len(ids))
    if offsets is not None:
        rising = ids[1:] > ids[:-1]
        rising[offsets[1:-1] - 1] = True
        if rising.all():
            return offsets, ids, units
    transaction, ids, units = _sorted(lines.transaction, ids, units, len(lines.rows), items)
    return np.append(run_starts(transaction), len(ids)), ids, units


def _sorted(
    transaction: Int32s, ids: Int32s, units: Int64s, transactions: int, items: int
) -> tuple[Int32s, Int32s, Int64s]:
    item_bits, line_bits = items.bit_length(), len(ids).bit_length()
    place = transaction.astype(np.int64)
    place <<= item_bits
    place |= ids
    if transactions.bit_length() + item_bits + line_bits < 64:
        # Sorting numbers that carry their line is several times faster than argsort.
        place <<= line_bits
        place |= np.arange(len(ids))
        place.sort()
        order = place & ((1 << line_bits) - 1)
        place >>= line_bits
    else:
        order = np.argsort(place, kind="stable")
        place = place[order]
    units = units.take(order)
    del order
    repeats = np.flatnonzero(place[1:] == place[:-1]) + 1
    if len(repeats):
        extra, kept = units[repeats], np.ones(len(place), np.bool_)
        kept[repeats] = False
        place, units = place[kept], units[kept]
        np.add.at(units, repeats - np.arange(1, len(repeats) + 1), extra)
    ids = place.astype(np.int32)
    ids &= (1 << item_bits) - 1
    place >>= item_bits
    return place.astype(np.int32), ids, units


def _labels(
    lines: Lines, ids: Int32s, keys: pl.Series, entries: pl.DataFrame | None
) -> dict[str, pl.Series | None]:
    """Each item's name and category: the catalog's, or else the one that most of its lines have."""
    category = lines.category.unified(lines.case_sensitive) if lines.category else None
    labels = {
        role: _commonest(column, ids, len(keys)) if column else None
        for role, column in (("name", lines.name), ("category", category))
    }
    if lines.item_names is not None:
        labels["name"] = keys.to_frame("key").join(
            lines.item_names, on="key", how="left", maintain_order="left"
        )["name"]
    if entries is not None:
        labels = {
            role: entries[role] if own is None else entries[role].fill_null(own)
            for role, own in labels.items()
        }
    return labels


def _commonest(column: Coded, ids: Int32s, count: int) -> pl.Series:
    """Per item, the text that most of its lines have, and of those the first in the alphabet."""
    some = np.zeros(count, np.int32)
    some[ids] = column.codes
    others = np.flatnonzero(look_up(some, ids) != column.codes)
    if not len(others):
        return column.spellings.gather(some)
    # Nearly all lines agree with their item's last, so only the rest are grouped.
    agreeing = np.bincount(ids, minlength=count) - np.bincount(ids[others], minlength=count)
    votes = pl.DataFrame(
        {
            "id": np.concatenate([np.arange(count), ids[others]]),
            "text": column.spellings.gather(np.concatenate([some, column.codes[others]])),
            "votes": np.concatenate([agreeing, np.ones(len(others), np.int64)]),
        }
    )
    tally = votes.group_by("id", "text").agg(pl.col("votes").sum() * pl.col("text").is_not_null().first())
    ranked = tally.sort("id", "votes", "text", descending=[False, True, False])
    return ranked.filter(pl.col("id").is_first_distinct())["text"]


def _unit_profits(
    lines: Lines, ids: Int32s, money: LineValues, count: int, profits: Amounts | None
) -> dict[str, pl.Series | None]:
    """The catalog's profit, or else the item's utility over its quantity, as a fraction in lowest terms."""
    top, bottom = np.zeros(count, np.int64), np.zeros(count, np.int64)
    quantity = lines.quantity
    if quantity and (lines.value or profits is None) and quantity.largest * len(ids) < 2**63:
        np.add.at(top, ids, money.units)
        np.add.at(bottom, ids, quantity.units.fill_null(0).cast(pl.Int64).to_numpy())
        if quantity.units.null_count():
            bottom[ids[quantity.missing]] = 0
        top, bottom = lowest_terms(top, bottom, quantity.scale - money.scale)
    elif profits is None:
        return {}
    if profits is not None:
        units = profits.units.cast(pl.Int64, strict=False)
        listed = units.is_not_null().to_numpy()
        own = lowest_terms(units.fill_null(0).to_numpy(), listed.astype(np.int64), -profits.scale)
        top, bottom = np.where(listed, own[0], top), np.where(listed, own[1], bottom)
    unusable = np.flatnonzero(bottom == 0)
    return {
        "profit_numerator": pl.Series(top).scatter(unusable, None),
        "profit_denominator": pl.Series(bottom).scatter(unusable, None),
    }


def lowest_terms(top: Int64s, bottom: Int64s, exponent: int) -> tuple[Int64s, Int64s]:
    """`top / bottom * 10**exponent`. The denominator is positive, or 0 if the fraction cannot be held."""
    if exponent < 0:
        bottom, top = lowest_terms(bottom, top, -exponent)
        return top * np.where(bottom < 0, -1, 1), np.abs(bottom)
    common = np.maximum(np.gcd(top, bottom), 1) * np.where(bottom < 0, -1, 1)
    top, bottom = top // common, bottom // common
    shared = np.gcd(bottom, 10**exponent)
    factor = 10**exponent // shared
    fits = np.abs(top) <= np.iinfo(np.int64).max // factor
    return top * factor * fits, bottom // shared * fits


def _tags(lines: Lines) -> pl.DataFrame:
    parts = []
    for name, column in lines.tags.items():
        column = column.unified(lines.case_sensitive)
        starts = run_starts(lines.transaction, column.codes)
        tags = {
            "transaction": lines.transaction[starts],
            "column": name,
            "value": column.spellings.gather(column.codes[starts]),
        }
        parts.append(pl.DataFrame(tags).cast(TAG_SCHEMA).drop_nulls().unique(maintain_order=True))
    return pl.concat(parts) if parts else pl.DataFrame(schema=TAG_SCHEMA)


@cache
def _null(name: str, kind: pl.DataType) -> pl.Series:
    return pl.Series(name, [None], kind)


def _frame(columns: dict[str, pl.Series | None], schema: pl.Schema, height: int) -> pl.DataFrame:
    def column(name: str, kind: pl.DataType) -> pl.Series:
        known = columns.get(name)
        if known is None:
            return _null(name, kind).new_from_index(0, height)
        return known.cast(kind).alias(name)

    return pl.DataFrame([column(name, kind) for name, kind in schema.items()])


def largest_baskets(data: Dataset) -> list[LargeBasket]:
    """The most items first, and among equals the earliest."""
    sizes, keys = np.diff(data.offsets), data.transactions["key"]
    least = np.partition(sizes, max(len(sizes) - _LARGEST_BASKETS, 0))[-_LARGEST_BASKETS:].min()
    large = np.concatenate([np.flatnonzero(sizes > least), np.flatnonzero(sizes == least)])[:_LARGEST_BASKETS]
    ranked = sorted(large.tolist(), key=lambda n: -sizes[n])
    return [LargeBasket(transaction=keys[n] or str(n + 1), items=sizes[n]) for n in ranked]


def _report(data: Dataset, money: LineValues, source: str, ledger: Ledger) -> ImportReport:
    assert ledger.format
    if charges := find_charges(data.items, data.item_ids, data.utilities):
        ledger.notes.append(charges_note(charges))
    skipped = sum(entry.count for entry in ledger.skipped.values())
    return ImportReport(
        format=ledger.format,
        mapping=ledger.mapping,
        dialect=ledger.dialect,
        value=source,
        rows_read=ledger.rows_read,
        rows_used=ledger.rows_read - skipped,
        rows_skipped=skipped,
        skipped=list(ledger.skipped.values()),
        transactions=data.transaction_count,
        items=data.item_count,
        total_utility=f"{data.total_utility:f}",
        lines_merged=len(money.units) - len(data.utilities),
        returns=int(np.count_nonzero(money.units < 0)) if money.least < 0 else 0,
        zero_lines=len(money.units) - int(np.count_nonzero(money.units)) if money.least <= 0 else 0,
        rounded_lines=money.rounded,
        total_mismatches=ledger.total_mismatches,
        largest_baskets=largest_baskets(data),
        charges=charges,
        unlisted_items=ledger.unlisted_items,
        notes=list(ledger.notes),
        messages=[note.to_json() for note in ledger.notes],
    )
