"""`find: changes`, against brute force and on data whose truth is known."""

import pickle
from datetime import datetime, timedelta
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motherlode import Result, Spec, SpecError
from motherlode.analyses.changes.significance import fisher
from motherlode.analyses.search import threads
from tests.changes import shop
from tests.changes.shop import Sale, as_changes, codes, mine, read, sales
from tests.mining.steering import in_shards

HALVES = {"find": "changes", "before": {"until": "2024-06-30"}, "after": {"since": "2024-07-01"}}
GOALS = [
    {"min_utility": 150},
    {"top_k": 12, "min_length": 2},
    {"measure": "support", "min_support": 6, "closed": True},
    {"measure": "average_utility", "min_utility_share": 0.01, "exclude": ["c"]},
    {"measure": "gain", "top_k": 5},
    {"top_k": 9, "include": ["d"], "threads": 1},
]


def halves(sold):
    return [[sale.basket for sale in sold if (sale.time.month > 6) == late] for late in (False, True)]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from(GOALS), st.sampled_from([1, -15]), st.booleans())
def test_changes_equal_the_oracles(seed, goal, least, by_store):
    sold = sales(seed, least=least)
    sides, asked = halves(sold), HALVES
    if by_store:
        sides = [
            [sale.basket for sale in sold if (sale.store == "North") == north] for north in (False, True)
        ]
        asked = {"find": "changes", "after": {"where": {"store": "north"}}}
    result = mine(read(sold), **asked, **goal)
    assert (as_changes(result), result.complete) == (shop.changes(*sides, **goal), True)
    for row in result:
        rates = row["support_before"] / len(sides[0]), row["support_after"] / len(sides[1])
        assert row["index"] == (pytest.approx(rates[1] / rates[0], 1e-5) if rates[0] else None)


@pytest.mark.parametrize("sizes", [(1, 1), (7, 7), (12, 40), (3000, 900)])
def test_p_values_are_fishers(sizes):
    random = Random(0)
    pairs = [
        [random.choice([0, size, random.randint(0, min(size, 300))]) for size in sizes] for _ in range(25)
    ]
    exact = [float(shop.fisher(*pair, *sizes)) for pair in pairs if sum(pair) < 700]
    found = fisher(*np.array([pair for pair in pairs if sum(pair) < 700]).T, *sizes)
    assert found.tolist() == pytest.approx(exact, rel=1e-9, abs=1e-300)


def test_shards_give_the_same_answer(monkeypatch):
    monkeypatch.setattr(threads, "WORK_PER_SLICE", 1)
    sold = sales(1)
    outcome, parts = in_shards(read(sold), Spec.parse(HALVES | {"min_utility": 100}), slices=3, pieces=3)
    assert (parts > 2, outcome.complete) == (True, True)
    assert as_changes(Result.of(outcome)) == shop.changes(*halves(sold), min_utility=100) != []


def steady_year(seed, season=0.0):
    """Twenty steady bundles, all worth more over the year than one that sells at `season` in November."""
    random, sold = Random(seed), []
    for n in range(4000):
        time, pair = datetime(2024, 1, 1) + timedelta(days=n * 366 / 4000), random.randrange(20)
        keys = [f"p{pair}", f"q{pair}", *(f"x{random.randrange(60)}" for _ in range(random.randrange(6)))]
        keys += ["tinsel", "baubles"] * (random.random() < (season if time.month == 11 else season / 11))
        sold.append(Sale(time, random.choice("AB"), {key: random.randint(5, 15) for key in keys}))
    return read(sold)


def test_random_halves_give_next_to_nothing():
    results = [mine(steady_year(seed), find="changes", after={"where": {"Store": "A"}}) for seed in range(8)]
    assert all(result.stats["compared"] >= 20 for result in results)
    assert sum(map(len, results)) <= 1
    assert "nothing_changed" in codes(min(results, key=len))


def test_a_seasonal_bundle_comes_first():
    data = steady_year(0, season=0.15)
    assert ["baubles", "tinsel"] not in [row["items"] for row in mine(data, top_k=10, min_length=2)]
    result = mine(data, find="changes", after={"since": "2024-11-01", "until": "2024-11-30"})
    first = next(iter(result))
    assert (first["items"], 7 < first["index"] < 16, first["change"] > 0) == (
        ["baubles", "tinsel"],
        True,
        True,
    )
    months = result.history(first["items"], "month")
    assert months.sort("utility")["period"][-1] == "2024-11"
    assert months["support"].sum() == first["support_before"] + first["support_after"]


def test_sides_lie_within_the_selection_and_count_back_from_the_datasets_end():
    sold = sales(3, 900)
    cut = max(sale.time for sale in sold) - timedelta(weeks=26)
    result = mine(
        read(sold),
        find="changes",
        after={"since": "-26w"},
        until="2024-10-31",
        where={"Store": "North"},
        top_k=20,
    )
    north = [sale for sale in sold if sale.store == "North" and sale.time.month <= 10]
    sides = [[sale.basket for sale in north if (sale.time >= cut) == late] for late in (False, True)]
    assert as_changes(result) == shop.changes(*sides, top_k=20) != []


def test_evidence_is_of_both_sides_or_of_one():
    sold = sales(1, 900)
    result = pickle.loads(
        pickle.dumps(mine(read(sold), **HALVES | {"after": {"since": "2024-09-01"}}, top_k=30))
    )
    for row in result.head(3).to_polars(explain=True).iter_rows(named=True):
        assert sum(row["contributions"]) == row["utility_before"] + row["utility_after"]
        assert result.transactions(row["items"]).height == row["support_before"] + row["support_after"]
        assert result.transactions(row["items"], group="after")["utility"].sum() == row["utility_after"]
    assert 0 < len(result.short_list()) < len(result)
    assert next(iter(result.short_list())) == next(iter(result))


def test_a_partial_answer_says_so_and_its_cure_works():
    data = read(sales(1))
    cut = mine(data, **HALVES, min_utility=10, max_results=6)
    assert (cut.stop_reason, len(cut) <= 6) == ("max_results", True)
    assert mine(data, **HALVES, min_utility=10, max_results=6, **cut.messages[-1].cures[0]).complete
    late = mine(data, **HALVES, min_utility=10, time_limit=1e-9)
    assert (late.stop_reason, "out_of_time" in codes(late)) == ("time_limit", True)


def test_with_nothing_to_compare_the_cure_gives_something():
    data = read(sales(1))
    advice = mine(data, **HALVES, min_utility=10**6).messages[-1]
    assert advice.code == "nothing_to_compare"
    assert len(mine(data, **HALVES | {"min_utility": 10**6} | advice.cures[-1]))


def test_one_huge_order_and_an_overlap_are_pointed_out():
    sold = sales(1)
    first = next(iter(mine(read(sold), **HALVES, top_k=30)))["items"]
    sold.append(Sale(datetime(2024, 8, 1), "North", dict.fromkeys(first, 10**6)))
    result = mine(read(sold), **HALVES | {"before": {"until": "2024-07-02"}}, top_k=30)
    assert "one_transaction_dominates" in codes(result)
    assert "sides_overlap" in codes(mine(read(sold), **HALVES | {"before": {"until": "2024-08-02"}}))


@pytest.mark.parametrize(
    ("fields", "at_fault", "words"),
    [
        ({"find": "changes"}, "after", "needs before or after"),
        ({"after": {"since": "2024-07-01"}}, "after", "does not apply to find=itemsets"),
        (HALVES | {"holdout": 0.2}, "holdout", "find=changes. It is for itemsets and rules"),
        (HALVES | {"before": {}}, "before", "give since, until or where"),
        (HALVES | {"before": {"level": "item"}}, "before.level", "no such field"),
        (HALVES | {"after": {"since": "soon"}}, "after.since", "give a date"),
        (HALVES | {"after": {"since": "2031-01-01"}}, "after", "the data runs from 2024"),
        (HALVES | {"after": {"where": {"Store": "Nord"}}}, "after", "'North'"),
        (HALVES | {"until": "2024-03-01"}, "after", "takes no transaction"),
        ({"find": "changes", "after": {"since": "2020-01-01"}}, "after", "leaves no other"),
    ],
)
def test_a_comparison_that_cannot_be_made_names_the_cause(fields, at_fault, words):
    with pytest.raises(SpecError, match=words) as caught:
        mine(read(sales(0, 40)), **fields)
    assert caught.value.field == at_fault
