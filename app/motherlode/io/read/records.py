"""Lists and records as a grid: Python's own, JSON's, and those nested in a frame.

A record that holds a list of line items becomes a row for each of them, which repeats the record's fields.
"""

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice, repeat
from typing import Any

import msgspec
import numpy as np
import polars as pl

from motherlode.core.errors import InputError
from motherlode.core.messages import Message
from motherlode.io.options import ReadLimits
from motherlode.io.read import headers
from motherlode.io.read.grid import HEAD_ROWS, CellGrid, FrameGrid, RowsGrid, check_width, distinct_names
from motherlode.io.read.nested_amounts import add_nested_amounts
from motherlode.io.read.sources import listing

_START = re.compile(r"""\s*(?:\w+ = )?(?:\{\s*(?:"[^"\n]*"|'[^'\n]*')\s*:|\{\s*\}|\[\s*[\[{(\]]|\[\s*\n)""")
_REMARK = re.compile(rb"^(?:```|//|# ).*", re.MULTILINE)
_STRING_OR_NAN = re.compile(rb'("(?:[^"\\]|\\.)*+"?)|NaN')
_LINES = ("lineitems", "orderitems", "orderlines", "items", "lines", "products", "basket", "cart", "details")
# An order without lines keeps a row, to be counted among those with no item.
_NO_LINES: Collection[Any] = ({},)
_JOINT = "\uffff\x1f"
_BATCH, _DEPTH, _BYTES_PER_CELL = 2000, 3, 16
# Python's parser takes some hundreds of bytes for each that it reads.
_MOST_LITERAL_BYTES = 1 << 21
# Decimals stay the text that they were written as, so that money never passes through a float.
_DECODER = msgspec.json.Decoder(float_hook=str)


def is_json(start: bytes) -> bool:
    """Whether a file starts as nested JSON does, or as Python prints the like."""
    bare = _REMARK.sub(b"", start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe"))
    return bool(_START.match(bare.decode("latin-1")))


def json_grid(text: bytes, limits: ReadLimits) -> CellGrid:
    if _REMARK.match(text):
        text = _REMARK.sub(b"", text)
    if b"NaN" in text:  # Python writes it for a missing number, though JSON has no such word.
        text = _STRING_OR_NAN.sub(lambda found: found[1] or b"null", text)
    try:
        return records_grid(_decoded(text), limits)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as failure:
        template = "This seems to be JSON, but it is damaged or cut short: {cause}."
        raise InputError(Message("damaged_json", template, cause=str(failure))) from None


def _decoded(text: bytes) -> Any:
    """An array, or a value to a line, is decoded an element at a time, which takes a tenth of the memory."""
    with suppress(msgspec.DecodeError):
        parts = msgspec.json.decode(text, type=list[msgspec.Raw] | dict[str, msgspec.Raw])
        return map(_DECODER.decode, parts) if isinstance(parts, list) else _DECODER.decode(text)
    lines = [line for line in text.splitlines() if line.strip()]
    with suppress(msgspec.DecodeError):
        _DECODER.decode(lines[0])
        return _by_line(lines)
    if len(text) <= _MOST_LITERAL_BYTES:
        for literal in (re.sub(rb"^\s*\w+ = ", b"", text.strip()), b"[%s]" % b",".join(lines)):
            with suppress(SyntaxError, ValueError, TypeError, MemoryError):
                return ast.literal_eval(literal.decode())
    return _DECODER.decode(text)


def _by_line(lines: list[bytes]) -> Iterator[Any]:
    for number, line in enumerate(lines, 1):
        try:
            yield _DECODER.decode(line)
        except msgspec.DecodeError as failure:
            raise msgspec.DecodeError(f"in record {number}, {failure}") from None


def records_grid(values: Any, limits: ReadLimits) -> CellGrid:
    values = iter(_unwrapped(values) if isinstance(values, Mapping) else values)
    head = list(islice(values, HEAD_ROWS))
    values = chain(head, values)
    if any(isinstance(value, Mapping) for value in head):
        return _flattened(values, _lines_field(head), limits)
    if any(map(holds_records, head)):
        return _flattened(({"items": lines} for lines in values), "items", limits)
    rows, entries = [], 0
    for value in values:
        cells = [_pair(cell) for cell in value] if is_list(value) else [cell_text(value)]
        rows.append(
            _JOINT.join(
                cell or ""
                for cell in (sorted(cells, key=str) if isinstance(value, set | frozenset) else cells)
            )
        )
        entries += len(cells)
        if not len(rows) % _BATCH:
            limits.check("max_lines", max(len(rows), entries))
    if not rows:
        raise InputError(Message("no_records", "There are no records or lists to read."))
    grid = RowsGrid(pl.Series(rows).str.split(_JOINT))
    grid.of_lists = True
    return grid


def is_list(value: object) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str | bytes | Mapping)


def cell_text(value: object) -> str | None:
    """Item 17850.0 is item 17850, as it is in a column of floats."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        return str(value).removesuffix(".0") if value == value else None  # NaN differs from itself.
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _pair(cell: Any) -> str | None:
    """`("a", 2)` is the papers' `a:2`."""
    if isinstance(cell, str) or not isinstance(cell, Collection) or isinstance(cell, bytes):
        return cell_text(cell)
    if isinstance(cell, Mapping) or len(cell) != 2 or any(map(is_list, cell)):
        raise InputError(Message("nested_lists", "A basket holds lists, where it should hold items."))
    return ":".join(cell_text(part) or "" for part in cell)


def holds_records(value: Any) -> bool:
    return is_list(value) and isinstance(next(iter(value), None), Mapping)


def _unwrapped(whole: Mapping[Any, Any], depth: int = 0) -> Iterable[Any]:
    """The records of one object, which may be an order, an envelope, columns, or orders by their ids."""
    names, values = [str(name) for name in whole], list(whole.values())
    lists, objects = list(filter(is_list, values)), [value for value in values if isinstance(value, Mapping)]
    if is_list(whole.get("columns")) and is_list(whole.get("data")):
        return [whole["columns"], *whole["data"]]
    if len(values) > 1 and sum(map(headers.is_known, names)) > 1:
        if len(objects) == len(values):
            return (
                {name: column.get(row) for name, column in zip(names, objects, strict=True)}
                for row in objects[0]
            )
        if len(lists) == len(values) and len(set(map(len, lists))) == 1:
            return (dict(zip(names, row, strict=True)) for row in zip(*lists, strict=True))
    if headers.find(names, (*headers.TRANSACTION, "id")) is not None and len(values) > 1:
        return [whole]
    if (
        len(values) > 1
        and len(lists) == len(values)
        and all(
            re.search(r"\d", name) or not holds_records(value)
            for name, value in zip(names, values, strict=True)
        )
        and not any(is_list(next(iter(one), None)) for one in lists)
    ):
        return ({"order": name, "items": items} for name, items in zip(names, lists, strict=True))
    if lists:
        return list(max(lists, key=len))
    if len(objects) == 1 and depth < _DEPTH:
        return _unwrapped(objects[0], depth + 1)
    if len(objects) == len(values):
        counted = all(isinstance(count, int) for one in objects for count in one.values())
        return (
            {"order": name, **({"items": one} if counted else one)}
            for name, one in zip(names, objects, strict=True)
        )
    return [whole]


def _fields(record: Any, prefix: str = "", depth: int = 0) -> dict[str, Any]:
    """With `customer: {id}` as `customer.id`."""
    if not isinstance(record, Mapping):
        raise InputError(
            Message(
                "mixed_records", "Among the records is something else: {value}.", value=listing([str(record)])
            )
        )
    fields: dict[str, Any] = {}
    for name, value in record.items():
        if type(value) is not dict:
            fields[f"{prefix}{name}"] = value
        elif str(name).lower() in _LINES and not any(
            isinstance(inner, dict | list) for inner in value.values()
        ):
            fields[f"{prefix}{name}"] = [{"item": item, "quantity": count} for item, count in value.items()]
        elif depth < _DEPTH:
            fields |= _fields(value, f"{prefix}{name}.", depth + 1)
    return fields


def _each_ones_fields(records: list[Any]) -> list[dict[str, Any]]:
    """Most records are flat already, which can be seen without a step of Python for each cell."""
    is_flat = (
        _types(records) == {dict}
        and _types(set().union(*records)) <= {str}
        and dict not in _types(chain.from_iterable(map(dict.values, records)))
    )
    return list(map(dict.copy if is_flat else _fields, records))


def _types(values: Iterable[object]) -> set[type]:
    return set(map(type, values))


def _lines_field(records: list[Any]) -> str | None:
    """The field with the line items. An order may also list its taxes, refunds and deliveries."""
    lists = {
        name: value for record in records for name, value in _fields(record).items() if holds_records(value)
    }
    names = list(lists)
    if (usual := headers.find([name.rpartition(".")[2] for name in names], _LINES)) is not None:
        return names[usual]
    if headers.find(list(_fields(records[0])), headers.ITEM) is not None:
        return None
    with_items = (
        name
        for name in names
        if headers.find(list(_fields(next(iter(lists[name])))), headers.ITEM) is not None
    )
    return next(with_items, names[0] if names else None)


def _lines_of(order: dict[str, Any], field: str) -> Collection[Any]:
    """They are taken out of it."""
    found: Collection[Any] = order.pop(field, ())
    return found if is_list(found) and len(found) else _NO_LINES


def _flattened(records: Iterator[Any], lines_field: str | None, limits: ReadLimits) -> CellGrid:
    orders, lines, height = [], [], 0
    counts: list[int] = []
    names: set[tuple[int, str]] = set()
    while batch := _each_ones_fields(list(islice(records, _BATCH))):
        own = [_NO_LINES if lines_field is None else _lines_of(order, lines_field) for order in batch]
        flat, sizes = _each_ones_fields(list(chain.from_iterable(own))), list(map(len, own))
        counts += sizes
        add_nested_amounts(batch, flat, sizes)
        names |= {
            (is_line, name) for is_line, part in enumerate((batch, flat)) for name in set().union(*part)
        }
        height += len(flat)
        check_width(len(names))
        limits.check("max_lines", height)
        limits.check_held(height * len(names) * _BYTES_PER_CELL)
        orders.append(_frame(batch))
        lines.append(_frame(flat))
    owners = np.repeat(np.arange(len(counts)), counts)
    about, sold = (pl.concat(part, how="diagonal").drop("") for part in (orders, lines))
    order_names, line_names = _names(about.columns, sold.columns) if sold.width else (about.columns, [])
    columns = [*(column.gather(owners) for column in about), *sold]
    if sold.width and headers.find([*order_names, *line_names], headers.TRANSACTION) is None:
        columns, line_names = [*columns, pl.Series(owners + 1).cast(pl.String)], [*line_names, "order"]
    if not columns:
        raise InputError(Message("no_records", "There are no records or lists to read."))
    headed = zip(distinct_names([*order_names, *line_names]), columns, strict=True)
    grid = FrameGrid(pl.DataFrame({name: pl.Series([name]).append(column) for name, column in headed}))
    grid.header_row = 1
    return grid


def _frame(rows: list[dict[str, Any]]) -> pl.DataFrame:
    """The column without a name gives the frame its height, even where the rows have no fields."""

    def text(value: Any) -> str | None:
        if value is None or type(value) is str or not is_list(value):
            return cell_text(value)
        plain = not any(isinstance(inner, Mapping) or is_list(inner) for inner in value)
        return (
            msgspec.json.encode([cell_text(inner) or "" for inner in value]).decode()
            if plain and len(value)
            else None
        )

    def texts(name: str) -> list[str | None]:
        values = list(map(dict.get, rows, repeat(name)))
        if (types := _types(values)) <= {str, type(None)}:
            return values
        return list(map(str if types <= {str, int} else text, values))

    names = dict.fromkeys(chain([""], chain.from_iterable(rows)))
    return pl.DataFrame({name: texts(name) for name in names}, dict.fromkeys(names, pl.String))


def _names(order: list[str], line: list[str]) -> tuple[list[str], list[str]]:
    """`id` and `name` say what they mean by where they stand, which a header must say in words."""
    has_item = headers.find(line, headers.ITEM) is not None
    renamed = {"name": "item name", "title": "item title", "id": "line" if has_item else "item id"}
    line_names = [renamed.get(name.lower(), name) for name in line]
    taken = {"id", "name", "no", "discount", "discountamount", *map(headers.plain, line_names)}
    return [f"order {name}" if headers.plain(name) in taken else name for name in order], line_names
