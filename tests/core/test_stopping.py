"""Large work has checkpoints all along. They are counted, with steps made small, and never timed."""

from fractions import Fraction
from itertools import count

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import motherlode
from motherlode import sample
from motherlode.analyses.itemsets.explain import Explainer
from motherlode.analyses.itemsets.explain.index import SizedIndex
from motherlode.analyses.selection import select
from motherlode.analyses.spec import Spec
from motherlode.core import ordering
from motherlode.core.checkpoints import supervised_by
from motherlode.core.itemsets import Itemsets
from motherlode.core.ordering import float_keys, stable_order
from motherlode.core.queries import RowFilter, Sort
from motherlode.kernels.ranking.packed import PackedItemsets

STEP = 16
WHOLE = st.integers(-3, 3) | st.integers(-(2**63), 2**63 - 1)


class GoneError(Exception):
    pass


@pytest.fixture(scope="module", autouse=True)
def small_steps():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ordering, "STEP_ROWS", STEP)
        yield


@pytest.fixture(scope="module")
def sales():
    return motherlode.read(sample.path())


def checkpoints_in(work):
    passed = count()
    with supervised_by(lambda _: next(passed)):
        work()
    return next(passed)


def itemsets(rows):
    """Of these utilities and lengths."""
    utility, lengths = np.array(rows, np.int64).T
    offsets = np.cumsum([0, *lengths])
    return Itemsets(offsets, np.zeros(offsets[-1], np.int32), utility, lengths)


@settings(derandomize=True)
@given(st.lists(st.tuples(WHOLE, WHOLE, st.integers(0, 1)), max_size=3 * STEP))
def test_the_order_is_python_s(rows):
    keys = np.array(rows, np.int64).reshape(-1, 3).T
    assert stable_order(*keys).tolist() == sorted(range(len(rows)), key=rows.__getitem__)


@settings(derandomize=True)
@given(st.lists(st.floats(), max_size=3 * STEP))
def test_floats_keep_their_order_with_nan_last(values):
    values = np.array([*values, 0.0, -0.0, 0.0, -np.nan])
    assert stable_order(float_keys(values)).tolist() == np.argsort(values, kind="stable").tolist()


@settings(derandomize=True)
@given(
    st.lists(st.tuples(st.integers(-9, 9) | st.integers(2**60, 2**60 + 9), st.integers(1, 9)), min_size=1),
    st.booleans(),
)
def test_averages_are_sorted_exactly(rows, descending):
    ranks = Sort("average_utility", descending).ranks(itemsets(rows), RowFilter())
    assert ranks.tolist() == sorted(
        range(len(rows)), key=lambda row: Fraction(*rows[row]), reverse=descending
    )


@pytest.mark.parametrize("key", ["utility", "average_utility", "length"])
def test_sorting_a_result_has_a_checkpoint_for_each_step(key):
    table = itemsets([(n * 7919 % 1000, n % 7 + 1) for n in range(100 * STEP)])
    assert checkpoints_in(lambda: Sort(key).ranks(table, RowFilter())) > 200


@pytest.mark.parametrize("work", [SizedIndex, lambda data: select(data, Spec(level="category"))])
def test_indexing_and_regrouping_have_a_checkpoint_for_each_step(sales, work):
    assert checkpoints_in(lambda: work(sales)) > len(sales.item_ids) // STEP


def test_cutting_back_finds_has_a_checkpoint_for_each_step():
    found, kept = itemsets([(n, n % 7 + 1) for n in range(100 * STEP)]), np.arange(0, 100 * STEP, 2)
    assert checkpoints_in(lambda: PackedItemsets.of(found).subset(kept)) >= 100
    cut = PackedItemsets.of(found).subset(kept).unpack(np.arange(len(kept)))
    assert (cut.utility.tolist(), cut.lengths.tolist()) == (kept.tolist(), (kept % 7 + 1).tolist())


def test_an_index_that_was_stopped_midway_is_made_again_whole(sales):
    rows = motherlode.mine(sales, measure="utility", top_k=5).ranking.slice(0, 5)
    total = checkpoints_in(lambda: Explainer(sales).explain(rows))
    right = Explainer(sales).explain(rows)
    for stop_at in range(0, total, 20):
        explainer, passed = Explainer(sales), count()

        def supervisor(_, passed=passed, stop_at=stop_at):
            if next(passed) == stop_at:
                raise GoneError

        with pytest.raises(GoneError), supervised_by(supervisor):
            explainer.explain(rows)
        again = explainer.explain(rows)
        for name in ("lift", "bond", "affinity", "customers"):
            assert again.numbers(name).tolist() == right.numbers(name).tolist()
