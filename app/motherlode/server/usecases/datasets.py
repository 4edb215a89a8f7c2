"""Importing, loading, looking into and deleting datasets."""

import hashlib
from collections.abc import Callable

import numpy as np
import polars as pl
from sqlalchemy import delete as delete_rows
from sqlalchemy import exists, select

from motherlode.core.checkpoints import checkpoint
from motherlode.core.dataset import Dataset
from motherlode.core.frames import Labels, money
from motherlode.core.keys import matching_form
from motherlode.core.messages import Message
from motherlode.io.options import ReadOptions
from motherlode.io.read import Preview, Upload, append, read_dataset
from motherlode.io.read import preview as preview_source
from motherlode.server.context import Service
from motherlode.server.logs import log
from motherlode.server.store import blobs, blocks, listing, owners, tables
from motherlode.server.store import datasets as stored
from motherlode.server.store import jobs as job_rows
from motherlode.server.store.tables import Record
from motherlode.server.usecases.idempotency import KeyedRequest, made_with
from motherlode.server.usecases.importer import Files


def create(
    service: Service,
    owner: str,
    file: Files,
    catalog: Upload | None,
    options: ReadOptions,
    idempotency_key: str | None = None,
    after: str | None = None,
) -> Record:
    """Import the files, `after` an old dataset if one is named, or return what this key made before."""
    files = file if isinstance(file, list) else [file]
    name = files[0].name + (f" and {len(files) - 1} more" if len(files) > 1 else "")
    keyed = None
    if idempotency_key:
        request = [name, *map(_digest, [*files, catalog]), options.model_dump_json(exclude_defaults=True)]
        request += [after] if after else []
        keyed = KeyedRequest.of(tables.datasets, owner, idempotency_key, repr(request))
        with service.database.read() as connection:
            if earlier := keyed.earlier(connection):
                return earlier
    limits, previous = service.settings.read_limits, None
    if after:
        old_row, old = get(service, owner, after), load(service, owner, after)
        name, (data, changed, settled) = (
            old_row.name,
            append(old, file, options, catalog=catalog, limits=limits),
        )
        with service.database.read() as connection:
            previous = stored.previous(connection, old_row, old, changed, settled)
    else:
        data = read_dataset(file, options, catalog=catalog, limits=limits)
    with blobs.BlobWriter(service.database) as blob:
        entries = stored.write(blob, data, previous)
        with service.database.write() as connection:
            owners.charge(connection, owner, 0)
            if keyed and (earlier := keyed.earlier(connection)):  # A repeat has overtaken this one.
                blob.discard(connection)
                return earlier
            if after:  # Under the owner's lock, its blocks stay for as long as it does.
                listing.owned(connection, tables.datasets, owner, after)
            service.check_storage(owners.charge(connection, owner, blob.size))
            row = stored.add(connection, blob, data, entries, owner, name)
            if keyed:
                keyed.remember(connection, row)
    cached_labels(service, row.id, lambda: Labels.of(data))  # Its first result will want them.
    log("dataset imported", dataset_id=row.id, transactions=data.transaction_count, bytes=blob.size)
    return row


def _digest(upload: Upload | None) -> str:
    digest = hashlib.sha256()
    if upload:
        upload.file.seek(0)
        while piece := upload.file.read(2**20):
            digest.update(piece)
        upload.file.seek(0)
    return digest.hexdigest()


def preview(
    service: Service, owner: str, file: Files, catalog: Upload | None, options: ReadOptions
) -> Preview:
    return preview_source(file, options, catalog=catalog, limits=service.settings.read_limits)


def require_room(service: Service, owner: str, idempotency_key: str | None) -> None:
    """Refuse an upload before it is read, if the owner is at their limit already and it is no repeat."""
    with service.database.read() as connection:
        if not (idempotency_key and made_with(connection, tables.datasets, owner, idempotency_key)):
            service.check_storage(owners.stored_bytes(connection, owner) + 1)


def get(service: Service, owner: str, dataset_id: str) -> Record:
    with service.database.read() as connection:
        return listing.owned(connection, tables.datasets, owner, dataset_id)


def count_jobs(service: Service, owner: str, dataset_id: str) -> tuple[int, int]:
    with service.database.read() as connection:
        row = listing.owned(connection, tables.datasets, owner, dataset_id)
        return job_rows.count_in_dataset(connection, row.id)


def delete(service: Service, owner: str, dataset_id: str, *, only_if_unused: bool = False) -> list[str]:
    """Delete the dataset with its jobs and their results. Returns the jobs that this stopped."""
    with service.database.write() as connection:
        owners.charge(connection, owner, 0)
        row = listing.owned(connection, tables.datasets, owner, dataset_id)
        its_jobs = tables.jobs.c.dataset_id == row.id
        if only_if_unused and connection.scalar(select(exists().where(its_jobs))):
            return []
        stopped, freed = job_rows.remove(connection, its_jobs)
        passed_on = blocks.release(connection, row.id)
        connection.execute(delete_rows(tables.datasets).where(tables.datasets.c.id == row.id))
        owners.charge(connection, owner, passed_on - freed - row.stored_bytes)
    log("dataset deleted", dataset_id=dataset_id)
    return list(stopped)


def load(service: Service, owner: str, dataset_id: str) -> Dataset:
    """From the cache if it is there, so check first that the dataset still exists if that matters."""

    def read() -> Dataset:
        with service.database.read() as connection:
            row = listing.owned(connection, tables.datasets, owner, dataset_id)
            checkpoint(needs=max(row.stored_bytes, blocks.size(connection, row.id)))
            return stored.read(connection, row)

    return service.cache.get(("dataset", owner, dataset_id), read, weigh)


def cached_labels(service: Service, blob: str, read: Callable[[], Labels]) -> Labels:
    return service.cache.get(("labels", blob), read, lambda labels: labels.items.estimated_size())


def weigh(data: Dataset) -> float:
    frames = sum(frame.estimated_size() for frame in (data.items, data.transactions, data.tags))
    return frames + data.offsets.nbytes + data.item_ids.nbytes + data.utilities.nbytes


def items(service: Service, row: Record, search: str) -> pl.DataFrame:
    """`key`, `name`, `category`, `support` and `utility`, most valuable first. An exact match leads."""

    def tabulate() -> pl.DataFrame:
        data = load(service, row.owner, row.id)
        utility = np.zeros(data.item_count, np.int64)
        np.add.at(utility, data.item_ids, data.utilities)
        support = np.bincount(data.item_ids, minlength=data.item_count)
        listed = data.items.select(
            "key", "name", "category", support=support, utility=money(utility, data.scale)
        )
        return listed.sort("utility", descending=True, maintain_order=True)

    table = service.cache.get(("items", row.id), tabulate, pl.DataFrame.estimated_size)
    return _matching(table, search, "key", "name")


def categories(service: Service, row: Record, search: str) -> pl.DataFrame:
    """`category`, `items` and `utility`, most valuable first."""
    form = matching_form(pl.col("category"), row.summary["case_sensitive"]).alias("form")
    groups = items(service, row, "").drop_nulls("category").group_by(form)
    table = groups.agg(pl.col("category").first(), items=pl.len(), utility=pl.sum("utility")).drop("form")
    return _matching(table.sort("utility", "category", descending=[True, False]), search, "category")


def column_values(service: Service, row: Record, column: str, search: str) -> pl.DataFrame:
    """`value` and `transactions` of a kept column, most common first."""
    if column not in (kept := row.summary["kept_columns"]):
        message = Message("column_not_kept", "The dataset keeps no column {column!r}.", column=column)
        raise listing.NotFoundError(message, field="column", candidates=kept)

    def tabulate() -> pl.DataFrame:
        tags = load(service, row.owner, row.id).tags.filter(pl.col("column") == column).drop_nulls("value")
        counts = tags.group_by("value").agg(transactions=pl.len())
        return counts.sort("transactions", "value", descending=[True, False])

    table = service.cache.get(("values", row.id, column), tabulate, pl.DataFrame.estimated_size)
    return _matching(table, search, "value")


def _matching(table: pl.DataFrame, search: str, *columns: str) -> pl.DataFrame:
    """The rows whose `columns`, between them, hold every word of `search`."""
    if not search.strip():
        return table
    wanted = matching_form(pl.lit(search), case_sensitive=False)
    texts = [matching_form(pl.col(name), case_sensitive=False) for name in columns]
    together = pl.concat_str(texts, separator=" ", ignore_nulls=True)
    words = pl.select(wanted).item().split()
    found = (
        table.lazy().filter(True, *(together.str.contains(word, literal=True) for word in words)).collect()
    )
    exact = pl.any_horizontal(text.eq_missing(wanted) for text in texts)
    return found.sort(exact, descending=True, maintain_order=True)
