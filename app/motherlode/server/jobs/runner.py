"""`run_job`: what a mining process does with the message "try job N", under either queue."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, TypeVar

from polars.exceptions import PanicException

from motherlode.analyses import solver
from motherlode.analyses.outcome import Findings, Outcome
from motherlode.analyses.spec import Spec
from motherlode.core.dataset import Dataset
from motherlode.core.errors import CancelledError, MotherlodeError, SpecError
from motherlode.core.messages import Message
from motherlode.experiments import measure
from motherlode.server.context import StorageLimitError
from motherlode.server.jobs.scheduling import Capacity, Pause, caps_threads
from motherlode.server.jobs.slot import Attempt, Slot, out_of_memory
from motherlode.server.logs import bound, log, log_outage
from motherlode.server.store import datasets as stored_datasets
from motherlode.server.store import owners, results, shards
from motherlode.server.store.blobs import BlobWriter
from motherlode.server.store.database import DiskFullError, UnavailableError
from motherlode.server.store.shards import LeaseLostError
from motherlode.server.usecases import datasets

Value = TypeVar("Value")
_ERROR_CODES = {SpecError: "invalid_spec", StorageLimitError: "storage_limit", DiskFullError: "disk_full"}


def run_job(slot: Slot, job_id: str) -> None:
    """Work on one shard of the job, if it has one queued. Safe to call any number of times, anywhere."""
    if slot.stopping:
        slot.service.queue.publish(job_id, urgent=True)
        return
    try:
        run = slot.claim(job_id)
    except (LeaseLostError, UnavailableError, DiskFullError):
        return  # There is nothing to do, or else the reaper will publish the job again.
    try:
        with bound(job_id=job_id), suppress(LeaseLostError, CancelledError), run.control.supervising():
            _Work(slot, run).do()
    finally:
        slot.run = None
        slot.pool.keep(slot.index, 0)


class _Work:
    def __init__(self, slot: Slot, run: Attempt) -> None:
        self.slot, self.run, self.service = slot, run, slot.service
        self.lease, self.job, self.control = run.lease, run.lease.job, run.control

    def do(self) -> None:
        try:
            self._mine()
            return
        except (LeaseLostError, CancelledError):
            raise
        except MemoryError:
            error: tuple[Any, ...] = "out_of_memory", out_of_memory()
        except MotherlodeError as failure:
            error = _ERROR_CODES.get(type(failure), "failed"), failure.message, failure.field
        except (Exception, PanicException) as failure:
            log("job crashed", logging.ERROR, failure=failure)
            template = "The job met a fault in Motherlode. The server's log has it, under the job's id."
            error = "internal", Message("internal", template)
        self._patiently(lambda: self.slot.fail(self.lease, *error), (UnavailableError, DiskFullError))

    def _mine(self) -> None:
        spec, kind = Spec.restore(self.job.spec, self.job.spec_version), self.lease.shard.kind
        data = self._patiently(lambda: datasets.load(self.service, self.job.owner, self.job.dataset_id))
        left = max(self.run.time_limit(self.job.found if kind == "branch" else 0), 0.001)
        with self._cores(spec) as threads:
            spec = spec.model_copy(update={"threads": threads})
            if kind == "merge":
                outcome = self._patiently(lambda: self._merge(data, spec))
            else:
                outcome = self._search(data, spec.model_copy(update={"time_limit": left}))
        if kind == "branch" or outcome.remaining:
            self._patiently(lambda: self._store_part(outcome))
            self._pass_on(*self._patiently(lambda: shards.take_stock(self.service.database, self.job.id)))
            log("shard done", seconds=round(outcome.stats["seconds"], 3), remaining=len(outcome.remaining))
        else:
            # Advice speaks of the time_limit that the user gave, and keeps to the one core still held.
            as_asked = outcome.spec.model_copy(update={"time_limit": spec.time_limit, "threads": 1})
            steps, asked = solver.procedure(spec), replace(outcome, spec=as_asked)
            advice = steps.advise(asked, self.control) + steps.cautions(asked, self.control)
            self._patiently(lambda: self._store_result(outcome, advice))

    @contextmanager
    def _cores(self, spec: Spec) -> Iterator[int]:
        pool, index = self.slot.pool, self.slot.index
        wanted = (spec.threads or pool.cores) if spec.method.can_split else 1
        while not (threads := pool.take(index, wanted)):
            self.control.raise_if_cancelled()
            time.sleep(0.002)
        yield threads
        pool.keep(index, 1)

    def _search(self, data: Dataset, spec: Spec) -> Outcome:
        self.run.pausable = spec.method.can_pause
        solve = measure.solve if self.job.experiment_id else solver.solve
        outcome = solve(data, spec, self.control, self.lease.shard.payload)
        self.run.pausable = False
        self.slot.sample_memory(self.run)
        return outcome

    def _merge(self, data: Dataset, spec: Spec) -> Outcome:
        self.run.phase = "merging"
        with self.service.database.read() as connection:
            parts = shards.parts(connection, self.job.id)
        columns = solver.procedure(spec).columns(spec)

        def findings() -> Iterator[Findings]:
            for part in parts:
                self.control.raise_if_cancelled()
                longest = part.stats.get("longest", 0)
                ranking = results.StoredRanking.at(
                    self.service.database, part.part_blob, part.found, columns, longest
                )
                yield Findings(ranking, part.stop_reason, part.stats)

        outcome = solver.merge(data, spec, findings())
        self.run.peak_memory = max(self.run.peak_memory, *(part.stats["peak_memory_bytes"] for part in parts))
        if self.job.experiment_id:
            outcome.stats["added_memory_bytes"] = max(part.stats["added_memory_bytes"] for part in parts)
        outcome.stats.update(
            seconds=self.job.clock_seconds + self.run.age,
            shards=len(parts),
            shard_seconds=sum(part.stats["seconds"] for part in parts),
        )
        return outcome

    def _store_part(self, outcome: Outcome) -> None:
        stats = self._stats(outcome) | {"longest": outcome.ranking.longest}
        with self._blob_of(outcome) as blob, self.service.database.write() as connection:
            blob.keep(connection)
            shards.complete(
                connection,
                self.lease,
                outcome.remaining,
                self.control.progress,
                part_blob=blob.name if blob.size else None,
                found=len(outcome.ranking),
                stop_reason=outcome.stop_reason,
                stats=stats,
            )

    def _pass_on(self, queued: int, running: int) -> None:
        """Go on with this lane, and after a split open one for each slot that is idle by now."""
        pause = self.run.pause or Pause()
        lanes = 0 if pause.retire and running else 1
        if pause.pieces > 1:
            with suppress(UnavailableError), self.service.database.read() as connection:
                spare = Capacity.read(connection).spare(self.job.id, threads_capped=caps_threads(self.job))
                lanes = max(1, min(spare, pause.pieces))
        for _ in range(min(lanes, queued)):
            self.service.queue.publish(self.job.id, urgent=False)

    def _store_result(self, outcome: Outcome, advice: list[Message]) -> None:
        self.run.phase = "storing"
        count = len(outcome.ranking)
        with self._blob_of(outcome) as blob, self.service.database.write() as connection:
            self.service.check_storage(owners.charge(connection, self.job.owner, blob.size))
            shards.end_job(
                connection,
                self.lease,
                "succeeded",
                progress=1,
                found=count,
                itemset_count=count,
                stop_reason=outcome.stop_reason,
                stats=self._stats(outcome),
                notes=[note.to_json() for note in outcome.notes],
                advice=[piece.to_json() for piece in advice],
                result_blob=blob.name,
                stored_bytes=blob.size,
                **results.layout(outcome.ranking),
            )
            blob.keep(connection)
        log("job succeeded", itemsets=count, seconds=round(self.run.age, 3))

    @contextmanager
    def _blob_of(self, outcome: Outcome) -> Iterator[BlobWriter]:
        with BlobWriter(self.service.database) as blob:
            if outcome.spec.level != "item":
                stored_datasets.write_items(blob, outcome.data.items)
            for position, chunk in enumerate(results.packed_chunks(outcome.ranking)):
                self.control.raise_if_cancelled()
                self.service.check_storage(blob.size)
                blob.add(results.SECTION, position, chunk)
            yield blob

    def _stats(self, outcome: Outcome) -> dict[str, Any]:
        return {**outcome.stats, "peak_memory_bytes": self.slot.sample_memory(self.run)}

    def _patiently(
        self,
        action: Callable[[], Value],
        outages: type[Exception] | tuple[type[Exception], ...] = UnavailableError,
    ) -> Value:
        """Sit out a database outage rather than lose the work. The lease makes a repeat harmless."""
        while True:
            try:
                return action()
            except outages as failure:
                log_outage("waiting for the database", failure)
                time.sleep(0.5)
                self.control.raise_if_cancelled()
