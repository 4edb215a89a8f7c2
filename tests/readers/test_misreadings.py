"""Ordinary files that a plausible rule would misread."""

from datetime import date, datetime

import pandas as pd
import pytest

from tests.readers.files import baskets, read, refusal, skipped

BASKETS = [{"bread": 1, "milk": 1}, {"milk": 1}, {"eggs": 1, "jam": 1, "milk": 1}]
LINES = "milk,bread\nmilk\neggs,milk,jam\n"
PROFITS = "item,profit\na,10\nb,20\n"


@pytest.mark.parametrize("title", ["Sales report", "Baskets of March 2024", "Grocery dataset,,"])
@pytest.mark.parametrize("separator", ", ")
def test_a_title_above_baskets_is_left_out_and_stated(title, separator):
    data = read(f"{title}\n{LINES}".replace(",", separator))
    assert baskets(data) == BASKETS
    assert "header_row=0" in data.report["notes"][0]


def test_a_first_line_that_may_be_a_title_is_kept_and_stated():
    data = read("Corner Shop Ltd\n" + LINES)
    assert baskets(data) == [{"Corner Shop Ltd": 1}, *BASKETS]
    assert "header_row=1" in data.report["notes"][0]
    assert baskets(read("Corner Shop Ltd\n" + LINES, header_row=1)) == BASKETS


def test_an_item_that_recurs_is_no_title():
    data = read("Gift Baskets\nGift Baskets,ribbon\n" + LINES)
    assert (data.transaction_count, data.report["notes"]) == (5, [])


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-01,milk,bread\n2024-01-01,milk\n2024-01-02,eggs,milk,jam\n",
        'Date,Items\n2024-01-01,"milk, bread"\n2024-01-01,milk\n2024-01-02,"eggs, milk, jam"\n',
        "1001,milk,bread\n1002,milk\n1005,eggs,milk,jam\n",
        "Item(s),Item 1,Item 2,Item 3\n2,milk,bread,\n1,milk,,\n3,eggs,milk,jam\n",
        "Customer,Item 1,Item 2,Item 3\nc7,milk,bread,\nc2,milk,,\nc5,eggs,milk,jam\n",
        'Customer,Items\nc7,"milk, bread"\nc2,milk\nc5,"eggs, milk, jam"\n',
    ],
)
def test_ids_dates_and_counts_before_a_basket_are_no_items(text):
    assert baskets(read(text, format="baskets")) == BASKETS


@pytest.mark.parametrize(
    ("text", "catalog"),
    [
        ("order,item,sold,price\n1,a,3,10\n1,b,1,20\n2,a,2,10\n", None),
        ("order,item,sold\n1,a,3\n1,b,1\n2,a,2\n", PROFITS),
    ],
)
def test_a_quantity_under_an_unknown_header_is_asked_for(text, catalog):
    error = refusal(text, catalog=catalog)
    assert (error.field, list(error.candidates)) == ("quantity", ["sold"])
    assert read(text, catalog=catalog, quantity="sold").total_utility == 70
    assert read(text, catalog=catalog, ignore="sold").total_utility == 40


def test_line_numbers_flags_and_tills_are_no_quantities():
    text = "order,item,seq,promo,lane,price\n1,a,1,1,3,10\n1,b,2,0,3,20\n2,a,1,1,4,10\n"
    assert read(text).total_utility == 40


def test_an_amount_beside_a_catalog_may_be_a_quantity():
    text = "order,item,amount\n1,a,2\n1,b,1\n"
    assert "quantity='amount'" in refusal(text, catalog=PROFITS).message
    assert read(text, catalog=PROFITS, quantity="amount").total_utility == 40


def test_units_in_brackets_do_not_pick_the_value():
    both = "order,item,Sales (units),Sales (EUR)\n1,a,2,7\n1,b,1,4\n"
    assert list(refusal(both).candidates) == ["Sales (units)", "Sales (EUR)"]
    assert read(both, utility="Sales (EUR)").total_utility == 11
    assert read("order,item,Margin (%),Margin\n1,a,30,7\n1,b,25,4\n").total_utility == 11


def test_a_total_that_closes_every_order_is_no_item():
    data = read("order,item,sales\n1,a,2\n1,b,3\n1,Total,5\n2,a,1\n2,Total,1\n,Grand total,6\n")
    assert baskets(data) == [{"a": 2, "b": 3}, {"a": 1}]
    assert skipped(data) == {"totals": [4, 6, 7]}
    assert read("order,item,sales\n1,a,2\n1,Total,5\n2,a,1\n").total_utility == 8


def test_a_return_with_two_signs_is_stated():
    assert "both negative" in read("order,item,qty,unit price\n1,a,-1,-5\n1,b,1,1\n").report["notes"][0]


@pytest.mark.parametrize("items", [pd.Categorical([7.0, 8.0, None, 7.0]), [7, "8", None, 7.0]])
def test_a_whole_float_is_the_same_key_in_any_pandas_column(items):
    data = read(pd.DataFrame({"order": [1, 1, 2, 2], "item": items}))
    assert baskets(data) == [{"7": 1, "8": 1}, {"7": 1}]


def test_a_time_of_day_may_be_a_duration():
    frame = pd.DataFrame(
        {"order": [1], "item": ["a"], "date": [date(2024, 1, 2)], "time": pd.to_timedelta(["09:30:00"])}
    )
    assert read(frame).transactions["time"].to_list() == [datetime(2024, 1, 2, 9, 30)]


@pytest.mark.parametrize("keys", [("A1", "B1"), ("Tea", "Jam")])
@pytest.mark.parametrize("header", ["sku,item", "item,name", "product id,product name"])
def test_a_catalog_joins_by_whichever_key_the_data_has(keys, header):
    text = "order,item,qty\n1,{},2\n1,{},1\n".format(*keys)
    assert read(text, catalog=f"{header},profit\nA1,Tea,2\nB1,Jam,3\n").total_utility == 7


@pytest.mark.parametrize("text", ["order,item\n1,a\n1,b\n", "a,b\nb\n"])
def test_options_may_name_columns_that_only_the_catalog_has(text):
    data = read(text, catalog="item,text,dept\na,Tea,Drinks\nb,Jam,Food\n", name="text", category="dept")
    assert data.items.select("name", "category").rows() == [("Tea", "Drinks"), ("Jam", "Food")]


def test_a_catalog_may_not_give_an_item_two_categories():
    error = refusal("a,b\nb\n", catalog="item,category\na,Drinks\nb,Food\na,drinks\na,Food\n")
    assert error.row == 5 and "second category" in error.message


def test_a_catalogs_unused_figures_are_stated():
    assert "'gain'" in read("a,b\nb\n", catalog="item,name,gain\na,Tea,5\nb,Jam,2\n").report["notes"][0]


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("padding", [0, 3])
def test_baskets_as_pandas_saves_them(index, padding):
    frame = pd.DataFrame([dict(enumerate(basket)) for basket in BASKETS * 3], columns=range(3 + padding))
    assert baskets(read(frame.to_csv(index=index), format="baskets")) == BASKETS * 3


def test_a_first_basket_of_small_numbers_is_no_header():
    assert read("0,1,2,3\n1,2\n0,3,4\n", format="baskets").transaction_count == 3


@pytest.mark.parametrize("numbers", [(10, 20, 10, 20, 10, 20), range(501, 507)])
def test_line_numbers_headed_item_are_doubted(numbers):
    text = "order,item,description\n1,{},Tea\n1,{},Jam\n2,{},Jam\n2,{},Egg\n3,{},Egg\n3,{},Tea\n".format(
        *numbers
    )
    assert list(refusal(text).candidates) == ["description", "item"]
    assert read(text, item="description").item_count == 3
    assert read(text, item="item").item_count == len(set(numbers))


def test_an_orders_total_is_doubted_under_any_header():
    text = "order,item,revenue\n" + "".join(f"{n},a,{n + 5}\n{n},b,{n + 5}\n" for n in range(5))
    assert "order's total" in refusal(text).message
    assert read(text, utility="revenue").total_utility == 70


def test_a_catalog_does_not_join_by_numbers_that_agree_by_chance():
    error = refusal("order,item\n1,2\n1,70\n", catalog="id,item,name\n1,002,Tea\n2,070,Jam\n")
    assert "none of its items" in error.message


@pytest.mark.parametrize("code", ["NA", "NULL", "-", "0", "unknown"])
def test_a_code_column_without_codes_is_no_key(code):
    text = "order,item,barcode\n" + "".join(f"1,{name},{code}\n" for name in ("Tea", "Jam", "Oil"))
    assert baskets(read(text)) == [{"Jam": 1, "Oil": 1, "Tea": 1}]


def test_a_group_is_not_shown_under_the_name_of_one_of_its_products():
    text = "order,kind,product\n1,Drinks,Tea\n1,Food,Jam\n2,Drinks,Tea\n2,Drinks,Cola\n"
    data = read(text, item="kind", name="product")
    assert data.items["name"].to_list() == [None, None]
    assert data.report["messages"][0]["code"] == "names_are_finer"


def test_a_code_that_many_products_share_is_doubted():
    text = "order,sku,product name\n" + "".join(f"{n // 2},S{n % 2},Thing {n}\n" for n in range(8))
    assert refusal(text).candidates == ("product name", "sku")


@pytest.mark.parametrize("header", ["transaction_timestamp", "OrderDateTime", "sale_ts", "Data da Venda"])
def test_usual_headers_of_the_time(header):
    assert read(f"order,item,{header}\n1,a,2024-03-25 09:00\n").transactions["time"][0].hour == 9


def test_portuguese_headers():
    text = "Nº Venda;Nome do Produto;Qtde;Valor Unitário;Código do Cliente\n1;Chá;2;3,50;9\n"
    assert set(read(text).report["mapping"]) == {"transaction", "item", "quantity", "price", "customer"}


def test_line_items_may_stand_under_an_empty_name():
    data = read('[{"order": 1, "": [{"item": "a", "quantity": 2}, {"item": "b", "quantity": 3}]}]')
    assert (data.items["key"].to_list(), data.utilities.tolist()) == (["a", "b"], [2, 3])
