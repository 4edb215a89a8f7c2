"""The search for gain against brute force: every constraint, in every way that a search can run."""

import random
from fractions import Fraction

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from motherlode.analyses.itemsets.gain import ranked_items
from motherlode.analyses.solver import solve
from motherlode.analyses.spec import Spec
from motherlode.sdk.result import Result
from tests import oracle
from tests.baskets import dataset, listed
from tests.mining.steering import in_shards

KEYS = ["1", "2", "10", "a", "b", "c7", "c12", "d", "e", "f", "g", "h"]
SPREADS = [(1, 30), (0, 2), (-12, 40), (1, 1), (2**40, 2**48)]


def shop(draw):
    """Baskets with planted bundles, large enough that some of those beat chance, and each basket's buyer."""
    low, high = draw.choice(SPREADS)
    bundles = [draw.sample(KEYS, draw.choice([2, 3, 3, 4, 5, 7])) for _ in range(draw.randint(1, 3))]
    # Other baskets of the same sizes are what make a bundle unlikely.
    others = [[f"x{n}" for n in range(draw.randint(0, 3), 9)[: len(bundle)]] for bundle in bundles]
    rows = []
    for bundle, other in zip(bundles, others, strict=True):
        for _ in range(draw.randint(100, 220)):
            keys = {key for key in (bundle if draw.random() < 0.2 else other) if draw.random() < 0.93}
            keys |= {draw.choice(KEYS)} if draw.random() < 0.1 or not keys else set()
            rows.append({key: draw.randint(low, high) for key in sorted(keys)})
    draw.shuffle(rows)
    regulars = draw.choice([0, 60, 300])
    return rows, [
        draw.choice([None, *draw.choices(range(regulars), k=3)]) for _ in rows
    ] if regulars else None


def question(draw, rows, everything):
    spec = {"measure": "gain"}
    near = (
        [f"{float(round(oracle.gain(items, rows), 2)):.2f}" for items, _, _ in draw.choices(everything, k=1)]
        if everything and max(rows[0].values()) < 99
        else ["1"]
    )
    goals = [{"top_k": draw.choice([1, 3, 10, 99])}, {"min_utility": near[0]}, {"min_utility_share": "0.02"}]
    held = list(draw.choice(everything)[0]) if everything else list(rows[0])
    choices = {
        "min_length": draw.randint(1, 3),
        "max_length": draw.randint(3, 5),
        "min_support": draw.randint(1, 35),
        "min_customers": draw.randint(10, 30),
        "include": draw.sample(held[1:] or held, draw.randint(1, min(max(len(held) - 1, 1), 3))),
        "exclude": held[:1] * (len(held) > 1),
        "include_categories": draw.choice([["x"], ["x", "y"]]),
        "closed": True,
        "span_categories": True,
        "min_period": draw.randint(1, 2),
        "max_period": draw.randint(30, 70),
        "max_average_period": draw.choice([10, 16.5]),
        "min_average_period": draw.choice([6, 12.5]),
    }
    odds = draw.choice([0, 0.12, 0.25])
    spec |= draw.choice(goals) | {name: value for name, value in choices.items() if draw.random() < odds}
    if "max_average_period" in spec:
        spec.pop("min_average_period", None)
    return spec


def check(seed, monkeypatch):
    """Returns the most that a question had in its answer, and the longest itemset there is."""
    draw = random.Random(seed)
    rows, customers = shop(draw)
    categories = {key: draw.choice("xy") for key in [*KEYS[1:], *rows[0]]} | {"x3": "x", "x4": "y"}
    data, most = dataset(rows, 0, categories, customers=customers), 0
    monkeypatch.setattr(ranked_items, "bitset_room", lambda *_: draw.choice([0, 3, 999]))
    everything = oracle.mine(rows, categories, None, customers, measure="gain")
    outcome = solve(data, Spec(measure="gain", min_utility=0, threads=1))
    assert sorted(listed(outcome)) == sorted(everything)
    for row in list(Result.of(outcome))[:5]:
        assert Fraction(row["gain"]) == pytest.approx(oracle.gain(row["items"], rows), abs=0.00501, rel=1e-12)
        assert row["affinity"] == pytest.approx(oracle.affinity(row["items"], rows), rel=1e-5)
        assert row["customers"] == oracle.buyers(row["items"], rows, customers)
    for _ in range(2):
        spec, keep = question(draw, rows, everything), draw.choice([10**6, 10**6, 2])
        expected = oracle.mine(rows, categories, None, customers, **spec)
        asked = spec | {"max_results": keep}
        for outcome in (
            solve(data, Spec(**asked, threads=1)),
            solve(data, Spec(**asked, threads=3)),
            in_shards(data, Spec(**asked, threads=1), draw.randint(3, 30), draw.randint(1, 4))[0],
        ):
            assert listed(outcome) == expected[:keep]
            assert outcome.stop_reason == ("max_results" if len(expected) > keep else None)
        most = max(most, len(expected))
    return most, max((len(items) for items, _, _ in everything), default=0)


@settings(max_examples=25)
@given(seed=st.integers(100, 2**32))
@example(seed=7_000_070)  # A gain that equals the threshold, where an item is in every basket of a size.
def test_any_question(tiny_slices, tiny_stretches, monkeypatch, seed):
    check(seed, monkeypatch)


def test_the_shops_have_answers_of_many_and_long_itemsets(tiny_slices, tiny_stretches, monkeypatch):
    counts, lengths = zip(*(check(seed, monkeypatch) for seed in range(8)), strict=True)
    assert sum(count > 2 for count in counts) >= 4
    assert max(lengths) >= 4
