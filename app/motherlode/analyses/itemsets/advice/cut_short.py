"""Why a search ran into `time_limit` or `max_results`, judged from a sample of what it found."""

from typing import Any

import numpy as np

from motherlode.analyses.itemsets.advice.measured import measured
from motherlode.analyses.itemsets.advice.naming import transaction_named
from motherlode.analyses.outcome import Outcome
from motherlode.analyses.spec import Spec
from motherlode.analyses.trials import Trials
from motherlode.core.dataset import Dataset
from motherlode.core.itemsets import Itemsets
from motherlode.core.messages import Message, joined, phrase
from motherlode.core.table import Ranking
from motherlode.kernels.item_index import ItemIndex

SAMPLE_SIZE = 41
# A transaction of this many items has a million subsets.
LARGE_BASKET = 20
# An itemset is long from this many items on, and rare up to this many transactions, or 1 % of them.
LONG = 5
RARE = 3


def why_cut_short(outcome: Outcome, trial: Trials) -> list[Message]:
    spec = outcome.spec
    if outcome.stop_reason == "time_limit":
        template = "The search did not finish in {seconds:g} s. Raise [time_limit], or ask for less."
        advice = [Message("out_of_time", template, seconds=spec.time_limit)]
    else:
        template = (
            "More than {most:,} <itemsets> qualify. Raise [max_results] to get the rest, "
            "or give [top_k={most}] to ask for just these."
        )
        advice = [Message("too_many", template, most=spec.max_results, cures=[{"top_k": spec.max_results}])]
    cause, cures = _diagnose(outcome)
    if cause:
        advice.append(cause.then(_cure(spec, cures, trial)))
    elif outcome.stop_reason == "time_limit":
        template = "The search shrinks with {stricter}, a higher [min_support] or a lower [max_length]."
        advice.append(Message("search_too_wide", template, stricter=_stricter(spec)))
    elif not spec.top_k:
        template = "The likely cause is a low <threshold>: the last <itemset> kept has {measure} {value:,f}."
        value = measured(outcome, len(outcome.ranking) - 1)
        advice.append(
            Message("low_threshold", template, measure=spec.ranked_by.replace("_", " "), value=value)
        )
    return advice


def _stricter(spec: Spec) -> Message:
    return phrase("a smaller [top_k]" if spec.top_k else "a higher <threshold>")


def _sample(ranking: Ranking) -> Itemsets:
    rows = np.unique(np.linspace(0, len(ranking) - 1, min(len(ranking), SAMPLE_SIZE)).astype(np.int64))
    return Itemsets.concat([Itemsets.of(ranking.slice(row, row + 1)) for row in rows.tolist()])


def _diagnose(outcome: Outcome) -> tuple[Message | None, list[dict[str, Any]]]:
    """The likely cause, and changes to the spec that may cure it, the most fitting first."""
    data, sample = outcome.data, _sample(outcome.ranking)
    sizes = np.diff(data.offsets)
    shorter: list[dict[str, Any]] = [{"max_length": n} for n in (4, 2)]
    if sizes.max(initial=0) < LARGE_BASKET:
        return None, []
    largest = phrase(
        "The largest, {name}, has {size:,} items.",
        name=transaction_named(data, int(sizes.argmax())),
        size=sizes.max(),
    )
    if not len(sample):
        return Message("large_baskets", "Large <transactions> are the likely cause.").then(largest), shorter
    length, support = (int(np.sort(values)[len(sample) // 2]) for values in (sample.lengths, sample.support))
    commoner = [{"min_support": n} for n in (2 * support, max(5, 4 * support))]
    if support <= RARE:
        basket, held = _most_shared_transaction(data, sample)
        if 2 * held > len(sample) and sizes[basket] >= LARGE_BASKET:
            cause = Message(
                "one_large_basket",
                "The likely cause is one {size:,}-item basket, {name}: "
                "it holds {held} of {sampled} <itemsets> sampled from the result.",
                size=sizes[basket],
                name=transaction_named(data, basket),
                held=held,
                sampled=len(sample),
            )
            return cause, _alternate(commoner, shorter)
    if length < LONG:
        return None, []
    typical = "a typical <itemset> here has {length:,} items and support {support:,}"
    if support <= max(RARE, data.transaction_count // 100):
        template = f"The likely cause is subsets of a few large <transactions>: {typical}."
        cause = Message("large_baskets", template, length=length, support=support)
        return cause.then(largest), _alternate(shorter, commoner)
    template = f"The likely cause is that many items occur together: {typical}."
    return Message("dense_data", template, length=length, support=support), [{"closed": True}, *shorter]


def _alternate(first: list[dict[str, Any]], second: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [cure for pair in zip(first, second, strict=True) for cure in pair]


def _most_shared_transaction(data: Dataset, sample: Itemsets) -> tuple[int, int]:
    """The transaction that holds most of the sample, and how many of its itemsets."""
    index = ItemIndex.of_rows(data.offsets, data.item_ids, None, data.item_count)
    holders = [index.occurrences(items)[0] for items in np.split(sample.item_ids, sample.offsets[1:-1])]
    held = np.bincount(np.concatenate(holders))
    return int(held.argmax()), int(held.max())


def _cure(spec: Spec, cures: list[dict[str, Any]], trial: Trials) -> Message:
    """The first cure that a trial shows to give a whole result, or else those not seen to fail."""
    untried: list[dict[str, Any]] = []
    for cure in cures:
        if not _narrows(spec, cure) or cure in untried:
            continue
        found = trial(**cure)
        if found and found.complete and (count := len(found.ranking)):
            template = "With {setting} the result is complete: {count:of itemset}."
            return phrase(template, setting=_setting(cure), count=count, cures=[cure])
        if not found or found.stop_reason == "time_limit":
            untried.append(cure)
    ways = joined(" or ", [*map(_setting, untried[:2]), _stricter(spec)])
    return phrase("Try {ways}.", ways=ways, cures=untried[:2])


def _narrows(spec: Spec, cure: dict[str, Any]) -> bool:
    match cure:
        case {"max_length": int(length)}:
            return max(spec.min_length or 1, len(spec.include)) <= length < (spec.max_length or length + 1)
        case {"min_support": int(support)}:
            return support > (spec.min_support or 1)
        case _:
            return not spec.closed


def _setting(cure: dict[str, Any]) -> Message:
    ((name, value),) = cure.items()
    return phrase("[{name}={value}]", name=name, value=str(value).lower())
