"""Which transactions are in which group."""

from dataclasses import dataclass
from typing import cast

import numpy as np
import polars as pl

from motherlode.analyses.groups.spec import PERIODS, Period
from motherlode.core.arrays import Int64s
from motherlode.core.checkpoints import checkpoint
from motherlode.core.dataset import Dataset
from motherlode.core.errors import SpecError
from motherlode.core.groups import named
from motherlode.core.keys import matching_form, natural_order
from motherlode.core.messages import Message, enumerated

MAX_GROUPS = 10_000
_SPANS = {"day": "1d", "week": "1w", "month": "1mo", "quarter": "1q", "year": "1y"}
_NAMES = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "quarter": "%Y-Q%q", "year": "%Y"}


@dataclass(frozen=True, eq=False)
class Partition:
    names: tuple[str, ...]
    members: list[Int64s]
    """Each group's transactions, ascending. One with several values in a kept column is in each group."""


def period_starts(times: pl.Series, period: Period) -> pl.Series:
    return times.dt.truncate(_SPANS[period])


def period_names(starts: pl.Series, period: Period) -> pl.Series:
    return starts.dt.strftime(_NAMES[period])


def partition(data: Dataset, by: str, kept: list[str]) -> Partition:
    """`kept` lists the dataset's kept columns. One of those goes before a period of the same name."""
    column = by if by in kept else next((name for name in kept if name.casefold() == by.casefold()), None)
    if column is not None:
        groups = _by_column(data, column)
    elif by.lower() in PERIODS:
        groups = _by_period(data, cast(Period, by.lower()))
    else:
        template = (
            "[by]: the data keeps no column {column!r}. Name it under [keep] when reading, or give {known}."
        )
        known = [*PERIODS, *kept]
        message = Message(
            "column_not_kept", template, column=by, known=enumerated(list(map(repr, known)), "or")
        )
        raise SpecError(message, field="by", candidates=known)
    if groups.height > MAX_GROUPS:
        message = Message(
            "too_many_groups",
            "[by={by}] makes {count:,} groups, such as {some}, and the limit is {most:,}.",
            by=by,
            count=groups.height,
            some=named(groups["name"][:3].to_list()),
            most=MAX_GROUPS,
        )
        raise SpecError(message, field="by")
    return Partition(
        tuple(groups["name"]), [rows.to_numpy().astype(np.int64) for rows in groups["transaction"]]
    )


def kept_columns(data: Dataset) -> list[str]:
    return data.tags["column"].unique().sort().to_list()


def _by_period(data: Dataset, period: Period) -> pl.DataFrame:
    times = data.transactions["time"]
    if times.null_count() == len(times) > 0:
        template = "[by={by}] needs times, and these <transactions> have none."
        raise SpecError(Message("needs_times", template, by=period, cures=[{"by": None}]), field="by")
    starts = period_starts(times, period).to_frame("start").with_row_index("transaction").drop_nulls()
    groups = starts.group_by("start").agg("transaction").sort("start")
    return groups.with_columns(name=period_names(groups["start"], period))


def _by_column(data: Dataset, column: str) -> pl.DataFrame:
    """Values that `where` would not tell apart are one group, under the first spelling."""
    tags = data.tags.filter(pl.col("column") == column).drop_nulls("value")
    values = tags.group_by("value", maintain_order=True).agg("transaction")
    checkpoint()
    groups = values.group_by(form=matching_form(pl.col("value"), data.case_sensitive)).agg(
        pl.col("transaction").explode().unique().sort(), name=pl.col("value").first()
    )
    return groups[natural_order(groups["name"])]
