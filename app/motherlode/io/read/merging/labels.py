"""Each item's name, category and unit profit, where the parts may disagree."""

import numpy as np
import polars as pl

from motherlode.core.arrays import Bools, Int64s, take_rows
from motherlode.core.dataset import ITEM_SCHEMA
from motherlode.io.read.assembly import lowest_terms
from motherlode.io.read.merging.matching import Matches
from motherlode.io.read.merging.pool import Pool, first_spellings

_PROFIT = ["profit_numerator", "profit_denominator"]
_QUANTITY_DECIMALS = 3


def describe_items(pool: Pool, matches: Matches) -> tuple[pl.DataFrame, Bools]:
    """The items frame, and which of its items are still sold.

    Each part's label counts for its lines of the item, first for those with a value: stock-takers write
    remarks in place of names. For an item in the catalog, the latest part decides.
    """
    votes = pl.concat(
        part.data.items.drop("key").with_columns(id=pool.ids[n], part=n, **_tally(pool, matches, n))
        for n, part in enumerate(pool.parts)
    )
    votes = votes.with_columns(first_spellings(votes["category"], pool.case_sensitive))
    ids, lines, parts = (votes[name].to_numpy() for name in ("id", "lines", "part"))
    weights = votes["valued"].to_numpy() * (int(lines.sum()) + 1) + lines
    listed = {label: _listed(pool, label) for label in ("name", "category", "profit")}

    def best(label: str, columns: list[str], weights: Int64s) -> pl.DataFrame:
        rank = np.where(listed[label][ids], parts, weights) + 1
        rank *= votes[columns[0]].is_not_null().to_numpy()
        top, winner = np.zeros(len(pool.keys), np.int64), np.zeros(len(pool.keys), np.int64)
        np.maximum.at(top, ids, rank)
        winning = np.flatnonzero(rank == top[ids])
        winner[ids[winning]] = winning  # Among equals, the latest.
        return votes.select(columns)[winner]

    def commonest(label: str) -> pl.Series:
        (texts,) = best(label, [label], weights)
        disputed = np.zeros(len(pool.keys), np.bool_)
        disputed[ids[(votes[label] != texts.gather(ids)).fill_null(False).to_numpy()]] = True
        if not len(rows := np.flatnonzero(disputed[ids])):
            return texts
        summed, rivals = weights.copy(), votes.select("id", label, weight=weights)[rows]
        summed[rows] = rivals.select(pl.sum("weight").over("id", label)).to_series().to_numpy()
        return best(label, [label], summed).to_series()

    profits = _averaged(best("profit", _PROFIT, lines), votes, listed["profit"], pool.scale)
    items = pl.DataFrame([pool.keys, commonest("name"), commonest("category"), *profits])
    return items.cast(ITEM_SCHEMA), np.bincount(ids, lines, len(pool.keys)) > 0


def _tally(pool: Pool, matches: Matches, n: int) -> dict[str, Int64s]:
    """Per item of part `n`, the lines that the whole has from it, their value, and those with one."""
    data = pool.parts[n].data
    lines, units = np.zeros(data.item_count, np.int64), np.zeros(data.item_count, np.int64)
    _, gone = take_rows(data.offsets, np.flatnonzero(matches.places[pool.starts[n] : pool.starts[n + 1]] < 0))
    np.add.at(lines, data.item_ids, 1)
    np.subtract.at(lines, data.item_ids[gone], 1)
    if data.items["profit_numerator"].null_count() < data.item_count:
        np.add.at(units, data.item_ids, data.utilities)
        np.subtract.at(units, data.item_ids[gone], data.utilities[gone])
    valued = lines.copy()
    np.subtract.at(valued, data.item_ids[np.setdiff1d(np.flatnonzero(data.utilities == 0), gone)], 1)
    return {"lines": lines, "valued": valued, "units": units * 10 ** (pool.scale - data.scale)}


def _listed(pool: Pool, label: str) -> Bools:
    """The items that have this label from the catalog."""
    catalog = pool.parts[-1].data.catalog
    if catalog is None or label not in catalog.columns:
        return np.zeros(len(pool.keys), np.bool_)
    known = catalog.drop_nulls(label).select(key="item").select(pool.item_form).to_series()
    return pool.keys.to_frame("key").select(pool.item_form.is_in(known.implode())).to_series().to_numpy()


def _averaged(profits: pl.DataFrame, votes: pl.DataFrame, listed: Bools, scale: int) -> pl.DataFrame:
    """An item's utility over its quantity, where the parts' unit profits differ.

    Quantities are not stored, so a part's is its utility over its unit profit.
    """
    votes = votes.filter(pl.col("lines") > 0, pl.col(_PROFIT[0]) != 0)
    ids, units, top, bottom = (votes[name].to_numpy() for name in ("id", "units", *_PROFIT))
    best_top, best_bottom = (profits[name].fill_null(0).to_numpy() for name in _PROFIT)
    differing = np.zeros(profits.height, np.bool_)
    differing[ids[(top != best_top[ids]) | (bottom != best_bottom[ids])]] = True
    total = np.zeros(profits.height, np.int64)
    np.add.at(total, ids, units)
    quantity = np.bincount(ids, units / top * bottom, profits.height) * 10.0 ** (_QUANTITY_DECIMALS - scale)
    mixed = np.flatnonzero(differing & ~listed & (np.abs(quantity) < 2**62))
    top, bottom = lowest_terms(
        total[mixed], quantity[mixed].round().astype(np.int64), _QUANTITY_DECIMALS - scale
    )
    usable = bottom != 0
    return pl.DataFrame(
        profits[name].clone().scatter(mixed[usable], values[usable])
        for name, values in zip(_PROFIT, (top, bottom), strict=True)
    )
