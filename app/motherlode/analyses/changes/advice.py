"""Why a comparison is empty or cut short, and what could mislead in one."""

from dataclasses import replace
from typing import Any

from motherlode.analyses.changes.evidence import ChangeEvidence
from motherlode.analyses.changes.spec import SIDES
from motherlode.analyses.groups.gathering import UNFINISHED
from motherlode.analyses.itemsets import procedure as itemsets
from motherlode.analyses.itemsets.advice.cautions import EXAMINED, FEW_TRANSACTIONS, ONE_IN
from motherlode.analyses.itemsets.advice.naming import transaction_named
from motherlode.analyses.itemsets.explain.earnings import earnings_of
from motherlode.analyses.outcome import Outcome
from motherlode.analyses.spec import Spec
from motherlode.analyses.trials import Trials
from motherlode.core.control import Control
from motherlode.core.messages import Message, options, phrase
from motherlode.core.money import ESTIMATE_DECIMALS
from motherlode.core.table import Table

AS_ITEMSETS: dict[str, object] = {"find": "itemsets", "before": None, "after": None}
"""The changes that make the spec into the question for one side."""


def advise(outcome: Outcome, control: Control) -> list[Message]:
    spec = outcome.spec
    if outcome.remaining:
        return []
    if outcome.stop_reason == "time_limit":
        message = Message(
            "out_of_time",
            "The search of {sides} did not finish in {seconds:g} s, so only what it had found is compared. "
            "Raise [time_limit], or ask for less.",
            sides=options(outcome.stats[UNFINISHED] or SIDES, " and "),
            seconds=spec.time_limit,
        )
        return [message.then(*_shorter(outcome, control))]
    if outcome.stop_reason == "max_results":
        each = max(spec.max_results // 2, 1)
        template = "More than {most:,} <itemsets> qualify. Raise [max_results] to compare them all, "
        template += "or give [top_k={each}] to compare the best of each side."
        return [Message("too_many", template, most=spec.max_results, each=each, cures=[{"top_k": each}])]
    if len(outcome.ranking):
        return []
    if outcome.stats["compared"]:
        template = (
            "Nothing changed: of the {count:of itemset} found on either side, none sells at a rate that "
        )
        template += "differs by more than chance."
        nothing = Message("nothing_changed", template, count=outcome.stats["compared"])
        return [nothing.then(*_single_items(outcome, control))]
    # What the larger side would be told, whose cures are changes to this spec too.
    sides = map(ChangeEvidence(outcome.data).within, SIDES)
    data = max((side.data for side in sides), key=lambda data: data.transaction_count)
    question = spec.model_copy(update=AS_ITEMSETS).resolve(data.transaction_count)
    empty = replace(outcome, ranking=Table.empty(itemsets.columns(question)), spec=question, data=data)
    lead = Message("nothing_to_compare", "Neither side has <an itemset> to compare.")
    return [lead.then(*itemsets.advise(empty, control))]


def _shorter(outcome: Outcome, control: Control) -> list[Message]:
    spec, trial = outcome.spec, Trials(outcome, control)
    for length in (4, 2):
        if _shortest(spec) <= length < (spec.max_length or length + 1):
            found = trial(max_length=length)
            if found and found.complete:
                template = "With [max_length={length}] the result is complete."
                return [phrase(template, length=length, cures=[{"max_length": length}])]
    return []


def _shortest(spec: Spec) -> int:
    return max(spec.min_length or 1, len(spec.include))


def _single_items(outcome: Outcome, control: Control) -> list[Message]:
    cure: dict[str, Any] = {"measure": "utility", "min_length": 1, "max_length": 1}
    found = Trials(outcome, control)(**cure) if outcome.spec.max_length != 1 else None
    if not found or not len(found.ranking):
        return []
    template = "Some single items do: give [measure=utility], [min_length=1] and [max_length=1]."
    return [phrase(template, cures=[cure])]


def cautions(outcome: Outcome, control: Control) -> list[Message]:
    """The test is of how often an itemset sells, so one large order can still make most of a change."""
    best = outcome.ranking.slice(0, EXAMINED)
    if not len(best) or outcome.data.transaction_count < FEW_TRANSACTIONS:
        return []
    items, change, evidence = best.lists("items"), best.numbers("change"), ChangeEvidence(outcome.data)
    sides = [evidence.within(side).only(items) for side in SIDES]
    figures = [earnings_of(side.index, items)[1] for side in sides]
    carried = []
    for row, rose in enumerate((change > 0).tolist()):
        data, own = sides[rose].data, figures[rose][row]
        scaled = own["largest"] * (sides[1].data.transaction_count / data.transaction_count)
        if 2 * scaled * 10**ESTIMATE_DECIMALS > abs(change[row]) > 0:
            carried.append((row + 1, transaction_named(data, int(own["richest"]))))
    if not carried or (len(carried) * ONE_IN < len(best) and carried[0][0] > ONE_IN):
        return []
    message = Message(
        "one_transaction_dominates",
        "A single <transaction> makes most of the change of {count:,} of the first {examined:of itemset}; "
        "for number {rank} it is {name}.",
        count=len(carried),
        examined=len(best),
        rank=carried[0][0],
        name=carried[0][1],
    )
    return [message]
