"""Code 7.0 is item 7, unless the data shows otherwise."""

from dataclasses import replace

import polars as pl
import pytest

import motherlode
from motherlode.core.keys import KnownItems, find_items
from motherlode.io.read.coded import Coded
from motherlode.io.read.customers import customer_hashes
from motherlode.io.read.merging.pool import order_forms
from tests.readers.test_merging import file

HEADER = "order;item;sales"


def sales(*rows):
    return file(rows, HEADER)


def read(source, **options):
    return motherlode.read(source, utility="sales", **options)


def stored_apart(source, **options):
    """As a release that never took 7.0 for 7 stored it."""
    return replace(read(source, case_sensitive=True, **options), case_sensitive=False, options={})


def totals(data):
    lines = pl.DataFrame({"key": data.items["key"].gather(data.item_ids), "units": data.utilities})
    return dict(lines.group_by("key").sum().iter_rows())


@pytest.mark.parametrize("tail", [".0", ".00", ",0"])
@pytest.mark.parametrize("other", ["a", "é"])
def test_a_code_that_has_gained_a_point_is_the_same_item(tail, other):
    old, new = ["1;7;1", "2;7;2", f"2;{other};4"], [f"3;7{tail};8", f"3;{other};16"]
    for data in (
        read(sales(*old, *new)),
        read([sales(*old), sales(*new)]),
        motherlode.append(read(sales(*old)), sales(*new)),
    ):
        assert totals(data) == {"7": 11, other: 20}
        found = motherlode.mine(data, top_k=1, max_length=1, include=f"7{tail}")
        assert [row["utility"] for row in found] == [11]


def test_a_catalog_names_a_code_that_has_gained_a_point():
    data = read(sales("1;7.0;1", "1;8;2"), catalog=file(["7,Tea", "8.0,Jam"], "item,name"))
    assert data.items["name"].to_list() == ["Tea", "Jam"]


@pytest.mark.parametrize("codes", [("1", "1.000"), ("1.1", "1.10"), ("01", "01.0"), ("v1", "v1.0")])
def test_codes_that_only_resemble_one_another_stay_apart(codes):
    assert read(sales(*(f"1;{code};1" for code in codes))).item_count == 2


@pytest.mark.parametrize("fraction", ["2.1", "2.10", "2,05", "2.\uff11"])
def test_a_true_fraction_in_any_file_keeps_all_codes_apart(fraction):
    whole, other = ["1;2;1", "1;2.0;2", "2;2.00;4"], f"3;{fraction};8"
    for data in (
        read(sales(*whole, other)),
        read([sales(*whole), sales(other)]),
        read([sales(other), sales(*whole)]),
        motherlode.append(read(sales(other)), sales(*whole)),
    ):
        assert totals(data) == {"2": 1, "2.0": 2, "2.00": 4, fraction: 8}


def test_a_dataset_that_holds_both_spellings_keeps_their_money_apart():
    data = motherlode.append(stored_apart(sales("1;7;1", "1;7.0;2")), sales("3;7;10", "3;7.0;20", "4;7.0;40"))
    assert totals(data) == {"7": 11, "7.0": 62}


@pytest.mark.parametrize("first", [["1;7;1"], ["1;7;1", "1;7.0;0"]])
@pytest.mark.parametrize("opened", [stored_apart, read])
def test_a_catalog_that_lists_both_spellings_has_two_items(first, opened):
    catalog = file(["7,Tea,drinks,2", "7.0,Jam,food,3"], "item,name,category,profit")
    data = motherlode.append(opened(sales(*first), catalog=catalog), sales("2;7;10", "2;7.0;20"))
    assert totals(data) == {"7": 11, "7.0": 20}
    assert data.items.select("name", "category").rows() == [("Tea", "drinks"), ("Jam", "food")]


def test_an_exact_key_wins_whatever_is_asked_with_it():
    data = stored_apart(sales("1;7;1", "1;7.0;2", "1;tea;4"))
    assert find_items(data, ["7.0", "TEA", "7"], "include") == [1, 2, 0]
    assert find_items(data, ["7.0", "zz"], "exclude", []) == [1]


@pytest.mark.parametrize("beside", [[], ["é"]])
@pytest.mark.parametrize(
    ("text", "ids"), [("7.0", [0]), (" 7,00 ", [0]), ("8", [1]), ("7.000", []), ("9.0", [1]), ("9.00", [2])]
)
def test_a_cart_names_items_as_a_spec_does(text, ids, beside):
    catalog = file(["7;Tea", "8;9.0", "9;Jam"], "item;name")
    data = read(sales("1;7;1", "1;8.0;2", "1;9;4"), catalog=catalog)
    assert KnownItems(data)([text, *beside]) == find_items(data, [text, *beside], "exclude", []) == ids


def test_kept_values_and_categories_keep_their_points():
    header = "order;item;sales;version;category"
    old = read(file(["1;a;1;2;2", "2;b;2;2.0;2.0"], header), keep="version")
    data = motherlode.append(old, file(["3;c;4;2.00;3"], header))
    assert data.tags["value"].to_list() == ["2", "2.0", "2.00"]
    assert data.items["category"].to_list() == ["2", "2.0", "3"]
    assert [row["utility"] for row in motherlode.mine(data, top_k=5, where={"version": ["2.0"]})] == [2]
    assert sorted(row["utility"] for row in motherlode.mine(data, top_k=1, by="version")) == [1, 2, 4]


@pytest.mark.parametrize("spec", [{"include_categories": ["3.0"]}, {"level": "category", "include": ["3.0"]}])
def test_a_category_is_not_found_by_a_number_with_a_point(spec):
    data = read(file(["1;a;1;3", "1;b;2;4"], "order;item;sales;category"))
    with pytest.raises(motherlode.SpecError, match="has no"):
        motherlode.mine(data, top_k=1, **spec)


def test_customers_and_orders_lose_any_number_of_zeros():
    hashes = customer_hashes(Coded.of_texts(pl.Series(["017", "017.000", "017,0", "017.5"])), b"key")
    assert hashes[1] == hashes[2] == hashes[3] != hashes[4]
    keys = pl.Series(["1.0 2.000", "1,000", "1.05", None])
    assert order_forms(keys).to_list() == ["1 2", "1,000", "1.05", None]
