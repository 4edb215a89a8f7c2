"""What would mislead the reader of a result that is right by its definition, judged from its best rows."""

from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motherlode.analyses.itemsets.advice.naming import item_named, transaction_named
from motherlode.analyses.itemsets.expectation import surprise, surprise_needed
from motherlode.analyses.itemsets.explain.affinity import affinities_of
from motherlode.analyses.itemsets.explain.earnings import earnings_of
from motherlode.analyses.itemsets.explain.index import SizedIndex
from motherlode.analyses.itemsets.spec import THRESHOLDS
from motherlode.analyses.outcome import Outcome
from motherlode.analyses.spec import BY_DEFAULT_ALGORITHM
from motherlode.analyses.trials import Trials
from motherlode.core.arrays import Int64s
from motherlode.core.control import Control
from motherlode.core.itemsets import Itemsets
from motherlode.core.keys import find_items
from motherlode.core.messages import Message, phrase

EXAMINED = 100
# In fewer transactions than this, each one is bound to be a large part of something.
FEW_TRANSACTIONS = 30
# An item can carry a result of so many bundles. A transaction or a customer must carry one row in so many.
SEVERAL = 5
ONE_IN = 10

Offer = Callable[[], list[Message]]
Figures = NDArray[Any]
"""Each row's `earnings.Figures`."""


def cautions(outcome: Outcome, control: Control) -> list[Message]:
    spec, data = outcome.spec, outcome.data
    best = Itemsets.of(outcome.ranking.slice(0, EXAMINED))
    is_large, by_value = (
        data.transaction_count >= FEW_TRANSACTIONS,
        spec.measure in ("utility", "average_utility"),
    )
    asks_for_bundles = bool(spec.top_k and (spec.min_length or 1) > 1 and (is_large or spec.min_support))
    doubts_value = is_large and by_value
    doubts_buyers = is_large and data.customer_ids is not None
    doubts_chance = asks_for_bundles and spec.measure != "gain"
    needs_lines = doubts_buyers or doubts_chance or (doubts_value and _could_be_carried(outcome, best))
    if not len(best) or not needs_lines:
        return []
    index, found = SizedIndex(data, only=best.item_ids), []
    contributions, figures = earnings_of(index, best.lists("items"))
    try_gain = cache(lambda: _gain_on_offer(outcome, control))
    if doubts_value:
        found.append(_one_item(outcome, best, contributions, try_gain))
        found.append(_one_transaction(outcome, best, figures, try_gain))
    if doubts_buyers:
        found.append(_one_customer(outcome, best, figures, control))
    if doubts_chance:
        found.append(_chance(outcome, best, index, figures["customers"], try_gain))
    return [message for message in found if message]


def _could_be_carried(outcome: Outcome, best: Itemsets) -> bool:
    """False if no one transaction or item can make half of a row, which spares looking up the rows' lines."""
    data = outcome.data
    largest = float(data.utilities.max(initial=0))
    if (2 * largest * best.lengths > best.utility).any():
        return True
    doubted = (best.lengths > 1) & (2 * largest * best.support > best.utility)
    if not doubted.any():
        return False
    positive = np.maximum(data.utilities, 0) if data.has_losses else data.utilities
    totals = np.bincount(data.item_ids, positive)[best.item_ids]
    return bool((2 * np.maximum.reduceat(totals, best.offsets[:-1]) > best.utility)[doubted].any())


def _gain_on_offer(outcome: Outcome, control: Control) -> list[Message]:
    """The same question by the measure that nothing single can carry."""
    spec = outcome.spec
    cure: dict[str, Any] = {"measure": "gain", "top_k": spec.top_k or min(100, spec.max_results)}
    cure |= dict.fromkeys(spec.given(*THRESHOLDS, "beta"))
    cure |= {} if "gain" in spec.method.measures else BY_DEFAULT_ALGORITHM
    cure |= (
        {} if (spec.max_length or 1) > 1 else {"max_length": max(4, spec.min_length or 1, len(spec.include))}
    )
    offer = phrase("Try [measure=gain], which counts only what beats chance.", cures=[cure])
    return _unless_empty(offer, outcome, control)


def _unless_empty(offer: Message, outcome: Outcome, control: Control) -> list[Message]:
    """The offer, unless a trial shows that its cure leaves nothing."""
    return [] if Trials(outcome, control).finds_nothing(**offer.cures[0]) else [offer]


def _one_item(outcome: Outcome, best: Itemsets, parts: Int64s, try_gain: Offer) -> Message | None:
    bundles = np.repeat(best.lengths > 1, best.lengths)
    count, total = np.count_nonzero(best.lengths > 1), sum(best.utility[best.lengths > 1].tolist())
    by_item = np.bincount(best.item_ids, parts * bundles)
    item = int(by_item.argmax())
    if (
        count < SEVERAL
        or not 0 < total < 2 * by_item[item]
        or item in find_items(outcome.data, outcome.spec.include, "include")
    ):
        return None
    key = outcome.data.items["key"][item]
    without = {"exclude": [*outcome.spec.exclude, key]}
    return Message(
        "one_item_dominates",
        "One item, {item}, makes {share:.0%} of the value of the best {count:,} bundles, so they say little "
        "about what sells together.",
        item=item_named(outcome.data, item),
        share=min(by_item[item] / total, 1.0),
        count=count,
    ).then(*try_gain(), phrase("To leave it out, give [exclude={key}].", key=key, cures=[without]))


def _carried(best: Itemsets, largest: Int64s) -> Int64s:
    """The rows of which their largest contributor makes over half, if there are enough to mention."""
    rows = np.flatnonzero((best.utility > 0) & (best.utility - largest < largest))
    return rows if len(rows) * ONE_IN >= len(best) else rows[:0]


def _one_transaction(outcome: Outcome, best: Itemsets, figures: Figures, try_gain: Offer) -> Message | None:
    if not len(carried := _carried(best, figures["largest"])):
        return None
    ((transaction, times),) = Counter(figures["richest"][carried].tolist()).most_common(1)
    return Message(
        "one_transaction_dominates",
        "A single <transaction> makes most of the value of {count:,} of the best {examined:of itemset}; "
        "for {times:,} of them it is {name}.",
        count=len(carried),
        examined=len(best),
        times=times,
        name=transaction_named(outcome.data, transaction),
    ).then(*try_gain())


def _one_customer(outcome: Outcome, best: Itemsets, figures: Figures, control: Control) -> Message | None:
    # One large purchase is no habit, and has its own note.
    is_habit = figures["largest"] <= best.utility - figures["largest"]
    if not len(carried := _carried(best, figures["largest_by_customer"] * is_habit)):
        return None
    # Enough to rule out most of those rows. A few may be one large buyer among very many.
    least = 1 + int(np.quantile(figures["customers"][carried], 0.9, method="higher"))
    offer = phrase("Try [min_customers={least}].", least=least, cures=[{"min_customers": least}])
    return Message(
        "one_customer_dominates",
        "A single customer's repeat purchases make most of the value of {count:,} of the best "
        "{examined:of itemset}.",
        count=len(carried),
        examined=len(best),
    ).then(*_unless_empty(offer, outcome, control))


def _chance(
    outcome: Outcome, best: Itemsets, index: SizedIndex, buyers: Int64s, try_gain: Offer
) -> Message | None:
    affinities = affinities_of(index, best.lists("items"), best.support)
    needed = surprise_needed(int(np.count_nonzero(index.lines.support)), outcome.data.longest)
    figures = zip(best.lengths.tolist(), buyers.tolist(), affinities.tolist(), strict=True)
    beating = sum(
        affinity > 1 and surprise(customers, customers / affinity) > needed[length]
        for length, customers, affinity in figures
    )
    if 2 * beating >= len(best):
        return None
    message = Message(
        "possibly_chance",
        "{count:,} of the best {examined:of itemset} may be chance: their items are not bought together "
        "clearly more often than their sales alone would explain.",
        count=len(best) - beating,
        examined=len(best),
    )
    return message.then(*try_gain())
