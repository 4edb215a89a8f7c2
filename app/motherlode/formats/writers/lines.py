"""The formats with a line of text per itemset: JSON, NDJSON, CSV and SPMF."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from json.encoder import encode_basestring
from typing import Any

import polars as pl

from motherlode.formats.writers import text
from motherlode.formats.writers.summary import Summary
from motherlode.insight.describe import Labels, annotations
from motherlode.mining.itemsets import Itemsets

LIST_SEPARATOR = ", "
_AMBIGUOUS_IN_LIST = re.compile(r'^[\s"]|[,\r\n]|\s$|^$')
_FORMULA_STARTS = ("=", "+", "-", "@")
_BARE_WORD = re.compile(r'[^\s"#@%][^\s#]*')

Cell = list[text.Text]


def quote_in_list(item: str, always: bool = False) -> str:
    """A list in a cell is itself a CSV record."""
    return '"' + item.replace('"', '""') + '"' if always or _AMBIGUOUS_IN_LIST.search(item) else item


def quote_in_csv(item: str) -> str:
    """CSV cannot mark a cell as text, but the same quotes keep `=1+1` from being a formula."""
    return quote_in_list(item, always=item.startswith(_FORMULA_STARTS))


class _Cells:
    """Gives each column of a chunk as its name, whether it holds lists, and the pieces of its text."""

    def __init__(self, labels: Labels, escape: Callable[[str], str], separator: str, null: str) -> None:
        self._lists = {name: text.ItemLists(texts, escape, separator) for name, texts in labels.texts.items()}
        self._scale, self._separator, self._null = labels.scale, separator, null

    def __call__(self, chunk: Itemsets) -> Iterator[tuple[str, bool, Cell]]:
        for name, write in self._lists.items():
            yield name, True, [write(chunk)]
        yield "utility", False, [text.amounts(chunk.utility, self._scale)]
        yield "average_utility", False, text.averages(chunk, self._scale)
        yield "support", False, [text.amounts(chunk.support, 0)]
        for column in annotations(chunk):
            cell = [text.numbers(column, self._null, self._separator)]
            yield column.name, isinstance(column.dtype, pl.List), cell


def _objects(chunks: Iterable[Itemsets], labels: Labels, before: str, after: str) -> Iterator[memoryview]:
    """Each itemset as a JSON object that lacks its closing brace, between `before` and `after`."""
    cells = _Cells(labels, encode_basestring, ",", "null")
    for chunk in filter(len, chunks):
        pieces: list[text.Text | str] = []
        for name, is_list, cell in cells(chunk):
            pieces += ["," if pieces else before + "{", f'"{name}":']
            pieces += ["[", *cell, "]"] if is_list else cell
        yield text.to_bytes(text.concatenate(*pieces, after))


def json_object(chunks: Iterable[Itemsets], labels: Labels, fields: Mapping[str, Any]) -> Iterator[bytes]:
    """`fields`, then `itemsets`."""
    yield json.dumps({**fields, "itemsets": []}, separators=(",", ":")).removesuffix("]}").encode()
    for number, objects in enumerate(_objects(chunks, labels, ",\n", "}")):
        yield bytes(objects if number else objects[1:])
    yield b"\n]}\n"


def write_json(chunks: Iterable[Itemsets], labels: Labels, summary: Summary) -> Iterator[bytes]:
    return json_object(chunks, labels, {**summary.to_json(), "next": None})


def write_ndjson(chunks: Iterable[Itemsets], labels: Labels, summary: Summary) -> Iterator[bytes]:
    mark = f',"stop_reason":"{summary.stop_reason}"' if summary.stop_reason else ""
    return map(bytes, _objects(chunks, labels, "", mark + "}\n"))


def write_csv(chunks: Iterable[Itemsets], labels: Labels, summary: Summary) -> Iterator[bytes]:
    cells = _Cells(labels, lambda item: quote_in_csv(item).replace('"', '""'), LIST_SEPARATOR, "")
    end = f",{summary.stop_reason}\n" if summary.stop_reason else "\n"
    for number, chunk in enumerate(chunks):
        if number == 0:
            yield _csv_header(chunk, labels, summary)
        if len(chunk):
            pieces: list[text.Text | str] = []
            for _, is_list, cell in cells(chunk):
                pieces += [",", '"', *cell, '"'] if is_list else [",", *cell]
            yield bytes(text.to_bytes(text.concatenate(*pieces[1:], end)))


def _csv_header(chunk: Itemsets, labels: Labels, summary: Summary) -> bytes:
    names = [*labels.texts, "utility", "average_utility", "support", *(c.name for c in annotations(chunk))]
    if summary.stop_reason:
        names.append("stop_reason")
    accents = any(texts.str.contains(r"[^\x00-\x7f]").any() for texts in labels.texts.values())
    return (",".join(names) + "\n").encode(csv_encoding(accents))


def csv_encoding(accents: bool) -> str:
    """Excel needs a byte-order mark to read accents, and other programs are better off without one."""
    return "utf-8-sig" if accents else "utf-8"


def write_spmf(chunks: Iterable[Itemsets], labels: Labels, summary: Summary) -> Iterator[bytes]:
    cells = _Cells(labels, _spmf_word, " ", "null")
    tags = {"utility": "UTIL", "support": "SUP", "average_utility": "AUTIL"}
    if summary.stop_reason:
        yield f"# incomplete: {summary.stop_reason}\n".encode()
    for chunk in filter(len, chunks):
        found = {name: cell for name, _, cell in cells(chunk)}
        pieces: list[text.Text | str] = found.pop("items")
        for name in [*tags, *(name for name in found if name not in tags)]:
            pieces += [f" #{tags.get(name, name.upper())}: ", *found[name]]
        yield bytes(text.to_bytes(text.concatenate(*pieces, "\n")))


def _spmf_word(item: str) -> str:
    """Anything but a plain word is a JSON string, with `#` escaped so that it only ever starts a tag."""
    return item if _BARE_WORD.fullmatch(item) else encode_basestring(item).replace("#", "\\u0023")
