"""The data that a spec asks to mine."""

from dataclasses import replace
from datetime import date, datetime, time
from decimal import Decimal

import numpy as np
import polars as pl

from motherlode.analyses.itemsets.spec import PERIOD_FIELDS
from motherlode.analyses.rollup import added_up
from motherlode.analyses.spec import Spec
from motherlode.core.arrays import Bools, Int32s, Int64s, take_rows
from motherlode.core.checkpoints import checkpoint
from motherlode.core.dataset import ITEM_SCHEMA, Dataset, charges_in
from motherlode.core.errors import SpecError
from motherlode.core.keys import matching_form, natural_order
from motherlode.core.messages import Message, options
from motherlode.core.ordering import stable_order
from motherlode.core.spec_parts import Subset

MAX_CANDIDATES = 20


def select(dataset: Dataset, spec: Spec, *, held_out: bool = False) -> tuple[Dataset, list[Message]]:
    """Apply `since`, `until`, `where`, `holdout` and `level`, and return notes on what that did.

    Under a period constraint the transactions come in time order. At item level `items` stays whole, so
    ids keep their meaning. `exclude` is left to the miners. With nothing to do, `dataset` itself returns.
    With `held_out`, this gives the part that `holdout` keeps from the search, with the same item ids.
    """
    notes: list[Message] = []
    data = dataset
    if spec.chosen_by:
        data = take(data, _chosen_rows(data, spec, notes))
    if spec.holdout:
        data = take(data, np.flatnonzero(_is_held_out(data, spec.holdout, notes) == held_out))
    if any(getattr(spec, name) is not None for name in PERIOD_FIELDS):
        data = take(data, _time_order(data, notes))
    if spec.level == "category":
        data = _by_category(data, spec, notes)
    return data, notes


def take(data: Dataset, rows: Int64s) -> Dataset:
    """These transactions, with the same item ids."""
    lines: slice | Int64s
    first = int(rows[0]) if len(rows) else 0
    checkpoint()
    if not np.array_equal(rows, np.arange(first, first + len(rows))):
        offsets, lines = take_rows(data.offsets, rows)
    elif len(rows) == data.transaction_count:
        return data
    else:  # As any period is, in sales that are in order of time. A slice is far quicker.
        offsets = data.offsets[first : first + len(rows) + 1]
        offsets, lines = offsets - offsets[0], slice(offsets[0], offsets[-1])
    checkpoint()
    if (tags := data.tags).height:
        numbers = np.full(data.transaction_count, -1)
        numbers[rows] = np.arange(len(rows))
        tags = tags.with_columns(transaction=pl.Series(numbers).gather(tags["transaction"]))
        tags = tags.filter(pl.col("transaction") >= 0).cast({"transaction": pl.UInt32})
        checkpoint()
    item_ids = np.require(data.item_ids[lines], requirements="O")  # A view would keep all the data alive.
    utilities = np.require(data.utilities[lines], requirements="O")
    checkpoint()
    return replace(
        data,
        offsets=offsets,
        item_ids=item_ids,
        utilities=utilities,
        transactions=data.transactions[rows],
        tags=tags,
    )


def chosen(data: Dataset, subset: Subset, notes: list[Message]) -> Bools:
    """Whether each transaction is in the subset."""
    marks = np.ones(data.transaction_count, np.bool_)
    if subset.since or subset.until:
        marks &= _in_dates(data, subset, notes)
    for column, values in subset.where.items():
        checkpoint()
        marks &= _tagged(data, column, values)
    return marks


def _chosen_rows(data: Dataset, spec: Spec, notes: list[Message]) -> Int64s:
    rows, fields = np.flatnonzero(chosen(data, spec, notes)), options(spec.chosen_by, " and ")
    template = "Mined the {count:,} of {total:,} <transactions> that meet {fields}."
    notes.append(Message("selected", template, count=len(rows), total=data.transaction_count, fields=fields))
    return rows


def _in_dates(data: Dataset, spec: Subset, notes: list[Message]) -> Bools:
    times, field = data.transactions["time"], "since" if spec.since else "until"
    if times.null_count() == len(times):
        message = Message(
            "needs_times",
            "[{field}] needs times, and this data was read with no time column.",
            field=field,
            cures=[{"since": None, "until": None}],
        )
        raise SpecError(message, field=field)
    first, last = (
        _moment(spec.since or date.min, time.min, times),
        _moment(spec.until or date.max, time.max, times),
    )
    for name, given, moment in (("since", spec.since, first), ("until", spec.until, last)):
        if isinstance(given, str):
            template = "[{name}={given}] is {moment!s}, counted back from the data's last time."
            notes.append(Message("counted_back", template, name=name, given=given, moment=moment))
    if first > last:
        message = Message(
            "empty_period",
            "[since] ({since}) is after [until] ({until}).",
            since=spec.since,
            until=spec.until,
            cures=[{"since": spec.until, "until": spec.since}],
        )
        raise SpecError(message, field="since")
    if times.has_nulls():
        template = "<Transactions> with no time are left out: {count:,}."
        notes.append(Message("timeless_left_out", template, count=times.null_count()))
    within = times.is_between(first, last).fill_null(False)
    if not within.any():
        notes.append(
            Message(
                "no_such_dates",
                "No <transaction> has such a date: the data runs from {first!s} to {last!s}.",
                first=times.min(),
                last=times.max(),
                cures=[{"since": None, "until": None}],
            )
        )
    return within.to_numpy()


def _moment(given: date | str, time_of_day: time, times: pl.Series) -> datetime:
    if isinstance(given, str):  # Such as -6m, where polars would read minutes.
        moment: datetime = pl.select(pl.lit(times.max()).dt.offset_by(given.replace("m", "mo"))).item()
        return moment
    return given if isinstance(given, datetime) else datetime.combine(given, time_of_day)


def _tagged(data: Dataset, column: str, values: list[str]) -> Bools:
    """The transactions in which any line has one of `values` in `column`."""
    kept = data.tags["column"].unique()
    named = kept.filter(kept == column) if column in kept else _matches(kept, [column], case_sensitive=False)
    if named.is_empty():
        template = "the data keeps no column {column!r}. Name it under [keep] when reading"
        raise _unknown(Message("column_not_kept", template, column=column), kept)
    tags = data.tags.filter(pl.col("column") == named.min())
    present = tags["value"].drop_nulls().unique()
    if not values:
        raise _unknown(Message("no_values", "give at least one value of {column!r}", column=column), present)
    known = set(_forms(present, data.case_sensitive))
    for value, form in zip(values, _forms(pl.Series(values), data.case_sensitive), strict=True):
        if form not in known:
            template = "no <transaction> has {value!r} in {column!r}"
            raise _unknown(Message("no_such_value", template, value=value, column=column), present)
    wanted = _matches(present, values, data.case_sensitive)
    marks = np.zeros(data.transaction_count, np.bool_)
    marks[tags["transaction"].filter(tags["value"].is_in(wanted.implode())).to_numpy()] = True
    return marks


def _forms(texts: pl.Series, case_sensitive: bool) -> pl.Series:
    return pl.select(matching_form(pl.lit(texts), case_sensitive)).to_series()


def _matches(texts: pl.Series, wanted: list[str], case_sensitive: bool) -> pl.Series:
    return texts.filter(
        _forms(texts, case_sensitive).is_in(_forms(pl.Series(wanted), case_sensitive).implode())
    )


def _unknown(problem: Message, choices: pl.Series) -> SpecError:
    listed = choices.sort().head(MAX_CANDIDATES).to_list()
    more = f" and {len(choices) - len(listed):,} more" if len(choices) > len(listed) else ""
    offer = f" It has {', '.join(map(repr, listed))}{more}." if listed else ""
    message = Message(
        problem.code, "[where]: {problem}.{offer}", problem=problem, offer=offer, **problem.params
    )
    return SpecError(message, field="where", candidates=listed)


def _is_held_out(data: Dataset, fraction: Decimal, notes: list[Message]) -> Bools:
    """The last transactions by time. Those with no time count as the first, and ties go by file order."""
    times, count = data.transactions["time"], data.transaction_count
    order = stable_order(times.to_physical().fill_null(np.iinfo(np.int64).min).to_numpy())
    mined = count - int(count * fraction)
    if mined == count > 0:
        template = "[holdout]: {fraction:f} of {count:of transaction} is less than one."
        message = Message(
            "holdout_empty", template, fraction=fraction, count=count, cures=[{"holdout": None}]
        )
        raise SpecError(message, field="holdout")
    held = np.zeros(count, np.bool_)
    held[order[mined:]] = True
    if count:
        since = times[int(order[mined])]
        template = "Held out the last {held:,} of {count:of transaction}, "
        template += "from {since!s} on." if since else "in the order of the file, as they have no times."
        notes.append(Message("held_out", template, held=count - mined, count=count, since=since))
    return held


def _time_order(data: Dataset, notes: list[Message]) -> Int64s:
    times = data.transactions["time"]
    if 0 < times.null_count() < len(times):
        template = "For periods, <transactions> with no time come last: {count:,}."
        notes.append(Message("timeless_last", template, count=times.null_count()))
    return stable_order(times.to_physical().fill_null(np.iinfo(np.int64).max).to_numpy()).astype(np.int64)


def _by_category(data: Dataset, spec: Spec, notes: list[Message]) -> Dataset:
    if data.items["category"].null_count() == data.item_count:
        template = "[level] category needs categories, and this data was read with none."
        raise SpecError(Message("needs_categories", template, cures=[{"level": "item"}]), field="level")
    if spec.beta is not None:
        template = "[beta] needs unit profits, which categories lack. Give [item_thresholds]."
        raise SpecError(Message("categories_lack_profits", template, cures=[{"beta": None}]), field="beta")
    groups, group_of = _groups(data)
    _refuse_grouped_items(data, groups, spec)
    if len(alone := groups.filter(pl.col("category").is_null())["key"]):
        examples = ", ".join(map(repr, alone.head(5))) + (", ..." if len(alone) > 5 else "")
        template = (
            "1 item has no category and is kept under its own key: {examples}."
            if len(alone) == 1
            else "{count:,} items have no category and are kept under their own key: {examples}."
        )
        notes.append(Message("uncategorised_items", template, count=len(alone), examples=examples))

    offsets, item_ids, utilities = added_up(data, group_of, groups.height)
    return replace(
        data,
        offsets=offsets,
        item_ids=item_ids,
        utilities=utilities,
        items=groups,
        report=data.report | {"charges": [{"key": key, "name": None} for key in charge_categories(data)]},
    )


def charge_categories(data: Dataset) -> list[str]:
    """The charges at category level: those with no category, and the categories that hold nothing else."""
    if not (charges := charges_in(data.report)):
        return []
    groups, group_of = _groups(data)
    with_products = group_of[~data.items["key"].is_in(charges).to_numpy()]
    return groups["key"].gather(np.setdiff1d(group_of, with_products)).to_list()


def _groups(data: Dataset) -> tuple[pl.DataFrame, Int32s]:
    """The items at category level, and for each item of `data` its id among them."""
    categories = data.items["category"]
    known = categories.drop_nulls().unique(maintain_order=True).to_frame("category")
    known = known.with_columns(form=matching_form(pl.col("category"), data.case_sensitive))
    spelled = known.select(pl.col("category").first().over("form")).to_series()
    spelling = pl.lit(categories.replace(known["category"], spelled))
    # An item on its own must not melt into a category that happens to be spelt like it.
    alone = pl.col("category").is_null()
    own_form = matching_form(pl.when(alone).then("key"), data.case_sensitive)
    own_key = pl.when(own_form.is_in(known["form"].implode())).then(pl.col("key") + " (no category)")
    members = data.items.select(
        key=spelling.fill_null(own_key.otherwise("key")),
        name=pl.when(alone).then("name"),
        category=spelling,
        profit_numerator=None,
        profit_denominator=None,
    ).cast(ITEM_SCHEMA)
    groups = members.unique("key")
    groups = groups[natural_order(groups["key"])]
    ids = members["key"].replace_strict(groups["key"], np.arange(groups.height), return_dtype=pl.Int32)
    return groups, ids.to_numpy()


def _refuse_grouped_items(data: Dataset, groups: pl.DataFrame, spec: Spec) -> None:
    """Otherwise the user would be told that the data has no such item."""
    for field, wanted in (("include", spec.include), ("exclude", spec.exclude)):
        items = _matches(data.items["key"], wanted, data.case_sensitive) if wanted else ()
        for key in items:
            if _matches(groups["key"], [key], data.case_sensitive).is_empty():
                template = "[{field}]: at level category, name categories. {item!r} is an item."
                raise SpecError(
                    Message("item_at_category_level", template, field=field, item=key), field=field
                )
