"""Results as Parquet, the one format that is also read back.

The metadata under METADATA_KEY has the summary. From version 2 on it also lists the columns with their
roles, the notes as messages, and the spec's version.
"""

import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from motherlode.core.arrays import Int64s, offsets_of, renumber
from motherlode.core.errors import InputError
from motherlode.core.frames import Labels, nesting, series, to_arrow
from motherlode.core.keys import natural_order
from motherlode.core.messages import Message
from motherlode.core.parallel_chunks import map_ahead
from motherlode.core.table import Column, Columns, Lists, Table, Values, concat, stored
from motherlode.io.write.summary import Summary

METADATA_KEY = "motherlode"
VERSION = 2
_VALUES_AT_ONCE = 2**14


def write_parquet(chunks: Iterable[Table], labels: Labels, summary: Summary) -> Iterator[bytes]:
    sink, columns = io.BytesIO(), labels.shown(summary.columns)
    with pq.ParquetWriter(
        sink,
        _to_arrow(Table.empty(columns), labels).schema,
        compression="zstd",
        use_dictionary=_text_leaves(columns),
        write_statistics=False,
        write_batch_size=_VALUES_AT_ONCE,
        store_decimal_as_integer=True,
        # Without Arrow's own schema, readers see plain text where it is written from a dictionary.
        store_schema=False,
    ) as writer:
        about = summary.to_json() | {
            "version": VERSION,
            "case_sensitive": labels.case_sensitive,
            "shown_scale": labels.shown_scale,
            "columns": list(map(asdict, columns)),
            "messages": [note.to_json() for note in summary.notes],
            "spec_version": summary.spec_version,
        }
        writer.add_key_value_metadata({METADATA_KEY: json.dumps(about)})

        def write(group: pa.Table) -> bytes:
            writer.write_table(group)
            return _drain(sink)

        # The writer takes most of the time, on one thread. This one makes the next row group meanwhile.
        yield from map_ahead(write, (_to_arrow(chunk, labels) for chunk in chunks if len(chunk)), threads=1)
    yield _drain(sink)


def _text_leaves(columns: Columns) -> list[str]:
    return [c.name + ".list.element" * (c.is_list + c.in_steps) for c in columns if c.is_text]


def _to_arrow(chunk: Table, labels: Labels) -> pa.Table:
    coded = [column for column in stored(chunk.columns) if column.is_text]
    lists = {c.name: chunk.as_lists(c.name) for c in coded}
    numbered = {c.name: renumber(lists[c.name].flat, len(labels.texts_of(c))) for c in coded}

    def array(column: Column) -> pa.Array:
        if not column.is_text:
            return series(chunk, column, labels).to_arrow()
        used, places = numbered[name := column.source or column.name]
        # Names may repeat, and a dictionary's values may not.
        distinct = labels.texts_of(column).gather(used).to_arrow().cast(pa.string()).dictionary_encode()
        flat = distinct.take(to_arrow(places))
        for offsets in nesting(column, chunk.values[name]):
            flat = pa.LargeListArray.from_arrays(to_arrow(offsets), flat)
        return flat

    return pa.table({column.name: array(column) for column in labels.shown(chunk.columns)})


def _drain(sink: io.BytesIO) -> bytes:
    written = sink.getvalue()
    sink.seek(0)
    sink.truncate()
    return written


def read_parquet(source: bytes | Path, first_version: Columns) -> tuple[Table, Labels, Summary]:
    """What `write_parquet` wrote. The labels are of the items that occur.

    A file of version 1 does not list its columns, which are some of `first_version`.
    """
    opened = pa.BufferReader(source) if isinstance(source, bytes) else source
    try:
        footer = pq.read_metadata(opened)
        about = json.loads((footer.metadata or {})[METADATA_KEY.encode()])
    except (pa.ArrowInvalid, KeyError):
        message = Message("not_a_result", "This is not a result that Motherlode wrote as Parquet.")
        raise InputError(message) from None
    if about["version"] > VERSION:
        template = "This result has format {version}. Upgrade Motherlode to read it."
        raise InputError(Message("newer_format", template, version=about["version"]))
    schema = footer.schema.to_arrow_schema()
    known = [Column(**column) for column in about["columns"]] if "columns" in about else first_version
    by_name = {column.name: column for column in known}
    columns = tuple(by_name[name] for name in schema.names)
    needed = [column.name for column in columns if column.is_text or not column.source]
    with pq.ParquetFile(opened, metadata=footer, read_dictionary=_text_leaves(columns)) as file:
        groups = [file.read_row_group(n, needed) for n in range(file.num_row_groups)]

    vocabularies = [_vocabularies(group, columns) for group in groups]
    none = pl.DataFrame(schema={"key": pl.String, "name": pl.String})
    items = pl.concat([none, *(one for own in vocabularies for one in own.values())]).unique("key")
    items = items[natural_order(items["key"])]
    parts = [
        Table(columns, {c.name: _values(group, c, own.get(c.name), items) for c in stored(columns)})
        for group, own in zip(groups, vocabularies, strict=True)
    ]
    table = concat(columns, parts)
    amounts = (schema.field(c.name).type for c in columns if c.role == "money" and not c.is_list)
    scale, named = getattr(next(amounts, None), "scale", 0), any(c.is_text and c.source for c in columns)
    notes = [Message.load(note) for note in about.get("messages", about["notes"])]
    summary = Summary(
        columns, len(table), about["stop_reason"], about["spec"], about.get("spec_version", 1), notes
    )
    return table, Labels(items, scale, about["case_sensitive"], named, about.get("shown_scale")), summary


def _integers(array: pa.Array) -> Int64s:
    return pl.Series(array).to_numpy()


def _flat(group: pa.Table, name: str) -> pa.Array:
    cells = group[name].combine_chunks()
    while not pa.types.is_dictionary(cells.type):
        cells = cells.values
    return cells


def _vocabularies(group: pa.Table, columns: Columns) -> dict[str, pl.DataFrame]:
    """For each column of items, the key and name of each entry of its dictionary in this row group."""
    named = {column.source: column.name for column in columns if column.is_text and column.source}
    found = {}
    for name in (column.name for column in columns if column.holds_items):
        keys = _flat(group, name)
        names: pl.Expr | pl.Series = pl.lit(None, pl.String)
        if name in named:
            places = np.zeros(len(keys.dictionary), np.int64)
            places[_integers(keys.indices)] = np.arange(len(keys))
            names = pl.Series(_flat(group, named[name]).take(to_arrow(places)).dictionary_decode())
        found[name] = pl.DataFrame({"key": pl.Series(keys.dictionary)}).with_columns(name=names)
    return found


def _values(group: pa.Table, column: Column, vocabulary: pl.DataFrame | None, items: pl.DataFrame) -> Values:
    cells = group[column.name].combine_chunks()
    if vocabulary is not None:
        ids = vocabulary.join(items.with_row_index("id"), on="key", maintain_order="left")["id"]
        flat = ids.cast(pl.Int32).to_numpy().take(_integers(_flat(group, column.name).indices))
    elif column.role == "group":
        flat = pl.Series(cells.dictionary_decode()).cast(pl.Enum(column.groups)).to_physical().to_numpy()
        flat = flat.astype(column.dtype)
    else:
        numbers = pl.Series(cells.values if column.is_list else cells).to_physical()
        flat = numbers.cast(pl.Float64 if column.dtype is np.float64 else pl.Int64).to_numpy()
    if not column.is_list:
        return flat
    offsets = offsets_of(_integers(cells.value_lengths()))
    if column.in_steps:
        starts, flat = offsets_of(_integers(cells.values.value_lengths())), 2 * flat
        flat[starts[:-1]] += 1
        offsets = starts[offsets]
    return Lists(offsets, flat)
