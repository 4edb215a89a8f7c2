from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import CheckConstraint, exc, func, inspect, select, update

from motherlode.analyses.spec import Spec
from motherlode.core.arrays import offsets_of
from motherlode.core.checkpoints import supervised_by
from motherlode.core.errors import MotherlodeError
from motherlode.core.itemsets import Itemsets
from motherlode.core.table import chunks, concat
from motherlode.server.cache import Cache
from motherlode.server.context import NoQueue, Service
from motherlode.server.jobs.reaper import Reaper
from motherlode.server.settings import Settings
from motherlode.server.store import blobs, blocks, datasets, jobs, results, shards, tables
from motherlode.server.store.database import UnavailableError
from motherlode.server.store.packing import pack, unpack
from motherlode.server.store.schema import migrate
from motherlode.server.usecases import datasets as dataset_service
from motherlode.server.usecases import jobs as job_service
from tests import baskets
from tests.results import unfamiliar
from tests.servers import PgBouncer, eventually
from tests.service.data import BASKETS


@pytest.fixture(params=["sqlite", "postgresql"])
def service(request, tmp_path):
    with ExitStack() as stack:
        server = None if request.param == "sqlite" else request.getfixturevalue("celery").postgres
        if request.param == "pgbouncer":
            server = stack.enter_context(PgBouncer(tmp_path, server))
        url = server.new_database() if server else None
        service = Service(Settings(data_dir=tmp_path, database_url=url), NoQueue())
        migrate(service.database)
        yield service
        service.database.engine.dispose()


@pytest.fixture
def job(service):
    data, blob = baskets.dataset(BASKETS), blobs.BlobWriter(service.database)
    entries = datasets.write(blob, data)
    with service.database.write() as connection:
        datasets.add(connection, blob, data, entries, "default", "five")
    return job_service.submit(service, "default", blob.name, Spec())


@pytest.mark.parametrize("chunk_rows", [1, 2])
def test_a_result_of_any_columns_is_stored_whole(service, monkeypatch, chunk_rows):
    monkeypatch.setattr(results, "CHUNK_ROWS", chunk_rows)
    result = unfamiliar()
    with blobs.BlobWriter(service.database) as blob, service.database.write() as connection:
        for position, chunk in enumerate(results.packed_chunks(result.ranking)):
            blob.add(results.SECTION, position, chunk)
        blob.keep(connection)
    job = SimpleNamespace(result_blob=blob.name, itemset_count=3, **results.layout(result.ranking))
    stored, frame = results.StoredRanking.of(service.database, job), result.to_polars()
    assert replace(result, ranking=stored).to_polars().equals(frame)
    assert replace(result, ranking=stored.slice(1, 3)).to_polars().equals(frame[1:])
    assert (
        replace(result, ranking=stored.take(np.array([2, 0, 1, 2]))).to_polars().equals(frame[[2, 0, 1, 2]])
    )


@pytest.mark.parametrize("earlier_format", [False, True])
def test_long_rows_are_read_in_bounded_chunks_however_they_were_stored(service, monkeypatch, earlier_format):
    lengths = np.array([1] * 600 + [5000] + [2] * 400)
    ids = np.concatenate([np.arange(length, dtype=np.int32) for length in lengths])
    rows = Itemsets(offsets_of(lengths), ids, np.arange(1001), np.ones(1001, np.int64))
    job = SimpleNamespace(itemset_count=1001, **results.layout(rows))
    with monkeypatch.context() as patched:
        if earlier_format:
            patched.setattr("motherlode.core.table.CHUNK_ITEMS", 2**40)
            job.format, job.result_columns = 1, None
        written = list(results.packed_chunks(rows))
    assert len(written) == (1 if earlier_format else 8)
    with blobs.BlobWriter(service.database) as blob, service.database.write() as connection:
        for position, chunk in enumerate(written):
            blob.add(results.SECTION, position, chunk)
        blob.keep(connection)
    job.result_blob = blob.name
    stored = results.StoredRanking.of(service.database, job)
    parts = list(chunks(stored))
    assert max(map(len, parts)) == 128
    assert np.array_equal(concat(rows.columns, parts).lists("items").flat, ids)
    ranks = np.random.default_rng(0).permutation(1001).astype(np.int32)
    ahead = list(chunks(results.ReadAhead(results.Arranged(stored, ranks)), 50))
    assert np.array_equal(concat(rows.columns, ahead).numbers("utility"), ranks)


def test_loading_a_dataset_has_checkpoints_for_each_step_of_each_block(service, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_LINES", 11)
    data, blob, passed = baskets.dataset(BASKETS * 50), blobs.BlobWriter(service.database), []
    entries = datasets.write(blob, data)
    with service.database.write() as connection:
        row = datasets.add(connection, blob, data, entries, "default", "many")
    with supervised_by(passed.append), service.database.read() as connection:
        assert datasets.read(connection, row).item_ids.tolist() == data.item_ids.tolist()
    assert len(passed) >= 6 * len(entries) > 200


def count(service, rows):
    with service.database.read() as connection:
        return connection.scalar(select(func.count()).select_from(rows))


def sweep(service):
    while blobs.sweep(service.database):
        pass


def claim(service, job):
    with service.database.write() as connection:
        return shards.claim(connection, job.id, "worker", 0, 60)


def release(service, lease, parting):
    with service.database.write() as connection:
        return shards.release(connection, lease.job.id, lease.held, parting)


def test_the_migrations_give_the_models_schema(service):
    with service.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
        for table in tables.metadata.tables.values():
            checks = {rule.name for rule in table.constraints if isinstance(rule, CheckConstraint)}
            assert {
                found["name"] for found in inspect(connection).get_check_constraints(table.name)
            } == checks


def test_a_newer_database_is_refused(service):
    with service.database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(MotherlodeError, match="newer"):
        migrate(service.database)


def test_a_newer_dataset_is_refused(service, job):
    with service.database.write() as connection:
        connection.execute(update(tables.datasets).values(format=datasets.FORMAT + 1))
    with pytest.raises(MotherlodeError, match="newer"):
        dataset_service.load(service, "default", job.dataset_id)


def test_the_database_refuses_success_without_a_result(service, job):
    with pytest.raises(exc.IntegrityError), service.database.write() as connection:
        jobs.end(connection, job.id, "succeeded")


def test_only_the_latest_attempt_can_end_a_job(service, job):
    stale = claim(service, job)
    with pytest.raises(shards.LeaseLostError):
        claim(service, job)
    release(service, stale, "crashed")
    latest = claim(service, job)
    with pytest.raises(shards.LeaseLostError), service.database.write() as connection:
        shards.end_job(connection, stale, "succeeded", result_blob="stale")
    assert job_service.get(service, "default", job.id).status == "running"
    with service.database.write() as connection:
        shards.end_job(connection, latest, "succeeded", result_blob="latest")
    assert job_service.cancel(service, "default", job.id).result_blob == "latest"


def complete(connection, lease, pieces, found=0):
    shards.complete(connection, lease, [b"rest"] * pieces, 0, stop_reason=None, found=found)


def split(service, lease, pieces, found=0):
    with service.database.write() as connection:
        complete(connection, lease, pieces, found)
    return shards.take_stock(service.database, lease.job.id)


def test_workers_that_end_at_once_get_each_shard_once_and_leave_one_merge(service, job):
    assert split(service, claim(service, job), 24) == (24, 0)

    def work(_):
        lease = claim(service, job)
        with service.database.write() as connection:
            shards.renew(connection, lease, 60, "mining", progress=0.5, found=1, threads=1)
        assert lease.seconds_used >= 0
        return lease.shard.id, split(service, lease, 0, found=2)

    with ThreadPoolExecutor(8) as workers:
        ids, left = zip(*workers.map(work, range(24)), strict=True)
    assert len(set(ids)) == 24
    assert (merge := claim(service, job)).shard.kind == "merge"
    assert (merge.job.found, merge.job.status, count(service, tables.shards)) == (48, "running", 26)
    assert (1, 0) in left


@pytest.mark.parametrize(("pieces", "kind"), [(0, "merge"), (1, "branch")])
def test_the_reaper_takes_stock_for_a_worker_that_died_just_after_its_shard(service, job, pieces, kind):
    lease = claim(service, job)
    with service.database.write() as connection:
        assert not shards.unattended_jobs(connection)
        complete(connection, lease, pieces)
        ended = connection.scalar(select(tables.shards.c.since).where(tables.shards.c.state == "done"))
    for _ in range(2):
        Reaper(service)._recover()
    job = job_service.get(service, "default", job.id)
    assert (job.clock_since, job.clock_seconds) == (None, ended - lease.job.clock_since)
    assert (claim(service, job).shard.kind, count(service, tables.shards)) == (kind, 2)


def test_a_job_that_has_ended_gets_no_merge(service, job):
    split(service, claim(service, job), 1)
    job_service.cancel(service, "default", job.id)
    assert shards.take_stock(service.database, job.id) == (0, 0)
    assert count(service, tables.shards) == 0


def waiters(service):
    with service.database.read() as connection:
        return connection.exec_driver_sql("SELECT count(*) FROM pg_locks WHERE NOT granted").scalar_one()


@pytest.mark.parametrize("service", ["postgresql"], indirect=True)
@pytest.mark.parametrize("other", ["completes", "cancels", "releases"])
def test_only_whoever_changes_others_shards_waits_for_a_shard_to_be_completed(service, job, other):
    split(service, claim(service, job), 2)
    lease, sibling = claim(service, job), claim(service, job)
    act, expected = {
        "completes": (lambda: split(service, sibling, 1), ["done"] * 3 + ["queued"] * 3),
        "cancels": (lambda: job_service.cancel(service, "default", job.id), []),
        "releases": (lambda: release(service, lease, "lost"), ["done"] * 2 + ["queued"] * 2 + ["running"]),
    }[other]
    with ThreadPoolExecutor(1) as meanwhile, service.database.write() as connection:
        complete(connection, lease, 2)
        acting = meanwhile.submit(act)
        eventually(acting.done if other == "completes" else lambda: waiters(service), "it to end or to wait")
    acting.result()
    with service.database.read() as connection:
        assert sorted(connection.scalars(select(tables.shards.c.state))) == expected


@pytest.mark.parametrize("service", ["postgresql", "pgbouncer"], indirect=True)
@pytest.mark.parametrize("other", ["cancels", "deletes", "releases"])
def test_a_later_completion_does_not_overtake_whoever_waits_for_the_job(service, job, other):
    def overtakes():
        with suppress(shards.LeaseLostError), service.database.write() as connection:
            complete(connection, later, 0)
            return True
        return False

    split(service, claim(service, job), 2)
    first, later = claim(service, job), claim(service, job)
    act = {
        "cancels": lambda: job_service.cancel(service, "default", job.id),
        "deletes": lambda: job_service.delete(service, "default", job.id),
        "releases": lambda: release(service, later, "lost"),
    }[other]
    with ThreadPoolExecutor(2) as meanwhile, service.database.write() as connection:
        complete(connection, first, 0)
        acting = meanwhile.submit(act)
        eventually(lambda: waiters(service), "the other to wait")
        overtaking = meanwhile.submit(overtakes)
        eventually(lambda: overtaking.done() or waiters(service) == 2, "the later one to end or to wait")
    acting.result()
    assert not overtaking.result()


@pytest.mark.parametrize("service", ["postgresql"], indirect=True)
def test_ending_a_job_that_nobody_holds_takes_no_room_in_the_table_of_locks(service, job):
    with service.database.write() as connection:
        assert jobs.end(connection, job.id, "cancelled")
        held = connection.exec_driver_sql("SELECT locktype FROM pg_locks WHERE pid = pg_backend_pid()")
        assert "advisory" not in held.scalars().all()


@pytest.mark.parametrize("service", ["postgresql"], indirect=True)
def test_whoever_has_a_job_alone_can_end_it_while_a_completion_waits(service, job):
    lease = claim(service, job)
    with ThreadPoolExecutor(1) as meanwhile, service.database.write() as connection:
        jobs.lock(connection, job.id, jobs.ALONE)
        completing = meanwhile.submit(split, service, lease, 0)
        eventually(lambda: waiters(service), "the completion to wait")
        assert jobs.end(connection, job.id, "cancelled")
    assert isinstance(completing.exception(), shards.LeaseLostError)


def test_a_clock_that_was_stopped_just_as_a_shard_was_claimed_runs_again(service, job):
    lease = claim(service, job)
    with service.database.write() as connection:
        stopped = connection.execute(
            update(tables.jobs).values(clock_since=None).returning(tables.jobs)
        ).one()
        assert shards.Lease(stopped, lease.shard).seconds_used == 0
        shards.renew(connection, lease, 60, "mining", progress=0.5, found=1, threads=1)
    assert job_service.get(service, "default", job.id).clock_since is not None


def test_a_stale_attempt_can_neither_renew_nor_complete_a_shard(service, job):
    split(service, claim(service, job), 2)
    for stale in (claim(service, job), claim(service, job))[::-1]:  # Only the oldest takes the job's lock.
        release(service, stale, "lost")
        assert claim(service, job).shard.id == stale.shard.id
        with pytest.raises(shards.LeaseLostError), service.database.write() as connection:
            shards.renew(connection, stale, 60, "mining", progress=0.5, found=1, threads=1)
        with pytest.raises(shards.LeaseLostError):
            split(service, stale, 2)
    assert count(service, tables.shards) == 3


def test_hand_backs_and_lost_workers_do_not_count_as_crashes(service, job):
    pattern = ["handed back", "lost"] * 5 + ["crashed"] * 3
    assert [release(service, claim(service, job), parting) for parting in pattern] == [True] * 12 + [False]


def test_a_job_that_takes_its_whole_server_down_ends_at_last(service, job):
    queued = [release(service, claim(service, job), "lost") for _ in range(shards.MAX_LOSSES)]
    assert queued == [True] * (shards.MAX_LOSSES - 1) + [False]
    assert "memory" not in job_service.get(service, "default", job.id).error["detail"]


def test_an_unfinished_blob_is_swept_but_not_while_it_is_written(service):
    with pytest.raises(ZeroDivisionError), blobs.BlobWriter(service.database) as blob:
        blob.add_whole("rows", bytes(3 * blobs.BATCH_BYTES))
        sweep(service)
        assert count(service, tables.chunks) == 2
        _ = 1 / 0
    sweep(service)
    assert count(service, tables.chunks) == count(service, tables.garbage) == 0


def test_a_writer_that_was_taken_for_dead_cannot_keep_its_blob(service):
    blob = blobs.BlobWriter(service.database)
    blob.add_whole("rows", bytes(2 * blobs.BATCH_BYTES))
    with service.database.write() as connection:
        connection.execute(update(tables.garbage).values(due_at=1))
    sweep(service)
    with pytest.raises(UnavailableError), service.database.write() as connection:
        blob.keep(connection)


@given(st.lists(st.lists(st.integers(-(2**61), 2**61) | st.integers(-300, 300))))
def test_packing_loses_nothing(arrays):
    packed = unpack(pack(np.array(values, np.int64) for values in arrays))
    assert [member.values(np.int64).tolist() for member in packed] == arrays


def test_the_cache_drops_the_least_recently_used():
    cache, loads = Cache(2_500_000), []
    for key in "abacab":
        cache.get(key, lambda key=key: loads.append(key), lambda _: 1_000_000)
    assert loads == list("abcb")
