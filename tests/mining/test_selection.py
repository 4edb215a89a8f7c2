from collections import Counter
from dataclasses import replace
from datetime import datetime
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import motherlode
from motherlode import Spec, SpecError
from motherlode.analyses.selection import select, take
from motherlode.core import ordering
from motherlode.core.dataset import TAG_SCHEMA, TRANSACTION_SCHEMA
from tests.baskets import dataset
from tests.results import random_baskets

SALES = [  # time, stores
    (datetime(2024, 3, 31, 23, 59, 59, 999_999), ["North"]),
    (datetime(2024, 3, 1), ["South", "North"]),
    (None, ["South"]),
    (datetime(2024, 4, 1), ["East"]),
    (datetime(2024, 3, 1), []),
]


@pytest.fixture
def sales():
    tags = [(n, "Store", store) for n, (_, stores) in enumerate(SALES) for store in stores]
    return replace(
        dataset([{"a": n} for n in range(len(SALES))]),
        transactions=pl.DataFrame(
            [(str(n), t) for n, (t, _) in enumerate(SALES)], TRANSACTION_SCHEMA, orient="row"
        ),
        tags=pl.DataFrame([*tags, (1, "Till", "7")], TAG_SCHEMA, orient="row"),
        case_sensitive=False,
    )


def as_baskets(data):
    keys = data.items["key"].to_list()
    return [
        {keys[item]: int(value) for item, value in zip(data.item_ids[a:b], data.utilities[a:b], strict=True)}
        for a, b in zip(data.offsets[:-1], data.offsets[1:], strict=True)
    ]


@pytest.mark.parametrize(
    ("spec", "rows"),
    [
        ({"until": "2024-03-31"}, [0, 1, 4]),
        ({"until": "2024-03-31T00:00"}, [1, 4]),
        ({"since": "2024-03-31", "until": "2024-03-31"}, [0]),
        ({"since": "2024-04-01T00:00"}, [3]),
        ({"since": "0001-01-01", "until": "9999-12-31"}, [0, 1, 3, 4]),
        ({"since": "2025-01-01"}, []),
        ({"where": {"store": " NORTH"}}, [0, 1]),
        ({"where": {"Store": ["South", "East"]}}, [1, 2, 3]),
        ({"where": {"Store": "North", "Till": 7}}, [1]),
        ({"where": {"Store": "South"}, "since": "2024-01-01"}, [1]),
        ({"max_period": 9}, [1, 4, 0, 3, 2]),
        ({"min_average_period": 0, "where": {"Store": "North"}}, [1, 0]),
    ],
)
def test_which_transactions_are_mined_and_in_what_order(sales, spec, rows):
    data, _ = select(sales, Spec.parse(spec))
    assert as_baskets(data) == [{"a": n} for n in rows]
    assert data.transactions["key"].to_list() == list(map(str, rows))
    stores = data.tags.filter(column="Store").select("transaction", "value").rows()
    assert sorted(stores) == sorted((new, store) for new, old in enumerate(rows) for store in SALES[old][1])


def test_with_nothing_to_do_the_dataset_itself_returns(sales):
    assert select(sales, Spec()) == (sales, [])
    timeless = dataset([{"a": 1}, {"b": 1}])
    assert select(timeless, Spec(max_period=1)) == (timeless, [])


def test_nothing_is_left_out_in_silence(sales):
    assert select(sales, Spec.parse({"until": "2024-03-31"}))[1] == [
        "Transactions with no time are left out: 1.",
        "Mined the 3 of 5 transactions that meet until.",
    ]


@pytest.mark.parametrize(
    "spec", [{}, {"min_utility_share": 0.1}, {"max_period": 3}, {"min_average_period": 1}]
)
def test_dates_outside_the_data_give_an_empty_explained_result(sales, spec):
    result = motherlode.mine(sales, since="2030-01-01", **spec)
    assert (len(result), result.complete) == (0, True)
    assert "the data runs from 2024-03-01 00:00:00 to 2024-04-01" in " ".join(result.notes)
    assert result.to_polars(explain=True).is_empty()


@pytest.mark.parametrize(
    ("spec", "field", "message"),
    [
        ({"since": "2024-04-02", "until": "2024-04-01"}, "since", "is after until"),
        ({"where": {"Country": "UK"}}, "where", "keeps no column 'Country'.*It has 'Store', 'Till'"),
        (
            {"where": {"Store": ["North", "West"]}},
            "where",
            "'West' in 'Store'. It has 'East', 'North', 'South'",
        ),
        ({"where": {"Store": []}}, "where", "at least one value"),
        ({"level": "category"}, "level", "needs categories"),
    ],
)
def test_a_selection_that_does_not_fit_the_data(sales, spec, field, message):
    with pytest.raises(SpecError, match=message) as caught:
        select(sales, Spec.parse(spec))
    assert caught.value.field == field


def test_dates_need_times():
    with pytest.raises(SpecError, match="until needs times"):
        select(dataset([{"a": 1}]), Spec.parse({"until": "2024-01-01"}))


@given(random_baskets(), st.dictionaries(st.sampled_from("abcdef"), st.sampled_from(["g10", "g2", "B"])))
def test_category_level_adds_up_each_categorys_lines(monkeypatch, baskets, categories):
    monkeypatch.setattr(ordering, "STEP_ROWS", 5)
    baskets, categories = [*baskets, {"z": 1}], categories | {"z": "g2"}
    data, _ = select(dataset(baskets, categories=categories), Spec(level="category"))
    expected = [Counter() for _ in baskets]
    for basket, sums in zip(baskets, expected, strict=True):
        for item, value in basket.items():
            sums[categories.get(item, item)] += value
    found = as_baskets(data)
    assert found == [dict(sums) for sums in expected]
    keys = data.items["key"].to_list()
    assert keys == [key for key in ["a", "B", "b", "c", "d", "e", "f", "g2", "g10"] if key in keys]
    assert all(list(basket) == sorted(basket, key=keys.index) for basket in found)


def test_an_item_with_no_category_is_kept_and_reported():
    lines = {
        "order": [1, 1, 1],
        "item": ["milk", "brie", "bag"],
        "category": ["dairy", "Dairy", None],
        "sales": [2, 3, 1],
    }
    result = motherlode.mine(
        pl.DataFrame(lines),
        transaction="order",
        utility="sales",
        item="item",
        category="category",
        min_utility=1,
        level="category",
    )
    found = [([key.lower() for key in row["items"]], row["utility"]) for row in result]
    assert found == [(["bag", "dairy"], 6), (["dairy"], 5), (["bag"], 1)]
    assert result.notes == ("1 item has no category and is kept under its own key: 'bag'.",)


def test_an_item_spelt_like_a_category_stays_apart_from_it():
    data, _ = select(dataset([{"milk": 2, "dairy": 1}], categories={"milk": "dairy"}), Spec(level="category"))
    assert as_baskets(data) == [{"dairy": 2, "dairy (no category)": 1}]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"exclude": "milk"}, "name categories"),
        ({"measure": "average_utility", "beta": 1, "glmau": 1}, "categories lack"),
    ],
)
def test_what_belongs_to_items_is_refused_at_category_level(spec, message):
    with pytest.raises(SpecError, match=message):
        select(
            dataset([{"milk": 2}], categories={"milk": "dairy"}), Spec.parse({"level": "category", **spec})
        )


@pytest.mark.parametrize(
    ("span", "count"),
    [
        ({"since": "-0d"}, 1),
        ({"since": "-1w"}, 2),
        ({"since": "-1m"}, 3),
        ({"since": "-1m", "until": "-7d"}, 2),
    ],
)
def test_dates_count_back_from_the_last_time(span, count):
    days = ["2024-02-29 08:00", "2024-02-29 09:00", "2024-03-24 09:00", "2024-03-31 09:00"]
    data = dataset([{"a": 1}] * len(days))
    data = replace(data, transactions=data.transactions.with_columns(time=pl.Series(days).str.to_datetime()))
    spec = Spec.parse(Spec(**span).model_dump(mode="json"))
    chosen, notes = select(data, spec)
    assert (chosen.transaction_count, notes[0].code) == (count, "counted_back")


def test_a_standing_list_of_exclusions_only_notes_what_did_not_sell():
    data = dataset([{"apple": 1, "postage": 9, "bag": 2}], categories={"bag": "Packing", "apple": "Fruit"})
    absent = [f"gone {n}" for n in range(7)]
    result = motherlode.mine(
        data, top_k=9, exclude=["postage", "aple", *absent], exclude_categories=["Packing", "Fruits"]
    )
    assert [row["items"] for row in result] == [["apple"]]
    assert result.notes[0] == "exclude: the data has no item 'aple'. Did you mean 'apple'?"
    assert result.notes[-2:] == (
        "exclude: the data lacks 3 more of these.",
        "exclude_categories: the data has no category 'Fruits'. Did you mean 'Fruit'?",
    )
    for spec in ({"include_categories": "Fruits"}, {"include": "bag", "exclude_categories": "Packing"}):
        with pytest.raises(SpecError):
            motherlode.mine(data, **spec)


@pytest.mark.parametrize("rows", [[], [0, 1], [1, 2], [2], [2, 1], [0, 2]], ids=str)
def test_taken_transactions_do_not_keep_the_rest_alive(rows):
    data = dataset([{"a": 1}, {"a": 2, "b": 3}, {"b": 4}])
    taken, values = take(data, np.array(rows, np.int64)), [[1], [2, 3], [4]]
    assert [taken.utilities[a:b].tolist() for a, b in pairwise(taken.offsets)] == [values[n] for n in rows]
    assert [own.base for own in (taken.offsets, taken.item_ids, taken.utilities)] == [None] * 3
