"""A brute-force miner: slow, obvious, and sharing no code with the product."""

import re
from collections import defaultdict
from fractions import Fraction
from itertools import combinations, pairwise


def natural(key):
    return [int(part) if part.isdigit() else part for part in re.split(r"(\d+)", key)]


def exact(number):
    return Fraction(str(number))


def mine(baskets, categories=None, profits=None, **spec):
    """Every itemset that meets a spec with a goal, best first, as `(keys, utility, support)`.

    `baskets` is a list of `{item: utility}`. Limits, such as `max_results`, are not applied.
    """
    positive = sum(value for basket in baskets for value in basket.values() if value > 0)
    baskets = [{k: v for k, v in basket.items() if k not in spec.get("exclude", ())} for basket in baskets]
    holding = defaultdict(list)
    for number, basket in enumerate(baskets, 1):
        keys = sorted(basket, key=natural)
        longest = min(len(keys), spec.get("max_length", len(keys)))
        for length in range(1, longest + 1):
            for items in combinations(keys, length):
                holding[items].append(number)

    ranked = []
    for items, holders in holding.items():
        utility = sum(baskets[n - 1][item] for n in holders for item in items)
        value = {
            "utility": utility,
            "average_utility": Fraction(utility, len(items)),
            "support": len(holders),
        }[spec.get("measure", "utility")]
        if (
            _reaches(items, value, positive, profits or {}, spec)
            and _has_shape(items, holders, baskets, categories or {}, spec)
            and _is_periodic(holders, len(baskets), spec)
        ):
            ranked.append(((-value, len(items), [natural(k) for k in items]), (items, utility, len(holders))))
    return [found for _, found in sorted(ranked)][: spec.get("top_k")]


def _reaches(items, value, positive, profits, spec):
    def threshold(item):
        if item in spec.get("item_thresholds", {}):
            return exact(spec["item_thresholds"][item])
        if "beta" in spec and item in profits:
            return max(exact(spec["beta"]) * profits[item], exact(spec["glmau"]))
        return exact(spec["glmau"])

    if "min_utility" in spec:
        return value >= exact(spec["min_utility"])
    if "min_utility_share" in spec:
        return value >= exact(spec["min_utility_share"]) * positive
    if "glmau" in spec or "item_thresholds" in spec:
        return value >= sum(map(threshold, items)) / len(items)
    return True


def _has_shape(items, holders, baskets, categories, spec):
    shared = set.intersection(*(set(baskets[n - 1]) for n in holders))
    return (
        len(items) >= spec.get("min_length", 1)
        and len(holders) >= spec.get("min_support", 1)
        and set(items) >= set(spec.get("include", ()))
        and (not spec.get("closed") or shared == set(items))
        and (not spec.get("span_categories") or len({categories[k] for k in items if k in categories}) >= 2)
    )


def _is_periodic(holders, total, spec):
    inner = [later - earlier for earlier, later in pairwise(holders)]
    longest = max(holders[0], *inner, total - holders[-1])
    average = Fraction(total, len(holders) + 1)
    return (
        all(gap >= spec.get("min_period", 0) for gap in inner)
        and longest <= spec.get("max_period", total)
        and exact(spec.get("min_average_period", 0))
        <= average
        <= exact(spec.get("max_average_period", total))
    )
