"""A search of one long history is thousands of nodes deep. Stopping it must not take the square of that."""

import json
import zlib

import pytest

from motherlode.analyses.search import passes
from motherlode.analyses.search.extensions import from_shard, to_shard
from motherlode.analyses.sequences.mining import stages
from motherlode.analyses.sequences.mining.searcher import SequenceSearcher
from motherlode.analyses.solver import solve
from motherlode.analyses.spec import Spec
from motherlode.core.control import Control
from motherlode.core.errors import CancelledError
from tests import sequences_oracle
from tests.mining.steering import CancelsWhen, ticking

DEPTH = 200
DATA = sequences_oracle.dataset_of([(1, day, {f"k{day:03}": 1}) for day in range(2 * DEPTH)])
SPEC = Spec(find="sequences", top_k=1000, threads=1)


@pytest.fixture(autouse=True)
def one_stage(tiny_slices, monkeypatch):
    monkeypatch.setattr(stages, "_LENGTHS", ())


@pytest.fixture
def deep_shard(monkeypatch):
    control, advance = Control(), SequenceSearcher._advance

    def pausing(self):
        control.pause(int(self._depth >= DEPTH))
        return advance(self)

    with monkeypatch.context() as patch:
        patch.setattr(SequenceSearcher, "_advance", pausing)
        (shard,) = solve(DATA, SPEC, control).remaining
    return shard


def test_a_shard_holds_its_path_once(deep_shard):
    tasks, _ = from_shard(deep_shard[1:])
    (path,) = json.loads(zlib.decompress(deep_shard[1:]))["paths"]
    assert len(path) >= DEPTH
    assert sorted(task.path.tolist() for task in tasks) == [path[:depth] for depth in range(len(path) + 1)]


def test_a_search_that_is_out_of_time_makes_no_tasks_of_the_rest(monkeypatch):
    monkeypatch.setattr(passes, "time", ticking())
    monkeypatch.setattr(SequenceSearcher, "surrender", lambda _: pytest.fail("Nobody takes these up."))
    outcome = solve(DATA, SPEC.model_copy(update={"time_limit": DEPTH}))
    assert (outcome.stop_reason, outcome.ranking.longest > DEPTH // 4) == ("time_limit", True)


def test_the_way_down_to_a_task_can_be_cancelled(deep_shard, monkeypatch):
    tasks, bar = from_shard(deep_shard[1:])
    deepest = deep_shard[:1] + to_shard(bar, [max(tasks, key=lambda task: len(task.path))])
    depths, advance = [], SequenceSearcher._advance
    monkeypatch.setattr(
        SequenceSearcher, "_advance", lambda self: depths.append(self._depth) or advance(self)
    )
    with pytest.raises(CancelledError):
        solve(DATA, SPEC, CancelsWhen(lambda _: 10 in depths), deepest)
    assert max(depths) == 10
