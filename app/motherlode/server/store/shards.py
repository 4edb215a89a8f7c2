"""Leases on shards. Claiming raises the attempt number, and every later write checks it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import (
    Boolean,
    ColumnElement,
    Connection,
    Double,
    Update,
    and_,
    bindparam,
    case,
    delete,
    func,
    insert,
    select,
    text,
    update,
)

from motherlode.core.messages import Message
from motherlode.server.store import jobs as job_rows
from motherlode.server.store.database import NOW, Database
from motherlode.server.store.tables import Record, jobs, shards

Parting = Literal["handed back", "crashed", "lost"]
"""Why a shard left its process: by choice, by that process's death alone, or with its whole worker."""

MAX_CRASHES = 3
# A lost worker is nearly always a restart. But a container that runs out of memory may be killed whole.
MAX_LOSSES = 10
_CRASHED = Message(
    "worker_lost",
    "The process that mined this job died {times} times, most likely for lack of memory. "
    "Raise the <threshold>, or lower [max_results] or [max_length].",
    times=MAX_CRASHES,
)
_LOST = Message(
    "server_lost",
    "The server that mined this job stopped without warning {times} times at the same part of the search. "
    "Ask the operator why, or submit the job again.",
    times=MAX_LOSSES,
)


class LeaseLostError(Exception):
    """The job has ended, or the shard has gone to another attempt. Raising it undoes the transaction."""


@dataclass(frozen=True)
class Lease:
    job: Record
    shard: Record

    @property
    def held(self) -> ColumnElement[bool]:
        return and_(
            shards.c.id == self.shard.id, shards.c.attempt == self.shard.attempt, shards.c.state == "running"
        )

    @property
    def seconds_used(self) -> float:
        """The job's clock at the moment of the claim."""
        since = self.job.clock_since or self.shard.since
        return float(self.job.clock_seconds + max(0, self.shard.since - since))


_ACTIVE = (jobs.c.id == bindparam("job")) & jobs.c.finished_at.is_(None)
_JOB = select(jobs).where(_ACTIVE)
_START_CLOCK = (
    update(jobs)
    .where(_ACTIVE, jobs.c.clock_since.is_(None))
    .values(status="running", started_at=func.coalesce(jobs.c.started_at, NOW), clock_since=NOW)
    .returning(jobs)
)
_OF_JOB = shards.c.job_id == bindparam("job")
_NEXT = (
    select(shards.c.id)
    .where(_OF_JOB, shards.c.state == "queued")
    .order_by(shards.c.id)
    .limit(1)
    .with_for_update(skip_locked=True)
)
_CLAIM = (
    update(shards)
    .where(shards.c.id == _NEXT.correlate(None).scalar_subquery())
    .values(state="running", since=NOW, attempt=shards.c.attempt + 1, lease_until=NOW + bindparam("seconds"))
    .returning(shards)
)
_COMMIT_WITHOUT_WAITING = text("SET LOCAL synchronous_commit = off")
_CHANGE = update(shards).where(
    shards.c.id == bindparam("shard"), shards.c.attempt == bindparam("held"), shards.c.state == "running"
)
_RENEW = _CHANGE.values(lease_until=NOW + bindparam("seconds"))
_COMPLETE = _CHANGE.values(state="done", since=NOW, payload=None, progress=1)
_QUEUE = insert(shards).values(state="queued", since=NOW)
_OLDEST_RUNNING = select(
    select(func.min(shards.c.id)).where(_OF_JOB, shards.c.state == "running").scalar_subquery(), jobs.c.found
).where(_ACTIVE)
_TOTALS = select(
    *(func.count().filter(shards.c.state == state).label(state) for state in ("queued", "running", "done")),
    func.sum(shards.c.share * (1 - shards.c.progress)).label("share_left"),
    func.sum(shards.c.found).label("found"),
    func.max(shards.c.since).filter(shards.c.state == "done").label("last_end"),
).where(_OF_JOB)
_UNATTENDED = select(jobs.c.id).where(
    jobs.c.status == "running",
    ~select(shards.c.id).where(shards.c.job_id == jobs.c.id, shards.c.state == "running").exists(),
    jobs.c.clock_since.is_not(None)
    | ~select(shards.c.id).where(shards.c.job_id == jobs.c.id, shards.c.state == "queued").exists(),
)
_REACHED = bindparam("reached", type_=Double)
_SUM_UP = (
    update(jobs)
    .where(jobs.c.id == bindparam("job"))
    .values(progress=case((jobs.c.progress > _REACHED, jobs.c.progress), else_=_REACHED))
)
# The clock may have been stopped by a shard that ended just as another was claimed.
_CLOCK_SINCE = func.coalesce(jobs.c.clock_since, NOW)
_SUM_UP_MIDWAY = _SUM_UP.values(status="running", clock_since=_CLOCK_SINCE)
_LAST_END = bindparam("until", type_=Double)
_UNTIL = case((_LAST_END > _CLOCK_SINCE, _LAST_END), else_=_CLOCK_SINCE)
_SUM_UP_AT_END = _SUM_UP.values(
    status="running",
    published_at=NOW,
    clock_seconds=jobs.c.clock_seconds + func.coalesce(_UNTIL - jobs.c.clock_since, 0),
    clock_since=case((bindparam("goes_on", type_=Boolean), _UNTIL)),
)


def claim(connection: Connection, job_id: str, worker: str, slot: int, seconds: float) -> Lease:
    """Lease the job's oldest queued shard. While the job's clock runs, claims do not wait for each other."""
    key = {"job": job_id}
    job = connection.execute(_START_CLOCK, key).first() or connection.execute(_JOB, key).first()
    values = key | {"worker": worker, "slot": slot, "threads": 1, "seconds": seconds}
    if job is None or (shard := connection.execute(_CLAIM, values).first()) is None:
        raise LeaseLostError
    return Lease(job, shard)


def renew(connection: Connection, lease: Lease, seconds: float, phase: str, **state: float) -> int:
    """Extend the lease, and report the shard's `progress`, `found` and `threads`. Returns the job's finds.

    One of a job's shards adds the reports up, so that the others need not wait for the job's row. No renewal
    waits for the disk: after a crash of the database, the reaper allows a whole lease anyway.
    """
    job = {"job": lease.job.id}
    _commit_without_waiting(connection)
    oldest, found = connection.execute(_OLDEST_RUNNING, job).one_or_none() or (None, 0)
    if oldest == lease.shard.id:
        job_rows.lock(connection, lease.job.id, job_rows.TO_WRITE)
    _change(connection, _RENEW, lease, seconds=seconds, **state)
    if oldest == lease.shard.id:
        sums = _sums(connection.execute(_TOTALS, job).one())
        connection.execute(_SUM_UP_MIDWAY, job | sums | {"phase": phase})
        found = sums["found"]
    return int(found)


def end_job(connection: Connection, lease: Lease, status: str, **values: Any) -> None:
    dropped = job_rows.end(connection, lease.job.id, status, **values)
    if (lease.shard.id, lease.shard.attempt, "running") not in {(s.id, s.attempt, s.state) for s in dropped}:
        raise LeaseLostError


def complete(
    connection: Connection, lease: Lease, remaining: Sequence[bytes], progress: float, **part: Any
) -> None:
    """Record a shard's part and queue what remains of it. Once that is committed, call `take_stock`.

    A job's workers do this side by side, and do not wait for the disk. A crash of the database can thus undo
    it, and the shard is searched again. Nothing can be built on it first, as the next claim makes it durable.
    """
    job_id, is_late = lease.job.id, part["stop_reason"] == "time_limit"
    _commit_without_waiting(connection)
    job_rows.lock(connection, job_id, job_rows.ALONE if is_late else job_rows.SHARED)
    _change(connection, _COMPLETE, lease, **part)
    if is_late:
        connection.execute(delete(shards).where(shards.c.job_id == job_id, shards.c.state == "queued"))
    elif remaining:
        share = lease.shard.share * (1 - progress) / len(remaining)
        branch = {"job_id": job_id, "kind": "branch", "share": share}
        connection.execute(_QUEUE, [branch | {"payload": payload} for payload in remaining])


def take_stock(database: Database, job_id: str) -> tuple[int, int]:
    """The job's queued and running shards. If all are done, this queues the merge. Anyone may call it.

    Of workers that complete shards at once, the last to commit sees them all. So that the others seldom wait
    for the job's row, only about one in each round of them brings it up to date.
    """
    job = {"job": job_id}
    with database.read() as connection:
        totals = connection.execute(_TOTALS, job).one()
    if totals.running and totals.done % totals.running:
        return totals.queued, totals.running
    with database.write() as connection:
        _commit_without_waiting(connection)
        job_rows.lock(connection, job_id, job_rows.TO_WRITE)
        totals = connection.execute(_TOTALS, job).one()
        if not totals.done:  # The job has ended.
            return 0, 0
        if is_last := not (totals.queued or totals.running):
            connection.execute(_QUEUE, {"job_id": job_id, "kind": "merge", "share": 0})
        clock = {"until": totals.last_end, "goes_on": totals.running > 0}
        connection.execute(_SUM_UP_AT_END, job | clock | _sums(totals))
    return totals.queued + is_last, totals.running


def unattended_jobs(connection: Connection) -> Sequence[str]:
    """No shard runs, yet the clock does, or none is queued. A worker may have died just after `complete`."""
    return connection.scalars(_UNATTENDED).all()


def parts(connection: Connection, job_id: str) -> Sequence[Record]:
    done = select(shards).where(shards.c.job_id == job_id, shards.c.state == "done")
    return connection.execute(done.order_by(shards.c.id)).all()


def unfinished(connection: Connection, which: ColumnElement[bool]) -> Sequence[Record]:
    found = select(shards.c.id, shards.c.job_id).where(shards.c.state.in_(("queued", "running")), which)
    return connection.execute(found).all()


def release(connection: Connection, job_id: str, which: ColumnElement[bool], parting: Parting) -> bool:
    """Queue a shard again, or fail its job once it has crashed or been lost too often. True if queued.

    A lost shard keeps its worker's name, so that a successor in the slot can still report it as a crash.
    """
    job_rows.lock(connection, job_id, job_rows.ALONE)
    chosen = (shards.c.job_id == job_id, shards.c.state != "done", which)
    if (shard := connection.execute(select(shards).where(*chosen)).first()) is None:
        return False
    crashes, losses = shard.crashes + (parting == "crashed"), shard.losses + (parting == "lost")
    if crashes >= MAX_CRASHES or losses >= MAX_LOSSES:
        reason = _CRASHED if crashes >= MAX_CRASHES else _LOST
        job_rows.end(connection, job_id, "failed", error=job_rows.error_of("worker_lost", reason))
        return False
    queued = update(shards).where(shards.c.id == shard.id)
    queued = queued.values(state="queued", since=NOW, progress=0, found=0, crashes=crashes, losses=losses)
    connection.execute(queued.values(worker=shard.worker if parting == "lost" else None))
    if shard.state == "queued":
        return True
    totals = connection.execute(_TOTALS, {"job": job_id}).one()
    values: dict[str, Any] = {"retries": jobs.c.retries + 1, "published_at": NOW}
    if not totals.running:  # Time that was lost with the work does not count against time_limit.
        values |= {"clock_since": None, "phase": None, "status": "running" if totals.done else "queued"}
    connection.execute(update(jobs).where(jobs.c.id == job_id).values(values))
    return True


def _commit_without_waiting(connection: Connection) -> None:
    if connection.dialect.name != "sqlite":
        connection.execute(_COMMIT_WITHOUT_WAITING)


def _change(connection: Connection, change: Update, lease: Lease, **values: Any) -> None:
    if not connection.execute(
        change, {"shard": lease.shard.id, "held": lease.shard.attempt, **values}
    ).rowcount:
        raise LeaseLostError


def _sums(totals: Record) -> dict[str, Any]:
    return {"found": totals.found, "reached": min(1 - totals.share_left, 0.99)}
