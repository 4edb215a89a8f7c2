"""The order of results, against Python's own sort."""

import itertools
import pickle
import random
from contextlib import suppress
from fractions import Fraction
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motherlode.analyses.solver import solve
from motherlode.analyses.spec import Spec
from motherlode.core.arrays import offsets_of
from motherlode.core.checkpoints import supervised_by
from motherlode.core.errors import LimitError
from motherlode.core.itemsets import Itemsets
from motherlode.core.table import chunks
from motherlode.kernels import ranking as rankings
from motherlode.kernels.ranking import PackedRanking, order, packed, rank
from motherlode.kernels.ranking.records import SHELF_SIZE
from tests.baskets import dataset


def as_rows(itemsets):
    items = np.split(itemsets.item_ids, itemsets.offsets[1:])
    return [(tuple(items[n]), itemsets.utility[n], itemsets.support[n]) for n in range(len(itemsets))]


def sorting_on(threads):
    return patch.multiple(rankings, THREADS=threads, _WORTH_THREADS=threads)


@settings(max_examples=150)
@given(
    seed=st.integers(0, 2**32),
    count=st.sampled_from([0, 1, 40, 1500]),
    item_count=st.sampled_from([8, 62, 63, 64, 130, 5000]),
    longest=st.sampled_from([2, 8, 40, 700]),
    largest=st.sampled_from([0, 3, 1000, 2**60]),
    measure=st.sampled_from(["utility", "average_utility", "support"]),
    longest_run=st.sampled_from([16, order.LONGEST_RUN]),
    threads=st.integers(1, 4),
)
def test_order(seed, count, item_count, longest, largest, measure, longest_run, threads):
    draw = random.Random(seed)
    count = min(count, 60_000 // longest)
    lengths = [draw.randint(1, min(longest, item_count)) for _ in range(count)]
    distinct = sorted({tuple(sorted(draw.sample(range(item_count), length))) for length in lengths})
    rows = [
        (items, draw.choice([-largest, largest]) // 2 + draw.randint(0, 3), draw.randint(1, 2))
        for items in distinct
    ]
    draw.shuffle(rows)
    itemsets = Itemsets(
        offsets_of(np.array([len(row[0]) for row in rows], np.int64)),
        np.array([item for row in rows for item in row[0]], np.int32),
        np.array([row[1] for row in rows], np.int64),
        np.array([row[2] for row in rows], np.int64),
    )

    def key(row):
        items, utility, support = row
        value = {"utility": utility, "average_utility": Fraction(utility, len(items)), "support": support}
        return -value[measure], len(items), items

    expected = sorted(rows, key=key)[:1400]
    ranking = rank(itemsets, measure, 1400)
    start = draw.randint(0, len(expected))
    with patch.object(order, "LONGEST_RUN", longest_run), sorting_on(threads):
        assert as_rows(ranking.slice(start, start + 9)) == expected[start : start + 9]
        assert [row for chunk in chunks(ranking, 333) for row in as_rows(chunk)] == expected
        assert as_rows(pickle.loads(pickle.dumps(ranking)).slice(0, 5)) == expected[:5]


def tied_pairs(items):
    """Each with one more item, the lowest, so that a coarse key cannot tell them apart."""
    first, second = np.triu_indices(items, 1)
    rows, ones = np.column_stack([0 * first, first + 1, second + 1]).astype(np.int32), np.ones_like(first)
    return Itemsets(3 * np.arange(len(rows) + 1), rows.ravel(), ones, ones.copy())


def test_a_long_run_of_ties_is_sorted_in_short_steps_and_only_where_it_is_read():
    pairs, steps = tied_pairs(1500), []
    ranking = rank(pairs.take(np.random.default_rng(0).permutation(len(pairs))), "support", len(pairs))
    with (
        supervised_by(steps.append),
        patch.object(order.keys, "break_ties", wraps=order.keys.break_ties) as sort,
    ):
        assert as_rows(ranking.slice(1_000_000, 1_000_003)) == as_rows(pairs.slice(1_000_000, 1_000_003))
    assert len(steps) > len(pairs) // order.LONGEST_RUN
    assert sum(call.args[2] - call.args[1] for call in sort.call_args_list) <= 2 * order.LONGEST_RUN


@pytest.mark.parametrize("threads", [1, 3])
def test_large_parts_are_ranked_where_they_lie(threads):
    pairs, draw = tied_pairs(420), np.random.default_rng(0)
    pairs.utility[:] = draw.integers(0, 5000, len(pairs))
    cuts = np.cumsum([SHELF_SIZE, 0, 1, SHELF_SIZE + 1, 3 * SHELF_SIZE - 1])
    parts = [
        packed.PackedItemsets.of(pairs.take(some)) for some in np.split(draw.permutation(len(pairs)), cuts)
    ]
    with sorting_on(threads), patch.object(packed.PackedItemsets, "join", side_effect=AssertionError):
        ranked = PackedRanking(parts, "utility", len(pairs)).slice(0, len(pairs))
    assert as_rows(ranked) == as_rows(pairs.take(np.argsort(-pairs.utility, kind="stable")))


@settings(max_examples=60)
@given(seed=st.integers(0, 2**32), sizes=st.lists(st.sampled_from([1, 5, 9, 62, 63, 64, 80]), max_size=4))
def test_itemsets_that_share_groups(seed, sizes):
    draw, parts, expected = random.Random(seed), [], []
    for number, size in enumerate(sizes):
        members = draw.sample(range(number, 2000, len(sizes)), size)
        fixed = draw.randint(max(size - 63, 0), size - 1)
        masks = {draw.getrandbits(size - fixed) or 1 for _ in range(40)}
        records = [(mask, draw.randint(0, 2), 1, 0) for mask in masks]
        pool = np.array([fixed, size - fixed, *members], np.int32)
        parts.append(packed.PackedItemsets(np.array(records, packed.RECORD), pool))
        for mask, utility, *_ in records:
            items = [item for n, item in enumerate(members) if n < fixed or mask >> n - fixed & 1]
            expected.append((tuple(sorted(items)), utility, 1))
    expected.sort(key=lambda row: (-row[1], len(row[0]), row[0]))
    with sorting_on(3):
        assert as_rows(PackedRanking(parts, "utility", 999).slice(0, 999)) == expected


def interrupting(function, call):
    calls = itertools.count()

    def interrupted(*arguments):
        if next(calls) == call:
            raise KeyboardInterrupt
        return function(*arguments)

    return interrupted


@pytest.mark.parametrize("moment", range(24))
@pytest.mark.parametrize(("module", "name", "function"), [(packed, "len", len), (order, "checkpoint", int)])
def test_a_ranking_is_whole_after_ctrl_c(module, name, function, moment, monkeypatch):
    monkeypatch.setattr(order, "LONGEST_RUN", 16)
    pairs = tied_pairs(12)
    pairs.utility[:30] = 9
    parts = [packed.PackedItemsets.of(pairs.take(np.arange(n, len(pairs), 3))) for n in range(3)]
    ranking = PackedRanking(parts, "average_utility", len(pairs))
    with patch.object(module, name, interrupting(function, moment), create=True), suppress(KeyboardInterrupt):
        ranking.slice(0, len(pairs))
    assert as_rows(ranking.slice(0, len(pairs))) == as_rows(pairs)


def test_too_many_items_to_hold_is_an_error_for_the_user(monkeypatch):
    monkeypatch.setattr(packed, "LARGEST_POOL", 10)
    with pytest.raises(LimitError, match="two billion items"):
        rank(tied_pairs(5), "utility", 1)


@given(st.lists(st.integers(-9, 9), max_size=30))
def test_repeats_are_found_even_where_values_share_their_high_bits(values):
    assert packed._firsts(np.array(values, np.int64)).tolist() == sorted(map(values.index, set(values)))


@pytest.mark.parametrize("threads", [1, 2])
def test_sorting_takes_no_more_threads_than_the_spec_allows(threads):
    data = dataset([{str(n): n + 1 for n in range(8)}])
    ranking = solve(data, Spec(min_utility=1, threads=threads)).ranking
    with sorting_on(4), patch.object(rankings, "Order", wraps=order.Order) as made:
        assert len(ranking.slice(0, 999)) == 255
    assert made.call_args.args[2] == threads
