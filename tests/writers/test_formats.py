import csv
import gc
import io
import json
import re
import zipfile
from decimal import Decimal
from fractions import Fraction
from typing import get_args

import numpy as np
import openpyxl
import polars as pl
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from openpyxl.utils.escape import unescape
from polars.testing import assert_frame_equal

from motherlode import InputError, LimitError, Result
from motherlode.core.arrays import offsets_of
from motherlode.core.frames import Labels, to_polars
from motherlode.core.itemsets import ITEMSET_COLUMNS, Itemsets
from motherlode.core.messages import Message
from motherlode.core.table import Column, Lists, Table, chunks
from motherlode.io import write as writers
from motherlode.io.write import parquet, text, xlsx
from tests import oracle
from tests.baskets import dataset
from tests.results import itemsets_of, random_baskets, result_of

FORMATS = get_args(writers.ResultFormat)
EDGES = st.sampled_from([sign * 10**n + step for n in range(19) for sign in (1, -1) for step in (-1, 0)])
AWKWARD = [
    "a,b",
    'say "hi"',
    '"',
    "=1+1",
    "-5",
    "@x",
    "a; b | c",
    "crème",
    "007",
    " pad ",
    "x #UTIL: 9",
    "l1\nl2",
    "\\",
    "日本",
    "<&>",
    "_x0041_",
    "\x00",
]


def cell_list(cell):
    return next(csv.reader(io.StringIO(cell, newline=""), skipinitialspace=True))


def from_cells(rows):
    header, *body = rows
    records = [dict(zip(header, row, strict=True)) for row in body]
    return [
        row | {name: cell_list(row[name]) for name in ("items", "names") if name in row} for row in records
    ]


def spmf_record(line):
    def words(text):
        return [json.loads(w) if w[0] == '"' else w for w in re.findall(r'"(?:\\.|[^"\\])*"|[^ ]+', text)]

    items, *tags = line.split(" #")
    found = dict(tag.split(": ", 1) for tag in tags)
    names = {"names": words(found["NAMES"])} if "NAMES" in found else {}
    return {
        "items": words(items),
        **names,
        "utility": found["UTIL"],
        "average_utility": found["AUTIL"],
        "support": found["SUP"],
    }


def parse(format, content):
    """The rows of a file, read with none of the product's code."""
    match format:
        case "json":
            return json.loads(content, parse_float=Decimal)["itemsets"]
        case "ndjson":
            return [json.loads(line, parse_float=Decimal) for line in content.splitlines()]
        case "csv":
            return from_cells(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))
        case "spmf":
            return [spmf_record(line) for line in content.decode().split("\n")[:-1] if line[0] != "#"]
        case "parquet":
            return pq.read_table(io.BytesIO(content)).to_pylist()
        case "xlsx":
            rows = openpyxl.load_workbook(io.BytesIO(content)).worksheets[0].values
            return from_cells([unescape(c) if isinstance(c, str) else c for c in row] for row in rows)


def typeset(*parts):
    return str(text.join(*parts), "utf-8")


def written(result, format, **options):
    return b"".join(result.stream(format, **options))


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=25)
@given(
    baskets=random_baskets(st.integers(-2000, 9000), 4),
    scale=st.sampled_from([0, 2, 6]),
    size=st.integers(1, 40),
)
@example(baskets=[{"a": -1, "b": 0, "c": 0}], scale=0, size=2)
def test_every_format_holds_every_itemset_whatever_the_chunks(format, baskets, scale, size):
    data, found = dataset(baskets, scale), oracle.mine(baskets)
    none = Itemsets.concat([])
    parts = [none, *chunks(itemsets_of(data, found), size), none]
    rows = parse(
        format,
        b"".join(
            writers.stream(format, parts, Labels.of(data), writers.Summary(ITEMSET_COLUMNS, len(found), None))
        ),
    )
    assert [list(row) for row in rows] == [["items", "utility", "average_utility", "support"]] * len(found)
    for row, (items, utility, support) in zip(rows, found, strict=True):
        assert (row["items"], int(row["support"])) == (list(items), support)
        assert Fraction(str(row["utility"])) * 10**scale == utility
        assert abs(
            Fraction(str(row["average_utility"])) * 10**scale - Fraction(utility, len(items))
        ) <= Fraction(1, 20_000)


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=25)
@given(
    st.lists(
        st.text(st.characters(codec="utf-8", exclude_categories=["N"]), min_size=1, max_size=5),
        min_size=2,
        max_size=4,
        unique=True,
    )
)
@example(AWKWARD)
def test_any_key_or_name_can_be_recovered(format, texts):
    names = dict(zip(texts[1:], texts, strict=False))
    result = result_of([dict.fromkeys(texts, 1)], names=names, max_length=2)
    rows = parse(format, written(result, format))
    assert {frozenset(row["items"]) for row in rows} == {frozenset({a, b}) for a in texts for b in texts}
    assert all(row["names"] == [names.get(key, key) for key in row["items"]] for row in rows)


@pytest.mark.parametrize("format", ["csv", "json", "spmf", "xlsx"])
def test_many_texts_are_escaped_as_few_are(format, monkeypatch):
    marks = [
        *map(chr, [*range(256), 0x167F, 0x1680, 0x2028, 0x3000, 0x3040, 0xD7FF, 0xFFFE]),
        "->",
        "_x0041_",
    ]
    keys = sorted({shape.format(mark) for mark in marks for shape in ("{}", "{}1", "a{}", "a{}b", "a {}b")})
    labels, ids = (
        Labels(pl.DataFrame({"key": keys, "name": keys[::-1]}), 0),
        np.arange(len(keys), dtype=np.int32),
    )
    columns = [column for column in EVERY_ROLE if column.is_text and column.role != "group"]
    each = np.arange(len(keys) + 1)
    table = Table(columns, {"items": Lists(each, ids), "steps": Lists(each, 2 * ids + 1), "then": ids})

    def content(least):
        monkeypatch.setattr(text, "_WORTH_SIFTING", least)
        file = b"".join(
            writers.stream(format, [table], labels, writers.Summary(table.columns, len(ids), None))
        )
        return (
            zipfile.ZipFile(io.BytesIO(file)).read("xl/worksheets/sheet1.xml") if format == "xlsx" else file
        )

    assert content(0) == content(10**9)


@pytest.mark.parametrize(
    ("units", "scale", "line"),
    [
        ((550_120, 3), 0, "550123,275061.5,1"),
        ((1200, 50), 2, "12.50,6.25,1"),
        ((1, 0), 6, "0.000001,0.0000005,1"),
        ((-1, 0), 2, "-0.01,-0.005,1"),
        ((2**60, 1), 2, "11529215046068469.77,5764607523034234.885,1"),
    ],
)
def test_money_prints_exactly_at_the_datasets_scale(units, scale, line):
    result = result_of([dict(zip("ab", units, strict=True))], scale, min_length=2)
    assert written(result, "csv").decode().splitlines()[1] == f'"a, b",{line}'
    utility, average, _ = line.split(",")
    assert f'"utility":{utility},"average_utility":{average},' in written(result, "json").decode()
    assert result.to_polars().row(0)[1:3] == (Decimal(utility), Decimal(average))


@given(st.lists(st.integers(-(2**61), 2**61) | EDGES, min_size=1), st.integers(0, 6))
def test_any_amount_prints_as_python_prints_it(amounts, scale):
    printed = typeset(text.Amounts(np.array(amounts), scale), " ").split()
    assert printed == [f"{Decimal(units).scaleb(-scale):f}" for units in amounts]


def test_every_group_of_four_digits_prints_right():
    amounts = np.arange(10_000) * 10_001
    assert typeset(text.Amounts(amounts, 0), " ").split() == list(map(str, amounts))


@given(
    st.lists(st.lists(st.sampled_from([0, 1, 29, 30, 31, 62, 63, 94, 95, 500]), max_size=4), min_size=1),
    st.sampled_from([30, 31, 100, 500]),
)
def test_texts_of_any_size_are_copied_whole(rows, widest):
    texts = [("0123456789" * 50)[: min(size, widest)] for size in range(501)]
    lists = Lists(
        offsets_of(np.array(list(map(len, rows)))), np.array([n for row in rows for n in row], np.int32)
    )
    joined = typeset(texts[70], text.ItemLists(pl.Series(texts), str, "; ")(lists), "\n")
    assert joined.splitlines() == [texts[70] + "; ".join(texts[n] for n in row) for row in rows]


@given(st.lists(st.integers(-(2**59), 2**59), min_size=1, max_size=4), st.sampled_from([0, 6]))
def test_frames_hold_any_average_and_long_names(units, scale):
    keys = [f"a key that is too long to lie in its view, {n}" for n in range(len(units))]
    result = result_of([dict(zip(keys, units, strict=True))], scale)
    rows, frame = parse("json", written(result, "json")), result.to_pandas()
    assert result.to_polars().to_dicts() == rows
    assert frame["items"].tolist() == [row["items"] for row in rows]
    assert gc.isenabled()


def test_csv_has_a_byte_order_mark_only_where_excel_needs_one():
    assert written(result_of([{"a": 1}]), "csv").startswith(b"items,")
    assert written(result_of([{"a": 1}], names={"a": "crème"}), "csv").startswith(b"\xef\xbb\xbfitems,names,")


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_an_arrow_is_quoted_only_among_steps(format):
    labels = Labels(pl.DataFrame({"key": ["a->b", "c -> d"], "name": None}), 0)
    both = np.array([0, 2])
    values = {
        "items": Lists(both, np.array([0, 1], np.int32)),
        "steps": Lists(both, np.array([1, 3], np.int32)),
    }
    table = Table((Column("items", "items"), Column("steps", "steps")), values)
    file = b"".join(writers.stream(format, [table], labels, writers.Summary(table.columns, 1, None)))
    frame = pl.read_csv(file) if format == "csv" else pl.read_excel(file)
    assert frame.row(0) == ("a->b, c -> d", '"a->b" -> "c -> d"')


def test_no_cell_of_text_is_a_formula():
    risky = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", " =1"]
    result = result_of([dict.fromkeys(risky, 1)], names=dict(zip(risky, risky, strict=True)), max_length=1)
    _, *rows = csv.reader(io.StringIO(written(result, "csv").decode(), newline=""))
    assert {cell[0] for row in rows for cell in row[:2]} == {'"'}
    assert b'\n"""=1+1"""\n' in writers.csv_rows(pl.DataFrame({"transaction": ["=1+1"]}))


def test_xlsx_keeps_codes_as_text_and_amounts_as_numbers():
    result = result_of([{"4006381333931": 1250}, {"=1+1": 5}, {"http://a.example": 1}], 2, notes=["=2+2"])
    book = openpyxl.load_workbook(io.BytesIO(written(result, "xlsx")))
    cells = list(book["Itemsets"].iter_rows(min_row=2))
    assert [(row[0].value, row[0].data_type, row[0].hyperlink) for row in cells] == [
        ("4006381333931", "s", None),
        ("=1+1", "s", None),
        ("http://a.example", "s", None),
    ]
    assert (cells[0][1].value, cells[0][1].number_format) == (12.5, "#,##0.00")
    assert (book["About"]["B3"].value, book["About"]["B3"].data_type) == ("=2+2", "s")
    assert pl.read_excel(written(result, "xlsx"))["utility"].to_list() == [12.5, 0.05, 0.01]


def test_xlsx_measures_a_cell_as_excel_does_and_escapes_only_what_it_must():
    names = ["&" * 32_767, "TV_x1080", "_x0041_", "a_x0041\x01"]
    content = written(result_of([{name: 9 - n} for n, name in enumerate(names)]), "xlsx")
    assert pl.read_excel(content)["items"].to_list()[:2] == names[:2]
    sheet = zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml").decode()
    assert all(f"<t>{text}</t>" in sheet for text in ("TV_x1080", "_x005F_x0041_", "a_x005F_x0041_x0001_"))
    with pytest.raises(LimitError, match="Excel cell"):
        written(result_of([{"\N{GRINNING FACE}" * 16_384: 1}]), "xlsx")


def test_xlsx_refuses_what_excel_cannot_hold(monkeypatch):
    labels = Labels.of(dataset([{"a": 1}]))
    with pytest.raises(LimitError, match="holds 1,048,575 itemsets, and this result has 1,048,576"):
        writers.stream("xlsx", [], labels, writers.Summary(ITEMSET_COLUMNS, 1_048_576, None))
    with pytest.raises(LimitError, match="Excel cell"):
        written(result_of([{"a" * 40_000: 1}]), "xlsx")
    monkeypatch.setattr(xlsx, "MAX_SHEET_BYTES", 10)
    with pytest.raises(LimitError, match="larger than"):
        written(result_of([{"a": 1}]), "xlsx")
    monkeypatch.undo()
    monkeypatch.setattr(xlsx, "MAX_ROWS", 1)
    understated = [itemsets_of(dataset([{"a": 1}]), [("a", 1, 1)])] * 2
    with pytest.raises(LimitError):
        list(writers.stream("xlsx", understated, labels, writers.Summary(ITEMSET_COLUMNS, 1, None)))


@pytest.mark.parametrize("format", FORMATS)
def test_the_file_itself_says_that_it_is_incomplete(format):
    def everything(content):
        if format == "xlsx":
            return repr([(s.title, list(s.values)) for s in openpyxl.load_workbook(io.BytesIO(content))])
        return content.decode(errors="replace")

    partial, whole = (written(result_of([{"a": 1}], stop_reason=r), format) for r in ("heuristic", None))
    assert "heuristic" in everything(partial)
    assert "heuristic" not in everything(whole)
    assert parse(format, partial)[0]["items"] == ["a"]


@pytest.mark.parametrize("format", FORMATS)
def test_an_empty_result_is_a_valid_file(format):
    content = b"".join(
        writers.stream(format, [], Labels.of(dataset([{"a": 1}])), writers.Summary(ITEMSET_COLUMNS, 0, None))
    )
    assert parse(format, content) == []


@pytest.mark.parametrize("format", ["json", "ndjson", "csv", "parquet", "xlsx"])
def test_explanations_travel_in_files(format):
    result = result_of([{"a": 100, "b": -350}, {"a": 100}], 2, min_length=2)
    (row,) = parse(format, written(result, format, explain=True))
    contributions = cell_list(row["contributions"]) if format in ("csv", "xlsx") else row["contributions"]
    assert list(map(str, contributions)) == ["1.00", "-3.50"]
    assert (float(row["bond"]), row["largest_transaction_share"] or None) == (0.5, None)


def test_a_page_names_only_its_own_items_among_many():
    data = dataset([{str(n): 1 for n in range(500)}])
    page = writers.json_page(
        [itemsets_of(data, [(("7", "400"), 2, 1), (("7",), 1, 1)])], Labels.of(data), {"next": "x"}
    )
    assert json.loads(b"".join(page)) == {
        "next": "x",
        "itemsets": [
            {"items": ["7", "400"], "utility": 2, "average_utility": 1, "support": 1},
            {"items": ["7"], "utility": 1, "average_utility": 1, "support": 1},
        ],
    }


@pytest.mark.parametrize("format", ["csv", "json", "ndjson", "spmf", "parquet"])
def test_chunks_are_read_only_as_their_bytes_are_due(format):
    data = dataset([{"a": 1}])
    source = iter([itemsets_of(data, [("a", 1, 1)])] * 100)
    pieces = writers.stream(format, source, Labels.of(data), writers.Summary(ITEMSET_COLUMNS, 100, None))
    assert all(next(pieces) for _ in range(3))
    assert len(list(source)) >= 90


@settings(max_examples=30)
@given(baskets=random_baskets(), scale=st.sampled_from([0, 3]), size=st.integers(3, 40), named=st.booleans())
def test_a_result_comes_back_whole_from_parquet(baskets, scale, size, named):
    data = dataset(baskets, scale)
    same_names = pl.col("key").replace({"a": "twin", "b": "twin"}).alias("name")
    labels = Labels(data.items.with_columns(same_names) if named else data.items, scale)
    itemsets = itemsets_of(data, oracle.mine(baskets))
    summary = writers.Summary(
        ITEMSET_COLUMNS, len(itemsets), "time_limit", {"top_k": 7}, 2, [Message("note", "A note.")]
    )
    result = Result.from_parquet(b"".join(writers.stream("parquet", chunks(itemsets, size), labels, summary)))
    assert result.to_polars().equals(to_polars(itemsets, labels))
    assert (result.complete, result.stop_reason, result.spec.top_k) == (False, "time_limit", 7)
    assert result.notes == ("A note.",)


EVERY_ROLE = (
    *ITEMSET_COLUMNS,
    Column("steps", "steps"),
    Column("step_names", "step_names", source="steps"),
    Column("then", "item"),
    Column("group", "group", groups=("May", "", "Jüne")),
    Column("parts", "money", per_item=True),
    Column("shares", "share", per_item=True),
    Column("lift", "ratio"),
    Column("gain", "estimate"),
)


@settings(max_examples=20)
@given(
    seed=st.integers(0, 99),
    rows=st.sampled_from([1, 8, 17, 400]),
    item_count=st.sampled_from([2, 255, 257, 70_000]),
    scale=st.sampled_from([0, 2]),
)
@example(seed=0, rows=70_000, item_count=70_000, scale=0)
def test_other_libraries_read_parquet_of_every_role(seed, rows, item_count, scale):
    draw = np.random.default_rng(seed)
    offsets = offsets_of(draw.integers(1, 6, rows))
    ids, opens = (draw.integers(n, size=offsets[-1], dtype=np.int32) for n in (item_count, 2))
    opens[offsets[:-1]] = 1
    values = {
        "items": Lists(offsets, ids),
        "utility": draw.integers(-(2**61), 2**61, rows),
        "support": draw.integers(draw.choice([2, 2**40]), size=rows),
        "steps": Lists(offsets, 2 * ids + opens),
        "then": ids[:rows],
        "group": draw.integers(3, size=rows),
        "parts": Lists(offsets, draw.integers(-999, 999, len(ids))),
        "shares": Lists(offsets, draw.choice([0.5, np.nan], len(ids))),
        "lift": draw.choice([1e300, np.nan], rows),
        "gain": draw.choice([-3.0, 7.0], rows),
    }
    keys = pl.Series(np.arange(item_count)).cast(pl.String)
    labels = Labels(pl.DataFrame({"key": keys, "name": "é" + keys.str.head(2 + seed % 4)}), scale)
    table, summary = Table(EVERY_ROLE, values), writers.Summary(EVERY_ROLE, rows, None)
    content = b"".join(writers.stream("parquet", chunks(table, 20 if rows < 999 else rows), labels, summary))
    for read in (pl.read_parquet(content), pl.from_arrow(pq.read_table(io.BytesIO(content)))):
        assert_frame_equal(read, to_polars(table, labels), check_exact=True)


def test_other_parquet_is_not_taken_for_a_result(monkeypatch):
    other = io.BytesIO()
    pl.DataFrame({"items": np.arange(3)}).write_parquet(other)
    for content in (other.getvalue(), b"items\n", b""):
        with pytest.raises(InputError, match="not a result"):
            Result.from_parquet(content)
    with monkeypatch.context() as patch:
        patch.setattr(parquet, "VERSION", 3)
        later = written(result_of([{"a": 1}]), "parquet")
    with pytest.raises(InputError, match="format 3"):
        Result.from_parquet(later)
