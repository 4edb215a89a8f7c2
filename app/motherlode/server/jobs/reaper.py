"""Upkeep that every API process runs. Several may run at once, since each step is a conditional write."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from sqlalchemy import delete, select

from motherlode.core.errors import MotherlodeError
from motherlode.server.context import Service
from motherlode.server.jobs.scheduling import Cluster, caps_threads
from motherlode.server.jobs.slot import release
from motherlode.server.logs import log, log_outage
from motherlode.server.store import blobs, cluster, shards, tables
from motherlode.server.store.database import NOW
from motherlode.server.store.listing import NotFoundError
from motherlode.server.store.tables import Record
from motherlode.server.usecases import datasets, jobs

_ROUND_SECONDS = 0.5
# Seconds after which a job's message is taken for lost: if the queue is empty, and even if it is not.
_SURELY_LOST = 1.0
_PROBABLY_LOST = 300.0
_STARVED = 5  # slices that a started job waits behind urgent ones before it joins them
_DAY = 86_400
_EXPIRED = (tables.shards.c.state == "running") & (tables.shards.c.lease_until < NOW)


class Reaper:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._in_touch_since = self._last_touch = time.monotonic()

    def start(self, stop: threading.Event) -> None:
        # Deleting has a thread of its own, so that a large result delays no recovery.
        for duty in (self._recover, self._tidy):
            threading.Thread(target=self._repeat, args=(duty, stop), daemon=True).start()

    def _repeat(self, duty: Callable[[], None], stop: threading.Event) -> None:
        while not stop.wait(_ROUND_SECONDS):
            try:
                duty()
            except MotherlodeError as failure:
                log_outage("upkeep postponed", failure)
            except Exception as failure:
                log("upkeep failed", logging.ERROR, failure=failure)

    def _recover(self) -> None:
        with self._service.database.read() as connection:
            at_rest = not cluster.any_shard(connection)
        if not at_rest:
            self._service.database.require_writable()
        # Whatever held up this round, be it an error, a lock or a freeze, kept leases from being renewed too.
        now, lease = time.monotonic(), self._service.settings.lease_seconds
        if now - self._last_touch > _ROUND_SECONDS + lease / 2:
            self._in_touch_since = now
        self._last_touch = now
        if at_rest:
            return
        if now - self._in_touch_since > lease:
            release(self._service, _EXPIRED, "lost")
        with self._service.database.read() as connection:
            unattended = shards.unattended_jobs(connection)
        for job_id in unattended:
            shards.take_stock(self._service.database, job_id)
        self._republish()

    def _republish(self) -> None:
        """Make up for lost messages, and give idle slots the shards that are queued."""
        with self._service.database.read() as connection:
            unstarted = cluster.jobs_with_queued_shards(connection, started=False, limit=500)
            snapshot = Cluster.read(connection)
        if not (unstarted or snapshot.backlog) or (backlog := self._service.queue.backlog()) is None:
            return
        for job in unstarted:
            if job.silence > (_PROBABLY_LOST if backlog else _SURELY_LOST):
                self._publish(job, 1, urgent=job.experiment_id is None)
        for job in sorted(snapshot.backlog, key=lambda job: job.running):
            if backlog and not job.running and job.silence > _STARVED * self._service.settings.slice_seconds:
                self._publish(job, int(bool(snapshot.capacity.slots)), urgent=True)
            elif not backlog and job.silence > _ROUND_SECONDS:
                spare = snapshot.capacity.spare(job.id, threads_capped=caps_threads(job))
                self._publish(job, min(job.queued, max(spare, not job.running)), urgent=False)

    def _publish(self, job: Record, lanes: int, *, urgent: bool) -> None:
        if lanes:
            with self._service.database.write() as connection:
                cluster.mark_published(connection, job.id)
            for _ in range(lanes):
                self._service.queue.publish(job.id, urgent=urgent)

    def _tidy(self) -> None:
        self._apply_retention()
        while blobs.sweep(self._service.database):
            time.sleep(0.01)  # Other writers go in between.

    def _apply_retention(self) -> None:
        """Delete jobs that ended long enough ago, then datasets and experiments as old with no job left."""
        if (days := self._service.settings.retention_days) is None:
            return
        cutoff, job, dataset, experiment = (
            NOW - days * _DAY,
            tables.jobs.c,
            tables.datasets.c,
            tables.experiments.c,
        )
        unused = ~select(job.id).where(job.dataset_id == dataset.id).exists()
        emptied = ~select(job.id).where(job.experiment_id == experiment.id).exists()
        with self._service.database.read() as connection:
            old_jobs = connection.execute(
                select(job.owner, job.id).where(job.finished_at < cutoff).limit(100)
            ).all()
            old_datasets = connection.execute(
                select(dataset.owner, dataset.id).where(dataset.created_at < cutoff, unused).limit(100)
            ).all()
        with suppress(NotFoundError):  # Someone else was quicker.
            for owner, job_id in old_jobs:
                jobs.delete(self._service, owner, job_id)
            for owner, dataset_id in old_datasets:
                datasets.delete(self._service, owner, dataset_id, only_if_unused=True)
        if old_jobs or old_datasets:
            with self._service.database.write() as connection:
                connection.execute(delete(tables.experiments).where(experiment.created_at < cutoff, emptied))
