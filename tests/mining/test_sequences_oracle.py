"""The search for sequences against brute force: every goal and constraint, however a search is run."""

import gc
import random
import weakref

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motherlode.analyses.sequences.mining import deep_paths, memory, searcher, stages
from motherlode.analyses.solver import solve
from motherlode.analyses.spec import Spec
from motherlode.core import sequences
from motherlode.sdk.result import Result
from tests import sequences_oracle as oracle
from tests.mining.steering import every_way

SPREADS = [(1, 30), (1, 30), (0, 2), (-12, 20), (-5, 0), (1, 1), (2**53, 2**55)]


def shop(draw):
    """No customer has more than nine lines, so that their occurrences can be listed."""
    (low, high), keys = draw.choice(SPREADS), "abcdef"[: draw.randint(2, 6)]
    sales = [(1, 0, {"a": high}), (1, 2, {"b": low})]
    for customer in range(2, draw.randint(4, 9)):
        widest = draw.randint(1, min(3, len(keys)))
        for _ in range(draw.randint(1, 9 // widest)):
            basket = {key: draw.randint(low, high) for key in draw.sample(keys, draw.randint(1, widest))}
            day = None if draw.random() < 0.05 else draw.randint(0, 24) / 2
            sales.append((None if draw.random() < 0.1 else customer, day, basket))
    return draw.sample(sales, len(sales))


def question(draw, keys, largest):
    goals = [
        {"top_k": draw.choice([1, 3, 10, 40])},
        {"min_utility": draw.randint(-1, 3) * largest},
        {"min_utility": draw.randint(0, 3) * largest, "top_k": 20},
        {"min_utility_share": draw.choice(["0", "0.05", "0.15"])},
    ]
    left_out, *others = draw.sample(keys, len(keys))
    choices = {
        "min_length": draw.randint(1, 3),
        "max_length": draw.randint(3, 5),
        "min_steps": draw.randint(1, 3),
        "max_gap": draw.choice(["0.5", "1", "2.5", "4"]),
        "min_support": draw.randint(1, 3),
        "distinct_items": True,
        "min_customers": 2,
        "include": others[: draw.randint(1, 2)],
        "exclude": [left_out],
        "include_categories": ["x"],
        "span_categories": True,
    }
    odds = draw.choice([0, 0.15, 0.3])
    return draw.choice(goals) | {name: value for name, value in choices.items() if draw.random() < odds}


def check(seed, monkeypatch):
    """Returns the answer that was expected."""
    draw = random.Random(seed)
    sales = shop(draw)
    monkeypatch.setattr(memory, "_CELLS_A_LINE", draw.choice([0, 2, 99]))
    monkeypatch.setattr(stages, "_LENGTHS", draw.choice([(), (1,), (2,), (2, 4, 8)]))
    monkeypatch.setattr(stages, "_SECONDS_A_STAGE", draw.choice([0, 99, 99]))
    monkeypatch.setattr(deep_paths, "_SPARE_ROOM", draw.choice([0, 0, 999]))
    monkeypatch.setattr(deep_paths, "_NEAR", 1)
    monkeypatch.setattr(stages, "_LEADING_ITEMS", draw.choice([1, 2, 2, 256]))
    monkeypatch.setattr(sequences, "_LINES_AT_A_TIME", draw.choice([1, 5, 999]))
    keys = sorted({key for _, _, basket in sales for key in basket})
    categories = {key: draw.choice("xy") for key in keys[1:]} | {"a": "x"}
    spec = question(draw, keys, max(abs(value) for _, _, basket in sales for value in basket.values()))
    expected, keep = oracle.sequences(sales, categories, **spec), draw.choice([10**6, 10**6, 3])
    data, asked = oracle.dataset_of(sales, categories), spec | {"find": "sequences", "max_results": keep}
    for outcome in every_way(data, asked, draw):
        result = Result.of(outcome)
        assert result.to_polars().rows() == expected[:keep]
        assert outcome.stop_reason == ("max_results" if len(expected) > keep else None)

    worth = oracle.values(sales, spec.get("max_gap"))
    known = oracle.values([sale for sale in sales if sale[0] is not None], spec.get("max_gap"))
    for row in result.head(10).to_polars(explain=True).iter_rows(named=True):
        pattern = tuple(map(tuple, row["steps"]))
        assert sum(row["contributions"]) == row["utility"]
        onward = row["support"] / len(known[pattern[:-1]]) if len(pattern) > 1 else 0
        largest = max(worth[pattern]) / row["utility"] if row["utility"] > 0 else 0
        explained = row["onward"] or 0, row["largest_customer_share"] or 0
        assert explained == pytest.approx((onward, largest), rel=1e-5)
    return expected


@settings(max_examples=40)
@given(seed=st.integers(100, 2**32))
def test_any_question(tiny_slices, tiny_stretches, monkeypatch, seed):
    check(seed, monkeypatch)


def test_the_shops_have_answers_of_many_and_long_patterns(tiny_slices, tiny_stretches, monkeypatch):
    patterns = [steps for seed in range(25) for steps, _, _ in check(seed, monkeypatch)]
    assert len(patterns) > 200
    assert max(map(len, patterns)) >= 5
    assert max(len(step) for steps in patterns for step in steps) >= 3


@pytest.mark.parametrize("items", [32, 64, 65, 200, 256, 257])
def test_masks_of_every_width(monkeypatch, items):
    """A large first purchase keeps every item in play, and only those that customers share come through."""
    monkeypatch.setattr(memory, "_CELLS_A_LINE", 999)
    draw, keys = random.Random(items), [f"k{n:03}" for n in range(items)]
    sales = []
    for customer in range(1, items + 1):
        bought = [keys[0], keys[customer - 1], *draw.choices(keys, k=2), keys[-1]]
        sales += [
            (customer, day, {key: draw.randint(1, 9) + 99 * (day == 0)}) for day, key in enumerate(bought)
        ]
    for least in (100, 330):
        found = Result.of(solve(oracle.dataset_of(sales), Spec(find="sequences", min_utility=least)))
        assert found.to_polars().rows() == oracle.sequences(sales, min_utility=least)


@pytest.mark.parametrize("spec", [{}, {"distinct_items": True}, {"min_support": 3}, {"include": ["k29"]}])
def test_long_rows_after_a_stage_of_leading_items(monkeypatch, spec):
    """Its finds are found again, and so are those of a stage that is left unfinished."""
    monkeypatch.setattr(stages, "_LEADING_ITEMS", 6)
    monkeypatch.setattr(stages, "_LEADING_LENGTH", 1)
    draw, keys = random.Random(1), [f"k{n:02}" for n in range(30)]
    sales = [
        (customer, day, {key: draw.randint(-2, 9) for key in draw.sample(keys, 14)})
        for customer in range(1, 5)
        for day in range(3)
    ]
    spec = spec | {"top_k": 5, "max_length": 3}
    expected = oracle.sequences(sales, **spec)
    for seconds in (0, 99):
        monkeypatch.setattr(stages, "_SECONDS_A_STAGE", seconds)
        for outcome in every_way(oracle.dataset_of(sales), spec | {"find": "sequences"}, draw):
            assert Result.of(outcome).to_polars().rows() == expected


@pytest.mark.parametrize("threads", [1, 3])
def test_no_root_outlives_its_stage(tiny_slices, tiny_stretches, monkeypatch, threads):
    """Each may be as large as the data, so none is left to the garbage collector."""
    roots = []

    def new_root(*arguments):
        assert not any(root() for root in roots)
        roots.append(weakref.ref(root := searcher.Root(*arguments)))
        return root

    monkeypatch.setattr(stages, "Root", new_root)
    data = oracle.dataset_of(shop(random.Random(1)))
    gc.disable()
    try:
        solve(data, Spec(find="sequences", top_k=5, max_length=5, threads=threads))
        assert [root() for root in roots] == [None] * 3
    finally:
        gc.enable()


def test_a_long_history_is_searched_with_few_of_its_nodes_in_memory(monkeypatch):
    """Each purchase costs twice the next cheaper one, or a lot. So the best leave out 0, 1, 2... of value."""
    monkeypatch.setattr(deep_paths, "_SPARE_ROOM", 0)
    monkeypatch.setattr(deep_paths, "_NEAR", 2)
    prices = random.Random(1).sample([1, 2, 4, 8] + [50] * 296, 300)
    whole, make_room = [], searcher.SequenceSearcher._make_room

    def counting(self):
        make_room(self)
        whole.append(sum(node.room > 0 for node in self._memory.values()))

    monkeypatch.setattr(searcher.SequenceSearcher, "_make_room", counting)
    monkeypatch.setattr(stages, "_LENGTHS", (2,))
    data = oracle.dataset_of([(1, day, {f"k{day:03}": price}) for day, price in enumerate(prices)])
    found = Result.of(solve(data, Spec(find="sequences", top_k=12))).to_polars()
    assert found["utility"].to_list() == [sum(prices) - left_out for left_out in range(12)]
    assert found["steps"].list.len().to_list() == [300 - left_out.bit_count() for left_out in range(12)]
    assert max(whole) < 20
