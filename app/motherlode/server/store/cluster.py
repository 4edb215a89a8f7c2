"""Who is alive, what they run and what waits: the facts that scheduling goes by."""

from collections.abc import Sequence

from sqlalchemy import Connection, bindparam, case, delete, func, insert, select, update

from motherlode.server.store.database import NOW
from motherlode.server.store.tables import Record, jobs, shards, slots

_FORGET_SECONDS = 3600
_ANY_SHARD = select(shards.c.id).limit(1)
_LIVE = select(slots).where(slots.c.lease_until > NOW)
_READY = select(func.count()).where(slots.c.lease_until > NOW, slots.c.state == "ready").scalar_subquery()
_BUSY = select(func.count()).where(shards.c.state == "running").scalar_subquery()
_QUEUED = select(func.count()).where(shards.c.job_id == bindparam("job"), shards.c.state == "queued")
_IDLE_AND_QUEUED = select(_READY - _BUSY, _QUEUED.scalar_subquery())
_OTHER_JOB = select(jobs.c.id).where(jobs.c.finished_at.is_(None), jobs.c.id != bindparam("job")).limit(1)
_NEWEST = select(jobs.c.id, (NOW - jobs.c.created_at).label("age")).order_by(jobs.c.id.desc()).limit(1)
_RUNNING = (
    select(*shards.c["id", "job_id", "kind", "worker", "threads"])
    .where(shards.c.state == "running")
    .order_by(shards.c.since)
)


def report_alive(
    connection: Connection, worker: str, slot: int, cores: int, state: str, seconds: float
) -> None:
    """`state` is `starting` until the kernels are loaded, then `ready`."""
    values = {"worker": worker, "slot": slot, "cores": cores, "state": state, "lease_until": NOW + seconds}
    known = update(slots).where(slots.c.worker == worker, slots.c.slot == slot)
    if not connection.execute(known.values(values)).rowcount:
        connection.execute(delete(slots).where(slots.c.lease_until < NOW - _FORGET_SECONDS))
        connection.execute(insert(slots).values(values))


def sign_off(connection: Connection, worker: str, slot: int) -> None:
    connection.execute(delete(slots).where(slots.c.worker == worker, slots.c.slot == slot))


def live_slots(connection: Connection) -> Sequence[Record]:
    return connection.execute(_LIVE).all()


def any_shard(connection: Connection) -> bool:
    return connection.scalar(_ANY_SHARD) is not None


def idle_and_queued(connection: Connection, job_id: str) -> tuple[int, int]:
    """The idle slots, and this job's queued shards. One statement, so it can be asked often."""
    idle, queued = connection.execute(_IDLE_AND_QUEUED, {"job": job_id}).one()
    return idle, queued


def has_other_jobs(connection: Connection, job_id: str) -> bool:
    """Whether any other is queued or running."""
    return connection.scalar(_OTHER_JOB, {"job": job_id}) is not None


def running_shards(connection: Connection) -> Sequence[Record]:
    """Those that have run longest first."""
    return connection.execute(_RUNNING).all()


def running_jobs(connection: Connection) -> Sequence[Record]:
    """The `id` and `spec` of each running shard's job."""
    columns = select(jobs.c.id, jobs.c.spec).join_from(shards, jobs)
    return connection.execute(columns.where(shards.c.state == "running")).all()


def jobs_with_queued_shards(connection: Connection, *, started: bool, limit: int) -> Sequence[Record]:
    """`id`, `status`, `experiment_id`, `spec`, `queued`, `running`, and `silence` since the last message."""
    of_job = select(func.count()).where(shards.c.job_id == jobs.c.id)
    queued, running = (of_job.where(shards.c.state == s).scalar_subquery() for s in ("queued", "running"))
    query = select(
        *jobs.c["id", "status", "experiment_id", "spec"],
        queued.label("queued"),
        running.label("running"),
        (NOW - jobs.c.published_at).label("silence"),
    )
    query = query.where(jobs.c.status == ("running" if started else "queued"), queued > 0)
    return connection.execute(query.order_by(jobs.c.published_at).limit(limit)).all()


def longest_waits(connection: Connection) -> tuple[float, float]:
    """The seconds that the oldest queued job has waited: among users' own jobs, and among all."""
    own = case((jobs.c.experiment_id.is_(None), jobs.c.created_at))
    waits = select(NOW - func.min(own), NOW - func.min(jobs.c.created_at)).where(jobs.c.status == "queued")
    urgent, anyone = connection.execute(waits).one()
    return urgent or 0.0, anyone or 0.0


def newest_job(connection: Connection) -> Record | None:
    """Its `id` and `age`."""
    return connection.execute(_NEWEST).first()


def mark_published(connection: Connection, job_id: str) -> None:
    connection.execute(update(jobs).where(jobs.c.id == job_id).values(published_at=NOW))
