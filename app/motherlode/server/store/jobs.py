"""A job's row from submission to its one final state."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    Text,
    bindparam,
    delete,
    func,
    insert,
    literal_column,
    select,
    update,
)

from motherlode.core.messages import Message
from motherlode.server.store import blobs, experiments
from motherlode.server.store.database import NOW, announce_end
from motherlode.server.store.tables import ACTIVE, Record, jobs, shards

_INSERT = insert(jobs).values(status="queued", created_at=NOW, published_at=NOW).returning(jobs)
_FIRST_SHARD = insert(shards).values(kind="whole", state="queued", since=NOW, share=1)
_COUNT_ACTIVE = select(func.count()).where(
    (jobs.c.status == ACTIVE[0]) | (jobs.c.status == ACTIVE[1]), jobs.c.owner == bindparam("owner")
)
_ROW = select(jobs.c.id).where(jobs.c.id == bindparam("job"))
# PostgreSQL lets new sharers of a row pass whoever waits for it, without end. An advisory lock is granted in
# turn, so one stands before the row as a gate. Nobody who holds the row may ask for its gate.
_GATE = func.hashtextextended(bindparam("job", type_=Text), literal_column("0"))
_SHARE_GATE = _ROW.where(func.pg_advisory_xact_lock_shared(_GATE).is_not(None))
_SHUT_GATE = _ROW.where(func.pg_advisory_xact_lock(_GATE).is_not(None))

# Locks on a job's row, each as the statements to try until one gets it. Take one before touching any shard.
SHARED = (_SHARE_GATE.with_for_update(read=True, key_share=True),)
"""To change one's own shard and add others. It conflicts only with ALONE."""
TO_WRITE = (_ROW.with_for_update(key_share=True),)
"""To change the row."""
ALONE = (_ROW.with_for_update(skip_locked=True), _SHUT_GATE.with_for_update())
"""To change others' shards. A free row's gate stays open: thousands shut would fill the table of locks."""
_END = (
    update(jobs)
    .where(jobs.c.id == bindparam("job"), jobs.c.finished_at.is_(None))
    .values(finished_at=NOW, phase=None, clock_since=None)
)
_DROP_SHARDS = (
    delete(shards)
    .where(shards.c.job_id == bindparam("job"))
    .returning(shards.c.id, shards.c.attempt, shards.c.state, shards.c.part_blob)
)


def add(connection: Connection, values: dict[str, Any]) -> Record:
    job = connection.execute(_INSERT, values).one()
    connection.execute(_FIRST_SHARD, {"job_id": job.id})
    return job


def count_active(connection: Connection, owner: str) -> int:
    return connection.execute(_COUNT_ACTIVE, {"owner": owner}).scalar_one()


def count_by_status(connection: Connection) -> dict[str, int]:
    return dict(connection.execute(select(jobs.c.status, func.count()).group_by(jobs.c.status)).all())


def count_in_dataset(connection: Connection, dataset_id: str) -> tuple[int, int]:
    """All its jobs, and those of them that are runs of experiments."""
    counts = select(func.count(), func.count(jobs.c.experiment_id)).where(jobs.c.dataset_id == dataset_id)
    every, runs = connection.execute(counts).one()
    return every, runs


def error_of(code: str, reason: Message, field: str | None = None) -> dict[str, Any]:
    """A failed job's `error`."""
    return {"code": code, "detail": str(reason), "field": field, "reason": reason.to_json()}


def lock(connection: Connection, job_id: str, how: Sequence[Executable]) -> None:
    if connection.dialect.name == "sqlite":  # where the transaction holds the only lock already
        return
    for statement in how:
        if connection.execute(statement, {"job": job_id}).first():
            return


def end(connection: Connection, job_id: str, status: str, **values: Any) -> Sequence[Record]:
    """Give the job its final state unless it has one, and return the shards that this drops.

    Dropping them is what stops the work: a heartbeat that finds no shard cancels its run.
    """
    lock(connection, job_id, ALONE)
    if not connection.execute(_END, {"job": job_id, "status": status, **values}).rowcount:
        return []
    dropped = connection.execute(_DROP_SHARDS, {"job": job_id}).all()
    blobs.condemn(connection, (shard.part_blob for shard in dropped))
    announce_end(connection, job_id)
    return dropped


def remove(connection: Connection, which: ColumnElement[bool]) -> tuple[Sequence[str], int]:
    """Stop and delete jobs whose owner is locked. Returns those that were active, and the bytes freed."""
    active = connection.scalars(select(jobs.c.id).where(which, jobs.c.finished_at.is_(None))).all()
    for job_id in active:
        end(connection, job_id, "cancelled")
    experiments.keep_runs(connection, which)
    removed = connection.execute(
        delete(jobs).where(which).returning(jobs.c.result_blob, jobs.c.stored_bytes)
    ).all()
    blobs.condemn(connection, (job.result_blob for job in removed))
    return active, sum(job.stored_bytes for job in removed)
