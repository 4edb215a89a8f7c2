import time
from dataclasses import replace
from types import SimpleNamespace as Row

import pytest

from motherlode.core.control import Control
from motherlode.server.jobs.core_pool import CorePool
from motherlode.server.jobs.scheduling import (
    CHECKPOINT,
    SECONDS_PER_MERGED_FIND,
    SHARDS_PER_LANE,
    TURN,
    Capacity,
    Cluster,
    Pace,
    Pause,
)
from motherlode.server.jobs.slot import Attempt
from motherlode.server.settings import Settings


def capacity(workers, running, recent_job=None, **free_cores):
    """`workers` maps names to slots and cores. `running` lists (job, worker, threads), oldest first."""
    return Capacity(
        [Row(worker=name, cores=cores) for name, (slots, cores) in workers.items() for _ in range(slots)],
        [
            Row(id=number, job_id=job, kind="branch", worker=worker, threads=threads)
            for number, (job, worker, threads) in enumerate(running)
        ],
        recent_job,
        free_cores,
    )


def cluster(workers, running, backlog=(), urgent_wait=0, any_wait=0):
    backlog = [Row(id=job, running=sum(job == shard[0] for shard in running)) for job in backlog]
    return Cluster(capacity(workers, running), backlog, urgent_wait, max(urgent_wait, any_wait))


def decide(snapshot, slices=1):
    return snapshot.decide("a", slices)


def share_out(snapshot, shard=0, queued=0, threads_capped=False):
    return snapshot.share_out("a", shard, queued, threads_capped=threads_capped)


def pace(**changes):
    usual = Pace(is_first=True, seeks_the_best=False, set_up=0.001, seconds=0.1, progress=0.1, found=100)
    return replace(usual, **changes)


def test_a_job_spreads_to_idle_slots_that_have_a_core():
    three = dict.fromkeys("xyz", (1, 1))
    assert share_out(capacity(three, [("a", "x", 1)])) == 2
    assert share_out(capacity(three, [("a", "x", 1)], recent_job="b")) == 1
    assert share_out(capacity({"x": (2, 2)}, [("a", "x", 2)])) == 0
    assert share_out(capacity({"x": (2, 2)}, [("a", "x", 1)], x=0)) == 0


def test_only_as_many_shards_split_as_slots_are_idle_and_those_are_the_oldest():
    running = [("b", "x", 1), *[("a", "x", 1)] * 3]
    given = [share_out(capacity({"x": (6, 6)}, running), shard) for shard in (1, 2, 3)]
    assert given == [1, 1, 0]
    assert share_out(capacity({"x": (10, 10)}, running), 3) == 2


def test_a_few_queued_shards_do_not_keep_more_slots_idle():
    five = capacity(dict.fromkeys("vwxyz", (1, 1)), [("a", "x", 1)])
    assert [share_out(five, queued=count) for count in (1, 3, 4, 9)] == [3, 1, 0, 0]


def test_the_spec_s_threads_hold_for_each_worker():
    running = [("a", "x", 1)]
    assert share_out(capacity({"x": (2, 2)}, running), threads_capped=True) == 0
    assert share_out(capacity({"x": (2, 2), "y": (4, 4)}, running), threads_capped=True) == 1


@pytest.mark.parametrize(
    ("changes", "shared"),
    [
        ({}, True),
        ({"seconds": 0.025}, False),
        ({"seconds": 0.025, "is_first": False}, True),
        ({"seeks_the_best": True, "is_first": False}, False),
        ({"seeks_the_best": True, "seconds": 0.3}, True),
        ({"seeks_the_best": True, "seconds": 0.3, "set_up": 0.04}, False),
        ({"set_up": 0.04}, False),
        ({"found": 10**6}, False),
        ({"found": 10**6, "seconds": 5}, True),
        ({"progress": 0.8}, False),
        ({"progress": 0.8, "is_first": False}, True),
        ({"progress": 0.99, "seconds": 0.3}, True),
    ],
)
def test_a_search_is_shared_once_it_has_run_for_longer_than_that_costs(changes, shared):
    assert pace(**changes).is_worth_sharing(slice_seconds=1) == shared


def test_a_search_for_the_best_makes_a_piece_a_lane_and_no_more_than_are_soon_merged():
    assert pace().pieces(lanes=9) == 1 + 9 * SHARDS_PER_LANE
    assert pace(seeks_the_best=True).pieces(lanes=9) == 10
    assert pace(seeks_the_best=True, seconds=1, found=round(0.07 / SECONDS_PER_MERGED_FIND)).pieces(9) == 3


def test_a_job_makes_way_at_once_for_a_new_one_and_in_turn_for_long_ones():
    one, running = {"x": (1, 1)}, [("a", "x", 1)]
    assert decide(cluster(one, running, urgent_wait=1)) == Pause(retire=True)
    for others in (cluster(one, running, any_wait=1), cluster(one, running, backlog=["b"])):
        assert decide(others) is None
        assert decide(others, TURN + 1) == Pause(retire=True)


def test_long_jobs_even_out_their_lanes():
    uneven = cluster({"x": (4, 4)}, [("a", "x", 1)] * 3 + [("b", "x", 1)])
    assert decide(uneven, TURN + 1) == Pause(retire=True)
    assert uneven.decide("b", TURN + 1) is None


def test_an_undisturbed_job_pauses_only_to_save_its_work():
    alone = cluster({"x": (1, 1)}, [("a", "x", 1)])
    assert decide(alone, CHECKPOINT) is None
    assert decide(alone, CHECKPOINT + 1) == Pause()


def test_slots_share_the_cores_without_oversubscribing_them():
    pool = CorePool(Settings(cores=8, concurrency=3))
    assert pool.take(0, wanted=100) == 8
    assert not pool.is_crowding(0)
    assert pool.take(1, wanted=100) == 0
    assert pool.is_crowding(0)
    pool.keep(0, 0)
    assert pool.take(0, wanted=100) == 4
    assert pool.take(1, wanted=3) == 3
    assert pool.take(2, wanted=100) == 1


def test_a_time_limit_leaves_room_for_the_merge():
    def attempt(kind, found):
        lease = Row(job=Row(spec={"time_limit": 1000, "top_k": None}), shard=Row(kind=kind), seconds_used=400)
        return Attempt(lease, time.monotonic(), Control(phase="mining", found=found), pausable=True)

    too_many = round(601 / SECONDS_PER_MERGED_FIND)
    assert attempt("branch", 0).time_limit(too_many) == pytest.approx(-1)
    assert attempt("whole", too_many).pace is None  # so it is not paused, and never needs one
    assert attempt("whole", too_many // 2).pace and attempt("branch", too_many).pace
