"""Why a result is empty or cut short, and what would work instead."""

from motherlode.mining.control import Control
from motherlode.mining.outcome import Outcome


def advise(outcome: Outcome, control: Control | None = None) -> list[str]:
    """Sentences for the user; none for a whole result that has itemsets. May mine again, briefly."""
    if outcome.stop_reason in ("time_limit", "max_results"):
        return [f"The search was cut short by {outcome.stop_reason}."]
    return [] if len(outcome.ranking) else ["No itemset meets the spec."]
