"""The search for rules against brute force: every goal and constraint, in every way that a search can run."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import motherlode
from motherlode.analyses.itemsets.explain import affinity, index
from motherlode.analyses.rules.mining import memory
from motherlode.analyses.solver import solve
from motherlode.analyses.spec import Spec
from motherlode.sdk.result import Result
from tests import oracle, reference, rules_oracle
from tests.baskets import dataset
from tests.mining.steering import every_way

KEYS = ["1", "2", "10", "a", "b", "c7", "c12", "d"]
SPREADS = [(1, 30), (0, 2), (-12, 20), (-5, 0), (1, 1), (2**30, 2**34)]
EXACT = ("items", "then", "support", "utility")


def shop(draw):
    low, high = draw.choice(SPREADS)
    density = {key: draw.choice([0.15, 0.4, 0.7, 1]) for key in KEYS[: draw.randint(2, len(KEYS))]}
    count = draw.randint(1, draw.choice([30, 30, 30, 150]))
    shapes = [[key for key in density if draw.random() < density[key]] for _ in range(count)]
    rows = [{key: draw.randint(low, high) for key in shape or KEYS[:1]} for shape in [KEYS[:2], *shapes]]
    return rows, draw.choice([None, [draw.choice([None, 1, 2, 3, 4]) for _ in rows]])


def question(draw, keys):
    goals = {
        "min_support": draw.randint(1, 5),
        "min_confidence": draw.choice(
            ["0", "0.25", "0.5", "1", "0.6666666666666666666", "0.6666666666666666667"]
        ),
        "top_k": draw.choice([1, 3, 10, 40]),
        "per_item": draw.randint(1, 4),
    }
    spec = {name: goals[name] for name in draw.sample(list(goals), draw.randint(1, 2))}
    pairs = "per_item" in spec
    left_out, *others = draw.sample(keys, len(keys))
    choices = {
        "min_length": draw.randint(1, 2 if pairs else 3),
        "max_length": draw.randint(3, 5),
        "min_customers": draw.randint(1, 4),
        "include": others[: draw.randint(1, 2 if pairs else 3)],
        "exclude": [left_out],
        "include_categories": ["x"],
        "span_categories": True,
    }
    odds = draw.choice([0, 0.2, 0.4])
    spec |= {name: value for name, value in choices.items() if draw.random() < odds}
    return spec | {"measure": draw.choice(["expected_utility", "confidence"])}


def check(seed, monkeypatch):
    """Returns the answer that was expected."""
    draw = random.Random(seed)
    rows, customers = shop(draw)
    keys = sorted({key for row in rows for key in row})
    categories = {key: draw.choice("xy") for key in keys[1:-1]} | {keys[0]: "x"}
    data, spec = dataset(rows, 0, categories, customers=customers), question(draw, keys)
    monkeypatch.setattr(index, "bitset_room", lambda *_: draw.choice([0, 3, 99]))
    monkeypatch.setattr(affinity, "_FIRST_SLOTS", 1)
    monkeypatch.setattr(memory, "GRID_SUPPORT", draw.choice([0, 8, 200, 200]))
    expected, keep = rules_oracle.rules(rows, categories, customers, **spec), draw.choice([10**6, 10**6, 3])
    asked = spec | {"find": "rules", "max_results": keep}
    listed = rules_oracle.as_listed(expected[:keep], rows, **spec)
    for outcome in every_way(data, asked, draw):
        found = list(Result.of(outcome))
        assert [[row[name] for name in EXACT] for row in found] == [
            [rule[name] for name in EXACT] for rule in listed
        ]
        assert outcome.stop_reason == ("max_results" if len(expected) > keep else None)
    for row, rule in draw.sample(list(zip(found, listed, strict=True)), min(len(found), 20)):
        assert row["confidence"] == float(rule["confidence"])
        assert row["lift"] == pytest.approx(float(rule["lift"]), rel=1e-5)
        assert float(row["expected_utility"]) == pytest.approx(float(rule["expected_utility"]), abs=6e-5)
        assert row["affinity"] == pytest.approx(oracle.affinity([*row["items"], row["then"]], rows), rel=1e-5)
    return expected


@settings(max_examples=50)
@given(seed=st.integers(100, 2**32))
def test_any_question(tiny_slices, tiny_stretches, monkeypatch, seed):
    check(seed, monkeypatch)


def test_the_shops_have_answers_of_many_and_long_rules(tiny_slices, tiny_stretches, monkeypatch):
    answers = [check(seed, monkeypatch) for seed in range(20)]
    assert sum(len(answer) > 5 for answer in answers) >= 6
    assert max(len(rule["items"]) for answer in answers for rule in answer) >= 4


@settings(max_examples=40)
@given(seed=st.integers(0, 2**32), measure=st.sampled_from(["expected_utility", "confidence"]))
def test_the_best_few_where_some_buy_in_bulk(tiny_slices, monkeypatch, seed, measure):
    """The bar is then far above most values, and many certain rules tie with it."""
    draw = random.Random(seed)
    shapes = [draw.sample(KEYS, draw.randint(2, 7)) for _ in range(draw.randint(5, 14))]
    rows = [
        {key: draw.randint(-1, 9) * draw.choice([1, 1, 1, 20]) for key in draw.choice(shapes)}
        for _ in range(25)
    ]
    spec = {"measure": measure, "top_k": draw.randint(1, 12), "min_support": draw.randint(1, 4)}
    spec |= {"min_length": draw.randint(2, 4), "max_length": draw.randint(4, 6)}
    monkeypatch.setattr(memory, "GRID_SUPPORT", draw.choice([0, 8, 200]))
    expected = [[rule[name] for name in EXACT] for rule in rules_oracle.rules(rows, {}, None, **spec)]
    for outcome in every_way(dataset(rows), spec | {"find": "rules"}, draw):
        assert [[row[name] for name in EXACT] for row in Result.of(outcome)] == expected


def test_a_tie_is_not_lost_to_the_rounding_of_huge_sums(tiny_slices):
    """Beyond 2**53, the mean of equal values can round to more than each of them."""
    for seed in range(200):
        draw = random.Random(seed)
        value, shapes = (
            draw.randint(2**52, 2**53) | 1,
            [draw.sample(KEYS, draw.randint(2, 5)) for _ in range(5)],
        )
        data = dataset([dict.fromkeys(draw.choice(shapes), value) for _ in range(20)])
        spec = {"find": "rules", "measure": "expected_utility", "min_support": 1, "threads": 1}
        every, top_k = list(motherlode.mine(data, **spec)), draw.randint(1, 12)
        assert list(motherlode.mine(data, top_k=top_k, **spec)) == every[:top_k]


@pytest.mark.parametrize("measure", ["expected_utility", "confidence"])
def test_few_antecedents_are_tried_for_the_best_rules_of_long_orders(measure):
    """Sixty items make half a million antecedents of four. One bulk order holds them all."""
    draw, keys = random.Random(1), [f"k{n}" for n in range(60)]
    rows = [{key: draw.randint(1, 9) for key in draw.sample(keys, 50)} for _ in range(40)]
    rows += [dict.fromkeys(keys, 100)]
    rows += [{"sofa": 60, "stool": 60, **dict.fromkeys(draw.sample("abcdef", 5), 1)} for _ in range(40)]
    spec = Spec(find="rules", measure=measure, top_k=10, min_support=5, min_length=5, max_length=5, threads=1)
    outcome = solve(dataset(rows), spec)
    assert (len(outcome.ranking), outcome.complete) == (10, True)
    assert outcome.stats["candidates"] < 5_000_000  # Trying every one takes 30 million.


@pytest.mark.parametrize("case", reference.cases("rules"))
def test_the_reference_cases(case):
    result = motherlode.mine(reference.read(case), **case["spec"])
    assert result.complete
    assert (len(result), result.to_polars()["support"].sum()) == (case["rules"], case["support_sum"])
