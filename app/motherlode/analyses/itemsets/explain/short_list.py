"""A short list without near-duplicates: each bundle is ranked by what it adds beyond those above it."""

import numpy as np

from motherlode.analyses.itemsets.explain.earnings import worth_of
from motherlode.analyses.itemsets.explain.index import SizedIndex
from motherlode.core.arrays import Int64s
from motherlode.core.checkpoints import checkpoint
from motherlode.core.itemsets import Itemsets
from motherlode.core.table import Lists

_BYTES_PER_ITEM = 64  # of the pool, while it is counted


def pick_short_list(index: SizedIndex, pool: Itemsets, size: int, has_losses: bool) -> tuple[Int64s, Int64s]:
    """The places in `pool` of up to `size` itemsets, and the utility that each adds.

    A bundle claims its items' lines in the transactions that hold it. Each pick is the bundle whose
    unclaimed lines are worth most, the earlier on a tie. The list ends when no bundle adds anything.
    """
    checkpoint(needs=_BYTES_PER_ITEM * len(pool.item_ids))
    unclaimed = index.lines.utilities.copy()
    gains = np.maximum(unclaimed, 0) if has_losses else unclaimed
    # What a bundle's unclaimed gains were worth when last counted. They only fall, and bound what it adds.
    bounds = pool.utility.copy() if gains is unclaimed else worth_of(index, pool.lists("items"), gains)
    picks: list[int] = []
    added: list[int] = []
    while len(picks) < size:
        pick, best = _next_pick(index, pool, bounds, unclaimed, gains)
        if best <= 0:
            break
        picks.append(pick)
        added.append(best)
        _, lines = index.lines.occurrences(pool.slice(pick, pick + 1).item_ids)
        unclaimed[lines] = gains[lines] = bounds[pick] = 0
    return np.array(picks, np.int64), np.array(added, np.int64)


def pick_families(index: SizedIndex, pool: Itemsets, size: int, included: list[int]) -> tuple[Int64s, Int64s]:
    """As `pick_short_list`, but in the pool's own order, with one itemset for each family."""
    picks = first_of_families(pool.lists("items"), index.data.item_count, size, included)
    unclaimed, added = index.lines.utilities.copy(), np.empty(len(picks), np.int64)
    for place, pick in enumerate(picks.tolist()):
        _, lines = index.lines.occurrences(pool.slice(pick, pick + 1).item_ids)
        added[place], unclaimed[lines] = unclaimed[lines].sum(), 0
    return picks, added


def first_of_families(pool: Lists, item_count: int, size: int, included: list[int]) -> Int64s:
    """The places of up to `size` lists of items, in order.

    A list is passed over if those picked above it hold half of its items or more. The `included` items
    are in every one, so they make no family and do not count.
    """
    checkpoint(needs=_BYTES_PER_ITEM * len(pool.flat))
    listed = np.zeros(item_count, np.bool_)
    picks: list[int] = []
    own = np.maximum(pool.lengths - len(set(included)), 1)
    while len(picks) < size and len(pool):
        checkpoint()
        is_new = 2 * np.add.reduceat(listed[pool.flat], pool.offsets[:-1], dtype=np.int64) < own
        is_new[picks] = False
        if not is_new[pick := int(is_new.argmax())]:
            break
        picks.append(pick)
        listed[pool[pick : pick + 1].flat] = True
        listed[included] = False
    return np.array(picks, np.int64)


def _next_pick(
    index: SizedIndex, pool: Itemsets, bounds: Int64s, unclaimed: Int64s, gains: Int64s
) -> tuple[int, int]:
    """Recount bundles in order of their bounds, and tighten those, until none that is left could win."""
    adds = np.zeros(len(pool), np.int64)
    waiting, block = np.argsort(-bounds, kind="stable"), 16
    while len(waiting := waiting[bounds[waiting] >= adds.max(initial=1)]):
        rows, waiting, block = waiting[:block], waiting[block:], block * 4
        bundles = pool.lists("items")[rows]
        adds[rows] = worth_of(index, bundles, unclaimed)
        bounds[rows] = adds[rows] if gains is unclaimed else worth_of(index, bundles, gains)
    return (int(adds.argmax()), int(adds.max())) if len(pool) else (0, 0)
