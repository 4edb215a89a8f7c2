from datetime import datetime, time

import polars as pl
import pytest

from tests.readers.files import read, refusal, table, workbook


def dated(*cells):
    return table(
        [
            ["order", "item", "date"],
            *([n // 2, n, cell] for n, cell in enumerate(c for c in cells for _ in "ab")),
        ]
    )


def times(data):
    return data.transactions["time"].to_list()


DAYS = [
    "2024-03-25", "2024/3/25", "20240325", "25/03/2024", "3/25/2024", "25.03.2024", "25.3.24",
    "3/25/24", "25-03-2024", "25 Mar 2024", "25-Mar-24", "25MAR2024", "March 25, 2024",
    "Monday, March 25th, 2024",
    "25. März 2024", "lunes, 25 de marzo de 2024", "2024年3月25日", "45376", "2024-Mar-25",
]  # fmt: skip
MOMENTS = [
    "2024-03-25 18:30:00", "2024-03-25T18:30", "2024-03-25T18:30:00.000Z", "2024-03-25 18:30:00 -0400",
    "2024-03-25T18:30:00+05:30", "3/25/2024 6:30 PM", "3/25/24, 6:30:00\u202fp.m.", "25.03.2024 18:30 Uhr",
    "25/03/2024 18h30", "25.3.2024 18.30", "Mon, 25 Mar 2024 18:30:00 GMT", "Mon Mar 25 18:30:00 UTC 2024",
    "20240325183000", "45376.770833333", "1711391400", "1711391400000",
]  # fmt: skip


@pytest.mark.parametrize("cell", DAYS)
def test_spellings_of_a_day(cell):
    assert times(read(dated(cell), time="date")) == [datetime(2024, 3, 25)]


@pytest.mark.parametrize("cell", MOMENTS)
def test_spellings_of_a_moment(cell):
    assert times(read(dated(cell), time="date")) == [datetime(2024, 3, 25, 18, 30)]


def test_other_dates_settle_the_order_of_day_and_month():
    assert times(read(dated("03/04/2024", "13/04/2024")))[0] == datetime(2024, 4, 3)
    assert times(read(dated("03/04/2024", "04/13/2024")))[0] == datetime(2024, 3, 4)
    assert times(read(dated("03.04.2024", "2024-05-06"))) == [datetime(2024, 4, 3), datetime(2024, 5, 6)]
    assert times(read(dated("04/04/2024"))) == [datetime(2024, 4, 4)]


def test_otherwise_the_option_must():
    error = refusal(dated("01/01/24", "03/04/24"))
    assert (error.field, error.row, error.column) == ("date_order", 4, "date")
    days = [times(read(dated("03/04/24"), date_order=order))[0] for order in ("dmy", "mdy", "ymd")]
    assert days == [datetime(2024, 4, 3), datetime(2024, 3, 4), datetime(2003, 4, 24)]
    assert refusal(dated("13/04/2024", "04/13/2024")).field == "date_order"


@pytest.mark.parametrize("clock", ["18:30", "6:30:00 PM", "18.30", time(18, 30)])
def test_a_date_column_and_a_time_column(clock):
    rows = [["Date", "Time", "Receipt", "Item"], ["2024-03-25", clock, 1, "a"]]
    assert times(read(workbook(Sales=rows))) == [datetime(2024, 3, 25, 18, 30)]


def test_a_transaction_takes_its_earliest_time():
    content = "order,item,date\n1,a,2024-03-26\n1,b,\n1,c,2024-03-25\n2,a,\n"
    data = read(content)
    assert (
        times(data) == [datetime(2024, 3, 25), None]
        and "unknown for 1 transaction" in data.report["notes"][0]
    )


def test_a_bad_date_is_an_error_if_its_column_was_named_and_else_a_note():
    content = dated("2024-03-25", "2024-02-30")
    assert refusal(content, time="date").row == 4
    data = read(content)
    assert times(data) == [datetime(2024, 3, 25), None] and "'2024-02-30'" in data.report["notes"][0]
    assert "time" not in read(dated("Monday")).report["mapping"]


def test_a_frames_zone_gives_the_time_on_its_clock():
    frame = pl.DataFrame({"order": [1], "item": ["a"], "date": [datetime(2024, 3, 25, 18, 30, 0, 250)]})
    zoned = frame.with_columns(pl.col("date").dt.replace_time_zone("Asia/Tokyo"))
    assert times(read(zoned)) == frame["date"].to_list()
