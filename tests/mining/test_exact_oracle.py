"""The exact miner against brute force: every measure and constraint, in every way that a search can run."""

import random
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motherlode.analyses.itemsets import exact
from motherlode.analyses.itemsets.exact import searcher, state, threshold_search
from motherlode.analyses.solver import solve
from motherlode.analyses.spec import Spec
from tests import oracle
from tests.baskets import dataset, listed
from tests.mining.steering import in_shards
from tests.mining.strategies import problems


def check(outcome, rows, categories, profits, spec, max_results=10**6):
    expected = oracle.mine(rows, categories, profits, **spec)
    assert listed(outcome) == expected[:max_results]
    assert outcome.stop_reason == ("max_results" if len(expected) > max_results else None)


@settings(max_examples=1500)
@given(problems(), st.sampled_from([10**6, 10**6, 1, 7]))
def test_one_thread(problem, max_results):
    rows, categories, profits, spec = problem
    data = dataset(rows, 0, categories, profits)
    check(solve(data, Spec(**spec, threads=1, max_results=max_results)), *problem, max_results)


@settings(max_examples=200)
@given(problem=problems(), max_results=st.sampled_from([10**6, 7]))
def test_threads(tiny_slices, problem, max_results):
    rows, categories, profits, spec = problem
    data = dataset(rows, 0, categories, profits)
    check(solve(data, Spec(**spec, threads=3, max_results=max_results)), *problem, max_results)


@settings(max_examples=200)
@given(
    problem=problems(),
    max_results=st.sampled_from([10**6, 7]),
    slices=st.integers(1, 9),
    pieces=st.sampled_from([1, 2, 3, 4, 12]),
)
def test_shards(tiny_slices, problem, max_results, slices, pieces):
    rows, categories, profits, spec = problem
    data = dataset(rows, 0, categories, profits)
    outcome, _ = in_shards(data, Spec(**spec, threads=1, max_results=max_results), slices, pieces)
    check(outcome, *problem, max_results)


@settings(max_examples=300)
@given(
    problem=problems(),
    max_results=st.sampled_from([2, 7, 40]),
    slices=st.sampled_from([30, 10**9]),
    patience=st.sampled_from([0, 10]),
)
def test_descending_from_above(tiny_slices, monkeypatch, problem, max_results, slices, patience):
    monkeypatch.setattr(exact, "FLOOD", 0)
    monkeypatch.setattr(threshold_search, "_FEW", 3)
    monkeypatch.setattr(threshold_search, "_GROWTH", 2)
    monkeypatch.setattr(threshold_search, "_SECONDS_TO_IGNORE_A_PAUSE", patience)
    rows, categories, profits, spec = problem
    data = dataset(rows, 0, categories, profits)
    outcome, _ = in_shards(data, Spec(**spec, threads=1, max_results=max_results), slices, 2)
    check(outcome, *problem, max_results)


def sparse_problem(seed):
    """Many items and short baskets, which the search holds in wide nodes."""
    draw = random.Random(seed)
    keys = [str(n) for n in range(draw.choice([62, 63, 64, 65, 66, 130, 600]))]
    low, high = draw.choice([(1, 30), (-10, 20), (0, 2), (1, 1)])
    staples = {key: draw.choice([0.3, 0.7, 1]) for key in draw.sample(keys, draw.randint(0, 3))}
    rows = [
        {key: draw.randint(low, high) for key in [first, *draw.sample(keys, draw.randint(0, 2))]}
        | {key: draw.randint(low, high) for key, odds in staples.items() if draw.random() < odds}
        for first in keys * (2 if len(keys) < 200 else 1)
    ]
    categories = {key: draw.choice("xxy") for key in keys}
    measure = draw.choice(["utility", "average_utility", "support"])
    threshold = {"min_support": 2} if measure == "support" else {"min_utility": draw.randint(0, 2 * high)}
    spec = {"measure": measure, **draw.choice([threshold, {"top_k": draw.choice([3, 50, 400])}])}
    choices = {
        "min_length": draw.randint(2, 3),
        "max_length": draw.randint(3, 4),
        "min_support": 2,
        "include": list(staples)[:1],
        "exclude": list(staples)[1:2],
        "closed": True,
        "span_categories": True,
        "min_period": 2,
        "max_period": len(keys),
    }
    return (
        rows,
        categories,
        {},
        spec | {name: value for name, value in choices.items() if draw.random() < 0.2},
    )


@settings(max_examples=150)
@given(st.integers(0, 2**32))
def test_wide_nodes(seed):
    problem = rows, categories, _, spec = sparse_problem(seed)
    check(solve(dataset(rows, 0, categories), Spec(**spec, threads=1)), *problem)


@settings(max_examples=25)
@given(seed=st.integers(0, 2**32))
def test_wide_nodes_in_threads_and_shards(tiny_slices, seed):
    problem = rows, categories, _, spec = sparse_problem(seed)
    outcome, _ = in_shards(dataset(rows, 0, categories), Spec(**spec, threads=2), 300, 3)
    check(outcome, *problem)


@settings(max_examples=60)
@given(seed=st.integers(0, 2**32), threads=st.integers(2, 5))
def test_a_root_on_several_threads(tiny_stretches, seed, threads):
    problem = rows, categories, _, spec = sparse_problem(seed)
    check(solve(dataset(rows, 0, categories), Spec(**spec, threads=threads)), *problem)


def tall_problem(seed):
    """Hundreds of different baskets of a few items, which the search holds in narrowed dense nodes."""
    draw = random.Random(seed)
    odds = {str(n): draw.choice([0.2, 0.5, 0.6, 0.97]) for n in range(draw.randint(9, 13))}
    low = draw.choice([1, 1, -9])
    rows = [{key: draw.randint(low, 20) for key in odds if draw.random() < odds[key]} for _ in range(500)]
    measure = draw.choice(["utility", "average_utility", "support"])
    threshold = {"min_support": 25} if measure == "support" else {"min_utility": draw.choice([1, 600])}
    choices = {"min_length": 4, "max_length": 5, "min_support": 9, "closed": True, "include": ["3"]}
    spec = {"measure": measure, **draw.choice([threshold, {"top_k": 300}])}
    spec |= {name: value for name, value in choices.items() if draw.random() < 0.25}
    return [row for row in rows if row], {}, {}, spec


@settings(max_examples=30)
@given(seed=st.integers(0, 2**32), threads=st.integers(1, 2), slices=st.sampled_from([20, 10**9]))
def test_tall_dense_nodes(tiny_slices, seed, threads, slices):
    problem = rows, _, _, spec = tall_problem(seed)
    outcome, _ = in_shards(dataset(rows), Spec(**spec, threads=threads), slices, 3)
    check(outcome, *problem)


@pytest.mark.parametrize("max_length", [7, 8, 9, 10, 15, 16, 17, 18])
def test_the_best_few_of_a_row_bound_it_at_any_length(max_length):
    """No two baskets share an item, so the best itemset is the best items of one."""
    draw = random.Random(max_length)
    rows = [{f"{row}-{n}": draw.randint(1, 1000) for n in range(22)} for row in range(12)]
    best = max(sum(sorted(row.values())[-max_length:]) for row in rows)
    outcome = solve(dataset(rows), Spec(measure="utility", min_utility=best, max_length=max_length))
    assert set(outcome.ranking.slice(0, 99).utility.tolist()) == {best}


@pytest.mark.parametrize("value", [2**58, 2**60, -(2**60)])
@pytest.mark.parametrize("goal", [{"min_utility": 1}, {"top_k": 500, "max_length": 2}])
def test_a_bound_too_large_to_share_a_word_with_its_support(value, goal):
    rows = [{str(n): 1, str(n + 1): 2, str(n + 3): -1} for n in range(200)]
    rows[7]["8"] = value
    spec = {"measure": "utility", **goal}
    check(solve(dataset(rows), Spec(**spec)), rows, {}, {}, spec)


@pytest.mark.parametrize("stage", ["TO_SUM", "TO_SIFT", "TO_REVIEW", "TO_SETTLE", "TO_PUSH"])
def test_another_thread_may_crowd_the_bar_at_any_stage(tiny_slices, monkeypatch, stage):
    run_slice, crowded_at = searcher.UtilitySearcher.run_slice, []

    def crowding(self, work):
        collector = self._collector
        if collector.bar and not collector.bar.crowded and self._draft.stage == getattr(state, stage):
            collector.bar = replace(collector.bar, crowded=True)
            self._whole.held.stakes[:] = 0  # None have been summed so far, so they may hold anything.
            crowded_at.append(self._search.depth)
        return run_slice(self, work)

    monkeypatch.setattr(searcher.UtilitySearcher, "run_slice", crowding)
    for seed in range(8):
        draw = random.Random(seed)
        rows = [
            {str(n): draw.randint(1, 50) for n in [row % 6, *draw.sample(range(6, 90), 4)]}
            for row in range(400)
        ]
        spec = {"top_k": 300, "min_length": 3 if seed % 2 else 1}
        check(solve(dataset(rows), Spec(**spec, threads=1)), rows, {}, {}, spec)
    assert crowded_at


def test_a_shard_of_a_wide_shard_keeps_to_its_own_branches(tiny_slices):
    rows = [{str(n): 1, str(n + 1): 2, str(n + 3): 3} for n in range(100)]
    outcome, parts = in_shards(dataset(rows), Spec(min_utility=1, threads=1), 20, 3)
    assert parts > 4
    check(outcome, rows, {}, {}, {"min_utility": 1})


def test_a_paused_search_really_splits(tiny_slices):
    rows = [{str(n): n + row for n in range(10) if (n + row) % 4} for row in range(8)]
    outcome, parts = in_shards(dataset(rows), Spec(min_utility=1, threads=1), 5, 3)
    assert parts > 3
    check(outcome, rows, {}, {}, {"min_utility": 1})


@pytest.mark.parametrize("width", [62, 63, 64, 65, 130])
@pytest.mark.parametrize("goal", [{"min_utility": 1}, {"top_k": 50}, {"min_utility": 1, "closed": True}])
def test_baskets_around_the_width_of_a_mask(width, goal):
    draw = random.Random(width)
    rows = [
        {str(n): draw.randint(0, 9) for n in range(width) if row == 0 or draw.random() < 0.3}
        for row in range(5)
    ]
    spec = {"max_length": 2, **goal}
    check(solve(dataset(rows), Spec(**spec)), rows, {}, {}, spec)


@settings(max_examples=250)
@given(
    problem=problems(),
    least=st.integers(2, 4),
    draw=st.randoms(use_true_random=True),
    slices=st.integers(2, 9),
)
def test_the_least_number_of_customers(tiny_slices, problem, least, draw, slices):
    rows, categories, profits, spec = problem
    customers, spec = [draw.choice([None, 1, 1, 2, 3]) for _ in rows], spec | {"min_customers": least}
    data = dataset(rows, 0, categories, profits, customers)
    expected = oracle.mine(rows, categories, profits, customers, **spec)
    assert listed(solve(data, Spec(**spec, threads=1))) == expected
    assert listed(in_shards(data, Spec(**spec, threads=2), slices, 2)[0]) == expected
