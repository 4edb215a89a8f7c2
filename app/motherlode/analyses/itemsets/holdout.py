"""Testing a result on the later transactions that its search never saw."""

from dataclasses import dataclass, replace

import numpy as np

from motherlode.analyses.itemsets.columns import HOLDOUT_COLUMNS
from motherlode.analyses.itemsets.explain import Explainer
from motherlode.analyses.itemsets.explain.affinity import affinities_of
from motherlode.analyses.outcome import Outcome
from motherlode.analyses.selection import select
from motherlode.core.dataset import Dataset
from motherlode.core.frames import ratios
from motherlode.core.messages import Message
from motherlode.core.table import Columns, Ranking, Table, leading

SUMMED_UP = 10_000


@dataclass(frozen=True)
class Tested:
    """A `Ranking` whose rows are counted in the later transactions as they are read."""

    mined: Ranking
    later: Explainer

    @property
    def columns(self) -> Columns:
        return (*self.mined.columns, *HOLDOUT_COLUMNS)

    @property
    def longest(self) -> int:
        return self.mined.longest

    def __len__(self) -> int:
        return len(self.mined)

    def slice(self, start: int, stop: int) -> Table:
        rows = self.mined.slice(start, stop)
        items = rows.all_items
        support = self.later.support(items)
        values = (support, self.later.utility(items), ratios(affinities_of(self.later.index, items, support)))
        return rows.beside(
            Table(HOLDOUT_COLUMNS, {c.name: v for c, v in zip(HOLDOUT_COLUMNS, values, strict=True)})
        )


def with_holdout(dataset: Dataset, outcome: Outcome) -> Outcome:
    ranking = Tested(outcome.ranking, Explainer(select(dataset, outcome.spec, held_out=True)[0]))
    best = leading(ranking, SUMMED_UP, 200 * SUMMED_UP)
    if not len(best):
        return replace(outcome, ranking=ranking)
    # A single item cannot be above chance.
    affinity = best.numbers("holdout_affinity")[best.lengths > 1]
    template = (
        "{above:,} of {bundles:,} are still above chance"
        if len(affinity)
        else "{sold:,} of {rows:,} sold again"
    )
    template += " in the {later:of transaction} held out"
    template += ", counting only the first {rows:,}" * (len(best) < len(ranking))
    template += ", not counting single items" * (0 < len(affinity) < len(best))
    above = int(np.count_nonzero(affinity > 1))
    is_luck = 0 < 3 * above < 2 * len(affinity)
    note = Message(
        "holdout_summary",
        template + "." + " Luck alone can put half of them there." * is_luck,
        above=above,
        bundles=len(affinity),
        sold=np.count_nonzero(best.numbers("holdout_support")),
        rows=len(best),
        later=ranking.later.data.transaction_count,
    )
    whole = best if len(best) == len(ranking) else ranking
    return replace(outcome, ranking=whole, notes=(*outcome.notes, note))
