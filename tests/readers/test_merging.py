"""However an export is cut and overlapped, its pieces give the dataset that it does."""

import io
from functools import reduce

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import motherlode
from motherlode.io.read import Upload
from motherlode.io.read.merging.matching import _overlap

HEADER = "order,date,email,store,item,sales"
ORDER = st.dictionaries(
    st.sampled_from(["a", "b2", "b10", "c"]), st.sampled_from(["1", "2.25", "-0.125"]), min_size=1
)


def file(rows, header=HEADER):
    return Upload("sales.csv", io.BytesIO("\n".join([header, *rows]).encode()))


def plain(data):
    lines = [data.offsets.tolist(), data.item_ids.tolist(), data.utilities.tolist(), data.scale]
    frames = data.items.rows(), data.transactions.drop("customer").rows(), sorted(data.tags.rows())
    return (
        lines,
        frames,
        data.customer_ids.tolist(),
        data.report["total_utility"],
        data.report["largest_baskets"],
    )


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(ORDER, min_size=2, max_size=8), st.booleans(), st.data())
def test_pieces_give_the_whole(orders, within_orders, data):
    units = [
        [f"{n},2024-01-{n + 1:02},u{n % 3}@x.org,s{n % 2},{item},{value}" for item, value in order.items()]
        for n, order in enumerate(orders)
    ]
    units = [[row] for rows in units for row in rows] if within_orders else units
    ends = sorted(data.draw(st.sets(st.integers(1, len(units)), max_size=3)) | {len(units)})
    spans = [(data.draw(st.integers(0, start)), end) for start, end in zip([0, *ends], ends, strict=False)]
    pieces = [[row for rows in units[start:end] for row in rows] for start, end in spans]
    options = {"keep": "store", "utility": "sales", "decimal": "."}
    joining = {"same_key": "add"} if within_orders else {}
    whole = plain(motherlode.read(file([row for rows in units for row in rows]), **options))
    assert plain(motherlode.read([file(piece) for piece in pieces], **options, **joining)) == whole
    first = motherlode.read(file(pieces[0]), **options)
    assert (
        plain(reduce(lambda old, new: motherlode.append(old, file(new), **joining), pieces[1:], first))
        == whole
    )


def test_numbers_that_start_again_are_a_question():
    old, day = motherlode.read(file(["1,2024-01-01,,s,a,1"])), ["1,2024-01-02,,s,b,2"]
    with pytest.raises(motherlode.InputError, match=r"sales\.csv.*another day") as caught:
        motherlode.append(old, file(day))
    totals = [motherlode.append(old, file(day), **cure).total_utility for cure in caught.value.message.cures]
    assert totals == [3, 2, 3]
    separate = motherlode.append(old, file(day), same_key="separate")
    assert motherlode.append(separate, file(day)).total_utility == 3


def test_a_folder_with_litter_a_catalog_and_a_date_that_a_later_file_settles(tmp_path):
    header = "order,date,item,quantity"
    for name, text in {
        "1.csv": f"{header}\n1,02/01/2024,a,2",
        "2.csv": f"{header}\n2,13/01/2024,b,1",
        "profits.csv": "item,profit\na,1.25\nb,3\nc,7",
        "README.txt": "Our sales",
        "~$1.xlsx": "x",
    }.items():
        (tmp_path / name).write_text(text)
    data = motherlode.read(tmp_path, catalog=tmp_path / "profits.csv")
    data = motherlode.append(data, file(["3,03/02/2024,c,1"], header))
    assert (data.total_utility, data.transactions["time"].dt.day().to_list()) == (12.5, [2, 13, 3])
    (tmp_path / "notes.txt").write_text("call the bank")
    with pytest.raises(motherlode.InputError, match=r"notes\.txt"):
        motherlode.read(tmp_path, catalog=tmp_path / "profits.csv")


def test_baskets_with_no_keys_count_once_only_in_a_run():
    baskets = [["milk", f"x{n}"] for n in range(9)]
    old = motherlode.read(baskets[:7])
    assert motherlode.append(old, baskets[2:]).transaction_count == 9
    assert motherlode.append(old, baskets[6:]).transaction_count == 10


def lines_of(orders, items="abc"):
    return [f"{n},2024-01-01 10:{n:02},,s,{item},{ord(item) - 96}" for n in orders for item in items]


def asked(*pieces, **options):
    with pytest.raises(motherlode.InputError) as caught:
        motherlode.read([file(piece) for piece in pieces], **options)
    assert caught.value.field == "same_key"
    return caught.value


@pytest.mark.parametrize(
    ("first", "second"),
    [((0, 8), (8, 15)), ((0, 12), (4, 15)), ((0, 15), (3, 11)), ((7, 15), (0, 7)), ((0, 11), (10, 15))],
    ids=["meeting", "starts within", "ends within", "newest first", "both cut"],
)
def test_a_file_that_begins_or_ends_within_an_order_is_a_question(first, second):
    rows = lines_of(range(5))
    pieces = rows[slice(*first)], rows[slice(*second)]
    error = asked(*pieces)
    assert "cut in two" in error.message and error.message.cures[0] == {"same_key": "add"}
    assert motherlode.read([file(piece) for piece in pieces], same_key="add").total_utility == 30


@pytest.mark.parametrize(
    ("end", "start"), [(12, 4), (8, 8), (7, 7), (2, 2), (8, 7)], ids=lambda place: f"line {place}"
)
def test_so_is_an_append_to_a_few_orders_that_begins_within_one(end, start):
    rows = lines_of(range(5))
    old = motherlode.read(file(rows[:end]))
    with pytest.raises(motherlode.InputError, match="cut in two"):
        motherlode.append(old, file(rows[start:]))
    assert motherlode.append(old, file(rows[start:]), same_key="add").total_utility == 30


def test_the_last_of_a_few_orders_is_corrected_if_a_value_changed():
    old = motherlode.read(file(lines_of(range(3))))
    again = ["2,2024-01-01 10:02,,s,a,9"]
    assert motherlode.append(old, file(again + lines_of([2], "b"))).total_utility == 23
    with pytest.raises(motherlode.InputError, match="cut in two"):  # The order may have had an item twice.
        motherlode.append(old, file(again + lines_of([2], "de")))


@pytest.mark.parametrize("transaction", ["order", ["order", "till"]])
def test_an_order_whose_number_has_gained_a_point_is_the_same_order(transaction):
    header = "order,till,item,sales,status"
    old = motherlode.read(
        file(["10,1,a,1,ok", "20,1,b,2,ok", "30,1,c,4,ok"], header), transaction=transaction
    )
    day = ["20.0,1.0,b,2,ok", "30.0,1.0,c,4,cancelled", "10.01,1.0,a,8,ok"]
    assert motherlode.append(old, file(day, header)).total_utility == 11


def test_an_order_with_nothing_in_common_but_its_number_is_a_question():
    with pytest.raises(motherlode.InputError, match="none of the same items"):
        motherlode.append(motherlode.read(file(lines_of(range(3)))), file(["1,2024-01-01 09:00,,s,z,9"]))


def test_orders_of_several_tills_may_be_cut_anywhere_near_the_start():
    start, late = ["9,2024-01-01 10:09,,s,a,1", "8,2024-01-01 10:10,,s,c,1"], ["8,2024-01-01 10:08,,s,b,1"]
    assert "cut in two" in asked(lines_of(range(3)) + late + start, start).message


def test_files_with_different_lines_of_the_same_orders_are_a_question():
    assert "none of the same items" in asked(lines_of(range(9), "ab"), lines_of(range(2, 6), "c")).message


def test_a_correction_that_drops_a_line_is_no_question():
    old = motherlode.read(file(lines_of(range(30))))
    for rows in (lines_of([7], "a"), lines_of([6]) + lines_of([7], "a") + lines_of([8])):
        assert motherlode.append(old, file(rows)).total_utility == old.total_utility - 5


def test_two_stores_may_give_out_one_number_in_one_minute():
    def total(*rows):
        files = [file([f"1,2024-01-01 08:00,,{row}" for row in one.split()]) for one in rows]
        return motherlode.read(files, same_key="separate", keep="store").total_utility

    assert total("north,a,1", "north,b,2") == total("north,a,1", "south,a,2") == 3
    assert total("north,a,1 north,b,1", "north,a,1 north,b,5") == 6


@pytest.mark.parametrize(
    ("later", "keys"),
    [
        (["2,b,2,Cancelled 4,a,1,Done"], "134"),
        (["2,b,2,Cancelled"], "13"),
        (["2,b,2,Cancelled", "2,b,2,Done"], "123"),
        (["2,b,3,Done 1,a,7,Done", "2,b,3,Voided"], "13"),
        (["2,b,2,Done 2,c,2,Cancelled"], "123"),
    ],
)
def test_an_order_that_a_later_file_cancels_is_withdrawn(later, keys):
    def files():
        return [
            file(one.split(), "order,item,sales,status")
            for one in ["1,a,1,Done 2,b,2,Done 3,c,4,Done", *later]
        ]

    first, *rest = files()
    together, appended = motherlode.read(files()), reduce(motherlode.append, rest, motherlode.read(first))
    for data in (together, appended):
        assert sorted(data.transactions["key"]) == list(keys)
        assert data.report["transactions_withdrawn"] == ("2" not in keys) == ("b" not in data.items["key"])


def test_a_linked_folder_is_read_once(tmp_path):
    for name in ("sales/1.csv", "elsewhere/2.csv"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(f"order,item,sales\n{name},a,1")
    (tmp_path / "sales/more").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "sales")
    assert [one["name"] for one in motherlode.read(tmp_path / "sales").report["files"]] == [
        "1.csv",
        "more/2.csv",
    ]


@given(*[st.lists(st.integers(0, 1), min_size=1, max_size=9)] * 2)
def test_the_longest_overlap_is_found(old, new):
    runs = [range(max(-shift, 0), min(len(new), len(old) - shift)) for shift in range(-9, 9)]
    lengths = [len(run) for shift, run in enumerate(runs, -9) if all(new[n] == old[n + shift] for n in run)]
    assert len(new[_overlap(np.array(old), np.array(new), clocked=True)]) == max(lengths)


def test_an_item_on_two_lines_of_a_cut_order_is_not_counted_twice():
    rows = ["1,a,1", "1,b,5", "1,a,2", "1,c,7", "2,a,1"]
    for first, second in ((rows[:4], rows[1:]), (rows[:2], rows[2:])):
        files = [file(piece, "order,item,sales") for piece in (first, second)]
        assert motherlode.read(files, same_key="add").total_utility == 16


def test_a_stock_takers_remark_does_not_name_a_product():
    def days(*names):
        rows = [
            [f"{day}{n},A1,{one}" for n, one in enumerate(sold.split())] for day, sold in enumerate(names)
        ]
        return [file(own, "order,sku,description,sales") for own in rows]

    first, *rest = days("adjustment,0 adjustment,0", "Mug,2", "Mug,2")
    appended = reduce(motherlode.append, rest, motherlode.read(first))
    together = motherlode.read(days("Mug,2", "Mug,2", "Mug,2", "Cup,2 Cup,2"))
    for data in (appended, together):
        assert (data.items["name"].to_list(), data.report["charges"]) == (["Mug"], [])
