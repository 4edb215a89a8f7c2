"""The parts end to end, with one numbering of the items and one scale of money. Nothing is left out yet."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from motherlode.core.arrays import Int32s, Int64s, ascending_within, look_up, offsets_of
from motherlode.core.checkpoints import checkpoint
from motherlode.core.dataset import Dataset
from motherlode.core.keys import item_form, matching_form, natural_order, points_matter
from motherlode.core.money import MAX_TOTAL
from motherlode.core.points import without_point
from motherlode.io.read.amounts import too_large
from motherlode.io.read.distinct import number_texts

_BYTES_PER_LINE = 24


class Part(NamedTuple):
    name: str
    data: Dataset


@dataclass(frozen=True)
class Pool:
    """A *row* is a transaction of the pool. The fields that a `Dataset` has too mean what they do there."""

    parts: Sequence[Part]
    starts: Int64s
    """The first row of each part, and the end."""
    keys: pl.Series
    """The items, in natural order."""
    ids: list[Int32s]
    """Per part, the pool's id of each of its items."""
    offsets: Int64s
    item_ids: Int32s
    utilities: Int64s
    scale: int
    transactions: pl.DataFrame
    tags: pl.DataFrame
    case_sensitive: bool
    item_form: pl.Expr
    """Of a column `key`."""

    @classmethod
    def of(cls, parts: Sequence[Part]) -> Self:
        every = [part.data for part in parts]
        case_sensitive, scale = every[0].case_sensitive, max(data.scale for data in every)
        starts = offsets_of(np.array([data.transaction_count for data in every]))
        offsets = offsets_of(np.concatenate([np.diff(data.offsets) for data in every]))
        checkpoint(needs=_BYTES_PER_LINE * offsets[-1])
        form = item_form(pl.col("key"), case_sensitive, any(map(keeps_points, every)))
        keys, ids = _number_items(every, form)
        item_ids, utilities = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.int64)
        for data, own, start in zip(every, ids, offsets[starts], strict=False):
            lines = slice(start, start + len(data.item_ids))
            factor = 10 ** (scale - data.scale)
            if factor > 1 and data.absolute_units * factor > MAX_TOTAL:
                raise too_large()
            np.multiply(data.utilities, factor, out=utilities[lines])
            is_same = own[-1] == len(own) - 1 and _rises(own)
            item_ids[lines] = data.item_ids if is_same else look_up(own, data.item_ids)
            if not _rises(own):  # Another spelling of a key sorts elsewhere.
                owners = np.repeat(np.arange(data.transaction_count), np.diff(data.offsets))
                utilities[lines] = utilities[lines][np.lexsort((item_ids[lines], owners))]
                item_ids[lines] = ascending_within(data.offsets, item_ids[lines])
        transactions = pl.concat([data.transactions for data in every], how="diagonal", rechunk=True)
        tags = pl.concat(
            data.tags.with_columns(pl.col("transaction") + int(start))
            for data, start in zip(every, starts, strict=False)
        )
        tags = tags.with_columns(first_spellings(tags["column"], False))
        tags = pl.concat(
            one.with_columns(first_spellings(one["value"], case_sensitive))
            for one in tags.partition_by("column") or [tags]
        )
        return cls(
            parts,
            starts,
            keys,
            ids,
            offsets,
            item_ids,
            utilities,
            scale,
            transactions,
            tags,
            case_sensitive,
            form,
        )

    @cached_property
    def orders(self) -> pl.Series:
        """Each row's key, in the form by which it is matched."""
        return order_forms(self.transactions["key"])

    def part_of(self, rows: Int64s) -> Int64s:
        return np.searchsorted(self.starts, rows, "right") - 1

    @staticmethod
    def check_total(utilities: Int64s) -> None:
        largest = max(int(utilities.max()), -int(utilities.min()))
        if largest * len(utilities) > MAX_TOTAL < pl.Series(utilities).cast(pl.Int128).abs().sum():
            raise too_large()


def keeps_points(data: Dataset) -> bool:
    """Whether its item 7.0 is not its item 7. A dataset that holds both says so, and so they never merge."""
    lists = [data.items["key"]] if data.catalog is None else [data.items["key"], data.catalog["item"]]
    return data.case_sensitive or any(map(points_matter, lists))


def order_forms(keys: pl.Series) -> pl.Series:
    """Word by word, since a key may join several columns. Order 1,000 is not order 1."""
    if not keys.str.contains(".0", literal=True).any():
        return keys
    return keys.str.split(" ").list.eval(without_point(pl.element(), points=".")).list.join(" ")


def first_spellings(texts: pl.Series, case_sensitive: bool) -> pl.Series:
    """With each text spelled as the first that matches it."""
    distinct = texts.drop_nulls().unique(maintain_order=True).to_frame("text")
    first = pl.col("text").first().over(matching_form(pl.col("text"), case_sensitive))
    respelled = distinct.with_columns(first=first).filter(pl.col("text") != pl.col("first"))
    return texts.replace(respelled["text"], respelled["first"]) if respelled.height else texts


def _rises(ids: Int32s) -> bool:
    return bool((ids[1:] > ids[:-1]).all())


def _number_items(every: Sequence[Dataset], form: pl.Expr) -> tuple[pl.Series, list[Int32s]]:
    spelled = pl.concat([data.items["key"] for data in every], rechunk=True)
    numbers, firsts = number_texts(spelled)
    keys = spelled.gather(firsts)
    if len(keys) > every[0].item_count:
        by_form, firsts = number_texts(keys.to_frame("key").select(form).to_series())
        order = natural_order(keys.gather(firsts)).to_numpy()
        keys, numbers = keys.gather(firsts[order]), np.argsort(order).astype(np.int32)[by_form[numbers]]
    return keys, np.split(numbers, np.cumsum([data.item_count for data in every[:-1]], dtype=np.int64))
