"""Results going out: every format as a stream of bytes, in memory that does not grow with the result."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from motherlode.core.errors import InputError
from motherlode.core.frames import Labels
from motherlode.core.messages import Message
from motherlode.core.table import Table
from motherlode.io.write import lines
from motherlode.io.write.files import Buffer
from motherlode.io.write.pieces import PIECE_BYTES, pieces
from motherlode.io.write.rows import csv_rows
from motherlode.io.write.summary import Summary

__all__ = [
    "MEDIA_TYPES",
    "ResultFormat",
    "Summary",
    "csv_rows",
    "format_of",
    "json_page",
    "stream",
]

ResultFormat = Literal["json", "csv", "ndjson", "parquet", "spmf", "xlsx"]
Writer = Callable[[Iterable[Table], Labels, Summary], Iterator[Buffer]]

MEDIA_TYPES: dict[ResultFormat, str] = {
    "json": "application/json",
    "csv": "text/csv; charset=utf-8",
    "ndjson": "application/x-ndjson",
    "parquet": "application/vnd.apache.parquet",
    "spmf": "text/plain; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_OTHER_SUFFIXES = {"txt": "spmf", "jsonl": "ndjson"}


def format_of(path: Path, given: str | None = None) -> ResultFormat:
    """The format that is given, or else the one that the file's suffix stands for."""
    name = (given or path.suffix.removeprefix(".")).lower()
    if (name := _OTHER_SUFFIXES.get(name, name)) not in MEDIA_TYPES:
        problem = "There is no format {name!r}" if given else "The name {name!r} shows no format"
        template, known = problem + ". Choose from {known}.", ", ".join(MEDIA_TYPES)
        message = Message("unknown_format", template, name=given or path.name, known=known)
        raise InputError(message, field="format", candidates=list(MEDIA_TYPES))
    return name


def stream(
    format: ResultFormat, chunks: Iterable[Table], labels: Labels, summary: Summary
) -> Iterator[Buffer]:
    """The file's bytes. Raises `LimitError` at once if the format cannot hold `summary.count` rows."""
    # Parquet holds each text once, and is the smaller for large row groups.
    most_bytes = PIECE_BYTES * (8 if format == "parquet" else 1)
    return _writer(format)(pieces(chunks, labels, most_bytes), labels, summary)


def json_page(
    chunks: Iterable[Table], labels: Labels, fields: Mapping[str, Any], member: str = "itemsets"
) -> Iterator[Buffer]:
    """One JSON object of `fields`, such as `next`, and the rows as `member`."""
    return lines.json_object(pieces(chunks, labels, PIECE_BYTES), labels, fields, member)


def _writer(format: ResultFormat) -> Writer:
    # The binary formats are slow to import.
    if format == "parquet":
        from motherlode.io.write.parquet import write_parquet

        return write_parquet
    if format == "xlsx":
        from motherlode.io.write.xlsx import write_xlsx

        return write_xlsx
    by_line: dict[str, Writer] = {
        "json": lines.write_json,
        "csv": lines.write_csv,
        "ndjson": lines.write_ndjson,
        "spmf": lines.write_spmf,
    }
    return by_line[format]
