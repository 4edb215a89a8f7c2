"""Files that continue one another, or an earlier dataset: each is read as the one before."""

import io
import os
import secrets
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from motherlode.core.arrays import Int64s
from motherlode.core.checkpoints import checkpoint
from motherlode.core.dataset import Dataset
from motherlode.core.errors import InputError, LimitError
from motherlode.core.messages import Message
from motherlode.io.options import COLUMN_FIELDS, DISCOUNTS, ReadLimits, ReadOptions
from motherlode.io.read.folders import File, list_files
from motherlode.io.read.ledger import Ledger
from motherlode.io.read.merging import Part, merge
from motherlode.io.read.merging.account import about, merged_report
from motherlode.io.read.merging.pool import keeps_points
from motherlode.io.read.one_file import Source, read_file
from motherlode.io.read.saved import is_saved, load
from motherlode.io.read.sources import Upload, listing, quoted

# Questions that the earlier data cannot have answered, and that naming its columns would silence.
_NEW_QUESTIONS = ("unknown_discount", "unknown_second_discount", "numbers_start_again")
_BY_CATALOG = "times the catalog's"
_NO_KEYS = pl.Series(dtype=pl.String)
_VALUES = ("utility", "price")
_SPELLINGS = ("date_order", "decimal")


class Version(NamedTuple):
    data: Dataset
    changed: Int64s
    """The places of the old transactions that were revised. The others stand in `data` as they did."""
    settled: int | None = None
    """But only those before this place, if some were withdrawn."""


class Series:
    """`ledger` is that of the first file, or of the one that failed, for a preview."""

    def __init__(
        self,
        options: ReadOptions,
        catalog: Source,
        limits: ReadLimits,
        old: Dataset | None = None,
        customer_key: bytes | None = None,
    ) -> None:
        self._given = options.model_dump(exclude_defaults=True)
        self._catalog, self._limits = catalog, limits
        self._customer_key = customer_key or secrets.token_bytes(16)
        self.ledger = Ledger(customer_key=self._customer_key)
        self._unsold: dict[int, list[pl.Series]] = {}
        """By file, the keys of its cancelled orders."""
        self._continue(old)

    def _continue(self, old: Dataset | None) -> None:
        self._old, self._model = old, None if old is None else Part("", old)
        self._customer_key = (old and old.customer_key) or self._customer_key
        self._keeps_points = old is not None and keeps_points(old)
        self._spellings = {} if old is None else _spellings(old)
        self._options = (
            self._given if old is None else _overridden(_options_of(old, self._catalog), self._given)
        )

    def read(self, source: Source) -> Version:
        files, notes = list_files(source, self._catalog)
        if self._old is None and is_saved(files[0].source):
            saved = load(files.pop(0).source, self._limits)
            if not files:
                return Version(self._as_it_is(saved), np.zeros(0, np.int64))
            # The columns that a spec names come as `keep`, and must not displace those that were kept.
            if kept := saved.report.get("mapping", {}).get("keep"):
                self._given["keep"] = [*kept, *self._given.get("keep", ())]
            self._continue(saved)
        options = ReadOptions.parse(self._options)
        # That numbers start again stays true. What else a shared key means is asked each time.
        lasting = {k: v for k, v in self._options.items() if k != "same_key" or v == "separate"}
        if self._old is None and len(files) == 1 and files[0].source is source:
            data = read_file(source, options, self._catalog, self._limits, self.ledger)
            return Version(replace(data, options=lasting, catalog=self.ledger.catalog), np.zeros(0, np.int64))
        parts = [self._model] if self._model else []
        read = self._read_all(files, notes)
        unsold: dict[int, pl.Series] = {}
        for n in range(len(files)):
            if self._unsold.get(n):
                unsold[len(parts)] = pl.concat([*self._unsold[n], unsold.get(len(parts), _NO_KEYS)])
            parts += [read[n]] if n in read else []
        merged = merge(parts, unsold, options.same_key, self._limits)
        report = merged_report(merged, parts, int(self._old is not None), notes)
        if self._old and self._old.options is None:
            lasting = _overridden(_named(report), lasting)
        return Version(
            replace(merged.data, report=report, options=lasting),
            merged.matches.changed,
            merged.matches.settled,
        )

    def _as_it_is(self, saved: Dataset) -> Dataset:
        """`keep` is let pass: a spec that names a column which was not kept is told so."""
        if given := [*sorted(self._given.keys() - {"keep"}), *["catalog"] * (self._catalog is not None)]:
            template = "[{name}] is a read option, and this dataset was read before it was saved."
            raise InputError(Message("already_read", template, name=given[0]), field=given[0])
        self.ledger.format, self.ledger.mapping = saved.report.get("format"), saved.report.get("mapping", {})
        return saved

    def _read_all(self, files: list[File], notes: list[Message]) -> dict[int, Part]:
        """A file whose dates or numbers could be read both ways waits for the others to settle that."""
        parts: dict[int, Part] = {}
        empty: list[str] = []
        waiting, first_ledger = [], None
        lines = np.zeros(len(files), np.int64)
        queue = [(n, name, _rereadable(source, self._limits)) for n, (name, source) in enumerate(files)]
        self._reopen_catalog = _rereadable(self._catalog, self._limits)
        for n, name, reopen in queue:
            checkpoint()
            try:
                parts[n] = self._model = Part(name, self._read_one(reopen))
            except InputError as error:
                if error.field in _SPELLINGS and n not in waiting and len(files) > 1:
                    waiting.append(n)
                    queue.append((n, name, reopen))
                elif error.message.code == "no_order_lines" and (self._old or len(empty) + 1 < len(files)):
                    empty.append(name)  # The shop was closed.
                else:
                    place: dict[str, Any] = {
                        "row": error.row,
                        "column": error.column,
                        "candidates": error.candidates,
                    }
                    raise type(error)(about([name], error.message), field=error.field, **place) from None
                continue
            finally:
                self._unsold[n] = self.ledger.unsold_keys
            first_ledger = first_ledger or self.ledger
            self._spellings |= _spellings(parts[n].data)
            lines[n] = len(parts[n].data.item_ids)
            self._limits.check("max_lines", int(lines.sum()))
            if self.ledger.keeps_points and not self._keeps_points:
                self._keeps_points = True  # The files before it may have had 7.0 taken for 7.
                queue += [queue[earlier] for earlier in parts if earlier != n]
        self.ledger = first_ledger or self.ledger
        if empty:
            notes.append(Message("empty_files", "There are no order lines in {files}.", files=listing(empty)))
        return parts

    def _read_one(self, reopen: Callable[[], Source]) -> Dataset:
        """A small file may mislead a guess, so one that is taken otherwise is read with the columns named."""
        if self._model is None:
            return self._attempt(reopen, self._options)
        before, named = self._model.data.report, _named(self._model.data.report)
        options = self._options
        try:
            data = self._attempt(reopen, options)
        except InputError as error:
            has_columns = bool(named.keys() - {"format"}) or error.field == "format"
            is_new = error.message.code in (*_NEW_QUESTIONS, "no_order_lines") or error.field in _SPELLINGS
            if is_new or isinstance(error, LimitError) or not has_columns:
                raise
        else:
            found = _named(data.report)
            if _overridden(found, options) == _overridden(named, options):
                return data
            if found["format"] in ("table", "matrix") and found["format"] != named["format"]:
                raise self._unlike(f"a {found['format']}", f"read as {named['format']}", "format")
        # Without the old options, it is not known whether a buyer's column was left out on purpose.
        if (
            self._old
            and self._old.options is None
            and "customer" in self.ledger.mapping.keys() - named.keys()
        ):
            self._options = options = options | {
                "ignore": [*options.get("ignore", ()), self.ledger.mapping["customer"]]
            }
        data = self._attempt(reopen, _overridden(named, options))
        if _is_money(data.report) != _is_money(before):
            raise self._unlike(f"valued by {data.report['value']}", f"valued by {before['value']}", "utility")
        return data

    def _attempt(self, reopen: Callable[[], Source], options: dict[str, Any]) -> Dataset:
        catalog = None if self._model is None else self._model.data.catalog
        is_stored = catalog is not None and (self._catalog is None or bool(self._model and self._model.name))
        if is_stored and catalog is not None:
            options = {name: value for name, value in options.items() if not name.startswith("catalog_")}
            options |= {f"catalog_{column}": column for column in catalog.columns}
        self.ledger = Ledger(
            customer_key=self._customer_key, catalog_is_proven=is_stored, keeps_points=self._keeps_points
        )
        listed = catalog if is_stored else self._reopen_catalog()
        try:
            data = read_file(reopen(), ReadOptions.parse(options), listed, self._limits, self.ledger)
        except InputError as error:
            if error.field in options or error.field not in self._spellings:
                raise
            return self._attempt(reopen, options | {error.field: self._spellings[error.field]})
        if is_stored and self._model:  # The report speaks of the catalog as the user gave it.
            before = self._model.data.report
            data.report["mapping"] |= {k: v for k, v in before["mapping"].items() if k.startswith("catalog_")}
            if _BY_CATALOG in data.report["value"] and _BY_CATALOG in before["value"]:
                data.report["value"] = before["value"]
        return replace(data, catalog=self.ledger.catalog)

    def _unlike(self, this: str, that: str, field: str) -> InputError:
        assert self._model
        message = Message(
            "unlike_files",
            "This is {this}, and {other} is {that}, so they cannot be one dataset.",
            this=this,
            other=quoted(self._model.name) if self._model.name else "the dataset",
            that=that,
        )
        return InputError(message, field=field)


def _options_of(old: Dataset, catalog: Source) -> dict[str, Any]:
    if not old.report:
        raise InputError(
            Message("never_read", "Only a dataset that was read from a file can be appended to.")
        )
    if _BY_CATALOG in old.report["value"] and catalog is None and old.catalog is None:
        template = (
            "The dataset was valued by a catalog that is not stored with it. Give it again as [catalog]."
        )
        raise InputError(Message("catalog_needed", template), field="catalog")
    return (old.options or {}) | {"case_sensitive": old.case_sensitive}


def _named(report: Mapping[str, Any]) -> dict[str, Any]:
    """The options that name a report's format and columns."""
    roles = (*COLUMN_FIELDS, *(f"{role}_as" for role in DISCOUNTS))
    return {"format": report["format"]} | {k: v for k, v in report["mapping"].items() if k in roles}


def _overridden(options: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A line has one value, and a column that is ignored plays no part."""
    gone, ignored = _VALUES if changes.keys() & _VALUES else (), changes.get("ignore", ())
    return {k: v for k, v in options.items() if k not in gone and v not in ignored} | dict(changes)


def _is_money(report: Mapping[str, Any]) -> bool:
    return bool(report["mapping"].keys() & _VALUES) or _BY_CATALOG in report["value"]


def _spellings(data: Dataset) -> dict[str, Any]:
    """What the data has shown of how its source writes dates and numbers."""
    shown = {"decimal": "."} if data.scale else {}
    return shown | {name: value for name, value in data.report["dialect"].items() if name in _SPELLINGS}


def _rereadable(source: Source, limits: ReadLimits) -> Callable[[], Source]:
    """Gives the source from its start, each time. A pipe is held in memory for that."""
    if isinstance(source, str | os.PathLike) and os.path.exists(source) and not os.path.isfile(source):  # noqa: PTH110, PTH113
        with Path(source).open("rb") as pipe:
            return _rereadable(Upload(Path(source).name, pipe), limits)
    if not isinstance(source, Upload):
        return lambda: source
    file = (
        source.file if source.file.seekable() else io.BytesIO(source.file.read(limits.max_upload_bytes + 1))
    )
    start = file.tell()

    def reopen() -> Upload:
        file.seek(start)
        return Upload(source.name, file)

    return reopen
