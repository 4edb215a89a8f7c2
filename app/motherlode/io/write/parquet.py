"""Results as Parquet, the one format that is also read back.

The metadata under METADATA_KEY has the summary. From version 2 on it also lists the columns with their
roles, the notes as messages, and the spec's version.
"""

import json
from base64 import b64encode
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from motherlode.core.arrays import Int64s, look_up, offsets_of
from motherlode.core.errors import InputError
from motherlode.core.frames import Labels, lists, nesting, series, to_arrow, to_polars
from motherlode.core.keys import natural_order
from motherlode.core.messages import Message
from motherlode.core.table import Column, Columns, Lists, Table, Values, concat, rows_at_once, stored
from motherlode.io.write.parquet_sink import sink_parquet
from motherlode.io.write.summary import Summary
from motherlode.kernels.ranking import PackedRanking

METADATA_KEY = "motherlode"
VERSION = 2
_USES_OF_A_CODE = 16
_FEW_CODES = 1024
"""Each code has a cost in every row group, so codes pay only if a group has so many values for each.
Fewer than `_FEW_CODES` cost no less to set up."""


def write_parquet(chunks: Iterable[Table], labels: Labels, summary: Summary) -> Iterator[bytes]:
    columns = labels.shown(summary.columns)
    empty, filled, ranking = Table.empty(columns), filter(len, chunks), summary.ranking
    first, coders = next(filled, empty), {}
    used = ranking.used_items if isinstance(ranking, PackedRanking) else None
    codes = len(labels.items if used is None else used)
    if sum(len(ids.flat) for ids in first.item_lists) >= _USES_OF_A_CODE * max(codes, _FEW_CODES):
        coders = {c: _Coder(c, labels.texts[c.role], used) for c in columns if c.role in labels.texts}
    # polars holds several row groups at once, and text takes far more memory than its codes.
    rows = rows_at_once((ranking.longest if ranking else 0) * (1 if coders else 4), max(len(first), 1))
    groups = (one.slice(n, n + rows) for one in chain([first], filled) for n in range(0, len(one), rows))

    def frame(group: Table) -> pl.DataFrame:
        return pl.DataFrame([coders[c](group) if c in coders else series(group, c, labels) for c in columns])

    about = summary.to_json() | {
        "version": VERSION,
        "case_sensitive": labels.case_sensitive,
        "shown_scale": labels.shown_scale,
        "columns": list(map(asdict, columns)),
        "messages": [note.to_json() for note in summary.notes],
        "spec_version": summary.spec_version,
    }
    yield from sink_parquet(
        map(frame, groups),
        frame(empty).schema,
        row_group_size=rows,
        compression="zstd",
        compression_level=1,
        statistics=False,
        metadata={METADATA_KEY: json.dumps(about), "ARROW:schema": _arrow_schema(to_polars(empty, labels))},
    )


class _Coder:
    """Makes a column of items categorical, so that polars need not hash the text of each value.

    An Enum is the quicker kind, but goes into the file whole. So it serves only if the `used` ids are known.
    """

    def __init__(self, column: Column, texts: pl.Series, used: Int64s | None) -> None:
        ids = np.arange(len(texts)) if used is None else used
        own = texts.gather(ids)
        distinct = own.unique(maintain_order=True)  # Names may repeat.
        kind = pl.Categorical(pl.Categories.random()) if used is None else pl.Enum(distinct)
        self._column = column
        self._coded = own.cast(kind)  # polars forgets categories that no column holds.
        codes = self._coded.to_physical().to_numpy()
        self._codes = np.zeros(len(texts), codes.dtype)
        self._codes[ids] = codes

    def __call__(self, chunk: Table) -> pl.Series:
        column, as_text = self._column, pl.element().cat.to(self._coded.dtype)
        name = column.source or column.name
        codes = pl.Series(column.name, look_up(self._codes, chunk.as_lists(name).flat))
        if not column.is_list:
            return codes.cat.to(self._coded.dtype)
        for offsets in nesting(column, chunk.values[name]):
            codes = lists(column.name, offsets, codes)
        return codes.list.eval(pl.element().list.eval(as_text) if column.in_steps else as_text)


def _arrow_schema(frame: pl.DataFrame) -> str:
    """In place of polars' own, so that readers see plain lists and text however they were written."""

    def plain(kind: pa.DataType) -> pa.DataType:
        if pa.types.is_large_list(kind):
            return pa.list_(plain(kind.value_type))
        return pa.string() if pa.types.is_large_string(kind) else kind

    schema = pa.schema((field.name, plain(field.type)) for field in frame.to_arrow().schema)
    return b64encode(schema.serialize()).decode()


def _text_leaves(columns: Columns) -> list[str]:
    return [c.name + ".list.element" * (c.is_list + c.in_steps) for c in columns if c.is_text]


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
    none = pl.DataFrame(schema={"key": pl.String, "occurs": pl.Boolean, "name": pl.String})
    items = pl.concat([none, *(one for own in vocabularies for one in own.values())])
    items = items.filter("occurs").drop("occurs").unique("key")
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
    """For each column of items, the key and name of each entry of its dictionary in this row group.

    Only an entry that `occurs` in the group has the right name.
    """
    named = {column.source: column.name for column in columns if column.is_text and column.source}
    found = {}
    for name in (column.name for column in columns if column.holds_items):
        keys = _flat(group, name)
        places = np.full(len(keys.dictionary), -1)
        places[_integers(keys.indices)] = np.arange(len(keys))
        names: pl.Expr | pl.Series = pl.lit(None, pl.String)
        if name in named:
            names = pl.Series(_flat(group, named[name]).take(to_arrow(places.clip(0))).dictionary_decode())
        entries = pl.DataFrame({"key": pl.Series(keys.dictionary), "occurs": places >= 0})
        found[name] = entries.with_columns(name=names)
    return found


def _values(group: pa.Table, column: Column, vocabulary: pl.DataFrame | None, items: pl.DataFrame) -> Values:
    cells = group[column.name].combine_chunks()
    if vocabulary is not None:
        ids = vocabulary.join(items.with_row_index("id"), on="key", how="left", maintain_order="left")["id"]
        flat = ids.fill_null(0).cast(pl.Int32).to_numpy().take(_integers(_flat(group, column.name).indices))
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
