"""A spec applied to a dataset: every condition as integers that kernels can test. No numba here."""

import math
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

import numpy as np

from motherlode.analyses.itemsets.categories import categories_of
from motherlode.analyses.selection import select
from motherlode.analyses.spec import Spec
from motherlode.core.arrays import Bools, Int32s, Int64s
from motherlode.core.dataset import Dataset, charges_in
from motherlode.core.errors import SpecError
from motherlode.core.keys import exact_ids, find_items
from motherlode.core.messages import Message
from motherlode.core.money import ESTIMATE_DECIMALS, MAX_TOTAL
from motherlode.core.spec_parts import MAX_COUNT

# A threshold such as a third of a unit is whole units plus a fraction of this many bits, rounded down.
FRACTION_BITS = 44
_NAMED = 8
NO_FLOOR = -MAX_TOTAL - 1


@dataclass(frozen=True, eq=False)
class Problem:
    """An itemset X qualifies when it meets the constraints and `u(X) - sum of cost(i) over X >= floor`.

    High utility has no costs. Average utility has floor 0, and each item's threshold as its cost. With no
    threshold at all the floor is NO_FLOOR.
    """

    data: Dataset
    spec: Spec
    notes: tuple[Message, ...]
    floor: int
    least_gain: float
    """Under `measure: gain` the threshold is this, in hundredths of a unit, and there is no floor."""
    cost: Int64s
    cost_fraction: Int64s
    """Item i costs `cost[i] + cost_fraction[i] / 2**FRACTION_BITS` units."""
    min_length: int
    max_length: int
    min_support: int
    max_support: int
    """The support range takes in the bounds on the average period."""
    required: Int32s
    allowed: Bools
    category: Int32s
    """Each item's category number, or -1 for none. Empty unless the spec speaks of categories."""
    wanted_categories: Int32s
    """An itemset has an item of each."""

    @property
    def keep(self) -> int:
        """The most itemsets that the result may hold."""
        return min(self.spec.top_k or MAX_COUNT, self.spec.max_results)

    @property
    def by_category(self) -> bool:
        """Whether an itemset's categories decide if it qualifies."""
        return self.spec.span_categories or len(self.wanted_categories) > 0

    @property
    def overflows(self) -> bool:
        """Whether more than `keep` qualifying itemsets make the result incomplete."""
        return self.spec.top_k is None or self.spec.top_k > self.spec.max_results


def pose(dataset: Dataset, spec: Spec) -> Problem:
    """Resolve `spec` against `dataset`. Raises `SpecError` where they do not fit."""
    data, on_selection = select(dataset, spec)
    notes = [*on_selection]
    required = np.array(sorted(set(find_items(data, spec.include, "include"))), np.int32)
    charges = _charges(data, required)
    spec = spec.resolve(data.transaction_count, list(charges))
    allowed = np.ones(data.item_count, np.bool_)
    if charges and spec.exclude == list(charges):
        allowed[list(charges.values())] = False
        notes.append(_charges_note(data, spec, np.flatnonzero(~allowed)))
    else:
        allowed[find_items(data, spec.exclude, "exclude", notes)] = False
    category, wanted, unwanted = categories_of(data, spec, notes)
    if len(unwanted):
        allowed &= ~np.isin(category, unwanted)
    for item in required[~allowed[required]]:
        key = data.items["key"][int(item)]
        message = Message("included_and_excluded", "{item!r} is both included and excluded.", item=key)
        raise SpecError(message, field="exclude")
    if spec.max_length and len(required) > spec.max_length:
        message = Message(
            "includes_too_many",
            "[include] names {count} items, but [max_length] is {max_length}.",
            count=len(required),
            max_length=spec.max_length,
            cures=[{"max_length": len(required)}],
        )
        raise SpecError(message, field="max_length")
    floor, cost, cost_fraction = _thresholds(data, spec, allowed, notes)
    min_support, max_support = _support_range(spec, data.transaction_count)
    return Problem(
        data=data,
        spec=spec,
        floor=floor,
        least_gain=_least_gain(data, spec),
        cost=cost,
        cost_fraction=cost_fraction,
        min_length=max(spec.min_length or 1, 2 if spec.span_categories or spec.measure == "gain" else 1),
        max_length=spec.max_length or MAX_COUNT,
        min_support=min_support,
        max_support=max_support,
        required=required,
        allowed=allowed,
        category=category,
        wanted_categories=wanted,
        notes=tuple(notes),
    )


def _charges(data: Dataset, required: Int32s) -> dict[str, int]:
    """The ids of those that are items of the data being mined, and not asked for."""
    if not (listed := charges_in(data.report)):
        return {}
    ids = exact_ids(data, listed)
    return {key: ids[key] for key in listed if key in ids and ids[key] not in required}


def _charges_note(data: Dataset, spec: Spec, ids: Int64s) -> Message:
    """The commonest come first: they are the ones that a reader would miss."""
    ids = ids[np.argsort(-np.bincount(data.item_ids, minlength=data.item_count)[ids], kind="stable")]
    keys, known = data.items["key"], data.items["name"]
    names = [known[item] or keys[item] for item in ids.tolist()]
    shown, more = ", ".join(map(repr, names[:_NAMED])), len(names) - _NAMED
    template = "Left out as charges, not products: {names}" + " and {more:,} more" * (more > 0)
    template += ". To mine them too, give [measure={measure}] with nothing in [exclude]."
    return Message(
        "charges_left_out",
        template,
        names=shown,
        more=max(more, 0),
        measure=spec.measure,
        cures=[{"exclude": []}],
    )


def _threshold(data: Dataset, spec: Spec) -> Fraction | None:
    if spec.min_utility_share is not None:
        return Fraction(spec.min_utility_share) * data.positive_units
    amount = spec.glmau if spec.min_utility is None else spec.min_utility
    return None if amount is None else _units(amount, data)


def _least_gain(data: Dataset, spec: Spec) -> float:
    least = _threshold(data, spec) if spec.measure == "gain" else None
    return float(max(math.ceil((least or 0) * 10**ESTIMATE_DECIMALS), 0))


def _thresholds(
    data: Dataset, spec: Spec, allowed: Bools, notes: list[Message]
) -> tuple[int, Int64s, Int64s]:
    """The floor, and each item's cost in whole units and fraction."""
    least = None if spec.measure == "gain" else _threshold(data, spec)
    costs = np.zeros((2, data.item_count), np.int64)
    if least is None and spec.item_thresholds is None:
        return NO_FLOOR, costs[0], costs[1]
    if spec.measure == "utility" and least is not None:
        return max(NO_FLOOR, min(math.ceil(least), MAX_TOTAL + 1)), costs[0], costs[1]

    own = (
        _profit_thresholds(data, spec.beta, least, notes)
        if spec.beta is not None and least is not None
        else {}
    )
    if given := spec.item_thresholds:
        ids = find_items(data, list(given), "item_thresholds")
        own |= {item: _units(value, data) for item, value in zip(ids, given.values(), strict=True)}
    if least is None and (missing := sorted(set(np.flatnonzero(allowed).tolist()) - own.keys())):
        message = Message(
            "thresholds_missing",
            "[item_thresholds] leaves out {count:,} of the items, such as {example!r}. "
            "Give [glmau] as the <threshold> of the rest.",
            count=len(missing),
            example=data.items["key"][missing[0]],
        )
        raise SpecError(message, field="glmau")
    return 0, *_fixed_point_costs(data, least or Fraction(0), own)


def _units(amount: Decimal, data: Dataset) -> Fraction:
    return Fraction(amount) * int(10**data.scale)


def _profit_thresholds(
    data: Dataset, beta: Decimal, least: Fraction, notes: list[Message]
) -> dict[int, Fraction]:
    """The thresholds `beta * p(i)` that lie above `least`."""
    profits = data.items.select("profit_numerator", "profit_denominator")
    unknown = profits["profit_numerator"].null_count()
    if unknown == data.item_count:
        template = (
            "[beta] needs unit profits, and this data has neither a catalog with profits nor quantities."
        )
        raise SpecError(Message("no_unit_profits", template, cures=[{"beta": None}]), field="beta")
    if unknown:
        template = "Items with no usable unit profit have [glmau] as their <threshold>: {count:,} in all."
        notes.append(Message("items_without_profit", template, count=unknown))
    factor = _units(beta, data)
    by_profit = {pair: factor * Fraction(*pair) for pair in profits.drop_nulls().unique().iter_rows()}
    above = {pair: threshold for pair, threshold in by_profit.items() if threshold > least}
    return {item: above[pair] for item, pair in enumerate(profits.iter_rows()) if pair in above}


def _fixed_point_costs(data: Dataset, common: Fraction, own: dict[int, Fraction]) -> tuple[Int64s, Int64s]:
    def split(cost: Fraction) -> tuple[int, int]:
        return divmod((cost.numerator << FRACTION_BITS) // cost.denominator, 1 << FRACTION_BITS)

    parts = {item: split(cost) for item, cost in own.items()}
    wholes = [split(common)[0], *(whole for whole, _ in parts.values())]
    # A cost above this rules its item out, however low the others are, so it can be capped to fit.
    credit = -min(0, *wholes) * data.longest
    ceiling = data.positive_units + credit + 1
    if credit > MAX_TOTAL // 2:
        message = Message("threshold_too_low", "A <threshold> is too far below zero for exact arithmetic.")
        raise SpecError(message, field="min_utility")
    cost = np.full(data.item_count, min(wholes[0], ceiling), np.int64)
    fraction = np.full(data.item_count, split(common)[1], np.int64)
    cost[list(parts)] = [min(whole, ceiling) for whole in wholes[1:]]
    fraction[list(parts)] = [part for _, part in parts.values()]
    return cost, fraction


def _support_range(spec: Spec, transactions: int) -> tuple[int, int]:
    low, high = max(spec.min_support or 1, spec.min_customers or 1), transactions
    if spec.max_average_period:
        low = max(low, math.ceil(transactions / Fraction(spec.max_average_period)) - 1)
    if spec.min_average_period:
        high = min(high, math.floor(transactions / Fraction(spec.min_average_period)) - 1)
    if spec.max_period:  # support + 1 gaps must cover all the transactions
        low = max(low, math.ceil(Fraction(transactions, spec.max_period)) - 1)
    return min(low, transactions + 1), high
