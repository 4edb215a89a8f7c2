"""Sequential patterns by their definition: every occurrence of every pattern is written out.

A sale is `(customer, day, {item: utility})`, with None for a guest or an unknown day.
"""

from collections import Counter
from dataclasses import replace
from datetime import datetime, timedelta
from fractions import Fraction
from itertools import combinations

import polars as pl

from tests.baskets import dataset


def dataset_of(sales, categories=None):
    customers, days, baskets = zip(*sales, strict=True)
    data = dataset(baskets, 0, categories, customers=customers)
    times = [None if day is None else datetime(2024, 1, 1) + timedelta(day) for day in days]
    return replace(
        data, transactions=data.transactions.with_columns(time=pl.Series(times, dtype=pl.Datetime("us")))
    )


def histories(sales):
    """For each customer, `(day, basket)` in order."""
    by_customer = {}
    for number, (customer, day, basket) in enumerate(sales):
        if day is not None:
            own = by_customer.setdefault(("guest", number) if customer is None else customer, {})
            own.setdefault(day, Counter()).update(basket)
    return [sorted(own.items()) for own in by_customer.values()]


def best_occurrences(history, max_gap=None, max_length=99):
    """By pattern, its greatest value."""
    best = {}

    def go_on(pattern, value, rest, last_day):
        for place, (day, basket) in enumerate(rest):
            if pattern and max_gap is not None and day - last_day > Fraction(max_gap):
                break
            for size in range(1, min(len(basket), max_length - sum(map(len, pattern))) + 1):
                for items in combinations(sorted(basket), size):
                    longer, worth = (*pattern, items), value + sum(basket[item] for item in items)
                    best[longer] = max(best.get(longer, worth), worth)
                    go_on(longer, worth, rest[place + 1 :], day)

    go_on((), 0, history, None)
    return best


def values(sales, max_gap=None, max_length=99):
    """By pattern, what it is worth to each customer who bought it."""
    found = {}
    for history in histories(sales):
        for pattern, value in best_occurrences(history, max_gap, max_length).items():
            found.setdefault(pattern, []).append(value)
    return found


def sequences(sales, categories=None, **spec):
    """`(steps, utility, support)`, best first. The keys must sort as text in their natural order."""
    least = spec.get("min_utility", float("-inf"))
    if "min_utility_share" in spec:
        positive = sum(max(value, 0) for _, _, basket in sales for value in basket.values())
        least = Fraction(spec["min_utility_share"]) * positive
    rows = []
    for pattern, each in values(sales, spec.get("max_gap"), spec.get("max_length", 99)).items():
        items = [item for step in pattern for item in step]
        kinds = {(categories or {}).get(item) for item in items} - {None}
        if (
            sum(each) >= least
            and len(each) >= max(spec.get("min_support", 1), spec.get("min_customers", 1))
            and spec.get("min_length", 1) <= len(items)
            and len(pattern) >= spec.get("min_steps", 1)
            and (len(set(items)) == len(items) or not spec.get("distinct_items"))
            and set(spec.get("include", ())) <= set(items)
            and not set(spec.get("exclude", ())) & set(items)
            and set(spec.get("include_categories", ())) <= kinds
            and (len(kinds) > 1 or not spec.get("span_categories"))
        ):
            ties = [(item, place == 0) for step in pattern for place, item in enumerate(step)]
            rows.append(((-sum(each), len(items), ties), (list(map(list, pattern)), sum(each), len(each))))
    return [row for _, row in sorted(rows)][: spec.get("top_k")]
