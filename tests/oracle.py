"""A brute-force miner: slow, obvious, and sharing no code with the product."""

import re
from collections import Counter, defaultdict
from fractions import Fraction
from functools import cache
from itertools import combinations, pairwise
from math import comb

from scipy.special import pdtrc


def natural(key):
    return [int(part) if part.isdigit() else part for part in re.split(r"(\d+)", key)]


def exact(number):
    return Fraction(str(number))


def mine(baskets, categories=None, profits=None, customers=None, **spec):
    """Every itemset that meets a spec with a goal, best first, as `(keys, utility, support)`.

    `baskets` is a list of `{item: utility}`. Limits, such as `max_results`, are not applied.
    `customers` has each basket's buyer, or None for a guest.
    """
    barred = {
        *spec.get("exclude", ()),
        *(k for k, c in (categories or {}).items() if c in spec.get("exclude_categories", ())),
    }
    positive = sum(value for basket in baskets for value in basket.values() if value > 0)
    whole, baskets = (
        baskets,
        [{k: v for k, v in basket.items() if k not in barred} for basket in baskets],
    )
    holding = defaultdict(list)
    for number, basket in enumerate(baskets, 1):
        keys = sorted(basket, key=natural)
        longest = min(len(keys), spec.get("max_length", len(keys)))
        for length in range(1, longest + 1):
            for items in combinations(keys, length):
                holding[items].append(number)

    ranked, beats = [], cache(lambda items: beats_chance(items, whole, customers))
    for items, holders in holding.items():
        utility = sum(baskets[n - 1][item] for n in holders for item in items)
        if spec.get("measure") == "gain":
            value = _qualifying_gain(items, len(holders), whole, beats)
        else:
            value = {
                "utility": utility,
                "average_utility": Fraction(utility, len(items)),
                "support": len(holders),
            }[spec.get("measure", "utility")]
        if (
            value is not None
            and ("min_customers" not in spec or buyers(items, whole, customers) >= spec["min_customers"])
            and _reaches(items, value, positive, profits or {}, spec)
            and _has_shape(items, holders, baskets, categories or {}, spec)
            and _is_periodic(holders, len(baskets), spec)
        ):
            ranked.append(((-value, len(items), [natural(k) for k in items]), (items, utility, len(holders))))
    return [found for _, found in sorted(ranked)][: spec.get("top_k")]


def buyers(items, baskets, customers=None):
    holders = [n for n, basket in enumerate(baskets) if basket.keys() >= set(items)]
    return len({("guest", n) if not customers or customers[n] is None else customers[n] for n in holders})


@cache
def band(size):
    return max(b for b in range(99) if 2**b <= size**2)


def expectations(items, baskets):
    """E(i) for each item."""
    sizes, m, expected = Counter(map(len, baskets)), len(items) - 1, {}
    for item in items:
        others, expected[item] = set(items) - {item}, Fraction(0)
        bands = Counter(band(len(basket)) for basket in baskets if item in basket)
        for n, count in Counter(len(basket) for basket in baskets if basket.keys() >= others).items():
            if n > m:
                lines = sum(size * times for size, times in sizes.items() if band(size) == band(n))
                q = min(Fraction(1), n * Fraction(bands[band(n)], lines))
                expected[item] += count * q * (n - m) / (n - q * m)
    return expected


def affinity(items, baskets):
    greatest = max(expectations(items, baskets).values())
    return sum(basket.keys() >= set(items) for basket in baskets) / greatest if greatest else None


def gain(items, baskets):
    holders, expected = [b for b in baskets if b.keys() >= set(items)], expectations(items, baskets)
    values = {item: [basket[item] for basket in holders] for item in items}
    return len(items) * min((sum(v) - max(v)) * (1 - expected[i] / len(holders)) for i, v in values.items())


def beats_chance(items, baskets, customers=None):
    count, distinct = buyers(items, baskets, customers), len(set().union(*baskets))
    tail = pdtrc(count - 1, float(count / affinity(items, baskets)))  # A Poisson count's chance to pass it.
    return tail < 0.05 / (2 ** (len(items) - 1) * comb(distinct, len(items)))


def _qualifying_gain(items, support, baskets, beats):
    """To a hundredth of a unit, or None."""
    if len(items) < 2 or support < 2:  # The values less the largest are then 0.
        return None
    if not all(map(beats, [*combinations(items, 2), items])):
        return None
    return round(value, 2) if (value := gain(items, baskets)) > 0 else None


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
        and {categories.get(key) for key in items} >= set(spec.get("include_categories", ()))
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
