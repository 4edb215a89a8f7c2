import math
import random
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motherlode import SpecError
from motherlode.analyses.itemsets.explain import Explainer, affinity, earnings, index
from motherlode.core.frames import Labels, to_polars
from tests import oracle
from tests.baskets import dataset
from tests.results import itemsets_of, random_baskets, result_of


def holders_of(items, baskets):
    return [n for n, basket in enumerate(baskets) if all(item in basket for item in items)]


def check_explanations(baskets, **spec):
    gains = sum(value for basket in baskets for value in basket.values() if value > 0)
    rows = result_of(baskets, **spec).to_polars(explain=True).to_dicts()
    assert rows
    for row in rows:
        items, utility = row["items"], row["utility"]
        held = [baskets[n] for n in holders_of(items, baskets)]
        chance = math.prod(Fraction(len(holders_of([item], baskets)), len(baskets)) for item in items)
        largest = max(sum(basket[item] for item in items) for basket in held)
        expected = {
            "share": utility / gains if gains else None,
            "lift": float(Fraction(len(held), len(baskets)) / chance),
            "bond": len(held) / sum(any(item in basket for item in items) for basket in baskets),
            "largest_transaction_share": largest / utility if utility > 0 else None,
        }
        for name, value in expected.items():
            assert row[name] is None if value is None else math.isclose(row[name], value, rel_tol=1e-5), name
        assert row["contributions"] == [sum(basket[item] for basket in held) for item in items]


@settings(max_examples=50)
@pytest.mark.parametrize("way", ["columns", "bitsets", "lists"])
@given(
    baskets=random_baskets(),
    commons=st.integers(0, 4),
    copies=st.sampled_from([1, 1, 13]),
    unit=st.sampled_from([1, 10**7 + 1, 2**47 + 1]),
)
def test_explanations_match_a_naive_computation(way, baskets, copies, unit, commons):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(earnings, "DENSE_IS_ONE_IN", 64 if way == "columns" else 0)
        patch.setattr(earnings, "COLUMN_CELLS", 2000 * commons)
        if way == "lists":  # Room for the bitsets of only a few items, or of none.
            patch.setattr(index, "bitset_room", lambda *_: commons)
        check_explanations(
            [{k: v * unit for k, v in basket.items()} for basket in baskets] * copies, top_k=25
        )


@pytest.mark.parametrize("room", [0, 5, 99])
@pytest.mark.parametrize("seed", range(5))
def test_every_figure_matches_a_naive_computation_on_uneven_data(monkeypatch, seed, room):
    """Some items are in most transactions and some in a few, and an itemset need not occur at all."""
    draw = random.Random(seed)
    odds = {key: 0.9 * 0.55**n for n, key in enumerate("abcdefghijkl")}
    baskets = [{k: draw.randint(-2, 5) for k in odds if draw.random() < odds[k]} for _ in range(2000)]
    baskets = [*filter(None, baskets), dict.fromkeys("abcdefghijk", 1), {"l": 1}]
    customers = [draw.choice([None, *range(40)]) for _ in baskets]
    data = dataset(baskets, customers=customers)
    asked = [sorted(draw.sample(list(odds), draw.choice([1, 2, 2, 3, 3, 9]))) for _ in range(40)]
    items = itemsets_of(data, [(keys, 0, 0) for keys in asked]).lists("items")
    monkeypatch.setattr(index, "bitset_room", lambda *_: room)
    sized = index.SizedIndex(data, only=items.flat if seed % 2 else None)
    figures = earnings.earnings_of(sized, items)[1]
    assert earnings.supports_of(sized, items).tolist() == figures["support"].tolist()
    affinities = affinity.affinities_of(sized, items, figures["support"])
    for keys, found, found_affinity in zip(asked, figures, affinities, strict=True):
        totals = {n: sum(baskets[n][key] for key in keys) for n in holders_of(keys, baskets)}
        spent = Counter()
        for n, total in totals.items():
            spent[("guest", n) if customers[n] is None else customers[n]] += total
        assert dict(zip(figures.dtype.names, found.tolist(), strict=True)) == {
            "support": len(totals),
            "largest": max(totals.values(), default=0),
            "richest": max(totals, key=totals.get, default=0),
            "customers": len(spent),
            "largest_by_customer": max(spent.values(), default=0),
            "reach": sum(any(key in basket for key in keys) for basket in baskets),
        }
        expected = oracle.affinity(keys, baskets)
        assert found_affinity == pytest.approx(math.nan if expected is None else expected, nan_ok=True)


def test_a_lift_too_large_for_a_float_is_null():
    large = {str(n): 1 for n in range(200)}
    data = dataset([large] + [{"x": 1}] * 999)
    explained = Explainer(data).explain(itemsets_of(data, [(large, 200, 1)]))
    assert to_polars(explained, Labels.of(data)).select("lift", "bond").row(0) == (None, 1)


def test_contributions_are_money_at_the_datasets_scale():
    row = result_of([{"a": 1250, "b": -5}], scale=2, min_length=2).to_polars(explain=True).row(0, named=True)
    assert row["contributions"] == [Decimal("12.50"), Decimal("-0.05")]


@given(baskets=random_baskets(), items=st.lists(st.sampled_from("abc"), min_size=1, unique=True))
def test_the_transactions_behind_an_itemset(baskets, items):
    baskets = [*baskets, {"a": 1}, {"b": 1}, {"c": 1}]
    expected = [
        (
            n + 1,
            sum(parts := [baskets[n][item] for item in items]),
            parts,
            sum(baskets[n].values()),
            len(baskets[n]),
        )
        for n in holders_of(items, baskets)
    ]
    found = result_of(baskets, top_k=1).transactions(items).drop("transaction", "time").rows()
    assert found == sorted(expected, key=lambda row: -row[1])


@pytest.mark.parametrize("items", [[], ["nothing"]])
def test_transactions_need_known_items(items):
    with pytest.raises(SpecError, match="items"):
        result_of([{"a": 1}]).transactions(items)


@settings(max_examples=50)
@given(baskets=random_baskets(), size=st.integers(1, 8))
def test_the_short_list_is_the_greedy_one(baskets, size):
    result, claimed, expected = result_of(baskets), set(), []
    lines = {
        tuple(row["items"]): {(n, item) for n in holders_of(row["items"], baskets) for item in row["items"]}
        for row in result
    }
    while len(expected) < size:
        adds = {items: sum(baskets[n][item] for n, item in own - claimed) for items, own in lines.items()}
        if adds[best := max(adds, key=adds.get)] <= 0:
            break
        expected.append((list(best), adds[best]))
        claimed |= lines[best]
    assert result.short_list(size).to_polars().select("items", "added_utility").rows() == expected


def test_the_short_list_passes_over_near_duplicates():
    result = result_of([{"a": 10, "b": 10, "c": 10}, {"x": 4, "y": 4}], min_length=2)
    short = result.short_list()
    assert [row["items"] for row in short] == [["a", "b", "c"], ["x", "y"]]
    assert short.head(1).to_polars(explain=True).select("added_utility", "bond").rows() == [(30, 1)]
    assert short.filter("x").to_polars()["added_utility"].to_list() == [8]
    assert "best 2 of 5 itemsets" in result.short_list(candidates=2).notes[0]


bound = st.none() | st.integers(1, 4)


@given(random_baskets(), st.sets(st.sampled_from("ab")), bound, bound, bound, bound)
def test_filters_match_a_naive_computation(baskets, items, shortest, longest, rarest, commonest):
    result = result_of([*baskets, {"a": 1}, {"b": 1}])
    found = result.filter(
        sorted(items), min_length=shortest, max_length=longest, min_support=rarest, max_support=commonest
    )
    assert list(found) == [
        row
        for row in result
        if items <= set(row["items"])
        and (shortest or 0) <= len(row["items"]) <= (longest or 99)
        and (rarest or 0) <= row["support"] <= (commonest or 99)
    ]


def test_an_empty_result_can_be_explained_filtered_and_shortened():
    empty = result_of([{"a": 1}], min_length=2)
    assert "bond" in empty.to_polars(explain=True).columns
    assert len(empty.filter("a")) == 0
    assert b"".join(empty.short_list().stream("csv")).endswith(b",added_utility\n")
